"""What a drive's LiDAR and labels say about each of its photos."""

from collections import defaultdict
from collections.abc import Container
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.drives.movers import labelled_movers, tracked_movers
from scenewright.core.drives.scans import Scan, readable_scans
from scenewright.core.geometry.trajectory import applied
from scenewright.core.scene.camera import View
from scenewright.core.scene.drive import Drive, Mover

STATIC = -1
_STRETCH_FRAMES, _CONTEXT_FRAMES = 64, 10
_MARGIN_M, _ABOVE_ROAD_M = 0.25, 0.12
_BORROW_S = 0.5  # a photo whose frame has no sweep takes a neighbour's
_NEAR_M = 0.5
_CELL_RAD, _HIDDEN_RATIO, _HIDDEN_M = 0.004, 1.2, 0.5
_OUTLINE_MARGIN_M = np.array([0.4, 0.3, 0.4])
_UNIT_BOX = np.array([each for each in product(np.linspace(-1, 1, 13), repeat=3) if np.sum(np.abs(each) == 1) >= 2])


def stretch_of(frame: int) -> range:
    """Sweeps are read a stretch of keyframes at a time, so that memory does not grow with the route."""
    first = frame - frame % _STRETCH_FRAMES
    return range(first, first + _STRETCH_FRAMES)


class Sightings:
    """For one stretch, in the drive's frame. It reads the sweeps of `usable` keyframes there and a little beyond."""

    def __init__(self, folder: Path, drive: Drive, stretch: range, usable: Container[int] | None = None) -> None:
        frames = range(stretch.start - _CONTEXT_FRAMES, stretch.stop + _CONTEXT_FRAMES)
        self.stretch, self.scans, self.problems = stretch, list[Scan](), list[str]()
        wanted = {frame for frame in frames if usable is None or frame in usable}
        for lidar in drive.lidars:
            self.scans += readable_scans(folder, drive.ego, lidar, wanted, self.problems)
        self.scans.sort(key=lambda scan: scan.time_s)
        times_s = [each.time_s for camera in drive.cameras for each in camera.records if each.frame in frames]
        span_s = min(times_s) - _BORROW_S, max(times_s) + _BORROW_S
        self.movers = labelled_movers(drive, span_s) if drive.boxes else tracked_movers(self.scans)
        self._by_lidar: dict[str, list[Scan]] = defaultdict(list)
        for scan in self.scans:
            self._by_lidar[scan.lidar].append(scan)

    def seen_by(self, view: View, time_s: float) -> tuple[Array, Array]:
        """The points in front of a pinhole, with movers where they are at that time; and each one's mover or STATIC."""
        nearest = [min(scans, key=lambda scan: abs(scan.time_s - time_s)) for scans in self._by_lidar.values()]
        parts = [self._at(scan, time_s) for scan in nearest if abs(scan.time_s - time_s) <= _BORROW_S]
        if not parts:
            return np.zeros((0, 3)), np.zeros(0, int)
        points, owners = (np.concatenate(column) for column in zip(*parts, strict=True))
        shown = unhidden(view, points)
        return points[shown], owners[shown]

    def _at(self, scan: Scan, time_s: float) -> tuple[Array, Array]:
        points, owners = scan.points.copy(), np.full(len(scan.points), STATIC)
        for number, mover in enumerate(self.movers):
            own = mover.holds(scan.points, scan.time_s, _MARGIN_M) & (scan.heights > _ABOVE_ROAD_M)
            if own.any():
                then = np.linalg.inv(mover.path.at(scan.time_s + scan.delays_s[own].astype(float)))
                points[own], owners[own] = applied(mover.pose_at(time_s) @ then, scan.points[own]), number
        return points, owners


def unhidden(view: View, points: Array) -> Array:
    """Rows of the points that a pinhole shows. A LiDAR, being elsewhere, also sees some that lie behind others."""
    pixels, depths = view.project(points)
    rows = np.flatnonzero(view.contains(pixels, depths) & (depths > _NEAR_M))
    if not len(rows):
        return rows
    cells, depths = tuple((pixels[rows] / (_CELL_RAD * view.camera.fx)).astype(int).T), depths[rows].astype(np.float32)
    nearest = np.full([each.max() + 1 for each in cells], 1e9, np.float32)
    np.minimum.at(nearest, cells, depths)
    shown: Array = rows[depths < _HIDDEN_RATIO * cv2.erode(nearest, np.ones((3, 3), np.uint8))[cells] + _HIDDEN_M]
    return shown


def outlines(movers: list[Mover], view: View, time_s: float) -> list[Array]:
    """A convex polygon of whole pixels, with a margin, around each mover that a pinhole may show."""
    polygons = []
    for mover in (each for each in movers if each.is_present(time_s)):
        pixels, depths = view.project(applied(mover.pose_at(time_s), _UNIT_BOX * (mover.size / 2 + _OUTLINE_MARGIN_M)))
        if view.contains(pixels, depths).any() and (depths > _NEAR_M).any():
            polygons.append(cv2.convexHull(pixels[depths > _NEAR_M].round().astype(np.int32))[:, 0])
    return polygons
