"""Splats in a look."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.looks import Looks, shares_of
from scenewright.core.scene.splats import Splats


def colours_in(splats: Splats, looks: Looks, look: float) -> Array:
    """The constant harmonic (N, 3)."""
    code = np.sum([share * looks.codes[index] for index, share in shares_of(look, len(looks.codes))], axis=0)
    colours: Array = splats.harmonics[:, 0].copy()
    for feature in np.flatnonzero(code):  # two at most in a trained scene, however many looks it has
        colours += np.float32(code[feature]) * looks.features[:, feature]
    return colours
