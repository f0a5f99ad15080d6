"""Keypoints and descriptors of one photo."""

import math

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.graph.description import DIMENSIONS, describe
from scenewright.core.graph.detection import LEVELS, build_octaves, find_extrema
from scenewright.core.scene.matches import Keypoints

_MIN_PIXELS, _MAX_PIXELS = 1.0e6, 3.2e6
_CELLS = 8
_SCALE_POWER = 0.25
_CROWD_POWER = 0.25


def reading_size(width: int, height: int) -> tuple[int, int]:
    """The size at which a photo is worth decoding for features."""
    scale = min(1.0, math.sqrt(_MAX_PIXELS / (width * height)))
    return round(width * scale), round(height * scale)


def extract_features(image: Array, full_size: tuple[int, int], max_features: int) -> tuple[Keypoints, Array]:
    """Keypoints of an RGB or RGBA picture, in the pixels of `full_size`, and their descriptors, coarsest first."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    zoom = min(2.0, math.sqrt(_MIN_PIXELS / grey.size))
    if zoom > 1.1:  # small photos need their finest detail
        size = round(grey.shape[1] * zoom), round(grey.shape[0] * zoom)
        grey = cv2.resize(grey.astype(np.float32), size, interpolation=cv2.INTER_CUBIC)
    octaves = build_octaves(grey)[::-1]
    extrema = [find_extrema(octave) for octave in octaves]
    strides = np.repeat(2.0 ** np.arange(len(octaves))[::-1], [len(found) for found in extrema])
    found = np.concatenate([np.zeros((0, 4), np.float32), *extrema])
    places = (found[:, :2] * strides[:, None] + 0.5) / grey.shape[::-1]
    colours = image[(places[:, 1] * image.shape[0]).astype(int), (places[:, 0] * image.shape[1]).astype(int)]
    opaque = colours[:, 3:].min(axis=1, initial=255) > 127
    strength = opaque * found[:, 3] * (strides * 2 ** (found[:, 2] / LEVELS)) ** _SCALE_POWER
    chosen = _spread_choice(places, strength, int(0.88 * max_features))  # some will have two orientations

    descriptors, owners = [np.zeros((0, DIMENSIONS), np.uint8)], [np.zeros(0, np.int64)]
    for level, octave in enumerate(octaves):
        rows = chosen[strides[chosen] == 2 ** (len(octaves) - 1 - level)]
        described, owner = describe(octave, found[rows])
        descriptors.append(described)
        owners.append(rows[owner])
    rows = np.concatenate(owners)[:max_features]
    keypoints = Keypoints((places[rows] * full_size).astype(np.float32), colours[rows, :3])
    return keypoints, np.concatenate(descriptors)[:max_features]


def _spread_choice(places: Array, strength: Array, count: int) -> Array:
    """The strongest, with a handicap in crowded parts of the picture so that foliage cannot take them all."""
    cells = (places * _CELLS).astype(int) @ (1, _CELLS)
    order = np.lexsort((-strength, cells))
    rank_in_cell = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    best = order[np.argsort(-strength[order] / (10 + rank_in_cell) ** _CROWD_POWER)[:count]]
    return np.sort(best[strength[best] > 0])
