"""L1 and SSIM with their gradient, in one pass down the image that never leaves the cache."""

from typing import NamedTuple

import cv2
import numpy as np

from scenewright.core.arrays import Array, aligned_zeros
from scenewright.core.kernels.jit import claimed, inlined, kernel, on_all_cores
from scenewright.core.kernels.simd import LANES, Vec, full, lane, load, load_bytes, store, totals, where
from scenewright.core.machine import CORES
from scenewright.core.rendering.cpu.rasteriser import padded
from scenewright.core.training.backend import SSIM_C1, SSIM_C2, SSIM_WINDOW

_TAPS = len(SSIM_WINDOW)
_RADIUS = _TAPS // 2
_BANDS = min(-(-2 * CORES // 3), 4)  # each works through twenty rows besides its own
_STATISTICS, _PARTIALS = 4, 3


class PlanarPhoto(NamedTuple):
    planes: Array
    """RGBA bytes (4, H, W), padded to whole tiles with transparent black."""
    covered: float
    """The number of pixels that count."""
    weight: float
    """Their mean weight."""

    @classmethod
    def of(cls, rgba: Array) -> "PlanarPhoto":
        height, width = rgba.shape[:2]
        planes = np.zeros((4, padded(height), padded(width)), np.uint8)
        planes[:, :height, :width] = rgba.transpose(2, 0, 1)
        covered = float(np.count_nonzero(planes[3])) or 1.0
        return cls(planes, covered, cv2.sumElems(planes[3])[0] / 255 / covered)


def compare(planes: Array, photo: PlanarPhoto, ssim_weight: float, d_planes: Array) -> tuple[float, float]:
    """Weighted L1 and SSIM. Writes the gradient of (1 - weight) L1 + weight (1 - SSIM) to `d_planes` (3, H, W)."""
    sums = np.zeros((3 * _BANDS, 2))
    samples = 3 * photo.covered
    scratch = aligned_zeros(len(sums), _STATISTICS + _PARTIALS, _TAPS + 1, planes.shape[2] + 3 * LANES)
    weights = (1 - ssim_weight) / samples, -ssim_weight / samples
    on_all_cores(_compare, planes, photo.planes, weights, scratch, d_planes, sums)
    l1, ssim = sums.sum(axis=0) / samples
    return float(l1), float(ssim)


# Scratch holds, for each quantity to blur, a ring of rows blurred across, and after it the raw current row.


@inlined
def _row_at(scratch: Array, quantity: int, row: int) -> int:
    at: int = (quantity * (_TAPS + 1) + row) * scratch.shape[2] + LANES
    return at


@inlined
def _blur_across(scratch: Array, quantities: range, y: int, width: int) -> None:
    for quantity in quantities:
        raw, blurred = _row_at(scratch, quantity, _TAPS), _row_at(scratch, quantity, y % _TAPS)
        for x in range(0, width, LANES):
            total = load(scratch, raw + x) * SSIM_WINDOW[_RADIUS]
            for tap in range(_RADIUS):
                pair = load(scratch, raw + x + tap - _RADIUS) + load(scratch, raw + x - tap + _RADIUS)
                total += pair * SSIM_WINDOW[tap]
            store(scratch, blurred + x, total)


@inlined
def _blur_down(scratch: Array, quantity: int, x: int, window: Array) -> Vec:
    total = full(0)
    for row in range(_TAPS):
        total += load(scratch, _row_at(scratch, quantity, row) + x) * window[row]
    return total


@inlined
def _pixels(planes: Array, photo: Array, channel: int, y: int, x: int) -> tuple[Vec, Vec, Vec]:
    """Render and photo, both zero where the photo shows nothing, and the photo's weight."""
    height, width = photo.shape[1:]
    if not 0 <= y < height:
        return full(0), full(0), full(0)
    at = (channel * height + y) * width + x
    weight = load_bytes(photo, (3 * height + y) * width + x) * (1 / 255)
    return where(weight > 0, load(planes, at), 0), where(weight > 0, load_bytes(photo, at) * (1 / 255), 0), weight


@kernel
def _compare(
    ticket: Array, planes: Array, photo: Array, weights: tuple[float, float], space: Array, d_planes: Array, sums: Array
) -> None:
    height, width = photo.shape[1:]
    window = np.empty(_TAPS, np.float32)
    for task in claimed(ticket, len(sums)):
        band, channel = divmod(task, 3)
        top, bottom = band * height * 3 // len(sums), (band + 1) * height * 3 // len(sums)
        scratch = space[task]
        for y in range(top - 2 * _RADIUS, bottom + 2 * _RADIUS):
            for row in range(_TAPS):
                window[row] = SSIM_WINDOW[(row - y - 1) % _TAPS]
            for x in range(0, width, LANES):
                a, b, _ = _pixels(planes, photo, channel, y, x)
                for quantity, value in enumerate((a, b, a * a + b * b, a * b)):
                    store(scratch, _row_at(scratch, quantity, _TAPS) + x, value)
            _blur_across(scratch, range(_STATISTICS), y, width)
            if y < top:
                continue

            ssim_sum = l1_sum = full(0)
            for x in range(0, width, LANES):
                mean_a, mean_b = _blur_down(scratch, 0, x, window), _blur_down(scratch, 1, x, window)
                product, squares = mean_a * mean_b, mean_a * mean_a + mean_b * mean_b
                luminance, luminance_norm = 2 * product + SSIM_C1, squares + SSIM_C1
                structure = 2 * (_blur_down(scratch, 3, x, window) - product) + SSIM_C2
                structure_norm = _blur_down(scratch, 2, x, window) - squares + SSIM_C2
                scale, weight = (
                    1 / (luminance_norm * structure_norm),
                    _pixels(planes, photo, channel, y - _RADIUS, x)[2],
                )
                ssim = luminance * structure * scale
                ssim_sum += weight * ssim
                d_mean = mean_b * (structure - luminance) + mean_a * ssim * (luminance_norm - structure_norm)
                for partial, value in enumerate((d_mean, -ssim * luminance_norm, luminance)):
                    store(scratch, _row_at(scratch, _STATISTICS + partial, _TAPS) + x, 2 * weight * scale * value)
            _blur_across(scratch, range(_STATISTICS, _STATISTICS + _PARTIALS), y, width)
            if top <= y - _RADIUS < bottom:
                sums[task, 1] += lane(totals((ssim_sum,)), 0)
            if y - 2 * _RADIUS < top:
                continue

            for x in range(0, width, LANES):
                a, b, weight = _pixels(planes, photo, channel, y - 2 * _RADIUS, x)
                d_ssim = _blur_down(scratch, _STATISTICS, x, window)
                d_ssim += a * _blur_down(scratch, _STATISTICS + 1, x, window)
                d_ssim += b * _blur_down(scratch, _STATISTICS + 2, x, window)
                d_l1 = where(a > b, 1, where(a < b, -1, 0))
                at = (channel * height + y - 2 * _RADIUS) * width + x
                store(d_planes, at, where(weight > 0, weight * weights[0] * d_l1 + weights[1] * d_ssim, 0))
                l1_sum += weight * abs(a - b)
            sums[task, 0] += lane(totals((l1_sum,)), 0)
