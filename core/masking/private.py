"""From what a detector finds to what must be blurred."""

import re

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.masks import Box, Private, Region, rounded

MIN_SCORE = 0.3  # low: a needless blur costs less than a missed face
_WORDS = {
    Private.FACE: {"face", "faces", "head"},
    Private.PLATE: {"plate", "plates"},
    Private.PERSON: {"person", "pedestrian", "rider"},
    Private.VEHICLE: {"car", "truck", "bus", "van", "motorcycle", "motorbike", "vehicle"},
}
_MARGINS = {Private.FACE: 0.25, Private.PLATE: 0.25, Private.PERSON: 0.03, Private.VEHICLE: 0.05}
_AT_EDGE = 0.01
_HEAD_BY_SHOULDERS = 0.75  # its height over their width is about 0.55, and more in a child
_HEAD_WIDTH = 0.09  # of a person's height


def meaning_of(label: str) -> Private | None:
    words = set(re.findall("[a-z]+", label.lower()))
    return next((what for what, names in _WORDS.items() if words & names), None)


def private_things(found: list[tuple[str, float, Array]]) -> list[Region]:
    """Of a detector's labels, scores and boxes, those that matter here, surest first."""
    ranked = sorted(found, key=lambda each: -each[1])
    return [
        Region(rounded(tuple(box)), what, round(score, 2))
        for label, score, box in ranked
        if (what := meaning_of(label))
    ]


def private_parts(things: list[Region], aspect: float) -> list[Region]:
    """Where on them a face or a plate may be. `aspect` is the photo's width over its height."""
    regions: list[Region] = []
    for thing in things:
        corner, size = np.array(thing.box[:2]), np.subtract(thing.box[2:], thing.box[:2])
        margin = _MARGINS[thing.what] * min(size[0] * aspect, size[1]) / np.array([aspect, 1])
        for share in _shares(thing, aspect):
            part = rounded((*(corner + share[:2] * size - margin), *(corner + share[2:] * size + margin)))
            if not is_covered(part, regions, share=0.99):
                regions.append(Region(part, thing.what, thing.score))
    return regions


def is_covered(box: Box, regions: list[Region], share: float) -> bool:
    xs, ys = np.meshgrid(np.linspace(box[0], box[2], 16), np.linspace(box[1], box[3], 16))
    inside = np.zeros(xs.shape, bool)
    for left, top, right, bottom in (region.box for region in regions):
        inside |= (xs >= left) & (xs <= right) & (ys >= top) & (ys <= bottom)
    return bool(inside.mean() >= share)


def _shares(thing: Region, aspect: float) -> list[Box]:
    """Parts of a thing's box, from 0 to 1 within it."""
    left, top, right, bottom = thing.box
    cut_left, cut_above, cut_right, cut_below = np.array([left, top, 1 - right, 1 - bottom]) < _AT_EDGE
    if thing.what is Private.VEHICLE and not (cut_above or cut_below):
        return [(0, 0.3, 1, 1)]  # no plate is on the roof
    stoutness = (right - left) * aspect / max(bottom - top, 1e-6)
    # A glimpse or a close-up may be nothing but head, and someone lying down has it anywhere.
    may_be_head = cut_below and (cut_above or bottom - top < 0.3 or (right - left) * (bottom - top) > 0.5)
    if thing.what is not Private.PERSON or stoutness > 1.3 or may_be_head:
        return [(0, 0, 1, 1)]
    if not cut_below:  # the stouter, the more they crouch or sit
        # Someone who leans or reaches is stout too, and detectors then leave up to a head's width out of the box.
        beside = float(np.interp(stoutness, (0.38, 0.45), (0, _HEAD_WIDTH))) / max(stoutness, 1e-6)
        return [(-beside, 0, 1 + beside, float(np.clip(0.6 * stoutness, 0.25, 0.6)))]
    # This may be a head and shoulders. So large a head reaches far down, but only in the middle or at the frame's edge.
    band, chin = (0.42, 0.7) if bottom - top < 0.5 else (0.33, 0.58)
    if not (cut_left or cut_right):
        chin = min(chin, _HEAD_BY_SHOULDERS * stoutness)
    return [(0, 0, 1, band)] + [(0 if cut_left else 0.3, band, 1 if cut_right else 0.7, chin)] * (chin > band)
