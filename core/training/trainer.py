"""The training loop, the same for every back end."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import Cancelled
from scenewright.core.options import TrainingOptions
from scenewright.core.progress import Reporter
from scenewright.core.scene.camera import View
from scenewright.core.scene.checkpoint import Checkpoint, OptimiserState
from scenewright.core.scene.model import Model
from scenewright.core.scene.splat_scene import LossSample, SplatPreview
from scenewright.core.scene.splats import HARMONICS, Splats, column_count
from scenewright.core.training.backend import Adam, Backend
from scenewright.core.training.budget import Budget
from scenewright.core.training.densification import densify
from scenewright.core.training.pose_refinement import refined_pose
from scenewright.core.training.schedule import Schedule
from scenewright.core.training.seeding import distance_to_cameras, seed_splats

_LOSS_SAMPLES = 200
_MIN_STEPS_PER_ROUND = 10


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Pinhole views with their RGBA photos. Held-out photos never get here."""

    views: list[View]
    photos: list[Array]


def first_checkpoint(model: Model, data: TrainingSet, budget: Budget, degree: int) -> Checkpoint:
    splats = seed_splats(model.points, model.colours, data.views, data.photos, budget.splats // 2, degree)
    return Checkpoint(
        OptimiserState(splats.table, np.zeros_like(splats.table), np.zeros_like(splats.table)),
        poses=np.array([view.cam_from_world for view in data.views]),
        pose_moments=np.zeros((len(data.views), 3, 6)),
        first_splats=len(splats),
        distance=float(np.median(distance_to_cameras(splats.positions, data.views))),
    )


class _Chore:
    """Work beside training, done every so often, and less often if it would take over a twentieth of the time."""

    def __init__(self, every_s: float, work: Callable[[], None], first_after_s: float) -> None:
        self._every_s, self._work, self._due_s = every_s, work, time.monotonic() + first_after_s

    def do_if_due(self) -> None:
        began = time.monotonic()
        if began >= self._due_s:
            self._work()
            self._due_s = began + max(self._every_s, 20 * (time.monotonic() - began))


class Trainer:
    def __init__(
        self, backend: Backend, data: TrainingSet, start: Checkpoint, budget: Budget, options: TrainingOptions
    ) -> None:
        self._backend, self._data, self._budget, self._options = backend, data, budget, options
        pixels = float(np.median([view.camera.width * view.camera.height for view in data.views]))
        self._schedule = Schedule(budget, start.first_splats, pixels, options.degree, start.distance)
        backend.load(start.optimiser)
        self._poses, self._pose_moments = start.poses.copy(), start.pose_moments.copy()
        self._step, self._progress, self._losses = start.step, start.progress, list(start.losses)
        self._splat_count = len(start.optimiser.values)
        self._round, self._round_step = self._schedule.densify_round(start.progress), start.step
        self._recent_losses: list[float] = []
        self._order: list[int] = []
        self._scale = 0.0
        self._prepared: dict[int, object] = {}

    def run(self, reporter: Reporter, save: Callable[[Checkpoint], None], save_every_s: float = 15.0) -> Checkpoint:
        """Train until the budget is used. `save` gets a checkpoint now and then, and one more on a cancel."""
        reporter.progress("Preparing to train", 0.0)
        self._warm_up()
        chores = [_Chore(save_every_s, lambda: save(self.checkpoint()), first_after_s=save_every_s)]
        if reporter.previews:
            chores.append(_Chore(1.0, lambda: reporter.emit(SplatPreview(self._splats())), first_after_s=0.0))
        began = time.monotonic() - self._progress * self._budget.seconds
        try:
            while self._progress < 1:
                reporter.progress("Training", self._progress, f"step {self._step:,}, {self._splat_count:,} splats")
                for chore in chores:
                    chore.do_if_due()
                self._train_on_next_view()
                self._densify_if_due()
                elapsed_s, steps = time.monotonic() - began, self._options.steps
                self._progress = min(1.0, self._step / steps if steps else elapsed_s / self._budget.seconds)
                if self._progress * _LOSS_SAMPLES >= len(self._losses) + 1:
                    self._losses.append((elapsed_s, float(np.mean(self._recent_losses))))
                    self._recent_losses.clear()
                    reporter.emit(LossSample(*self._losses[-1]))
        except Cancelled:
            save(self.checkpoint())
            raise
        return self.checkpoint()

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(
            self._backend.state(),
            self._poses.copy(),
            self._pose_moments.copy(),
            self._schedule.first_splats,
            self._schedule.distance,
            self._step,
            self._progress,
            list(self._losses),
        )

    def _splats(self) -> Splats:
        return Splats(self._backend.values(column_count(self._options.degree)))

    def _warm_up(self) -> None:
        """A step that changes nothing, so that compiling kernels does not eat the budget."""
        self._backend.step(*self._sample(0), Adam(np.zeros(column_count(0), np.float32), 1.0, 1.0))
        self._backend.rebuild(np.arange(self._splat_count), self._backend.values(HARMONICS))

    def _sample(self, index: int) -> tuple[View, object]:
        scale = self._schedule.image_scale(self._progress)
        if scale != self._scale:
            self._scale, self._prepared = scale, {}
        view = self._data.views[index]
        camera = view.camera.scaled(scale)
        if index not in self._prepared:
            rgba = cv2.resize(self._data.photos[index], (camera.width, camera.height), interpolation=cv2.INTER_AREA)
            rgba[rgba[..., 3] < 255, 3] = 0
            self._prepared[index] = self._backend.prepare(rgba)
        return replace(view, camera=camera, cam_from_world=self._poses[index]), self._prepared[index]

    def _train_on_next_view(self) -> None:
        if not self._order:
            self._order = np.random.default_rng(self._step).permutation(len(self._data.views)).tolist()
        index = self._order.pop()
        loss, d_pose = self._backend.step(*self._sample(index), self._schedule.adam(self._progress, self._step))
        if self._options.refine_poses and self._round:
            self._poses[index] = refined_pose(
                self._poses[index], d_pose, self._pose_moments[index], self._schedule.distance, self._progress
            )
        self._recent_losses.append(loss)
        self._step += 1

    def _densify_if_due(self) -> None:
        due = self._schedule.densify_round(self._progress)
        if due > self._round and self._step - self._round_step >= _MIN_STEPS_PER_ROUND:
            self._round, self._round_step = due, self._step
            target = self._schedule.splat_target(due)
            parents, geometry = densify(self._backend.values(HARMONICS), self._backend.take_statistics(), target)
            self._backend.rebuild(parents, geometry)
            self._splat_count = len(parents)
