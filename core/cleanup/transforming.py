"""A transform as people type it."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.geometry.similarity import Similarity


def transform_about(pivot: Array, scale: float, angles_deg: Array, shift: Array) -> Similarity:
    """Scale, turn about x, then y, then z, and last move."""
    if not 0 < scale < np.inf:
        raise InputError("the scale must be positive")
    result = Similarity.about(pivot, np.zeros(3), scale)
    for turn in np.diag(np.radians(angles_deg)):
        result = Similarity.about(pivot, turn) @ result
    return Similarity(translation=np.asarray(shift, float)) @ result
