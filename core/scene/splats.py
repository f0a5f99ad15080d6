"""Gaussian splats as one table, in the parameters that are optimised and stored."""

import math
from dataclasses import dataclass

import numpy as np

from scenewright.core.arrays import Array

# First column of each attribute.
POSITION, LOG_SCALE, QUATERNION, LOGIT_OPACITY, HARMONICS = 0, 3, 6, 10, 11

MAX_DEGREE = 3
CONSTANT_HARMONIC = 0.28209479177387814


def column_count(degree: int) -> int:
    return HARMONICS + 3 * (degree + 1) ** 2


def degree_of(columns: int) -> int:
    return math.isqrt((columns - HARMONICS) // 3) - 1


@dataclass(frozen=True, eq=False)
class Splats:
    """One float32 row per splat. The attributes are writable views of `table`."""

    table: Array

    @classmethod
    def spheres(cls, positions: Array, radii: Array, colours: Array, opacity: float, degree: int = 0) -> "Splats":
        """Round splats with standard deviations `radii` and RGB `colours` from 0 to 1."""
        splats = cls(np.zeros((len(positions), column_count(degree)), np.float32))
        splats.positions[:] = positions
        splats.log_scales[:] = np.log(radii)[:, None]
        splats.quaternions[:, 0] = 1
        splats.logit_opacities[:] = math.log(opacity / (1 - opacity))
        splats.harmonics[:, 0] = (colours - 0.5) / CONSTANT_HARMONIC
        return splats

    def __len__(self) -> int:
        return len(self.table)

    @property
    def degree(self) -> int:
        return degree_of(self.table.shape[1])

    @property
    def positions(self) -> Array:
        return self.table[:, POSITION:LOG_SCALE]

    @property
    def log_scales(self) -> Array:
        return self.table[:, LOG_SCALE:QUATERNION]

    @property
    def quaternions(self) -> Array:
        """In wxyz order, of any length."""
        return self.table[:, QUATERNION:LOGIT_OPACITY]

    @property
    def logit_opacities(self) -> Array:
        return self.table[:, LOGIT_OPACITY]

    @property
    def harmonics(self) -> Array:
        """Spherical-harmonic coefficients, (N, coefficient, RGB)."""
        return self.table[:, HARMONICS:].reshape(len(self), (self.degree + 1) ** 2, 3)
