"""Stores a calibration twice: as COLMAP models for other tools, and as plain data for the window and the trainer."""

from scenewright.core.formats.colmap import Reconstruction, write_reconstruction
from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import write_calibration
from scenewright.core.project.slots import Slot
from scenewright.core.scene.model import Calibration
from scenewright.core.stages.summaries import CalibrationSummary


def publish_calibration(
    project: Project,
    slot: Slot,
    inputs: str,
    options: object,
    calibration: Calibration,
    reconstructions: list[Reconstruction],
) -> CalibrationSummary:
    summary = CalibrationSummary(
        photos=len(project.photos),
        registered=len(project.photos) - len(calibration.unregistered),
        models=[len(model.views) for model in calibration.models],
        points=len(calibration.models[0].points),
        error_px=round(calibration.models[0].error_px, 3),
        unregistered=calibration.unregistered,
    )
    with slot.publishing(inputs, options, summary) as folder:
        for index, reconstruction in enumerate(reconstructions):
            write_reconstruction(folder / str(index), reconstruction)
        write_calibration(folder, calibration)
    return summary
