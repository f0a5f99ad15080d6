"""Follows pixels forward and backward within one camera, by optical flow that is checked both ways."""

from collections.abc import Callable

import cv2
import numpy as np

from scenewright.core.arrays import Array

Tracker = Callable[[list[Array], int, Array], tuple[Array, Array]]
"""From W RGB pictures and (N, 2) pixels in one of them, to their places (N, W, 2) and whether they show (N, W)."""

_ROUND_TRIP_PX, _ROUND_TRIP_SHARE = 1.0, 0.1
_COLOUR_LEVELS = 35
_REACH_PX = 48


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
    alike = cv2.absdiff(sampled(image, here), sampled(other, there)).max(axis=1) < _COLOUR_LEVELS
    inside = ((there >= 0) & (there < image.shape[1::-1])).all(axis=1)
    return there + low, inside & alike & (np.linalg.norm(back - here, axis=1) < limits_px)


def _most_telling(image: Array, other: Array) -> list[Array]:
    """Greys that tell hues apart too: a red ball can be just as bright as the wall behind it."""
    return [cv2.transform(each, np.array([[-0.5, 1.0, 0.35, 32]])) for each in (image, other)]


def _solver() -> cv2.DISOpticalFlow:
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    solver.setFinestScale(0)
    solver.setVariationalRefinementIterations(0)
    return solver


def sampled(picture: Array, pixels: Array) -> Array:
    places = (pixels[:, None] - 0.5).astype(np.float32)
    return cv2.remap(picture, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[:, 0]
