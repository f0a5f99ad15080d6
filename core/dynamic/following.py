"""Follows pixels forward and backward within one camera, by optical flow that is checked both ways."""

from collections.abc import Callable

import cv2
import numpy as np

from scenewright.core.arrays import Array

Tracker = Callable[[list[Array], int, Array], tuple[Array, Array]]
"""From W RGB pictures and (N, 2) pixels in one of them, to their places (N, W, 2) and whether they show (N, W)."""

_ROUND_TRIP_PX, _ROUND_TRIP_SHARE = 1.0, 0.1
_COLOUR_LEVELS = 35
_REACH_PX, _WINDOW_PX, _POLISH_PX = 48, 7, 2.0


def follow_by_flow(images: list[Array], start: int, pixels: Array) -> tuple[Array, Array]:
    places, seen = np.repeat(pixels[:, None], len(images), axis=1), np.zeros((len(pixels), len(images)), bool)
    seen[:, start] = True
    for step, end in ((1, len(images) - 1), (-1, 0)):
        for frame in range(start, end, step):
            alive = np.flatnonzero(seen[:, frame])
            if len(alive):
                stepped = _stepped(images[frame], images[frame + step], places[alive, frame])
                places[alive, frame + step], seen[alive, frame + step] = stepped
    return places, seen


def _stepped(image: Array, other: Array, pixels: Array) -> tuple[Array, Array]:
    low, high = np.maximum(pixels.min(axis=0) - _REACH_PX, 0).astype(int), (pixels.max(axis=0) + _REACH_PX).astype(int)
    image, other = (each[low[1] : high[1], low[0] : high[0]] for each in (image, other))
    greys, solver, here = _most_telling(image, other), _solver(), pixels - low
    no_guess = np.zeros(0, np.float32)
    there = here + sampled(solver.calc(greys[0], greys[1], no_guess), here)
    back = there + sampled(solver.calc(greys[1], greys[0], no_guess), there)
    limits_px = _ROUND_TRIP_PX + _ROUND_TRIP_SHARE * np.linalg.norm(there - here, axis=1)
    returns = np.linalg.norm(back - here, axis=1) < limits_px
    there = _polished(image, other, here, there)
    alike = cv2.absdiff(sampled(image, here), sampled(other, there)).max(axis=1) < _COLOUR_LEVELS
    inside = ((there >= 0) & (there < image.shape[1::-1])).all(axis=1)
    return there + low, inside & alike & returns


def _polished(image: Array, other: Array, here: Array, there: Array) -> Array:
    """The flow is found at half size; Lucas-Kanade brings it to a fraction of a pixel, where there is texture."""
    start, guess = ((each - 0.5).astype(np.float32) for each in (here, there))
    found, settled, _ = cv2.calcOpticalFlowPyrLK(
        image, other, start, guess, winSize=(_WINDOW_PX, _WINDOW_PX), maxLevel=0, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    close = np.linalg.norm(found + 0.5 - there, axis=1, keepdims=True) < _POLISH_PX
    return np.where(close & (settled > 0), found + 0.5, there)


def _most_telling(image: Array, other: Array) -> list[Array]:
    """Greys that tell hues apart too: a red ball can be just as bright as the wall behind it."""
    return [cv2.transform(each, np.array([[-0.5, 1.0, 0.35, 32]])) for each in (image, other)]


def _solver() -> cv2.DISOpticalFlow:
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    solver.setFinestScale(1)
    solver.setVariationalRefinementIterations(0)
    return solver


def sampled(picture: Array, pixels: Array) -> Array:
    places = (pixels[:, None] - 0.5).astype(np.float32)
    return cv2.remap(picture, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[:, 0]
