"""What became of each frame of a video."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from scenewright.core.arrays import Array


class Fate(IntEnum):
    KEPT = 0
    SIMILAR = 1
    BLURRED = 2
    DARK = 3
    BRIGHT = 4
    TRIMMED = 5

    @property
    def words(self) -> str:
        return ("kept", "same view", "blurred", "too dark", "too bright", "before the start")[self]


@dataclass(frozen=True, eq=False)
class FrameLog:
    """One entry for each frame that was decoded."""

    time_s: Array
    sharpness: Array
    brightness: Array
    fate: Array

    @property
    def dropped(self) -> dict[str, int]:
        """How many frames, by reason."""
        counts = np.bincount(self.fate, minlength=len(Fate))
        return {fate.words: int(counts[fate]) for fate in Fate if fate is not Fate.KEPT and counts[fate]}

    def __str__(self) -> str:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.dropped.items())
        kept = f"kept {np.count_nonzero(self.fate == Fate.KEPT):,} of {len(self.fate):,} frames"
        return f"{kept}; dropped {reasons}" if reasons else kept
