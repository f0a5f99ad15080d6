"""Stores a calibration twice: as COLMAP models for other tools, and as plain data for the window and the trainer."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scenewright.core.formats.colmap import Reconstruction, write_reconstruction
from scenewright.core.project.project import Project
from scenewright.core.project.review_files import PREVIOUS, write_review
from scenewright.core.project.scene_files import read_calibration, write_calibration
from scenewright.core.project.slots import Slot
from scenewright.core.scene.matches import MatchGraph
from scenewright.core.scene.model import Calibration
from scenewright.core.scene.review import PairState, Review
from scenewright.core.stages.summaries import CalibrationSummary

MATCHING_KEY = "matching.key"


class Reviewed(NamedTuple):
    review: Review
    graph: MatchGraph
    matching_key: str | None
    """Names all that went into the graph, so that a re-solve knows when it can read it back. None if it never can."""


def summarise(project: Project, calibration: Calibration) -> CalibrationSummary:
    return CalibrationSummary(
        photos=len(project.photos),
        registered=len(project.photos) - len(calibration.unregistered),
        models=[len(model.views) for model in calibration.models],
        points=len(calibration.models[0].points),
        error_px=round(calibration.models[0].error_px, 3),
        unregistered=calibration.unregistered,
    )


def with_review(summary: CalibrationSummary, review: Review) -> CalibrationSummary:
    doubtful = len(review.doubtful_claims())
    rejected = int(np.isin(review.pairs.state, (PairState.REJECTED, PairState.REJECTED_BY_PERSON)).sum())
    return replace(summary, rejected_pairs=rejected, doubtful_claims=doubtful, may_be_folded=doubtful > 0)


def publish_calibration(
    project: Project,
    slot: Slot,
    inputs: str,
    options: object,
    calibration: Calibration,
    reconstructions: list[Reconstruction],
    reviewed: Reviewed | None = None,
) -> CalibrationSummary:
    summary = summarise(project, calibration)
    if reviewed:
        summary = with_review(summary, reviewed.review)
    with slot.publishing(inputs, options, summary) as folder:
        for index, reconstruction in enumerate(reconstructions):
            write_reconstruction(folder / str(index), reconstruction)
        write_calibration(folder, calibration)
        if reviewed:
            write_review(folder, reviewed.review, reviewed.graph)
            if reviewed.matching_key:
                (folder / MATCHING_KEY).write_text(reviewed.matching_key)
            if previous := project.calibration():
                (folder / PREVIOUS).mkdir()
                write_calibration(folder / PREVIOUS, read_calibration(previous[1]))
    return summary
