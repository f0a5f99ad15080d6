"""Posed photos to splats."""

from dataclasses import replace
from pathlib import Path

from scenewright.core.errors import InputError
from scenewright.core.options import TrainingOptions
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.project import Project, Status
from scenewright.core.stages.summaries import TrainingEstimate, TrainingSummary


def train(
    project: Path | str, options: TrainingOptions | None = None, *, redo: bool = False, reporter: Reporter = SILENT
) -> TrainingSummary:
    """Fit splats to the calibrated photos.

    A run that was stopped goes on from its checkpoint, and a current result is returned as it is, if the inputs and
    options are the same and `redo` is not set.
    """
    options = options or TrainingOptions()
    if options.dynamic:
        from scenewright.core.stages.event import prepare_event

        prepare_event(project, reporter, options.holdout)
    with Project.writing(Path(project)) as opened:
        _require_poses(opened)
        receipt = opened.trained.receipt()
        last = receipt and replace(opened.training_options(), tracker_model=receipt.options.get("tracker_model"))
        if receipt and not redo and opened.training_status() is Status.CURRENT and options == last:
            reporter.notice("The splats are up to date.")
            return TrainingSummary(**receipt.summary)

        from scenewright.core.stages.training_run import run_training

        return run_training(opened, options, redo, reporter)


def estimate(
    project: Path | str, options: TrainingOptions | None = None, *, reporter: Reporter = SILENT
) -> TrainingEstimate:
    """What `train` would do, and the memory that it would need. It reads no photo, and they may call for more parts."""
    from scenewright.core.stages.chunk_plan import estimate_of, plan_chunks

    opened = Project.open(Path(project))
    _require_poses(opened)
    return estimate_of(*plan_chunks(opened, options or TrainingOptions(), reporter))


def _require_poses(project: Project) -> None:
    if project.calibration_status() is Status.MISSING:
        raise InputError(f"{project.path}: has no camera poses yet; run `scenewright calibrate` first")
    if project.calibration_status() is Status.STALE:
        raise InputError(f"{project.path}: has changed since it was calibrated; run `scenewright calibrate` first")
