"""Adam for the few numbers that are kept in numpy."""

import numpy as np

from scenewright.core.arrays import Array

_BETA1, _BETA2 = 0.8, 0.99


def new_moments(*shape: int) -> Array:
    """For parameters of that shape. The last axis but one holds two moments and a count of steps."""
    return np.zeros((*shape[:-1], 3, shape[-1]))


def adam_direction(moments: Array, gradient: Array, beta1: float = _BETA1) -> Array:
    """Downhill, about 1 long in each number while the gradient keeps its sign. `moments` (3, K) is updated."""
    moments[0] += (1 - beta1) * (gradient - moments[0])
    moments[1] += (1 - _BETA2) * (gradient**2 - moments[1])
    moments[2] += 1
    steps = moments[2, 0]
    direction: Array = -moments[0] / (1 - beta1**steps) / (np.sqrt(moments[1] / (1 - _BETA2**steps)) + 1e-15)
    return direction
