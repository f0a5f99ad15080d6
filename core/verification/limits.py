"""The checks, their default limits, and the reason for each."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from scenewright.core.errors import InputError
from scenewright.core.project.decisions import Decisions, Topic

LIMITS = Topic("report/limit", float)
"""By check, a project's own limit."""


@dataclass(frozen=True)
class Rule:
    title: str
    section: str
    limit: float
    unit: str
    why: str
    advice: str
    at_least: bool = False
    advisory: bool = False
    """Past its limit it warns, and does not fail the report."""


_RECAPTURE = "Add photos from other places and angles around them."

# fmt: off
RULES = {
    "fold": Rule(
        "Open look-alike suspects", "folds", 0, "",
        "One false match between look-alike places folds a model, and leaves its reprojection error low.",
        "Judge the listed pairs in the Doppelgangers workspace or with the review command, then calibrate again."),
    "conflicts": Rule(
        "Conflicting views", "folds", 1, "",
        "Neighbours conflict if most of what one should see of the other’s points is missing. One spoilt photo can"
        " explain one such pair; two in one place, with no photo in common, are the two sides of a fold.",
        "The model is probably folded. Find the false match in the Doppelgangers workspace, and calibrate again."),
    "swapped": Rule(
        "Swapped cameras", "path", 0, "",
        "Two photos that each belong at the other’s pose are never right.",
        "Check the names of the listed photos, and calibrate again."),
    "focal": Rule(
        "Focal length error", "lenses", 2, "%",
        "Depths scale with the focal length, and focusing moves it by about 1%. Noise (3 sigma) is allowed for.",
        "Free the focal length, or correct the imported intrinsics, and calibrate again."),
    "rig-rotation": Rule(
        "Rig rotation", "rig", 0.2, "°",
        "0.2° moves a picture by 3.5 px at a focal length of 1,000 px. Noise (3 sigma) is allowed for.",
        "Check the mount and the synchronisation. Calibrate the frames before and after a slip as two rigs."),
    "rig-position": Rule(
        "Rig position", "rig", 0.5, "%",
        "As a share of the distance to the scene, it moves a picture about as far as the limit on rotation does.",
        "Check the mount and the synchronisation."),
    "pieces": Rule(
        "Separate pieces", "structure", 1, "",
        "Groups of photos that share no point have no measured place relative to each other.",
        "Join them with tie points or more photos."),
    "points": Rule(
        "Tie points", "structure", 15, "",
        "So few points say nothing of whether the poses fit the photos.",
        "Calibrate from the photos, or compare with another calibration.", at_least=True),
    "placed": Rule(
        "Photos in the model", "overview", 90, "%",
        "A model that leaves out more than one photo in ten does not describe the capture.",
        "Exclude photos that are not needed, or join the others with tie points.", at_least=True),
    "error": Rule(
        "Mean reprojection error", "reprojection", 1, "px",
        "Features are located to better than a pixel. The default grows with pictures over 2,000 px in diagonal.",
        "Try a lens model with more parameters, and look at the worst photos."),
    "photo-error": Rule(
        "Worst photo’s error", "reprojection", 2, "px",
        "Twice the limit on the mean: a photo this far off has a wrong pose or wrong intrinsics.",
        "Register the listed photos again, or exclude them."),
    "gps": Rule(
        "GPS error", "georeference", 5, "m",
        "A receiver without corrections is good to about 5 m under open sky. Lower this for RTK.",
        "Look for GPS outliers, and for bending along the block."),
    "check-points": Rule(
        "Check-point error", "georeference", 0.1, "m",
        "A few times the accuracy of an RTK survey. Set it to what the job requires.",
        "Check the marks and coordinates of the listed points, and add control near them."),
    "agreement": Rule(
        "Agreement with the reference", "comparison", 80, "%",
        "AUC at 10°: 80% is a mean error of 2° over all pairs of photos. A missing photo scores nothing.",
        "Look at the photos that differ most.", at_least=True),
    "reference-pose": Rule(
        "Worst pose against the reference", "comparison", 5, "°",
        "A photo whose pairs mostly differ by more than this is misplaced in one calibration or the other.",
        "Look at the listed photos in both calibrations."),
    "reference-focal": Rule(
        "Focal length against the reference", "comparison", 2, "%",
        "The same limit as on the focal length error.",
        "Share intrinsics between the photos of one camera, or import known ones."),
    "stale": Rule(
        "Out of date", "overview", 0, "",
        "The report describes the stored calibration, not later edits.",
        "Calibrate again.", advisory=True),
    "track-suspects": Rule(
        "Look-alike suspects in the tracks", "folds", 0, "",
        "Without the matches, suspects are found from the model’s tracks alone, which also accuses some true pairs.",
        "Import the model with its database, and judge the listed pairs in the Doppelgangers workspace.",
        advisory=True),
    "pattern": Rule(
        "Pattern across the sensor", "lenses", 0.3, "px",
        "If the lens model fits, residuals average to nothing in each part of the picture. The default grows"
        " with pictures over 2,000 px in diagonal.",
        "Try a lens model with more parameters.", advisory=True),
    "coverage": Rule(
        "Sensor coverage", "lenses", 60, "%",
        "Distortion is only extrapolated where no point was seen.",
        "Add photos with detail in the empty parts of the picture.", at_least=True, advisory=True),
    "focal-sigma": Rule(
        "Focal length uncertainty", "lenses", 1, "%",
        "With one standard deviation above half the limit on its error, the focal length cannot be checked.",
        "Add oblique photos, share intrinsics, or import known ones.", advisory=True),
    "exif-focal": Rule(
        "Focal length against EXIF", "lenses", 10, "%",
        "EXIF gives a rounded, nominal focal length, usually good to 5%.",
        "Add oblique photos, or import known intrinsics.", advisory=True),
    "support": Rule(
        "Points in the weakest photo", "structure", 30, "",
        "Five points for each of a pose’s six unknowns leave room to reject false matches.",
        _RECAPTURE, at_least=True, advisory=True),
    "track-length": Rule(
        "Mean track length", "structure", 2.5, "",
        "A point seen twice cannot reveal a false match along its epipolar line.",
        "Capture with more overlap.", at_least=True, advisory=True),
    "angle": Rule(
        "Median triangulation angle", "structure", 3, "°",
        "At 3° a point’s depth is about 20 times less certain than its place across the picture.",
        "Move further between photos.", at_least=True, advisory=True),
    "pose-sigma": Rule(
        "Pose uncertainty", "path", 0.2, "°",
        "One standard deviation of rotation. 0.2° moves a picture by 3.5 px at a focal length of 1,000 px.",
        _RECAPTURE, advisory=True),
    "jump": Rule(
        "Jump in the path", "path", 5, "×",
        "A step five times those around it is a break in the capture or a misplaced photo.",
        "If the camera did not really move that far, register the listed photos again.", advisory=True),
}
"""Causes come before their symptoms, and findings are ranked in this order."""
# fmt: on


def stored_limits(decisions: Decisions) -> dict[str, float]:
    return {key: limit for key, limit in decisions.of(LIMITS).items() if key in RULES}


def validated(limits: Mapping[str, float]) -> dict[str, float]:
    for key, limit in limits.items():
        if key not in RULES:
            raise InputError(f"there is no check named {key!r}; the checks are {', '.join(RULES)}")
        if not (math.isfinite(limit) and limit >= 0):
            raise InputError(f"the limit on {key} must be a number from 0 up, not {limit}")
    return dict(limits)
