"""One run of the trainer on a project: photos in, checkpoints along the way, a scored scene out."""

import math
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.options import TrainingOptions
from scenewright.core.progress import Reporter
from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import read_checkpoint, write_checkpoint, write_splat_scene
from scenewright.core.project.slots import key_of
from scenewright.core.rendering.devices import use_gsplat
from scenewright.core.rendering.lens import pinhole_for, undistort, within_reach
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.scene.camera import View
from scenewright.core.scene.checkpoint import Checkpoint
from scenewright.core.scene.splat_scene import LossSample, SplatScene
from scenewright.core.scene.splats import Splats
from scenewright.core.stages.loading import calibration_folder, load_model, load_photo
from scenewright.core.stages.summaries import TrainingSummary
from scenewright.core.training.backend import Backend
from scenewright.core.training.budget import plan_budget
from scenewright.core.training.cpu_backend import CpuBackend
from scenewright.core.training.scores import psnr_and_ssim
from scenewright.core.training.split import split_views
from scenewright.core.training.trainer import Trainer, TrainingSet, first_checkpoint


def run_training(project: Project, options: TrainingOptions, redo: bool, reporter: Reporter) -> TrainingSummary:
    inputs = project.training_inputs()
    model = load_model(project, options.model)
    views, held_out = split_views(model.views, options, project.excluded_names())
    gsplat = use_gsplat(options.device, reporter)
    backend = _backend(gsplat)
    budget = plan_budget(options, len(views), backend.speed, backend.free_bytes)
    data = _training_set(project, views, budget.pixels_per_photo, reporter)

    path = project.results / "checkpoint" / f"{key_of(inputs, options)}.h5"
    start = (not redo and _resumed(path, reporter)) or first_checkpoint(model, data, budget, options.degree)
    end = Trainer(backend, data, start, budget, options).run(reporter, partial(write_checkpoint, path))

    poses = {view.name: pose for view, pose in zip(views, end.poses, strict=True)}
    scene = SplatScene(
        Splats(end.optimiser.values),
        model.up,
        [replace(view, cam_from_world=poses.get(view.name, view.cam_from_world)) for view in model.views],
        frozenset(view.name for view in held_out),
        end.losses,
    )
    scores = _scores(project, Renderer(scene.splats, gsplat), held_out, reporter)
    summary = TrainingSummary(
        backend.name, calibration_folder(project).name, len(views), len(scene.splats), end.step, len(held_out), *scores
    )
    with project.trained.publishing(inputs, options, summary) as folder:
        write_splat_scene(folder, scene)
    shutil.rmtree(path.parent, ignore_errors=True)
    return summary


def _backend(gsplat: bool) -> Backend:
    if not gsplat:
        return CpuBackend()
    from scenewright.core.training.gsplat_backend import GsplatBackend

    return GsplatBackend()


def _training_set(project: Project, views: list[View], max_pixels: int, reporter: Reporter) -> TrainingSet:
    def load(view: View) -> tuple[View, Array]:
        camera = view.camera.scaled(min(1.0, math.sqrt(max_pixels / (view.camera.width * view.camera.height))))
        return replace(view, camera=pinhole_for(camera)), undistort(load_photo(project, view.name, camera), camera)

    loaded = list(reporter.map("Loading photos", load, views))
    return TrainingSet([view for view, _ in loaded], [photo for _, photo in loaded])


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


def _scores(
    project: Project, renderer: Renderer, views: list[View], reporter: Reporter
) -> tuple[float, float] | tuple[None, None]:
    """The only place where held-out photos are read. A missing one must not cost the training that is done."""
    try:
        scores = [
            psnr_and_ssim(
                renderer.render(view).rgb, within_reach(load_photo(project, view.name, view.camera), view.camera)
            )
            for view in views
        ]
    except InputError as error:
        reporter.notice(f"The held-out photos were not scored. {error}")
        return None, None
    if not scores:
        return None, None
    psnr, ssim = np.mean(scores, axis=0).tolist()
    return round(psnr, 2), round(ssim, 4)
