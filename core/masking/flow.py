"""Carrying masks and boxes from one frame to the next, by optical flow that is checked forwards and backwards."""

from dataclasses import dataclass

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.masking.shapes import grown, shrunk
from scenewright.core.scene.masks import Box, rounded

WORKING_PX = 512
"""The longest side at which flow is found and masks are proposed."""
_ROUND_TRIP_PX, _COLOUR_LEVELS = 1.5, 30
_MIN_TRUSTED = 0.3
_BIN_LEVELS = 16
COLOUR_BINS = _BIN_LEVELS**3


@dataclass(frozen=True, eq=False)
class Flow:
    """For each pixel of one picture: where it is in another, and whether that can be believed."""

    places: Array
    trusted: Array

    @property
    def is_lost(self) -> bool:
        return bool(self.trusted.mean() < _MIN_TRUSTED)


def pixel_grid(image: Array) -> Array:
    return np.dstack(np.meshgrid(np.arange(image.shape[1]), np.arange(image.shape[0]))).astype(np.float32)


def flow_between(image: Array, other: Array) -> Flow:
    """RGB pictures of one size."""
    greys, solver = [cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (image, other)], _solver()
    no_guess = np.zeros(0, np.float32)
    there, back = solver.calc(greys[0], greys[1], no_guess), solver.calc(greys[1], greys[0], no_guess)
    places = pixel_grid(image) + there
    missed_px = np.linalg.norm(there + _sample(back, places), axis=2)
    alike = cv2.absdiff(cv2.blur(image, (3, 3)), cv2.blur(_sample(other, places), (3, 3))).max(axis=2) < _COLOUR_LEVELS
    inside = ((places > -1) & (places < image.shape[1::-1])).all(axis=2)
    return Flow(places, inside & alike & (missed_px < _ROUND_TRIP_PX + 0.1 * np.linalg.norm(there, axis=2)))


def carry_mask(mask: Array, source: Array, target: Array) -> Array | None:
    """A mask of `source`, from 0 to 1, as it lies in `target`. None if the pictures have too little in common."""
    flow = flow_between(target, source)
    if flow.is_lost:
        return None
    carried, masked = _sample(mask, flow.places), mask > 0.5
    # Where flow fails, at occlusions and in what has just come into view, colour decides.
    inside, outside = (
        np.bincount(colour_bins(source)[part], minlength=COLOUR_BINS) for part in (shrunk(masked, 2), ~masked)
    )
    by_colour = (inside > outside)[colour_bins(target)] & grown(carried > 0.5, 8) | shrunk(carried > 0.5, 6)
    decided = np.where(flow.trusted, carried, by_colour).astype(np.float32)
    smoothed: Array = np.clip(1.5 * cv2.medianBlur(decided, 3) - 0.25, 0, 1)  # resampling would soften it for ever
    return smoothed


def carry_box(box: Box, flow: Flow) -> Box | None:
    """Where a box goes. None once it has left the picture or cannot be followed."""
    size = np.array(flow.trusted.shape[::-1])
    corners = np.reshape(box, (2, 2)) * size
    quarter = np.ptp(corners, axis=0) / 4  # the middle of a box is the likeliest to be the thing itself
    (left, top), (right, bottom) = (corners[0] + quarter).astype(int), np.ceil(corners[1] - quarter).astype(int)
    trusted = flow.trusted[top:bottom, left:right]
    if flow.is_lost or not trusted.size or trusted.mean() < _MIN_TRUSTED:
        return None
    before = np.argwhere(trusted)[:, ::-1] + (left, top)
    after = flow.places[top:bottom, left:right][trusted]
    spreads = [np.median(np.linalg.norm(points - np.median(points, axis=0), axis=1)) for points in (before, after)]
    zoom = np.clip((spreads[1] + 1e-3) / (spreads[0] + 1e-3), 1.0, 1.3)  # never tighter than it was drawn
    middle = corners.mean(axis=0)
    moved = rounded(tuple((((corners - middle) * zoom + middle + np.median(after - before, axis=0)) / size).ravel()))
    return moved if moved[0] < moved[2] and moved[1] < moved[3] else None


def _solver() -> cv2.DISOpticalFlow:
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    solver.setFinestScale(1)
    return solver


def _sample(image: Array, places: Array) -> Array:
    return cv2.remap(image, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def colour_bins(image: Array) -> Array:
    bins: Array = (image // (256 // _BIN_LEVELS)) @ _BIN_LEVELS ** np.arange(3)
    return bins
