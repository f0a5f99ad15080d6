"""Checks other people's poses for folds by the matches that came with them, and leaves the poses as they are."""

from collections.abc import Sequence
from pathlib import Path

from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.project import Project
from scenewright.core.project.review_files import read_review
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.summaries import CalibrationSummary, ImportSummary, StageFinished


def check_imported(project: Path | str, reporter: Reporter = SILENT) -> CalibrationSummary | None:
    """None unless imported poses with matches are in force and have not been checked."""
    with Project.writing(Path(project)) as opened:
        receipt = opened.imported.receipt()
        if not receipt or not opened.foreign.receipt() or opened.solved.receipt():
            return None
        if read_review(opened.imported.path_of(receipt)):
            return None
        from scenewright.core.stages.solving import review_imported

        summary = review_imported(opened, receipt, opened.calibration_options(), reporter)
    if summary.may_be_folded:
        reporter.notice("The imported model may be folded: it relies on places that only look alike.")
    return summary


def import_and_check(
    project: Path | str, inputs: Sequence[Path | str], reporter: Reporter = SILENT
) -> ImportSummary | CalibrationSummary:
    """The import is announced first, so that its graph is on show while the check runs."""
    imported = import_inputs(project, inputs, reporter=reporter)
    reporter.emit(StageFinished(imported))
    return check_imported(project, reporter) or imported
