"""Gathers a training job, lets each planner add what the data call for, and runs it."""

import math
from collections.abc import Callable, Set
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from pathlib import Path

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.options import Device, TrainingOptions
from scenewright.core.progress import Reporter
from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import read_checkpoint, write_checkpoint
from scenewright.core.rendering.devices import use_gsplat
from scenewright.core.rendering.lens import pinhole_for, undistort
from scenewright.core.scene.camera import View
from scenewright.core.scene.checkpoint import Checkpoint
from scenewright.core.scene.model import Model
from scenewright.core.scene.splat_scene import LossSample, SplatScene
from scenewright.core.stages.loading import load_model, load_photo
from scenewright.core.training.backend import Backend
from scenewright.core.training.budget import Budget, plan_budget
from scenewright.core.training.cpu_backend import CpuBackend
from scenewright.core.training.parts import Part
from scenewright.core.training.photo_store import PhotoStore
from scenewright.core.training.split import split_views
from scenewright.core.training.starting import first_checkpoint
from scenewright.core.training.trainer import Trainer
from scenewright.core.training.training_set import TrainingSet

PLANNERS = ("lidar", "stereo", "rig", "altitudes", "ground", "sky", "looks", "motion")
"""Modules of `stages/planners`, in the order in which their parts act. Each has `plan(job)`."""


@dataclass
class TrainingJob:
    """Planners may replace any field, and append to the lists."""

    project: Project
    options: TrainingOptions
    reporter: Reporter
    backend: Backend
    budget: Budget
    model: Model
    """Every view, held-out ones too, with real lenses. Its points are the seeds."""
    data: TrainingSet
    held_out: frozenset[str]
    scene: SplatScene | None = None
    """A finished scene that is to be trained on. Parts start from what it holds, and nothing is seeded."""
    parts: list[Part] = field(default_factory=list)
    unseeded: list[Callable[[int], Array]] = field(default_factory=list)
    """Given a training view's index, a mask of any size. Seeding fills no gaps where it is true."""
    findings: Path | None = None
    """A folder in which planners keep what they work out, so that the chunks of one run need not do it again."""

    @property
    def uses_gsplat(self) -> bool:
        return self.backend.name == "gsplat"

    def tag(self, tagged: Callable[[list[View]], list[View]]) -> None:
        """Give the views their times or looks."""
        self.model = replace(self.model, views=tagged(self.model.views))
        tags = {view.name: view for view in self.model.views}
        views = [replace(view, time_s=tags[view.name].time_s, look=tags[view.name].look) for view in self.data.views]
        self.data = replace(self.data, views=views)


def plan_training(
    project: Project, options: TrainingOptions, reporter: Reporter, scene: SplatScene | None = None
) -> TrainingJob:
    model = load_model(project, options.model)
    model = replace(model, views=scene.views) if scene else model
    return planned(with_photos(replace(gather(project, options, reporter, model), scene=scene)))


def gather(
    project: Project, options: TrainingOptions, reporter: Reporter, model: Model, only: Set[str] | None = None
) -> TrainingJob:
    """A job with no photos or parts yet, on the model's training views or `only` those of them."""
    views, held_out = split_views(model.views, options, project.excluded_names())
    views = [view for view in views if only is None or view.name in only]
    backend = choose_backend(options, reporter)
    budget = plan_budget(options, len(views), backend.speed, backend.free_bytes)
    held_out_names = frozenset(view.name for view in held_out)
    return TrainingJob(project, options, reporter, backend, budget, model, TrainingSet(views, []), held_out_names)


def with_photos(job: TrainingJob) -> TrainingJob:
    return replace(job, data=_training_set(job.project, job.data.views, job.budget, job.reporter))


def planned(job: TrainingJob) -> TrainingJob:
    for name in PLANNERS:
        import_module(f"{__package__}.planners.{name}").plan(job)
    return job


def choose_backend(options: TrainingOptions, reporter: Reporter) -> Backend:
    if not use_gsplat(Device.CUDA if options.gpus > 1 else options.device, reporter):
        return CpuBackend()
    import torch

    from scenewright.core.training.gsplat_backend import GsplatBackend
    from scenewright.core.training.sharded_backend import ShardedBackend

    if options.gpus > torch.cuda.device_count():
        raise InputError(f"--gpus {options.gpus}: this computer has {torch.cuda.device_count()}")
    return ShardedBackend([f"cuda:{number}" for number in range(options.gpus)]) if options.gpus > 1 else GsplatBackend()


def _training_set(project: Project, views: list[View], budget: Budget, reporter: Reporter) -> TrainingSet:
    def load(view: View) -> tuple[View, Array]:
        shrinking = math.sqrt(budget.pixels_per_photo / (view.camera.width * view.camera.height))
        camera = view.camera.scaled(min(1.0, shrinking))
        rgba = undistort(load_photo(project, view.name, camera), camera)
        rgba[rgba[..., 3] < 255, 3] = 0
        return replace(view, camera=pinhole_for(camera)), rgba

    size = 4 * sum(min(view.camera.width * view.camera.height, budget.pixels_per_photo) for view in views)
    pinholes, photos = [], PhotoStore(project.results if size > budget.photo_bytes else None)
    for view, photo in reporter.map("Loading photos", load, views):
        pinholes.append(view)
        photos.append(photo)
    return TrainingSet(pinholes, photos)


def trained(job: TrainingJob, checkpoint: Path, start: Checkpoint | None = None) -> tuple[SplatScene, int]:
    """The scene and the steps that it took. It goes on from the checkpoint, else from `start`, else from seeds."""
    resumed = _resumed(checkpoint, job.reporter)
    if resumed and set(resumed.parts) == {part.name for part in job.parts}:
        start = resumed
    start = start or first_checkpoint(job.model, job.data, job.budget, job.options.degree, job.parts, job.unseeded)
    trainer = Trainer(job.backend, job.data, start, job.budget, job.options, job.parts)
    trainer.run(job.reporter, partial(write_checkpoint, checkpoint))
    return replace(trainer.scene(job.model), held_out=job.held_out), trainer.steps


def _resumed(path: Path, reporter: Reporter) -> Checkpoint | None:
    if not path.exists():
        return None
    try:
        checkpoint = read_checkpoint(path)
    except InputError:
        reporter.notice(f"{path} is damaged, so training starts afresh.")
        return None
    reporter.notice(f"Resuming from step {checkpoint.step:,}, {checkpoint.progress:.0%} of the way.")
    for sample in checkpoint.losses:
        reporter.emit(LossSample(*sample))
    return checkpoint
