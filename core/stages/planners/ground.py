"""The ground prior: by default for drives, whose cameras see the road only at a glancing angle."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import look_at
from scenewright.core.geometry.similarity import Similarity
from scenewright.core.options import Use
from scenewright.core.stages.planners.lidar import DEPTH_PART
from scenewright.core.stages.training_plan import TrainingJob

_EYE_M = 1.7  # sets the scale of a model that has none
_REACH_M = 40.0
_UNDER_QUANTILE, _UNDER_POINTS = 0.1, 200


def plan(job: TrainingJob) -> None:
    use = job.options.ground
    if use is Use.OFF or (use is Use.AUTO and not any(part.name == DEPTH_PART for part in job.parts)):
        return
    from scipy.spatial import KDTree

    from scenewright.core.geometry.terrain import Terrain
    from scenewright.core.training.ground import GroundPrior

    frame = Similarity(rotation=look_at(np.zeros(3), job.model.up, np.eye(3)[0])[:3, :3])
    points, centres = frame.apply(job.model.points), frame.apply(np.array([view.centre for view in job.data.views]))
    metres = 1.0 if job.model.georeference else _metres_per_unit(points, centres)
    near = KDTree(centres[:, :2]).query(points[:, :2])[0] * metres < _REACH_M
    if not metres or not (terrain := Terrain.under(points[near] * metres)):
        job.reporter.notice("Ground: the points show no smooth ground, so none is held flat.")
        return
    splats = job.scene.splats if job.scene else None
    job.parts.append(GroundPrior(terrain, Similarity(metres, frame.rotation), splats))
    job.reporter.notice(f"Ground: {terrain.smooth.mean():.0%} of it is smooth, and is held flat; kerbs are left free.")


def _metres_per_unit(points: Array, centres: Array) -> float:
    """0 if nothing lies below the cameras."""
    from scipy.spatial import KDTree

    if len(points) < _UNDER_POINTS:
        return 0.0
    under = points[KDTree(points[:, :2]).query(centres[:, :2], _UNDER_POINTS)[1], 2]
    height = float(np.median(centres[:, 2] - np.quantile(under, _UNDER_QUANTILE, axis=1)))
    return _EYE_M / height if height > 0 else 0.0
