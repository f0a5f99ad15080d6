"""One run of the trainer on a project: photos in, checkpoints along the way, a scored scene out."""

import shutil

import numpy as np

from scenewright.core.errors import InputError
from scenewright.core.options import TrainingOptions
from scenewright.core.progress import Reporter
from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import write_splat_scene
from scenewright.core.project.slots import key_of
from scenewright.core.rendering.lens import within_reach
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.scene.camera import View
from scenewright.core.stages.chunk_plan import plan_chunks
from scenewright.core.stages.chunk_training import trained_in_chunks
from scenewright.core.stages.loading import calibration_folder, load_photo
from scenewright.core.stages.summaries import TrainingSummary
from scenewright.core.stages.training_plan import planned, trained, with_photos
from scenewright.core.training.scores import psnr_and_ssim


def run_training(project: Project, options: TrainingOptions, redo: bool, reporter: Reporter) -> TrainingSummary:
    inputs = project.training_inputs()
    folder = project.results / "checkpoint" / key_of(inputs, options)
    if redo:
        shutil.rmtree(folder, ignore_errors=True)
    job, groups = plan_chunks(project, options, reporter)
    backend, gsplat = job.backend.name, job.uses_gsplat
    if groups.any() and options.dynamic:
        from scenewright.core.stages.span_training import trained_in_spans  # loads torch

        scene, steps, parts = trained_in_spans(job, int(groups.max()) + 1, folder)
    elif groups.any():
        scene, steps, parts = trained_in_chunks(job, groups, folder)
    else:
        job = planned(with_photos(job))
        (scene, steps), parts = trained(job, folder / "checkpoint.h5"), [part.name for part in job.parts]

    held_out = [view for view in scene.views if view.name in scene.held_out]
    psnr, ssim = _scores(project, Renderer(scene, gsplat), held_out, reporter)
    counts = len(groups), len(scene.splats), steps, len(held_out)
    summary = TrainingSummary(backend, calibration_folder(project).name, *counts, psnr, ssim, parts)
    with project.trained.publishing(inputs, options, summary) as result:
        write_splat_scene(result, scene)
    shutil.rmtree(folder.parent, ignore_errors=True)
    return summary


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
