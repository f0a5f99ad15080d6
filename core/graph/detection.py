"""SIFT's detector: extrema of the difference of Gaussians, to a fraction of a pixel and of a level."""

import threading

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.kernels.jit import inlined, kernel
from scenewright.core.kernels.simd import LANES, Vec, bits, load, lowest_bit, maximum, minimum, store

LEVELS = 3
BASE_SIGMA = 1.4
_PHOTO_SIGMA = 0.5
_MIN_CONTRAST = 0.7  # grey levels; low, because only the strongest are kept anyway
_EDGE_RATIO = 10.0
_BORDER = 4
_MIN_OCTAVE_PX = 2 * LANES

_scratch = threading.local()  # fresh memory takes longer to get from the system than to fill


def build_octaves(grey: Array) -> list[Array]:
    """Float32 stacks (level, H, W), each half the size of the one before. Pixel (0, 0) is the same in all.

    They last until this thread builds the next.
    """
    sigmas = BASE_SIGMA * 2 ** (np.arange(LEVELS + 3) / LEVELS)
    octaves: list[Array] = []
    if len(getattr(_scratch, "floats", ())) < (needed := len(sigmas) * grey.size * 3 // 2):
        _scratch.floats = np.empty(needed, np.float32)
    free = _scratch.floats
    while min(grey.shape) >= _MIN_OCTAVE_PX:
        taken, free = np.split(free, [len(sigmas) * grey.size])
        octave = taken.reshape(-1, *grey.shape)
        if octaves:
            octave[0] = grey
        else:
            octave[1] = grey
            _blur(octave[1], np.sqrt(BASE_SIGMA**2 - _PHOTO_SIGMA**2), octave[0])
        for level, step in enumerate(np.sqrt(np.diff(sigmas**2))):
            _blur(octave[level], step, octave[level + 1])
        octaves.append(octave)
        grey = octave[LEVELS, ::2, ::2]
    return octaves


def _blur(source: Array, sigma: float, target: Array) -> None:
    weights = np.exp(-0.5 * (np.arange(int(3 * sigma + 0.5) + 1) / sigma) ** 2)
    line = np.empty(source.shape[1] + 2 * len(weights), np.float32)
    _convolve(source, (weights / (2 * weights.sum() - 1)).astype(np.float32), line, target)


@kernel
def _convolve(source: Array, weights: Array, line: Array, target: Array) -> None:
    """Down into `line` and then along it, with mirrored edges. `weights` run outwards from the middle."""
    (height, width), pad = source.shape, len(weights)
    for y in range(height):
        for start in range(0, width, 2 * LANES):
            x = min(start, width - 2 * LANES)
            left, right = load(source, y * width + x) * weights[0], load(source, y * width + x + LANES) * weights[0]
            for step in range(1, pad):
                above, below = abs(y - step) * width + x, min(y + step, 2 * height - 2 - y - step) * width + x
                left += (load(source, above) + load(source, below)) * weights[step]
                right += (load(source, above + LANES) + load(source, below + LANES)) * weights[step]
            store(line, pad + x, left)
            store(line, pad + x + LANES, right)
        for step in range(1, pad):
            line[pad - step], line[pad + width - 1 + step] = line[pad + step], line[pad + width - 1 - step]
        for start in range(0, width, 2 * LANES):
            x = min(start, width - 2 * LANES)
            left, right = load(line, pad + x) * weights[0], load(line, pad + x + LANES) * weights[0]
            for step in range(1, pad):
                before, after = pad + x - step, pad + x + step
                left += (load(line, before) + load(line, after)) * weights[step]
                right += (load(line, before + LANES) + load(line, after + LANES)) * weights[step]
            store(target, y * width + x, left)
            store(target, y * width + x + LANES, right)


def find_extrema(octave: Array) -> Array:
    """Rows of x, y, level and contrast."""
    found = np.empty((octave[0].size // 16, 4), np.float32)
    return found[: _find_extrema(octave, found)].copy()


@inlined
def _differences(octave: Array, at: int) -> Vec:
    return load(octave, at + octave.shape[1] * octave.shape[2]) - load(octave, at)


@kernel
def _find_extrema(octave: Array, found: Array) -> int:
    height, width = octave.shape[1:]
    count = 0
    for y in range(_BORDER, height - _BORDER):
        for level in range(1, LEVELS + 1):
            for x in range(_BORDER, width - _BORDER, LANES):
                at = (level * height + y) * width + x
                value = highest = lowest = _differences(octave, at)
                lanes = bits(abs(value) > _MIN_CONTRAST) & (1 << min(LANES, width - _BORDER - x)) - 1
                for plane in (0, -1, 1):
                    if lanes:
                        for dy in range(-1, 2):
                            for dx in range(-1, 2):
                                other = _differences(octave, at + (plane * height + dy) * width + dx)
                                highest, lowest = maximum(highest, other), minimum(lowest, other)
                        lanes &= bits((value >= highest) & (value > 0) | (value <= lowest) & (value < 0))
                while lanes and count < len(found):
                    count += _locate(octave, level, y, x + lowest_bit(lanes), found, count)
                    lanes &= lanes - 1
    return count


@inlined
def _dog(octave: Array, level: int, y: int, x: int) -> float:
    difference: float = octave[level + 1, y, x] - octave[level, y, x]
    return difference


@inlined
def _locate(g: Array, s: int, y: int, x: int, found: Array, row: int) -> bool:
    """Fit a quadratic around an extremum and write its peak to `found[row]`, unless it lies along an edge."""
    value = _dog(g, s, y, x)
    left, right, up, down = _dog(g, s, y, x - 1), _dog(g, s, y, x + 1), _dog(g, s, y - 1, x), _dog(g, s, y + 1, x)
    finer, coarser = _dog(g, s - 1, y, x), _dog(g, s + 1, y, x)
    xx, yy, ss = left + right - 2 * value, up + down - 2 * value, finer + coarser - 2 * value
    xy = (_dog(g, s, y + 1, x + 1) - _dog(g, s, y + 1, x - 1) - _dog(g, s, y - 1, x + 1) + _dog(g, s, y - 1, x - 1)) / 4
    if (xx + yy) ** 2 * _EDGE_RATIO >= (_EDGE_RATIO + 1) ** 2 * (xx * yy - xy * xy):
        return False
    xs = (_dog(g, s + 1, y, x + 1) - _dog(g, s + 1, y, x - 1) - _dog(g, s - 1, y, x + 1) + _dog(g, s - 1, y, x - 1)) / 4
    ys = (_dog(g, s + 1, y + 1, x) - _dog(g, s + 1, y - 1, x) - _dog(g, s - 1, y + 1, x) + _dog(g, s - 1, y - 1, x)) / 4
    gx, gy, gs = (right - left) / 2, (down - up) / 2, (coarser - finer) / 2
    a, b, c = yy * ss - ys * ys, xs * ys - xy * ss, xy * ys - xs * yy
    d, e, f = xx * ss - xs * xs, xy * xs - xx * ys, xx * yy - xy * xy
    scale = -1 / (xx * a + xy * b + xs * c)
    dx, dy, ds = (
        scale * (a * gx + b * gy + c * gs),
        scale * (b * gx + d * gy + e * gs),
        scale * (c * gx + e * gy + f * gs),
    )
    found[row, 0], found[row, 1], found[row, 2] = x + dx, y + dy, s + ds
    found[row, 3] = abs(value + (gx * dx + gy * dy + gs * ds) / 2)
    return abs(dx) < 1 and abs(dy) < 1 and abs(ds) < 1
