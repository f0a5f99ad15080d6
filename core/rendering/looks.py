"""Splats in a look."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.looks import Looks
from scenewright.core.scene.splats import Splats


def colours_in(splats: Splats, looks: Looks, look: float) -> Array:
    """The constant harmonic (N, 3)."""
    code = np.array([np.interp(look, np.arange(len(column)), column) for column in looks.codes.T], np.float32)
    colours: Array = splats.harmonics[:, 0] + code @ looks.features
    return colours
