"""How a clip's movers speed up and slow down, in terms that another camera would measure alike.

Across its epipolar lines, a point moves the same way in two cameras. So motion is measured along each of several
directions, in strips across it, and for some pair of directions two clips agree however the cameras are turned.
"""

from collections import deque
from collections.abc import Callable, Iterable

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.dynamic.corners import Corners
from scenewright.core.masking.shapes import shrunk

_DIRECTIONS = np.exp(2j * np.pi * np.arange(16) / 16)
_STRIPS, _STRIP_WIDTH = np.linspace(-1.5, 1.5, 5), 0.45  # in standard deviations of the movers' places
_SHAPE = len(_DIRECTIONS), 2 * len(_STRIPS)
_STEP_S = 1 / 30
_POINTS, _MIN_POINTS = 400, 12
_MIN_MOVE_PX, _ROUND_TRIP_PX = 0.3, 0.5
_MARGIN_PX, _ROOM_PX = 3, 24
_GOLDEN = 0.6180339887


def measure_gestures(
    pictures: Iterable[Array], mask_of: Callable[[int, tuple[int, int]], Array], corners: Corners, rate_hz: float
) -> Array:
    """(frame, direction, sign and strip): accelerations, for all but a frame or so at each end.

    Dense flow carries the points: bare skin and plain cloth have corners only where they cross the background.
    """
    step, solver = max(1, round(_STEP_S * rate_hz)), cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    solver.setFinestScale(1)
    paths, gestures = deque[list[Array]](), []
    before: Array = np.zeros(0)
    for frame, picture in enumerate(pictures):
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        if paths:
            for path, places in zip(
                paths, _flowed(solver, before, grey, np.array([p[-1] for p in paths])), strict=True
            ):
                path.append(places)
        if len(paths) == 2 * step:
            places = [
                _steadied(each, corners, frame - back, frame - step)
                for each, back in zip(paths.popleft()[::step], (2 * step, step, 0), strict=True)
            ]
            gestures.append(_gesture(*(each @ (1, 1j) for each in places)))
        paths.append([_strewn(mask_of(frame, (grey.shape[1], grey.shape[0])))])
        before = grey
    return np.array(gestures, np.float32).reshape(-1, *_SHAPE)


def _strewn(mask: Array) -> Array:
    if len(inside := np.argwhere(shrunk(mask, _MARGIN_PX))[:, ::-1]) < _MIN_POINTS:
        return np.full((_POINTS, 2), np.nan, np.float32)
    return np.array(inside[(np.arange(_POINTS) * _GOLDEN % 1 * len(inside)).astype(int)], np.float32)


def _flowed(solver: cv2.DISOpticalFlow, before: Array, grey: Array, places: Array) -> Array:
    """Places (M, N, 2) in one picture, in the next. NaN where the flow back misses them."""
    if np.isnan(places).all() or min(grey.shape) < 2 * _ROOM_PX:
        return places * np.nan
    low = np.maximum(np.nanmin(places, axis=(0, 1)).astype(int) - _ROOM_PX, 0)
    high = np.nanmax(places, axis=(0, 1)).astype(int) + _ROOM_PX
    box = np.s_[low[1] : high[1], low[0] : high[0]]

    def carried(source: Array, target: Array, start: Array) -> Array:
        flow = solver.calc(source[box].copy(), target[box].copy(), np.zeros(0, np.float32))
        at = np.nan_to_num(start - low, nan=-9).astype(np.float32)
        end: Array = start + cv2.remap(flow, at[..., 0], at[..., 1], cv2.INTER_LINEAR, borderValue=(np.nan, np.nan))
        return end

    there = carried(before, grey, places)
    missed_px, moved_px = (np.linalg.norm(each - places, axis=2) for each in (carried(grey, before, there), there))
    return np.where((missed_px < _ROUND_TRIP_PX + 0.1 * moved_px)[..., None], there, np.nan)


def _steadied(places: Array, corners: Corners, frame: int, reference: int) -> Array:
    """As they would lie had the camera kept the pose of the reference frame."""
    ids, *pixels = corners.between(frame, reference)
    if corners.camera_is_fixed or frame == reference or (still := corners.still[ids]).sum() < _MIN_POINTS:
        return places
    plane = cv2.findHomography(pixels[0][still] / corners.grain_px, pixels[1][still] / corners.grain_px)[0]
    if plane is None:
        return places
    return np.where(np.isnan(places), np.nan, cv2.perspectiveTransform(places[None], plane)[0])


def _gesture(before: Array, now: Array, after: Array) -> Array:
    """From places as complex numbers. Roots keep one fast limb from drowning the rest."""
    if (moves := np.abs(after - before) > _MIN_MOVE_PX).sum() < _MIN_POINTS:
        return np.zeros(_SHAPE)
    places, pushes = (np.outer(_DIRECTIONS, each[moves]).real for each in (now, after - 2 * now + before))
    places = (places - places.mean(axis=1, keepdims=True)) / (places.std(axis=1, keepdims=True) + 1e-9)
    shares = np.exp(-(((places[:, None] - _STRIPS[:, None]) / _STRIP_WIDTH) ** 2) / 2)
    shares /= shares.sum(axis=2, keepdims=True) + 1
    roots = np.sqrt(np.maximum([pushes, -pushes], 0))
    gesture: Array = np.einsum("dsn,adn->das", shares, roots).reshape(_SHAPE)
    return gesture
