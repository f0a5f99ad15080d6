"""RootSIFT descriptors, pooled over three window sizes (Dong and Soatto's DSP-SIFT).

Each window is resampled to 16x16 gradients, so a row is one vector. A gradient votes for a direction by how far its
projection on it exceeds a share of its length, which needs no arctangent.
"""

import math

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.graph.detection import BASE_SIGMA, LEVELS
from scenewright.core.kernels.jit import inlined, kernel
from scenewright.core.kernels.simd import (
    LANES,
    Vec,
    floor,
    full,
    gather,
    lane,
    lane_numbers,
    load,
    maximum,
    minimum,
    sqrt,
    stack_floats,
    store,
    totals,
)

DIMENSIONS = 128
UNIT_LENGTH = 512

_WINDOW = LANES * LANES
_ROWS = (LANES + 1) * 2 * LANES
_GRADIENTS = 3 * _WINDOW
_CENTRED = np.arange(LANES) - (LANES - 1) / 2
_ORIENTATION_WEIGHTS = np.exp(-(_CENTRED**2) / (2 * 3.0**2)).astype(np.float32)
_ORIENTATION_STEP = 0.55  # keypoint sigmas between samples
_SECOND_PEAK = 0.85
_DIRECTIONS = 2 * LANES
_COS, _SIN = (f(np.arange(_DIRECTIONS) * 2 * np.pi / _DIRECTIONS).astype(np.float32) for f in (np.cos, np.sin))

_WINDOW_STEPS = (0.65, 0.95, 1.4)
_CELL_WEIGHTS = (
    np.maximum(0, 1 - np.abs(_CENTRED / 3.2 - np.arange(-1.5, 2)[:, None])) * np.exp(-(_CENTRED**2) / (2 * 8.0**2))
).astype(np.float32)
_POOLED = 8 * 4 * LANES


def describe(octave: Array, extrema: Array) -> tuple[Array, Array]:
    """Byte descriptors, one or two per extremum, and the extremum that each belongs to."""
    descriptors, owners = np.empty((2 * len(extrema), DIMENSIONS), np.uint8), np.empty(2 * len(extrema), np.int64)
    count = _describe(octave, extrema, descriptors, owners)
    return descriptors[:count], owners[:count]


@inlined
def _sample(image: Array, x: Vec, y: Vec) -> Vec:
    height, width = image.shape
    x, y = minimum(maximum(x, 0), width - 1.01), minimum(maximum(y, 0), height - 1.01)
    left, top = floor(x), floor(y)
    at = top * width + left
    a, b, c, d = gather(image, at), gather(image, at + 1), gather(image, at + width), gather(image, at + (width + 1))
    upper, lower = a + (b - a) * (x - left), c + (d - c) * (x - left)
    return upper + (lower - upper) * (y - top)


@inlined
def _window_gradients(
    image: Array, x: float, y: float, step: float, angle: float, rows: Array, gradients: Array
) -> None:
    """Fill `gradients` with x parts, y parts and lengths, taken at the corners between 17x17 samples."""
    cos, sin = step * math.cos(angle), step * math.sin(angle)
    centred = lane_numbers() - LANES / 2
    last_column = _sample(image, x + 8 * cos - centred * sin, y + 8 * sin + centred * cos)
    store(gradients, 0, last_column)
    for row in range(LANES + 1):
        down = row - LANES / 2
        store(rows, row * 2 * LANES, _sample(image, x + centred * cos - down * sin, y + centred * sin + down * cos))
        rows[row * 2 * LANES + LANES] = gradients[min(row, LANES - 1)]
    for row in range(LANES):
        at = row * 2 * LANES
        falling = load(rows, at + 2 * LANES + 1) - load(rows, at)
        rising = load(rows, at + 1) - load(rows, at + 2 * LANES)
        gx, gy = falling + rising, falling - rising
        store(gradients, row * LANES, gx)
        store(gradients, _WINDOW + row * LANES, gy)
        store(gradients, 2 * _WINDOW + row * LANES, sqrt(gx * gx + gy * gy))


@inlined
def _votes(gradients: Array, row: int, direction: int, least_cosine: float) -> Vec:
    at = row * LANES
    along = load(gradients, at) * _COS[direction] + load(gradients, _WINDOW + at) * _SIN[direction]
    return maximum(along - least_cosine * load(gradients, 2 * _WINDOW + at), 0)


@inlined
def _orientations(gradients: Array, histogram: Array) -> tuple[float, float]:
    """The strongest direction, and a second that is nearly as strong or else NaN."""
    for direction in range(_DIRECTIONS):
        total = full(0)
        for row in range(LANES):
            total += _votes(gradients, row, direction, 0.88) * _ORIENTATION_WEIGHTS[row]
        store(histogram, direction, totals((total * load(_ORIENTATION_WEIGHTS, 0),)))
    best = second = 0.0
    best_angle, second_angle = 0.0, math.nan
    for direction in range(_DIRECTIONS):
        before, peak = histogram[(direction - 1) % _DIRECTIONS], histogram[direction]
        after = histogram[(direction + 1) % _DIRECTIONS]
        if peak > before and peak >= after and peak > second:
            second = peak
            second_angle = (
                (direction + (before - after) / (2 * (before + after - 2 * peak))) * 2 * math.pi / _DIRECTIONS
            )
            if second > best:
                best, best_angle, second, second_angle = second, second_angle, best, best_angle
    return best_angle, second_angle if second > _SECOND_PEAK * best else math.nan


@inlined
def _pool(gradients: Array, weight: float, pooled: Array) -> None:
    """Add a window's votes to (direction, row of cells, column of samples)."""
    for direction in range(8):
        a = b = c = d = full(0)
        for row in range(LANES):
            votes = _votes(gradients, row, direction * _DIRECTIONS // 8, 0.75)
            a, b = a + votes * _CELL_WEIGHTS[0, row], b + votes * _CELL_WEIGHTS[1, row]
            c, d = c + votes * _CELL_WEIGHTS[2, row], d + votes * _CELL_WEIGHTS[3, row]
        for cell, total in enumerate((a, b, c, d)):
            at = (direction * 4 + cell) * LANES
            store(pooled, at, load(pooled, at) + weight * total)


@inlined
def _finish(pooled: Array, cells: Array, descriptor: Array) -> None:
    for row in range(DIMENSIONS // 4):
        votes = load(pooled, row * LANES)
        left = votes * load(_CELL_WEIGHTS, 0), votes * load(_CELL_WEIGHTS, LANES)
        right = votes * load(_CELL_WEIGHTS, 2 * LANES), votes * load(_CELL_WEIGHTS, 3 * LANES)
        store(cells, row * 4, totals(left + right))
    total = full(1e-9)
    for at in range(0, DIMENSIONS, LANES):
        total += load(cells, at)
    scale = UNIT_LENGTH**2 / lane(totals((total,)), 0)
    for at in range(0, DIMENSIONS, LANES):
        store(cells, at, minimum(sqrt(load(cells, at) * scale) + 0.5, 255))
    for at in range(DIMENSIONS):
        descriptor[at] = cells[at]


@kernel
def _describe(octave: Array, extrema: Array, descriptors: Array, owners: Array) -> int:
    rows, gradients = stack_floats(_ROWS), stack_floats(_GRADIENTS)
    pooled, cells = stack_floats(_POOLED), stack_floats(_POOLED)
    count = 0
    for owner in range(len(extrema)):
        x, y, level = extrema[owner, 0], extrema[owner, 1], extrema[owner, 2]
        sigma, nearest = BASE_SIGMA * 2 ** (level / LEVELS), int(level + 0.5)
        _window_gradients(octave[nearest], x, y, _ORIENTATION_STEP * sigma, 0.0, rows, gradients)
        for angle in _orientations(gradients, cells):
            if math.isnan(angle):
                continue
            for at in range(0, _POOLED, LANES):
                store(pooled, at, 0)
            for size, step in enumerate(_WINDOW_STEPS):
                _window_gradients(octave[max(0, nearest + size - 2)], x, y, step * sigma, angle, rows, gradients)
                _pool(gradients, 1 / step, pooled)
            _finish(pooled, cells, descriptors[count])
            owners[count] = owner
            count += 1
    return count
