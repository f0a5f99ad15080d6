"""A long event is trained one span of time after another, so a step costs the same however long the clips are.

The static splats go on from span to span. Moments from all over the event then keep them from favouring the last.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.dynamic.assembly import DEGREE, GROWTH, parts_for
from scenewright.core.dynamic.scaffold_part import Recipe
from scenewright.core.dynamic.sketch import Sketch
from scenewright.core.dynamic.streams import Stream
from scenewright.core.progress import Reporter
from scenewright.core.project.hdf5 import reading, writing
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats
from scenewright.core.stages.chunk_plan import chunk_budget, let_go
from scenewright.core.stages.clips import timed
from scenewright.core.stages.cluster import Workers
from scenewright.core.stages.tracking import sketch_for, streams_of
from scenewright.core.stages.training_plan import TrainingJob, trained, with_photos
from scenewright.core.training.starting import rewound_checkpoint
from scenewright.core.training.training_set import TrainingSet

_CLOSING_SHARE, _CLOSING_FROM = 0.1, 0.7  # of the time; and the progress from which nothing is split or dropped
_MOMENTS, _MOMENT_FRAMES = 12, 1.5  # generations, and how far from their key frames they are trained on


def trained_in_spans(whole: TrainingJob, count: int, folder: Path) -> tuple[SplatScene, int, list[str]]:
    """From `plan_chunks`: the scene, the steps that it took and its parts. Finished spans are not redone."""
    job = with_photos(replace(whole, budget=replace(whole.budget, photo_bytes=whole.budget.photo_bytes / count)))
    job.tag(partial(timed, job.project))
    streams = streams_of(job)
    sketch = sketch_for(job, streams).thinned(int(count * chunk_budget(whole, count).splats / GROWTH))
    spans = _Spans(replace(job, budget=whole.budget), streams, sketch, folder)
    pieces = np.array_split(np.arange(len(sketch.guides.keys)), min(count, len(sketch.guides.keys)))
    pending = [pair for pair in zip([None, *pieces], pieces, strict=False) if not spans.file_of(pair[1]).exists()]
    Workers().run_each("span", lambda pair, reporter: spans.train(*pair, reporter), pending, job.reporter)
    return *spans.closed(pieces), ["motion", "camera colour", "silhouettes", f"{len(pieces)} spans"]


class _Spans:
    """A span is a run of the sketch's generations."""

    def __init__(self, job: TrainingJob, streams: list[Stream], sketch: Sketch, folder: Path) -> None:
        self._job, self._streams, self._sketch, self._folder = job, streams, sketch, folder
        self._frames = np.array([sketch.motion.frame_at(view.time_s or 0.0) for view in job.data.views])

    def file_of(self, own: Array) -> Path:
        return self._folder / f"span-{own[0]}.h5"

    def train(self, before: Array | None, own: Array, reporter: Reporter) -> None:
        """With the generation on either side, which shares frames with its own, and is not kept."""
        keys = self._sketch.guides.keys
        held = np.arange(max(own[0] - 1, 0), min(own[-1] + 2, len(keys)))
        sketch, nodes = self._sketch.part(held, None if before is None else Splats(self._stored(before, "static")))
        during = (self._frames >= keys[held[0]] - 0.5) & (self._frames <= keys[held[-1]] + 0.5)
        share = (1 - _CLOSING_SHARE) * len(own) / len(keys)
        limit = int(GROWTH * (self._sketch.static_count + len(sketch.motion.moving)))
        scene, steps = self._trained(sketch, during, share, limit, reporter, str(own[0]))
        motion = scene.motion
        assert motion
        is_own = np.isin(self._sketch.generations[nodes], own)
        rows = is_own[motion.bindings[:, 0]]
        with writing(self.file_of(own)) as file:
            file.update(positions=motion.positions[is_own], rotations=motion.rotations[is_own], steps=steps)
            file.update(bindings=nodes[motion.bindings[rows]].astype(np.int32), weights=motion.weights[rows])
            file.update(moving=scene.splats.table[motion.moving[rows]], static=_static_of(scene))

    def closed(self, pieces: list[Array]) -> tuple[SplatScene, int]:
        def joined(name: str) -> Array:
            return np.concatenate([self._stored(own, name) for own in pieces])

        fields = {name: joined(name) for name in ("positions", "rotations", "bindings", "weights")}
        movers, keys = Splats(joined("moving")), self._sketch.guides.keys
        motion = replace(self._sketch.motion, moving=np.arange(len(movers), dtype=np.int32), **fields)
        self._sketch = replace(self._sketch, splats=movers, motion=motion)
        chosen = np.unique(np.linspace(0, len(keys) - 1, _MOMENTS).round().astype(int))
        near = np.abs(self._frames[:, None] - keys[chosen]).min(axis=1) < _MOMENT_FRAMES
        sketch = self._sketch.part(chosen, Splats(self._stored(pieces[-1], "static")))[0]
        share, reporter = _CLOSING_SHARE / (1 - _CLOSING_FROM), self._job.reporter
        scene, steps = self._trained(sketch, near, share, len(sketch.splats), reporter, "closing", _CLOSING_FROM)
        let_go()
        static, steps = _static_of(scene), steps + sum(int(self._stored(own, "steps")) for own in pieces)
        motion = replace(motion, moving=motion.moving + len(static))
        return replace(scene, splats=Splats(np.concatenate([static, movers.table])), motion=motion), steps

    def _stored(self, own: Array, name: str) -> Array:
        with reading(self.file_of(own)) as file:
            return np.asarray(file[name])

    def _trained(
        self, sketch: Sketch, chosen: Array, share: float, limit: int, reporter: Reporter, name: str, start: float = 0
    ) -> tuple[SplatScene, int]:
        """On the `chosen` views, for that share of the job, with at most `limit` splats."""
        let_go()
        job, rows = self._job, np.flatnonzero(chosen).tolist()
        data = TrainingSet([job.data.views[row] for row in rows], _Some(job.data.photos, rows))
        recipe = Recipe(depth_loss=bool(job.options.depth_model))
        parts = parts_for(sketch, self._streams, job.backend.device, recipe, {view.name for view in data.views})
        budget = replace(job.budget, seconds=share * job.budget.seconds, splats=limit)
        steps = job.options.steps and max(1, round(share * job.options.steps))
        options = replace(job.options, degree=DEGREE, steps=steps)
        job = replace(job, options=options, reporter=reporter, budget=budget, data=data, parts=parts)
        checkpoint = self._folder / f"checkpoint-{name}.h5"
        return trained(job, checkpoint, rewound_checkpoint(sketch.splats, data, budget, start))


def _static_of(scene: SplatScene) -> Array:
    assert scene.motion
    return np.delete(scene.splats.table, scene.motion.moving, axis=0)


class _Some(Sequence[Array]):
    def __init__(self, photos: Sequence[Array], rows: list[int]) -> None:
        self._photos, self._rows = photos, rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        return self._photos[self._rows[index]]
