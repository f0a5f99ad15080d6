"""Blurring that keeps too little to undo."""

import math

import numpy as np
from PIL import Image

from scenewright.core.arrays import Array
from scenewright.core.scene.masks import Box, fitted_size

_CELLS = 5  # along a region's longer side, however many pixels it has


def blurred(image: Array, boxes: list[Box]) -> Array:
    """RGB or RGBA bytes with each box rebuilt from a few mean colours."""
    result, (height, width) = image.copy() if boxes else image, image.shape[:2]
    for left, top, right, bottom in boxes:
        rows = slice(math.floor(top * height), math.ceil(bottom * height))
        patch = result[rows, math.floor(left * width) : math.ceil(right * width), :3]
        if patch.size:
            whole = Image.fromarray(patch)
            means = whole.resize(fitted_size(*whole.size, _CELLS), Image.Resampling.BOX)
            patch[:] = np.asarray(means.resize(whole.size, Image.Resampling.BICUBIC))
    return result
