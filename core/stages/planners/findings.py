"""What planners work out about each photo. In a scene that is cut up, the coarse pass finds it for all the chunks."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from zipfile import ZipFile

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.formats.atomic import replacing
from scenewright.core.stages.training_plan import TrainingJob

_FULLY_SEEDED_PHOTOS = 1000


class Findings:
    """Arrays by their kind and their photo's name. The coarse pass leaves them on disk, however long the route."""

    def __init__(self, job: TrainingJob, planner: str, found: Iterable[tuple[str, str, Array]]) -> None:
        """`found` is lazy: a chunk never starts it."""
        self._job, keyed = job, ((f"{kind}/{name}", values) for kind, name, values in found)
        self._arrays: Mapping[str, Array]
        if not job.findings:
            self._arrays = dict(keyed)
        elif job.scene:
            names = {view.name for view in job.data.views}
            with np.load(job.findings / f"{planner}.npz") as stored:
                self._arrays = {key: stored[key] for key in stored if key.partition("/")[2] in names}
        else:
            with replacing(path := job.findings / f"{planner}.npz") as stream, ZipFile(stream, "w") as archive:
                for key, values in keyed:
                    with archive.open(f"{key}.npy", "w") as member:
                        np.save(member, values)
            self._arrays = np.load(path)

    def get(self, kind: str, name: str) -> Array | None:
        return self._arrays.get(f"{kind}/{name}")

    def add_seeds(self) -> bool:
        """Those of the kind `seeds`, rows of a place and RGB, join the model's points. True if there are any."""
        model, views = self._job.model, self._job.data.views
        stride = 1 + len(views) // _FULLY_SEEDED_PHOTOS
        seeds = [rows[::stride].copy() for view in views if (rows := self.get("seeds", view.name)) is not None]
        table = np.concatenate([np.column_stack([model.points, model.colours]), *seeds], dtype=np.float32)
        self._job.model = replace(model, points=table[:, :3], colours=table[:, 3:].astype(np.uint8))
        return len(table) > len(model.points)
