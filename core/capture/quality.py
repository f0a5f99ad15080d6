"""How sharp and how bright a picture is, from a sample of its rows: cheap enough for every frame of a video."""

import math

import cv2
import numpy as np

from scenewright.core.arrays import Array

_ROWS = 48
_REFERENCE_PX = 960


def sharpness_and_brightness(luma: Array) -> tuple[float, float]:
    """`luma` is bytes, or 10 bits in 16. Brightness runs from 0 to 1; sharpness compares pictures of like content.

    Sharpness is the geometric mean of the gradients across and down, since a shake blurs only one direction.
    """
    height, width = luma.shape
    reach, every = max(1, round(max(height, width) / _REFERENCE_PX)), max(1, height // _ROWS)
    rows, below = luma[:-reach:every], luma[reach::every]
    across, down = cv2.norm(rows[:, reach:], rows[:, :-reach]), cv2.norm(rows, below)
    white = white_of(luma)
    return 255 / white * math.sqrt(across * down / rows.size), cv2.mean(rows)[0] / white


def white_of(luma: Array) -> int:
    return 255 if luma.dtype == np.uint8 else 1023
