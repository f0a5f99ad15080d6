"""Evidence of motion: things in one scan that earlier or later scans saw straight through."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.drives.scans import Scan

LOWEST_M = 0.35
_HIGHEST_M, _REACH_M = 4.2, 50.0
_ROWS, _COLUMNS = 180, 720
_WITNESSES = (-9, -5, -2, 2, 5, 9)  # scans away
_MARGIN_M, _MARGIN_SHARE = 0.4, 0.02
_CELL_M = 0.2
_MIN_POINTS, _MIN_SEEN_THROUGH = 25, 0.3
_MAX_LENGTH_M, _MIN_TALL_M, _MAX_CLEARANCE_M = 19.0, 0.4, 1.2


def standing(scan: Scan) -> Scan:
    """The points that could be on a vehicle or a person."""
    near = np.linalg.norm(scan.points[:, :2] - scan.origin[:2], axis=1) < _REACH_M
    return scan.rows(near & (scan.heights > LOWEST_M) & (scan.heights < _HIGHEST_M))


def clusters_of(points: Array) -> Array:
    """A number for each point, shared by those that touch as seen from above."""
    if not len(points):
        return np.zeros(0, int)
    cells = tuple(((points[:, :2] - points[:, :2].min(axis=0)) / _CELL_M).astype(int).T)
    occupied = np.zeros([each.max() + 1 for each in cells], np.uint8)
    occupied[cells] = 1
    labels: Array = cv2.connectedComponents(cv2.dilate(occupied, np.ones((2, 2), np.uint8)))[1][cells]
    return labels


def suspects(scans: list[Scan]) -> Iterator[list[Scan]]:
    """For each of one sensor's scans, in order of time, the clusters that seem to move."""
    reach_of: Callable[[int], Array] = lru_cache(2 * max(_WITNESSES) + 2)(lambda index: _reach(scans[index]))
    for index, scan in enumerate(map(standing, scans)):
        seen_through = np.zeros(len(scan.points), bool)
        for other in (index + step for step in _WITNESSES if 0 <= index + step < len(scans)):
            bins, ranges = _polar(scan.points, scans[other].origin)
            seen_through |= reach_of(other)[bins] > ranges * (1 + _MARGIN_SHARE) + _MARGIN_M
        labels = clusters_of(scan.points)
        counts, votes = np.bincount(labels), np.bincount(labels, seen_through)
        likely = np.flatnonzero((counts >= _MIN_POINTS) & (votes >= _MIN_SEEN_THROUGH * counts))
        yield [cluster for label in likely if _could_move(cluster := scan.rows(labels == label))]


def _could_move(cluster: Scan) -> bool:
    length_m = np.linalg.norm(np.ptp(cluster.points[:, :2], axis=0))
    return bool(
        length_m < _MAX_LENGTH_M and np.ptp(cluster.heights) > _MIN_TALL_M and cluster.heights.min() < _MAX_CLEARANCE_M
    )


def _polar(points: Array, origin: Array) -> tuple[tuple[Array, Array], Array]:
    x, y, z = (points - origin.astype(np.float32)).T
    level = np.hypot(x, y)
    rows = (np.arctan2(level, z) * (_ROWS / np.pi)).astype(int).clip(0, _ROWS - 1)
    columns = ((np.arctan2(y, x) + np.pi) * (_COLUMNS / 2 / np.pi)).astype(int) % _COLUMNS
    return (rows, columns), np.hypot(level, z)


def _reach(scan: Scan) -> Array:
    """By direction, how far every ray around it got. No return is no evidence: black paint gives none."""
    bins, ranges = _polar(scan.points, scan.origin)
    reach = np.full((_ROWS, _COLUMNS), 1e9, np.float32)
    np.minimum.at(reach, bins, ranges)
    reach = cv2.erode(reach, np.ones((3, 3), np.uint8))  # type: ignore[assignment]
    return np.where(reach < 1e9, reach, 0)
