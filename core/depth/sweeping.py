"""Stereo's kernels. A volume (H, W, D) scores D inverse depths for each pixel, sixteen to a vector."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.kernels.jit import inlined, kernel
from scenewright.core.kernels.simd import (
    LANES,
    Vec,
    bits,
    floor,
    full,
    gather,
    lane,
    lane_numbers,
    load,
    lowest_bit,
    maximum,
    sqrt,
    store,
    where,
)

WINDOW = 5
NOISE = 1.5  # squared grey levels; texture fainter than this correlates with nothing
CHANCE = 0.3  # a correlation below this counts as none, so a source that is hidden does no harm
LUCK = 0.05  # what a wrong depth scores on average; else depths that more sources see would win for that alone
_REACH = WINDOW // 2
_SLOPE_COST, _JUMP_COST = 0.2, 1.6
_FINE, _PAIRED = 16.0, 4096.0
_NEVER = -1e9


def paired(grey: Array) -> Array:
    """Each pixel with its right neighbour in one float, twelve bits each, which halves the reads of a warp."""
    fine = np.rint(grey * _FINE)
    fine[:, :-1] = fine[:, :-1] * _PAIRED + fine[:, 1:]
    return fine


@inlined
def _between(pairs: Vec, share: Vec) -> Vec:
    left = floor(pairs * (1 / _PAIRED))
    return left + (pairs - left * _PAIRED - left) * share


@inlined
def _warp_row(source: Array, transfer: Array, lowest: Array, y: int, offsets: Vec, ring: Array, at: int) -> None:
    """What the source shows at each hypothesis, about mid-grey. NaN, which spoils its windows, where it shows none."""
    height, width = source.shape
    for x in range(lowest.shape[1]):
        inverse = offsets + lowest[y, x]
        scale = 1 / (inverse * transfer[2, 3] + (transfer[2, 0] * x + transfer[2, 1] * y + transfer[2, 2]))
        u = (inverse * transfer[0, 3] + (transfer[0, 0] * x + transfer[0, 1] * y + transfer[0, 2])) * scale
        v = (inverse * transfer[1, 3] + (transfer[1, 0] * x + transfer[1, 1] * y + transfer[1, 2])) * scale
        inside = (u >= 0) & (v >= 0) & (u < width - 1) & (v < height - 1) & (scale > 0) & (inverse > 0)
        value = full(np.nan)
        if bits(inside):
            column, row = floor(u), floor(v)
            places = where(inside, row * width + column, 0)
            upper = _between(gather(source, places), u - column)
            lower = _between(gather(source, places + width), u - column)
            value = where(inside, (upper + (lower - upper) * (v - row)) * (1 / _FINE) - 128, value)
        store(ring, at + x * LANES, value)


@kernel
def add_scores(
    reference: Array, source: Array, transfer: Array, lowest: Array, step: float, needed: int, volume: Array
) -> None:
    """Add one source's normalised correlations. Hypothesis d of a pixel is `lowest + d * step`.

    `reference` (3, H, W) holds the grey about mid-grey, its window's mean, and the inverse of its window's deviation.
    The source counts only where it shows the hypotheses that `needed` has bits for: a peak cut by its edge would lean.
    """
    height, width, count = volume.shape
    ring, columns = np.empty((WINDOW, width, LANES), np.float32), np.empty((width, 3, LANES), np.float32)
    for first in range(0, count, LANES):
        offsets = (lane_numbers() + first) * step
        for newest in range(height):
            _warp_row(source, transfer, lowest, newest, offsets, ring, newest % WINDOW * width * LANES)
            if newest < WINDOW - 1:
                continue
            for x in range(width):
                sums = squares = products = full(0)
                for row in range(newest - WINDOW + 1, newest + 1):
                    value = load(ring, (row % WINDOW * width + x) * LANES)
                    sums, squares = sums + value, squares + value * value
                    products = products + value * reference[0, row, x]
                store(columns, 3 * x * LANES, sums)
                store(columns, (3 * x + 1) * LANES, squares)
                store(columns, (3 * x + 2) * LANES, products)
            y = newest - _REACH
            for x in range(_REACH, width - _REACH):
                sums = squares = products = full(0)
                for near in range(WINDOW):
                    at = 3 * (x - _REACH + near) * LANES
                    sums, squares = sums + load(columns, at), squares + load(columns, at + LANES)
                    products = products + load(columns, at + 2 * LANES)
                mean = sums * (1 / WINDOW**2)
                covariance = products * (1 / WINDOW**2) - mean * reference[1, y, x]
                correlation = covariance * reference[2, y, x] / sqrt(squares * (1 / WINDOW**2) - mean * mean + NOISE)
                at, shown = (y * width + x) * count + first, correlation > -2
                if bits(shown) & needed == needed:
                    store(volume, at, load(volume, at) + where(shown, maximum(correlation - CHANCE, 0) - LUCK, 0))


@inlined
def _highest(values: Vec) -> float:
    best = lane(values, 0)
    for index in range(1, LANES):
        best = max(best, lane(values, index))
    return best


@inlined
def _extend(paths: Array, before: int, after: int, volume: Array, at: int, totals: Array) -> None:
    """One step of a path. Its scores are kept relative to their best, with a margin on both sides."""
    count, best = volume.shape[2], full(_NEVER)
    for first in range(0, count, LANES):
        beside = maximum(load(paths, before + first - 1), load(paths, before + first + 1)) - _SLOPE_COST
        score = maximum(maximum(load(paths, before + first), beside), -_JUMP_COST) + load(volume, at + first)
        store(paths, after + first, score)
        store(totals, at + first, load(totals, at + first) + score)
        best = maximum(best, score)
    top = _highest(best)
    for first in range(0, count, LANES):
        store(paths, after + first, load(paths, after + first) - top)


@kernel
def choose(volume: Array, totals: Array, labels: Array, scores: Array) -> None:
    """Semi-global matching along four paths: each pixel's best hypothesis, to a fraction, and its own score there."""
    height, width, count = volume.shape
    stride = count + LANES
    for backward in range(2):
        paths = np.full((2 * width + 3) * stride, _NEVER, np.float32)
        for row in range(height):
            y = height - 1 - row if backward else row
            for column in range(width):
                at = (y * width + (width - 1 - column if backward else column)) * count
                for along in range(2):
                    slot, turn = (2 * width, column % 2) if along else (2 * column, row % 2)
                    before, after = LANES + (slot + turn) * stride, LANES + (slot + 1 - turn) * stride
                    _extend(paths, before, after, volume, at, totals)
    for y in range(height):
        for x in range(width):
            top, label = _NEVER, 0
            for first in range(0, count, LANES):
                values = load(totals, (y * width + x) * count + first)
                highest = _highest(values)
                if highest > top:
                    top, label = highest, first + lowest_bit(bits(values >= highest))
            labels[y, x], scores[y, x] = label, 0
            if 0 < label < count - 1:  # else the surface may lie beyond the range
                # The paths' costs pull toward whole steps, so the fraction comes from the pixel's own scores.
                below, own, above = volume[y, x, label - 1], volume[y, x, label], volume[y, x, label + 1]
                labels[y, x] += min(max((above - below) / (2 * max(2 * own - below - above, 0.02)), -0.6), 0.6)
                scores[y, x] = own


@kernel
def count_witnesses(depth: Array, other: Array, transfer: Array, tolerance: float, counts: Array) -> None:
    """Add one where the other map's depth is the same, within `tolerance` in inverse depth. A huge one: is known."""
    for y in range(depth.shape[0]):
        for x in range(depth.shape[1]):
            if depth[y, x] > 0:
                inverse = 1 / depth[y, x]
                ratio = transfer[2, 0] * x + transfer[2, 1] * y + transfer[2, 2] + transfer[2, 3] * inverse
                u = (transfer[0, 0] * x + transfer[0, 1] * y + transfer[0, 2] + transfer[0, 3] * inverse) / ratio + 0.5
                v = (transfer[1, 0] * x + transfer[1, 1] * y + transfer[1, 2] + transfer[1, 3] * inverse) / ratio + 0.5
                if ratio > 0 and 0 <= u < other.shape[1] and 0 <= v < other.shape[0]:
                    found = other[int(v), int(u)]
                    counts[y, x] += found > 0 and abs(inverse / ratio * found - 1) < tolerance * found
