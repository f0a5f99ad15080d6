"""Sparse matches between cameras at one instant, on what moves."""

from collections.abc import Callable
from itertools import combinations

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.dynamic.streams import Frame
from scenewright.core.dynamic.triangulation import sampson_px, triangulated

PairMatcher = Callable[[list[Array], list[tuple[int, int]]], Array]
"""From two RGB pictures and their sizes to (M, 4) pixels in the first and the second."""

_FEATURES, _CONTRAST = 400, 0.015
_MAX_RATIO, _MAX_DISTANCE = 0.75, 0.45


def sparse_matches(frames: list[Frame], limit_px: float, learned: PairMatcher | None) -> tuple[Array, Array]:
    """Points (N, 3), and their pixels (N, C, 2), which are NaN but in the two cameras that matched them."""
    described = [] if learned else [_described(frame) for frame in frames]
    found = [np.zeros((0, len(frames), 2))]
    for first, second in combinations(range(len(frames)), 2):
        one, other = frames[first], frames[second]
        if learned:
            pairs = learned([one.image, other.image], [frame.image.shape[1::-1] for frame in (one, other)])
        else:
            pairs = _nearest_along_lines(one, other, described[first], described[second], limit_px)
        kept = _on_movers(one, pairs[:, :2]) & _on_movers(other, pairs[:, 2:])
        kept &= sampson_px(one.view, other.view, pairs[:, :2], pairs[:, 2:]) < limit_px
        found.append(np.full((kept.sum(), len(frames), 2), np.nan))
        found[-1][:, [first, second]] = pairs[kept].reshape(-1, 2, 2)
    pixels = np.concatenate(found)
    points = triangulated([frame.view for frame in frames], pixels, np.isfinite(pixels[..., 0]))[0]
    placed = np.isfinite(points[:, 0])
    return points[placed], pixels[placed]


def _described(frame: Frame) -> tuple[Array, Array]:
    grey = cv2.cvtColor(frame.image, cv2.COLOR_RGB2GRAY)
    left, top, width, height = cv2.boundingRect(frame.moving.astype(np.uint8))
    box = np.s_[top : top + height, left : left + width]
    detector = cv2.SIFT.create(0, 3, _CONTRAST, 10, 1.6, True)
    corners = detector.detect(grey[box], frame.moving[box].astype(np.uint8)) if width else ()
    if not corners:
        return np.zeros((0, 2)), np.zeros((0, 128))
    corners, descriptors = detector.compute(grey[box], sorted(corners, key=lambda each: -each.response)[:_FEATURES])
    pixels = np.array([corner.pt for corner in corners]) + np.array([left, top]) + 0.5
    return pixels, np.sqrt(descriptors / np.maximum(descriptors.sum(axis=1, keepdims=True), 1))


def _nearest_along_lines(
    one: Frame, other: Frame, own: tuple[Array, Array], theirs: tuple[Array, Array], limit_px: float
) -> Array:
    """Only features near each other's epipolar lines compete, which lets more of them win clearly."""
    if min(len(own[0]), len(theirs[0])) < 2:
        return np.zeros((0, 4))
    distances = np.sqrt(np.maximum(2 - 2 * own[1] @ theirs[1].T, 0))
    distances[sampson_px(one.view, other.view, own[0][:, None], theirs[0][None]) > 4 * limit_px] = np.inf
    best, (least, next_least) = distances.argmin(axis=1), np.partition(distances, 1, axis=1)[:, :2].T
    mutual = distances.argmin(axis=0)[best] == np.arange(len(best))
    clear = mutual & (least < np.minimum(_MAX_DISTANCE, _MAX_RATIO * next_least))
    return np.hstack([own[0][clear], theirs[0][best[clear]]])


def _on_movers(frame: Frame, pixels: Array) -> Array:
    columns, rows = np.clip(pixels.astype(int), 0, np.subtract(frame.moving.shape[::-1], 1)).T
    moving: Array = frame.moving[rows, columns]
    return moving
