"""Keeps the matches that agree with their neighbours and with one epipolar geometry."""

import math

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.kernels.jit import kernel
from scenewright.core.kernels.simd import LANES, full, lane, load, totals, where
from scenewright.core.scene.matches import MIN_INLIERS, Matches, MatchGraph, Pair
from scenewright.core.scene.photo import Photo

_TOLERANCE = 1.2e-3  # of the picture's diagonal
_NEIGHBOURS = 10
_MIN_INLIER_SHARE = 0.25


def verify_pair(indices: Array, pair: Pair, photos: list[Photo], graph: MatchGraph) -> Matches:
    first, second = (math.hypot(photos[photo].width, photos[photo].height) for photo in pair)
    return verify(indices, graph.keypoints[pair[0]].pixels, graph.keypoints[pair[1]].pixels, (first, second))


def verify(indices: Array, first_px: Array, second_px: Array, diagonals_px: tuple[float, float]) -> Matches:
    """`indices` are matches into the two photos' keypoints, the most distinctive first."""
    a, b = first_px[indices[:, 0]], second_px[indices[:, 1]]
    is_inlier, fundamental = np.zeros(len(indices), bool), np.zeros((3, 3))
    rows = np.flatnonzero(_moves_with_neighbours(a / diagonals_px[0], b / diagonals_px[1]))
    rows = rows[_first_at_each_place(a[rows])]
    rows = rows[_first_at_each_place(b[rows])]
    if len(rows) >= MIN_INLIERS:
        tolerance_px = max(1.5, _TOLERANCE * max(diagonals_px))
        found, mask = _fit_fundamental(a[rows], b[rows], tolerance_px)
        if found is not None and mask.mean() >= _MIN_INLIER_SHARE:
            rows = rows[mask.ravel() > 0]
            is_inlier[rows], fundamental = not _is_overlay(a[rows], b[rows], diagonals_px[0]), found
    return Matches(indices.astype(np.uint16), is_inlier, fundamental)


def _fit_fundamental(a: Array, b: Array, tolerance_px: float) -> tuple[Array | None, Array]:
    settings = cv2.UsacParams()  # the presets end in a polish that takes five times as long and adds no inlier
    settings.threshold, settings.confidence, settings.maxIterations = tolerance_px, 0.999, 1500
    settings.loMethod, settings.loIterations, settings.loSampleSize = cv2.LOCAL_OPTIM_INNER_LO, 5, 50
    settings.final_polisher = cv2.LSQ_POLISHER
    try:
        return cv2.findFundamentalMat(a, b, settings)
    except cv2.error:  # USAC asserts on some wholly planar samples, which plain RANSAC takes
        return cv2.findFundamentalMat(a, b, cv2.FM_RANSAC, tolerance_px, 0.999, 1500)


def _first_at_each_place(pixels: Array) -> Array:
    """A keypoint with two orientations would otherwise count twice."""
    return np.sort(np.unique(np.ascontiguousarray(pixels, np.float32).view(np.int64), return_index=True)[1])


def _is_overlay(a: Array, b: Array, diagonal_px: float) -> bool:
    """A date stamp or logo: matches that stay put, in a strip of the picture."""
    still = a[np.abs(a - b).max(axis=1) < 1.5]
    return (
        len(still) > 0.7 * len(a) and np.ptp(np.quantile(still, [0.1, 0.9], axis=0), axis=0).min() < 0.05 * diagonal_px
    )


def _moves_with_neighbours(a: Array, b: Array) -> Array:
    """True matches have neighbours that are neighbours in the other photo too; chance matches seldom do.

    This lets the ratio test be lenient, and spares RANSAC its longest runs: those on pairs that do not overlap.
    """
    coordinates = np.full((4, len(a) + LANES), 1e6, np.float32)
    coordinates[:, : len(a)] = np.hstack([a, b]).T
    supported = np.zeros(len(a), bool)
    _count_support(coordinates, 0.5 * _NEIGHBOURS / (math.pi * max(len(a), 100)), supported)
    return supported


@kernel
def _count_support(coordinates: Array, radius2: float, supported: Array) -> None:
    count, stride = len(supported), coordinates.shape[1]
    for match in range(count):
        near_first = near_second = near_both = full(0)
        for at in range(0, count, LANES):
            ax, ay = (
                load(coordinates, at) - coordinates[0, match],
                load(coordinates, stride + at) - coordinates[1, match],
            )
            bx = load(coordinates, 2 * stride + at) - coordinates[2, match]
            by = load(coordinates, 3 * stride + at) - coordinates[3, match]
            first, second = where(ax * ax + ay * ay < radius2, 1, 0), where(bx * bx + by * by < radius2, 1, 0)
            near_first, near_second, near_both = near_first + first, near_second + second, near_both + first * second
        sums = totals((near_first, near_second, near_both)) - 1
        by_chance = lane(sums, 0) * lane(sums, 1) / count
        supported[match] = lane(sums, 2) >= 1.5 + min(2 * by_chance, 0.3 * min(lane(sums, 0), lane(sums, 1)))
