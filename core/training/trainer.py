"""The training loop, the same for every back end and every kind of scene."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from scenewright.core.errors import Cancelled
from scenewright.core.machine import release_freed_memory
from scenewright.core.options import TrainingOptions
from scenewright.core.progress import Reporter
from scenewright.core.scene.camera import View
from scenewright.core.scene.checkpoint import Checkpoint
from scenewright.core.scene.model import DEFAULT_UP, Model
from scenewright.core.scene.splat_scene import LossSample, SplatPreview, SplatScene
from scenewright.core.scene.splats import HARMONICS, Splats, column_count
from scenewright.core.training.backend import Adam, Backend
from scenewright.core.training.budget import Budget
from scenewright.core.training.densification import densify
from scenewright.core.training.parts import LossPart, Part, Shot
from scenewright.core.training.pose_refinement import refined_pose
from scenewright.core.training.schedule import Schedule, densify_round
from scenewright.core.training.training_set import TrainingSet

if TYPE_CHECKING:
    from scenewright.core.training.steering import Steering

_LOSS_SAMPLES = 200
_MIN_STEPS_PER_ROUND = 10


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
    """The budget's seconds, or the options' steps, are those of the whole schedule, from progress 0 to 1."""

    def __init__(
        self,
        backend: Backend,
        data: TrainingSet,
        start: Checkpoint,
        budget: Budget,
        options: TrainingOptions,
        parts: Sequence[Part] = (),
    ) -> None:
        self._backend, self._data, self._budget, self._options, self._parts = backend, data, budget, options, parts
        self._loss_parts = [part for part in parts if isinstance(part, LossPart)]
        pixels = float(np.median([view.camera.width * view.camera.height for view in data.views]))
        self._schedule = Schedule(budget, start.first_splats, pixels, options.degree, start.distance)
        backend.load(start.optimiser)
        for part in parts:
            if part.name in start.parts:
                part.restore(start.parts[part.name])
        self._poses, self._pose_moments = start.poses.copy(), start.pose_moments.copy()
        self.steps, self.progress, self._losses = start.step, start.progress, list(start.losses)
        self._splat_count = len(start.optimiser.values)
        self._round, self._round_step = densify_round(start.progress), start.step
        self._recent_losses: list[float] = []
        self._order: list[int] = []
        self._scale = self._room = 0.0
        self._prepared: dict[tuple[int, int], object] = {}
        self._is_warm = False

    def run(
        self,
        reporter: Reporter,
        save: Callable[[Checkpoint], None] | None = None,
        save_every_s: float = 15.0,
        until: float = 1.0,
    ) -> None:
        """Train up to that progress. `save` gets a checkpoint now and then, and one more on a cancel."""
        with ExitStack() as stack:
            if self._loss_parts:
                from scenewright.core.training.steering import one_torch_thread

                stack.enter_context(one_torch_thread())
            self._run(reporter, save, save_every_s, until)

    def _run(
        self, reporter: Reporter, save: Callable[[Checkpoint], None] | None, save_every_s: float, until: float
    ) -> None:
        self._warm_up(reporter)
        chores = [_Chore(save_every_s, lambda: save(self.checkpoint()), first_after_s=save_every_s)] if save else []
        if self._loss_parts:
            chores.append(_Chore(1.0, release_freed_memory, first_after_s=1.0))
        if reporter.previews:
            chores.append(_Chore(1.0, lambda: reporter.emit(SplatPreview(self.scene())), first_after_s=0.0))
        began, steps = time.monotonic() - self.progress * self._budget.seconds, self._options.steps
        first_step = self.steps - round(self.progress * (steps or 0))
        try:
            while self.progress < until:
                reporter.progress("Training", self.progress, f"step {self.steps:,}, {self._splat_count:,} splats")
                for chore in chores:
                    chore.do_if_due()
                self._train_on_next_view()
                self._densify_if_due()
                elapsed_s = time.monotonic() - began
                self.progress = min(
                    1.0, (self.steps - first_step) / steps if steps else elapsed_s / self._budget.seconds
                )
                self._sample_loss(elapsed_s, reporter)
        except Cancelled:
            if save:
                save(self.checkpoint())
            raise

    def scene(self, model: Model | None = None) -> SplatScene:
        """As it stands. With a model, it has that model's views, at their refined poses."""
        scene = SplatScene(Splats(self._backend.values(column_count(self._options.degree))), DEFAULT_UP)
        if model:
            poses = {view.name: pose.copy() for view, pose in zip(self._data.views, self._poses, strict=True)}
            views = [replace(view, cam_from_world=poses.get(view.name, view.cam_from_world)) for view in model.views]
            scene = replace(scene, up=model.up, views=views, losses=list(self._losses))
        for part in self._parts:
            scene = part.attach(scene)
        return scene

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(
            self._backend.state(),
            self._poses.copy(),
            self._pose_moments.copy(),
            self._schedule.first_splats,
            self._schedule.distance,
            self.steps,
            self.progress,
            list(self._losses),
            {part.name: part.state() for part in self._parts},
        )

    def _warm_up(self, reporter: Reporter) -> None:
        """A step that changes nothing, so that compiling kernels does not eat the budget."""
        if not self._is_warm:
            reporter.progress("Preparing to train", 0.0)
            self._backend.step(*self._sample(0), Adam(np.zeros(column_count(0), np.float32), 1.0, 1.0))
            self._backend.rebuild(np.arange(self._splat_count), self._backend.values(HARMONICS))
            if self._loss_parts:
                self._train_on_next_view()  # the parts' kernels, which cannot be run without effect
            self._is_warm = True

    def _sample(self, index: int) -> tuple[View, object]:
        scale = self._schedule.image_scale(self.progress)
        if scale != self._scale:
            self._scale, self._prepared, self._room = scale, {}, self._budget.photo_bytes
        view = self._data.views[index]
        view = replace(view, camera=view.camera.scaled(scale), cam_from_world=self._poses[index])
        for part in self._parts:
            view = part.place(view)
        if (key := (index, view.camera.width)) in self._prepared:  # a part may have shrunk it
            return view, self._prepared[key]
        rgba = self._data.photo_for(index, view.camera)
        photo, self._room = self._backend.prepare(rgba), self._room - rgba.nbytes
        if self._room >= 0:  # views come in random order, so evicting would gain nothing
            self._prepared[key] = photo
        return view, photo

    def _next_index(self) -> int:
        if not self._order:
            order = np.random.default_rng(self.steps).permutation(len(self._data.views)).tolist()
            for part in self._parts:
                order = part.order(order, self._data.views, self.progress)
            self._order = order[::-1]
        return self._order.pop()

    def _steering(self, shot: Shot) -> "Steering | None":
        if not self._loss_parts:
            return None
        from scenewright.core.training.steering import Steering

        return Steering(self._loss_parts, shot)

    def _train_on_next_view(self) -> None:
        index = self._next_index()
        view, photo = self._sample(index)
        shot, adam = Shot(view, self.progress, self.steps), self._schedule.adam(self.progress, self.steps)
        for part in self._parts:
            adam = part.tune(adam, shot)
        for_pose = self._options.refine_poses or bool(self._parts)
        loss, d_pose = self._backend.step(view, photo, adam, self._steering(shot), for_pose)
        if self._options.refine_poses and self._round:
            self._poses[index] = refined_pose(
                self._poses[index], d_pose, self._pose_moments[index], self._schedule.distance, self.progress
            )
        for part in self._parts:
            part.update(shot, d_pose)
        self._recent_losses.append(loss)
        self.steps += 1

    def _sample_loss(self, elapsed_s: float, reporter: Reporter) -> None:
        if self.progress * _LOSS_SAMPLES >= len(self._losses) + 1:
            self._losses.append((elapsed_s, float(np.mean(self._recent_losses))))
            self._recent_losses.clear()
            reporter.emit(LossSample(*self._losses[-1]))

    def _densify_if_due(self) -> None:
        due = densify_round(self.progress)
        if due > self._round and self.steps - self._round_step >= _MIN_STEPS_PER_ROUND:
            self._round, self._round_step = due, self.steps
            geometry, statistics = self._backend.values(HARMONICS), self._backend.take_statistics()
            for part in self._parts:
                part.weigh(geometry, statistics)
            parents, geometry = densify(geometry, statistics, self._schedule.splat_target(due))
            for part in self._parts:
                part.follow(parents, geometry)
            self._backend.rebuild(parents, geometry)
            self._splat_count = len(parents)
