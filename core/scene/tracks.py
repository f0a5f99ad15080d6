"""Points followed through time in several cameras, with what the epipolar filter made of each observation."""

from dataclasses import dataclass

import numpy as np

from scenewright.core.arrays import Array

UNSEEN, KEPT, DROPPED = 0, 1, 2
"""An observation's state: lost or never matched, used, or hidden because the cameras disagree about it."""


@dataclass(frozen=True, eq=False)
class Tracks:
    """N tracks of W frames each, in C cameras, on a clock of T frames."""

    cameras: tuple[str, ...]
    times_s: Array
    """(T)"""
    first_frames: Array
    """(N) int32, ascending."""
    pixels: Array
    """(N, W, C, 2) float32, as shares of the undistorted picture's width and height."""
    states: Array
    """(N, W, C) uint8."""
    points: Array
    """(N, W, 3) float32; NaN where the track could not be placed."""

    def at(self, time_s: float) -> tuple[Array, Array]:
        """The tracks alive in the nearest frame, and which of their own frames that is."""
        ages = int(np.abs(self.times_s - time_s).argmin()) - self.first_frames
        alive = np.flatnonzero((ages >= 0) & (ages < self.points.shape[1]))
        return alive, ages[alive]
