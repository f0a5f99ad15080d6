"""The decisions that join blocks and place them on the earth. None of them touches features or matches."""

from dataclasses import dataclass
from enum import StrEnum

from pydantic import FiniteFloat

from scenewright.core.project.decisions import Topic


class Method(StrEnum):
    ROTATION_POINTS = "rotation-points"
    CENTRES = "centres"


class Evidence(StrEnum):
    """What ties two blocks together."""

    POINTS = "points"
    IMAGES = "images"
    MATCHES = "matches"


@dataclass(frozen=True)
class Settings:
    method: Method = Method.ROTATION_POINTS
    by: Evidence | None = None
    """By default, for each pair of blocks, the first kind that gives a fit."""
    matches: bool = False
    """Tie blocks by matches where nothing else does. Look-alike places can mislead them, so a person asks for it."""
    gps: bool = True
    crs: str = ""
    """Of the result. By default the control points', or else the UTM zone."""
    height_datum: str = ""
    """What the heights are measured from, in place of what the files say."""

    @property
    def wants_matches(self) -> bool:
        return self.matches or self.by is Evidence.MATCHES


@dataclass(frozen=True)
class BlockSource:
    photos: tuple[str, ...] = ()
    """Ids of the photos to calibrate."""
    imported: str = ""
    """Or a key for the poses that were imported."""


@dataclass(frozen=True)
class Surveyed:
    position: tuple[FiniteFloat, FiniteFloat, FiniteFloat]
    """Easting or longitude first, in the units of `crs`."""
    crs: str
    check: bool = False
    """It only tests the result."""


@dataclass(frozen=True)
class ScaleBar:
    ends: tuple[str, str]
    length_m: FiniteFloat


SETTINGS, SETTINGS_KEY = Topic("alignment/settings", Settings), "all"
BLOCKS = Topic("alignment/block", BlockSource)
REJECTED = Topic("alignment/rejected", bool)
"""Both by block name."""
NUDGES = Topic("alignment/nudge", tuple[FiniteFloat, ...])
"""By block key: a 3x4 similarity within the block's own frame, row by row."""
CAMERAS = Topic("alignment/camera", bool)
"""By photo id: whether fits use its pose and its GPS. Without a decision, they do unless it is an outlier."""
SURVEYED = Topic("alignment/surveyed", Surveyed)
"""By point name."""
MARKS = Topic("alignment/marks", dict[str, tuple[FiniteFloat, FiniteFloat]])
"""By point name: its pixel in each photo, by photo id."""
SCALE_BARS = Topic("alignment/scale-bar", ScaleBar)
ACCEPTED, ACCEPTED_KEY = Topic("site/accepted", bool), "all"
"""The aligned site is the project's calibration."""
