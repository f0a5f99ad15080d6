"""How resolution, splat count and learning rates change as the budget is used, from progress 0 to 1."""

import math
from dataclasses import dataclass

import numpy as np

from scenewright.core.scene.splats import HARMONICS, LOG_SCALE, LOGIT_OPACITY, QUATERNION, column_count
from scenewright.core.training.backend import Adam

DENSIFY_ROUNDS = 24
_DENSIFY_UNTIL = 0.7
_FULL_SIZE_FROM = 0.6
_COARSEST_PIXELS = 160 * 100
_DEGREE_EVERY = 0.15
_POS0, _POS1, _SCALE, _QUAT, _OPACITY = 1.2e-3, 2e-5, 0.022, 0.004, 0.05
_DC, _REST, _END, _B1, _B2 = 0.01, 0.002, 0.2, 0.85, 0.99
_GROW = 1.0
_RES = 1.0


@dataclass(frozen=True)
class Schedule:
    first_splats: int
    final_splats: int
    pixels: float
    """Of a typical photo at full size."""
    degree: int
    distance: float
    """From the cameras to the scene, which sets the scale of a step in position."""

    def image_scale(self, progress: float) -> float:
        """Coarse to fine, doubling the pixels at each stage."""
        doublings = max(0.0, math.log2(self.pixels / _COARSEST_PIXELS))
        return float(0.5 ** (math.ceil(round(doublings) * max(0.0, 1 - progress / _FULL_SIZE_FROM) ** _RES) / 2))

    def densify_round(self, progress: float) -> int:
        return min(DENSIFY_ROUNDS, int(progress / _DENSIFY_UNTIL * DENSIFY_ROUNDS))

    def splat_target(self, densify_round: int) -> int:
        return round(
            self.first_splats + (self.final_splats - self.first_splats) * (densify_round / DENSIFY_ROUNDS) ** _GROW
        )

    def adam(self, progress: float, step: int) -> Adam:
        rates = np.full(column_count(min(self.degree, int(progress / _DEGREE_EVERY))), _REST, np.float32)
        rates[LOG_SCALE:QUATERNION] = _SCALE
        rates[QUATERNION:LOGIT_OPACITY] = _QUAT
        rates[LOGIT_OPACITY] = _OPACITY
        rates[HARMONICS : HARMONICS + 3] = _DC
        rates *= np.interp(progress, [_DENSIFY_UNTIL, 1], [1, _END])
        rates[:LOG_SCALE] = self.distance * _POS0 * (_POS1 / _POS0) ** progress
        rates *= math.sqrt(1 - _B2 ** (step + 1)) / (1 - _B1 ** (step + 1))
        return Adam(rates, _B1, _B2)
