"""Posed photos to splats."""

from pathlib import Path

from scenewright.core.errors import InputError
from scenewright.core.options import TrainingOptions
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.project import Project, Status
from scenewright.core.stages.summaries import TrainingSummary


def train(
    project: Path | str, options: TrainingOptions | None = None, *, redo: bool = False, reporter: Reporter = SILENT
) -> TrainingSummary:
    """Fit splats to the calibrated photos.

    A run that was stopped goes on from its checkpoint, and a current result is returned as it is, if the inputs and
    options are the same and `redo` is not set.
    """
    options = options or TrainingOptions()
    with Project.writing(Path(project)) as opened:
        if opened.calibration_status() is Status.MISSING:
            raise InputError(f"{opened.path}: has no camera poses yet; run `scenewright calibrate` first")
        if opened.calibration_status() is Status.STALE:
            raise InputError(f"{opened.path}: has changed since it was calibrated; run `scenewright calibrate` first")
        receipt = opened.trained.receipt()
        if receipt and not redo and opened.training_status() is Status.CURRENT and options == opened.training_options():
            reporter.notice("The splats are up to date.")
            return TrainingSummary(**receipt.summary)

        from scenewright.core.stages.training_run import run_training

        return run_training(opened, options, redo, reporter)
