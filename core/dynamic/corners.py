"""Corners followed through one clip, and which of them belong to the static scene."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial import KDTree

from scenewright.core.arrays import Array
from scenewright.core.geometry.epipolar_lines import off_line_px

FOLLOWED_PX = 768
"""The longest side of the pictures in which corners are followed."""
_ACROSS = 72  # corners along that side, at most
_RENEW_EVERY = 3
_ROUND_TRIP_PX = 0.7
_KLT = {"winSize": (13, 13), "maxLevel": 3, "criteria": (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.02)}
_STILL_PX = 0.8
_FIXED_SHARE = 0.3
_GAPS_S = (0.1, 0.4, 1.0)
_MIN_CORNERS, _NEIGHBOURS = 15, 10


@dataclass(frozen=True, eq=False)
class Corners:
    starts: Array
    """Frame `n` has the rows from `starts[n]` to `starts[n + 1]`."""
    ids: Array
    pixels: Array
    """Per row: which corner, ascending within a frame, and where in the photo."""
    still: Array
    moving: Array
    """Per corner. One that was lost too soon to tell is neither."""
    grain_px: float
    """How many of the photo's pixels make one of those that it was followed in."""
    camera_is_fixed: bool

    @property
    def frames(self) -> int:
        return len(self.starts) - 1

    def at(self, frame: int) -> tuple[Array, Array]:
        rows = slice(self.starts[frame], self.starts[frame + 1])
        return self.ids[rows], self.pixels[rows]

    def between(self, frame: int, other: int) -> tuple[Array, Array, Array]:
        """The corners that both frames hold, and their pixels in each."""
        (ids, here), (others, there) = self.at(frame), self.at(other)
        shared, first, second = np.intersect1d(ids, others, assume_unique=True, return_indices=True)
        return shared, here[first], there[second]


def follow_corners(pictures: Iterable[Array], grain_px: float, rate_hz: float) -> Corners:
    """Through RGB pictures, each `grain_px` times smaller than its photo."""
    ids, places, count, before = np.zeros(0, np.int32), np.zeros((0, 2), np.float32), 0, None
    all_ids, all_places = [], []
    for frame, picture in enumerate(pictures):
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        if before is not None and len(ids):
            places, kept = carried(before, grey, places)
            ids, places = ids[kept], places[kept]
        if frame % _RENEW_EVERY == 0:
            fresh = _fresh(grey, places)
            ids = np.concatenate([ids, np.arange(count, count := count + len(fresh), dtype=np.int32)])
            places = np.concatenate([places, fresh])
        all_ids.append(ids)
        all_places.append((places + 0.5) * np.float32(grain_px))
        before = grey
    starts, unknown = np.cumsum([0, *map(len, all_ids)]), np.zeros(count, bool)
    corners = Corners(starts, np.concatenate(all_ids), np.concatenate(all_places), unknown, unknown, grain_px, False)
    return _sorted_out(replace(corners, camera_is_fixed=_is_fixed(corners, rate_hz)), rate_hz)


def carried(before: Array, grey: Array, places: Array) -> tuple[Array, Array]:
    """Where float32 places in one grey picture are in the next, and which of them can be believed."""
    there, found, _ = cv2.calcOpticalFlowPyrLK(before, grey, places, None, **_KLT)  # type: ignore[call-overload]
    back, returned, _ = cv2.calcOpticalFlowPyrLK(grey, before, there, None, **_KLT)  # type: ignore[call-overload]
    inside = ((there > 3) & (there < np.subtract(grey.shape[::-1], 4))).all(axis=1)
    return there, inside & (found & returned).ravel().astype(bool) & (np.hypot(*(back - places).T) < _ROUND_TRIP_PX)


def _fresh(grey: Array, places: Array) -> Array:
    spacing = max(3, round(max(grey.shape) / _ACROSS))
    taken = np.zeros(grey.shape, np.uint8)
    taken[places[:, 1].astype(int), places[:, 0].astype(int)] = 1
    free = 1 - cv2.dilate(taken, np.ones((2 * spacing - 1,) * 2, np.uint8))
    found = cv2.goodFeaturesToTrack(grey, 0, 0.015, spacing, mask=free, blockSize=5)
    return np.zeros((0, 2), np.float32) if found is None else found.reshape(-1, 2)


def _is_fixed(corners: Corners, rate_hz: float) -> bool:
    """Whether, at nearly all times, a fair share of the corners is where it was up to two seconds before."""
    shares = []
    for frame in range(1, corners.frames):
        earlier = max(0, frame - round(2 * rate_hz))
        _, here, there = corners.between(earlier, frame)
        stayed = np.count_nonzero(np.hypot(*(here - there).T) < _STILL_PX * corners.grain_px)
        shares.append(stayed / max(1, len(here)) * (len(here) >= 0.1 * len(corners.at(earlier)[0])))
    return bool(np.quantile(shares, 0.1) > _FIXED_SHARE)


def _sorted_out(corners: Corners, rate_hz: float) -> Corners:
    tests, strays = np.zeros((2, len(corners.still)))
    for gap_s in _GAPS_S:
        gap = int(np.clip(round(gap_s * rate_hz), 1, corners.frames - 1))
        for frame in {*range(0, corners.frames - gap, max(_RENEW_EVERY, gap // 4)), corners.frames - gap - 1}:
            ids, here, there = corners.between(frame, frame + gap)
            if (off_px := _off_static_px(here, there, corners)) is not None:
                tests[ids] += 1
                strays[ids] += off_px > _STILL_PX * corners.grain_px
    moving = strays > 0.1 * tests
    return replace(corners, still=(tests > 0) & ~moving & ~_among(moving, corners), moving=moving)


def _among(moving: Array, corners: Corners) -> Array:
    """The corners whose neighbours mostly move. One that keeps to its epipolar line would pass for still."""
    votes = np.zeros(len(moving))
    for ids, pixels in map(corners.at, range(0, corners.frames, _RENEW_EVERY)):
        if len(ids) > _NEIGHBOURS:
            votes[ids] += moving[ids][KDTree(pixels).query(pixels, _NEIGHBOURS)[1]].mean(axis=1) - 0.3
    return votes > 0


def _off_static_px(here: Array, there: Array, corners: Corners) -> Array | None:
    """How far each corner is from anywhere that a static point could have gone."""
    if corners.camera_is_fixed:
        moved_px: Array = np.hypot(*(here - there).T)
        return moved_px
    return off_line_px(here, there, 0.4 * corners.grain_px) if len(here) >= _MIN_CORNERS else None
