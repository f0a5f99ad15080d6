"""The part of a repair that a person trusts."""

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.project.rounds import Stroke


def trusted(strokes: tuple[Stroke, ...], width: int, height: int) -> Array:
    """A mask. If the first stroke trusts, only what is brushed counts; if it doubts, all the rest does."""
    mask = np.full((height, width), not (strokes and strokes[0].trusted), np.uint8)
    for stroke in strokes:
        points = np.round(np.clip(stroke.points + stroke.points[-1:], -10, 10) * width).astype(np.int32)
        thickness = int(np.clip(round(2 * stroke.radius * width), 1, 2 * width))
        cv2.polylines(mask, [points.reshape(-1, 2)], False, int(stroke.trusted), thickness)
    return mask.astype(bool)
