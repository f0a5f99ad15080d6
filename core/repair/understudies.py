"""Quick, coarse scenes of the same place: to rehearse repair where the truth is known, and for second opinions."""

from dataclasses import dataclass, replace

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.options import TrainingOptions
from scenewright.core.progress import Reporter
from scenewright.core.repair.drawing import Drawer, matte, pixels_of, shrunk
from scenewright.core.repair.effort import Effort, Phase
from scenewright.core.repair.evidence import Opinions, Pair, evidence_of, pair_of
from scenewright.core.repair.retraining import DEEPEST_REWIND, retrained
from scenewright.core.repair.steadying import Backdrop, steadying
from scenewright.core.repair.warping import Warper
from scenewright.core.repair.witnesses import WITNESS_PIXELS, Witnesses, remoteness
from scenewright.core.scene.camera import View
from scenewright.core.scene.model import Model
from scenewright.core.scene.splats import Splats
from scenewright.core.training.backend import Backend
from scenewright.core.training.budget import Budget, plan_budget
from scenewright.core.training.starting import first_checkpoint
from scenewright.core.training.trainer import Trainer
from scenewright.core.training.training_set import TrainingSet

COARSE_PIXELS = 64_000
_STRETCHES, _LEAVE_OUT_EVERY = 9, 3
_POINTS_KEPT = 0.7  # so that no two start alike
_MAX_SPLATS = 200_000
_STAGES = (0.0, 0.32), (0.32, 0.64), (0.64, 0.82), (0.82, 1.0)
"""Of a rehearsal: training, steadying, and two second opinions."""


def subset(data: TrainingSet, indices: list[int], pixels: float) -> TrainingSet:
    views = [shrunk(data.views[index], pixels) for index in indices]
    return TrainingSet(views, [data.photo_for(at, view.camera) for at, view in zip(indices, views, strict=True)])


def stretches(views: list[View], distance: float) -> Array:
    """A number for each view. Views that share one are close together, and the outermost get the first numbers."""
    gaps, to_seeds = remoteness(views[0], views, distance), []
    for _ in range(min(_STRETCHES, len(views))):
        to_seeds.append(remoteness(views[gaps.argmax()], views, distance))
        gaps = np.min(to_seeds, axis=0)
    numbers: Array = np.argmin(to_seeds, axis=0)
    return numbers


@dataclass
class Understudies:
    backend: Backend
    gsplat: bool
    model: Model
    data: TrainingSet
    """At no more than `COARSE_PIXELS`."""
    distance: float

    def __post_init__(self) -> None:
        self._random = np.random.default_rng(0)
        self.pixels = float(np.median([pixels_of(view) for view in self.data.views]))

    def fresh(self, effort: Effort, reporter: Reporter) -> Splats:
        return self._trained(self.data, 0, effort, reporter)

    def rehearse(self, fold: int, effort: Effort, reporter: Reporter) -> list[Pair]:
        """The whole repair in small, without whole stretches of the path, whose photos then show what went wrong."""
        left_out = stretches(self.data.views, self.distance) % _LEAVE_OUT_EVERY == fold
        if left_out.all() or not left_out.any():
            return []
        data = subset(self.data, np.flatnonzero(~left_out).tolist(), self.pixels)
        first, second, *rest = ((effort * (end - start), Phase(reporter, "", (start, end))) for start, end in _STAGES)
        earlier = self._trained(data, 2, *first)
        start, parts = steadying(earlier, DEEPEST_REWIND)
        budget = replace(self._budget(data, first[0]), splats=len(earlier))
        trainer = retrained(self.backend, start, data, budget, [*parts, Backdrop()], DEEPEST_REWIND, *second)
        pupil = trainer.scene().splats
        scenes = pupil, earlier, matte(pupil), *(self._trained(data, 0, *each) for each in rest)

        draw, *others = (Drawer(each, self.pixels, self.gsplat) for each in scenes)
        opinions = Opinions(others[0], others[1], others[2:])
        warper = Warper(data, draw, Witnesses(data.views, draw, WITNESS_PIXELS), self.pixels)
        return [
            pair_of(evidence_of(self.data.views[index], warper, opinions), self.data.photos[index])
            for index in np.flatnonzero(left_out).tolist()
        ]

    def _budget(self, data: TrainingSet, effort: Effort) -> Budget:
        options = effort.as_options(TrainingOptions())
        budget = plan_budget(options, len(data.views), self.backend.speed, self.backend.free_bytes)
        return replace(budget, splats=min(budget.splats, _MAX_SPLATS, round(0.6 * pixels_of(data.views[0]))))

    def _trained(self, data: TrainingSet, degree: int, effort: Effort, reporter: Reporter) -> Splats:
        kept = self._random.random(len(self.model.points)) < _POINTS_KEPT
        model = replace(self.model, points=self.model.points[kept], colours=self.model.colours[kept])
        data, budget = (
            subset(data, self._random.permutation(len(data.views)).tolist(), np.inf),
            self._budget(data, effort),
        )
        start, options = (
            first_checkpoint(model, data, budget, degree),
            effort.as_options(TrainingOptions(degree=degree)),
        )
        trainer = Trainer(self.backend, data, start, budget, options)
        trainer.run(reporter)
        return trainer.scene().splats
