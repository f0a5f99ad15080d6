"""The main job in one call."""

from collections.abc import Sequence
from pathlib import Path

from scenewright.core.options import CalibrationOptions, TrainingOptions
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.stages.calibrate import calibrate
from scenewright.core.stages.event import import_event
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.summaries import BuildSummary, StageFinished
from scenewright.core.stages.train import train


def build(
    project: Path | str,
    inputs: Sequence[Path | str] = (),
    calibration: CalibrationOptions | None = None,
    training: TrainingOptions | None = None,
    *,
    reporter: Reporter = SILENT,
) -> BuildSummary:
    """Import `inputs`, if any, then calibrate and train. A stage whose result is current is not run again."""
    dynamic = bool(training and training.dynamic)
    imported = (import_event if dynamic else import_inputs)(project, inputs, reporter=reporter) if inputs else None
    reporter.emit(StageFinished(imported))
    calibrated = calibrate(project, calibration, dynamic=dynamic or None, reporter=reporter)
    reporter.emit(StageFinished(calibrated))
    return BuildSummary(imported, calibrated, train(project, training, reporter=reporter))
