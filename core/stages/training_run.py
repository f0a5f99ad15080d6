"""One run of the trainer on a project: photos in, checkpoints along the way, a scored scene out."""

import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from scenewright.core.errors import InputError
from scenewright.core.options import TrainingOptions
from scenewright.core.progress import Reporter
from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import read_checkpoint, write_checkpoint, write_splat_scene
from scenewright.core.project.slots import key_of
from scenewright.core.rendering.lens import within_reach
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.scene.camera import View
from scenewright.core.scene.checkpoint import Checkpoint
from scenewright.core.scene.splat_scene import LossSample, SplatScene
from scenewright.core.stages.loading import calibration_folder, load_photo
from scenewright.core.stages.summaries import TrainingSummary
from scenewright.core.stages.training_plan import TrainingJob, plan_training
from scenewright.core.training.scores import psnr_and_ssim
from scenewright.core.training.starting import first_checkpoint
from scenewright.core.training.trainer import Trainer


def run_training(project: Project, options: TrainingOptions, redo: bool, reporter: Reporter) -> TrainingSummary:
    inputs = project.training_inputs()
    job = plan_training(project, options, reporter)
    path = project.results / "checkpoint" / f"{key_of(inputs, options)}.h5"
    scene, steps = trained(job, path, redo)
    held_out = [view for view in scene.views if view.name in scene.held_out]
    scores = _scores(project, Renderer(scene, job.backend.name == "gsplat"), held_out, reporter)
    counts = len(job.data.views), len(scene.splats), steps, len(held_out)
    parts = [part.name for part in job.parts]
    summary = TrainingSummary(job.backend.name, calibration_folder(project).name, *counts, *scores, parts)
    with project.trained.publishing(inputs, options, summary) as folder:
        write_splat_scene(folder, scene)
    shutil.rmtree(path.parent, ignore_errors=True)
    return summary


def trained(job: TrainingJob, checkpoint: Path, redo: bool) -> tuple[SplatScene, int]:
    """The scene and the steps that it took."""
    start = None if redo else _resumed(checkpoint, job.reporter)
    if not start or set(start.parts) != {part.name for part in job.parts}:
        start = first_checkpoint(job.model, job.data, job.budget, job.options.degree, job.parts, job.unseeded)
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
