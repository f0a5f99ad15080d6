"""The projects of a demo folder, and which of them are ready. The window asks this without loading any stage."""

from enum import StrEnum
from pathlib import Path


class Sample(StrEnum):
    """Each is a project of this name."""

    CAMPUS = "campus"
    FOOTAGE = "footage"
    FOLD = "fold"
    BLOCKS = "blocks"
    WALK = "walk"
    DANCE = "dance"
    FLIGHT = "flight"


def ready_mark(folder: Path, sample: Sample, seconds: float) -> Path:
    """While this file exists the sample is left as the user has it, even if their edits have put it out of date."""
    is_trained = sample in (Sample.CAMPUS, Sample.WALK, Sample.DANCE)
    return folder / sample / (f".ready-{seconds:g}s" if is_trained else ".ready")
