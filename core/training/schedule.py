"""How resolution, splat count and learning rates change as the budget is used, from progress 0 to 1."""

import math
from dataclasses import dataclass

import numpy as np

from scenewright.core.scene.splats import HARMONICS, LOG_SCALE, LOGIT_OPACITY, QUATERNION, column_count
from scenewright.core.training.backend import Adam
from scenewright.core.training.budget import Budget

_DENSIFY_ROUNDS = 24
_DENSIFY_UNTIL = 0.7
_FULL_SIZE_FROM = 0.6
_DEGREE_EVERY = 0.15

# Several times the usual rates, since a run has thousands of steps, not tens of thousands.
_FIRST_POSITION_RATE, _LAST_POSITION_RATE = 1.2e-3, 2e-5
_SCALE_RATE, _ROTATION_RATE, _OPACITY_RATE, _COLOUR_RATE, _HARMONICS_RATE = 0.022, 0.004, 0.07, 0.01, 0.0015
_LAST_RATE_SHARE = 0.2
_BETA1, _BETA2 = 0.85, 0.99


def densify_round(progress: float) -> int:
    return min(_DENSIFY_ROUNDS, int(progress / _DENSIFY_UNTIL * _DENSIFY_ROUNDS))


def grown_share(progress: float) -> float:
    """How far the splat count has gone from the first to the budget's."""
    return densify_round(progress) / _DENSIFY_ROUNDS


@dataclass(frozen=True)
class Schedule:
    budget: Budget
    first_splats: int
    pixels: float
    """Of a typical photo at full size."""
    degree: int
    distance: float
    """From the cameras to the scene, which sets the scale of a step in position."""

    def image_scale(self, progress: float) -> float:
        """Coarse to fine, doubling the pixels at each stage."""
        doublings = round(max(0.0, math.log2(self.pixels / self.budget.coarsest_pixels)))
        return math.sqrt(0.5 ** math.ceil(doublings * max(0.0, 1 - progress / _FULL_SIZE_FROM)))

    def splat_target(self, densify_round: int) -> int:
        return self.first_splats + (self.budget.splats - self.first_splats) * densify_round // _DENSIFY_ROUNDS

    def adam(self, progress: float, step: int) -> Adam:
        degree = min(self.degree, int(progress / _DEGREE_EVERY))
        rates = np.full(column_count(degree), _HARMONICS_RATE, np.float32)
        rates[LOG_SCALE:QUATERNION] = _SCALE_RATE
        rates[QUATERNION:LOGIT_OPACITY] = _ROTATION_RATE
        rates[LOGIT_OPACITY] = _OPACITY_RATE
        rates[HARMONICS : HARMONICS + 3] = _COLOUR_RATE
        rates *= np.interp(progress, [_DENSIFY_UNTIL, 1], [1, _LAST_RATE_SHARE])
        rates[:LOG_SCALE] = self.distance * _FIRST_POSITION_RATE ** (1 - progress) * _LAST_POSITION_RATE**progress
        rates *= math.sqrt(1 - _BETA2 ** (step + 1)) / (1 - _BETA1 ** (step + 1))
        return Adam(rates, _BETA1, _BETA2)
