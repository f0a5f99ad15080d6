"""Stereo depth gives the first splats where views are few. Asked for, it also holds them to the surface."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.ordering import morton_order
from scenewright.core.options import Use
from scenewright.core.stages.planners.findings import Findings
from scenewright.core.stages.planners.lidar import DEPTH_PART
from scenewright.core.stages.training_plan import TrainingJob

if TYPE_CHECKING:
    from scenewright.core.depth.frames import DepthMap, Frame

_FEW_VIEWS = 20
_PIXELS, _AT_ONCE, _ANCHORS = 200_000, 32, 20_000
_SEEDS = 0.3  # of the splat budget


def plan(job: TrainingJob) -> None:
    if job.options.depth is Use.OFF or job.options.dynamic or any(part.name == DEPTH_PART for part in job.parts):
        return
    if job.options.depth is Use.ON:
        _seed_and_supervise(job)
    elif len(job.data.views) <= _FEW_VIEWS and len(job.model.points) and not job.scene:
        # The seeds bring most of the gain, and unlike a loss they keep training on its fast path.
        seeds = (("seeds", frame.view.name, _seeds(job, frame, found)) for frame, found in _depths(job))
        Findings(job, "stereo", seeds).add_seeds()


def _seed_and_supervise(job: TrainingJob) -> None:
    from scenewright.core.training.depth_supervision import DepthSamples, DepthSupervision

    def measured() -> Iterator[tuple[str, str, Array]]:
        for frame, found in _depths(job):
            samples = DepthSamples.of_map(found.depth, found.confidence, frame.view.camera)
            yield "depths", frame.view.name, np.column_stack(samples)
            yield "seeds", frame.view.name, _seeds(job, frame, found)

    def samples_of(name: str) -> DepthSamples | None:
        rows = findings.get("depths", name)
        return None if rows is None else DepthSamples(rows[:, :3], rows[:, 3])

    if (findings := Findings(job, "stereo", measured())).add_seeds():
        job.parts.append(DepthSupervision("stereo depth", samples_of))
    else:
        job.reporter.notice("Stereo found no depth: it needs sparse points, and photos that overlap.")


def _depths(job: TrainingJob) -> "Iterator[tuple[Frame, DepthMap]]":
    """From the training photos alone. A survey's stored depth has seen the held-out ones too."""
    from scenewright.core.depth.estimation import dense_depth
    from scenewright.core.depth.frames import Frame

    views, anchors = job.data.views, job.model.points[:: 1 + len(job.model.points) // _ANCHORS]

    def frame_of(index: int) -> Frame:
        camera = views[index].camera
        camera = camera.scaled(min(1.0, math.sqrt(_PIXELS / (camera.width * camera.height))))
        return Frame(replace(views[index], camera=camera), job.data.photo_for(index, camera), anchors)

    order = morton_order(np.array([view.centre for view in views]))
    for batch in np.array_split(order, math.ceil(len(views) / _AT_ONCE)):
        frames = list(map(frame_of, batch.tolist()))
        pairs = zip(frames, dense_depth(frames, reporter=job.reporter), strict=True)
        yield from ((frame, found) for frame, found in pairs if found.depth.any())


def _seeds(job: TrainingJob, frame: "Frame", found: "DepthMap") -> Array:
    """Rows of a position and a colour."""
    points, pixels = found.points(2)
    count = math.ceil(_SEEDS * job.budget.splats / len(job.data.views))
    return np.column_stack([points, frame.image[pixels][:, :3]])[
        np.random.default_rng(0).permutation(len(points))[:count]
    ]
