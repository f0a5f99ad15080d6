"""Small operations on pictures of booleans."""

import cv2
import numpy as np

from scenewright.core.arrays import Array


def grown(mask: Array, radius: int) -> Array:
    return cv2.dilate(mask.astype(np.uint8), np.ones((2 * radius + 1,) * 2, np.uint8)) > 0


def shrunk(mask: Array, radius: int) -> Array:
    return ~grown(~mask, radius)


def closed(mask: Array, radius: int) -> Array:
    return shrunk(grown(mask, radius), radius)


def parts_touching(mask: Array, seeds: Array) -> Array:
    parts = cv2.connectedComponents(mask.astype(np.uint8))[1]
    touching: Array = mask & np.isin(parts, np.unique(parts[seeds & mask]))
    return touching


def resized(mask: Array, size: tuple[int, int]) -> Array:
    """From 0 to 1."""
    smaller = size[0] < mask.shape[1]
    return cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA if smaller else cv2.INTER_LINEAR)


def texture(image: Array) -> Array:
    """How fast brightness changes, in levels a pixel."""
    grey = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32), (0, 0), 1.0)
    steepness: Array = np.hypot(*np.gradient(grey))
    return steepness
