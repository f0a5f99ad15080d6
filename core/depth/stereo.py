"""Multi-view stereo, coarse to fine: first over all the depths that the anchors allow, then about the last surface."""

import math
from dataclasses import replace

import cv2
import numpy as np

from scenewright.core.arrays import Array, aligned_zeros
from scenewright.core.depth.frames import DepthMap, Frame, pixel_transfer
from scenewright.core.depth.sweeping import CHANCE, LUCK, NOISE, WINDOW, add_scores, choose, count_witnesses, paired
from scenewright.core.kernels.simd import LANES
from scenewright.core.scene.camera import View

_FARTHER, _NEARER = 0.8, 1.25  # in inverse depth, beyond the anchors
_NEAREST = 2.2  # of their median: treetops seldom get any
_FINEST_STEP_PX = 0.6
_FULL_SEARCH = 1.5  # its volume, in volumes of the finest level
_MIN_SIDE_PX, _MAX_HYPOTHESES = 24, 256
_LIKELY = 0b111111 << LANES // 2 - 3  # the hypotheses nearest to the last surface


def stereo_depth(frame: Frame, sources: list[Frame]) -> tuple[DepthMap, DepthMap]:
    """The coarsest map and the finest, not yet checked against other views.

    Confidence is how well the sources that could see a pixel match it.
    """
    pixels, depths = frame.anchors_in_view()
    far, near = np.quantile(1 / depths, [0.005, 0.995])
    far, near = _FARTHER * far, max(_NEARER * near, _NEAREST / np.median(depths))
    px_per_inverse = float(np.mean([_parallax_rate(frame.view, source.view, pixels, depths) for source in sources]))
    span_px, shortest = (near - far) * px_per_inverse, min(frame.image.shape[:2])
    levels = max(1, math.ceil(math.log(max(span_px / (_FULL_SEARCH * LANES), 1), 8)))
    levels = min(levels, max(0, int(math.log2(shortest / _MIN_SIDE_PX))))
    greys = [_grey(each) for each in (frame, *sources)]

    inverse, maps = np.zeros((1, 1), np.float32), []
    for level in range(levels, -1, -1):
        views = [replace(each.view, camera=each.view.camera.scaled(0.5**level)) for each in (frame, *sources)]
        size = views[0].camera.width, views[0].camera.height
        if level == levels:
            count = LANES * math.ceil(min(span_px / 2**level, _MAX_HYPOTHESES) / LANES)
            step, lowest = (near - far) / (count - 1), np.full(size[::-1], far, np.float32)
        else:
            count, step = LANES, (2**level if level else _FINEST_STEP_PX) / px_per_inverse
            lowest = cv2.resize(_smoothed(inverse, 2**level / px_per_inverse), size) - np.float32(step * LANES / 2)
        labels, scores = _search(greys, views, lowest, float(step), count, _LIKELY * (level < levels))
        inverse = lowest + np.float32(step) * labels
        if level in (0, levels):
            maps.append(
                _as_map(replace(frame, view=views[0]), sources, cv2.medianBlur(inverse, 5 if level else 3), scores)
            )
    return maps[0], maps[-1]


def refined_inverse(frame: Frame, sources: list[Frame], inverse: Array, step: float, count: int) -> Array:
    """The best of `count` inverse depths, `step` apart, about a rough map. `count` is a multiple of sixteen."""
    frames, lowest = [frame, *sources], _smoothed(inverse, step) - np.float32(step * count / 2)
    labels, _ = _search([_grey(each) for each in frames], [each.view for each in frames], lowest, step, count, 0)
    return cv2.medianBlur(lowest + np.float32(step) * labels, 3).clip(0)


def _as_map(frame: Frame, sources: list[Frame], inverse: Array, scores: Array) -> DepthMap:
    opaque = cv2.resize(frame.opaque * np.uint8(255), inverse.shape[::-1], interpolation=cv2.INTER_AREA)
    fits = cv2.erode(opaque, np.ones((WINDOW, WINDOW), np.uint8), borderValue=0) == 255
    depth = np.divide(1, inverse, np.zeros_like(inverse), where=fits & (inverse > 0))
    seen_by = np.zeros(depth.shape, np.uint8)
    for source in sources:
        count_witnesses(
            depth, source.opaque.astype(np.float32), pixel_transfer(frame.view, source.view), np.inf, seen_by
        )
    match = cv2.blur(scores, (7, 7)) / (np.maximum(seen_by, 1) * np.float32(1 - CHANCE - LUCK))
    return DepthMap(frame.view, depth, match.clip(0, 1) * (seen_by > 0))


def is_blank(frame: Frame) -> Array:
    """Where a picture has too little texture for stereo."""
    return np.asarray(cv2.blur(_reference(_grey(frame))[2], (7, 7)) > 1 / math.sqrt(4 * NOISE))


def _parallax_rate(view: View, source: View, pixels: Array, depths: Array) -> float:
    """Pixels in the source per unit of inverse depth."""
    here, nearer = (source.project(view.unproject(pixels, depths / factor)) for factor in (1, 1.01))
    rates = np.linalg.norm(nearer[0] - here[0], axis=1) * depths / 0.01
    return float(np.median(rates[seen] if (seen := source.contains(*here)).any() else rates))


def _grey(frame: Frame) -> Array:
    """NaN where it is transparent."""
    grey = cv2.cvtColor(frame.image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    grey[~frame.opaque] = np.nan
    return grey


def _reference(grey: Array) -> Array:
    centred, window = np.nan_to_num(grey - 128), (WINDOW, WINDOW)
    mean = cv2.blur(centred, window)
    variance = np.maximum(cv2.blur(centred * centred, window) - mean * mean, 0)
    return np.stack([centred, mean, 1 / np.sqrt(variance + np.float32(NOISE))])


def _smoothed(inverse: Array, step: float) -> Array:
    """Windows follow this surface, so its noise must go and its edges stay."""
    return cv2.bilateralFilter(cv2.medianBlur(inverse, 5) / np.float32(step), 5, 3.0, 2.0) * np.float32(step)


def _search(
    greys: list[Array], views: list[View], lowest: Array, step: float, count: int, needed: int
) -> tuple[Array, Array]:
    own, *others = (
        cv2.resize(grey, (view.camera.width, view.camera.height), interpolation=cv2.INTER_AREA)
        for grey, view in zip(greys, views, strict=True)
    )
    reference, (volume, totals) = _reference(own), aligned_zeros(2, *own.shape, count)
    for grey, view in zip(others, views[1:], strict=True):
        add_scores(reference, paired(grey), pixel_transfer(views[0], view), lowest, step, needed, volume)
    labels, scores = np.empty((2, *own.shape), np.float32)
    choose(volume, totals, labels, scores)
    return labels, scores
