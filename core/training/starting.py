"""The checkpoint that a run starts from."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.checkpoint import Checkpoint, OptimiserState
from scenewright.core.scene.model import Model
from scenewright.core.scene.splats import Splats
from scenewright.core.training.budget import Budget
from scenewright.core.training.parts import Part
from scenewright.core.training.schedule import grown_share
from scenewright.core.training.seeding import distance_to_cameras, seed_splats
from scenewright.core.training.training_set import TrainingSet


def first_checkpoint(
    model: Model,
    data: TrainingSet,
    budget: Budget,
    degree: int,
    parts: Sequence[Part] = (),
    unseeded: Sequence[Callable[[int], Array]] = (),
) -> Checkpoint:
    splats = seed_splats(model.points, model.colours, data, budget.splats // 2, degree, unseeded)
    for part in parts:
        splats = part.seed(splats)
    for part in parts:
        part.begin(splats)
    return _checkpoint_of(splats, data)


def rewound_checkpoint(
    splats: Splats, data: TrainingSet, budget: Budget, progress: float, nearby: Array | None = None
) -> Checkpoint:
    """Finished splats, to go through the schedule again from `progress`, growing from their count to the budget's.

    If the views see only some of them, the positions of those, `nearby`, set the size of a step.
    """
    grown = grown_share(progress)
    first_splats = (len(splats) - grown * budget.splats) / (1 - grown) if grown < 1 else len(splats)
    return replace(_checkpoint_of(splats, data, nearby), first_splats=round(first_splats), progress=progress)


def _checkpoint_of(splats: Splats, data: TrainingSet, nearby: Array | None = None) -> Checkpoint:
    points = nearby if nearby is not None and len(nearby) else splats.positions
    return Checkpoint(
        OptimiserState(splats.table, np.zeros_like(splats.table), np.zeros_like(splats.table)),
        poses=np.array([view.cam_from_world for view in data.views]),
        pose_moments=np.zeros((len(data.views), 3, 6)),
        first_splats=len(splats),
        distance=float(np.median(distance_to_cameras(points, data.views))),
    )
