"""How far matched pixels of two pictures stray from the one rigid motion that most of them share."""

import cv2
import numpy as np

from scenewright.core.arrays import Array


def off_line_px(here: Array, there: Array, noise_px: float, fitted: slice = slice(None)) -> Array | None:
    """For (N, 2) pixels, by a fundamental matrix that is found from the `fitted` ones. None if they give none."""
    try:
        fundamental = cv2.findFundamentalMat(here[fitted], there[fitted], cv2.USAC_FAST, noise_px, 0.99, 200)[0]
    except cv2.error:  # USAC asserts on some degenerate samples
        return None
    if fundamental is None:
        return None
    lines = here @ fundamental[:, :2].T + fundamental[:, 2]
    off_px: Array = np.abs((lines[:, :2] * there).sum(axis=1) + lines[:, 2]) / (np.hypot(*lines[:, :2].T) + 1e-30)
    return off_px
