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
_MARGIN = 0.08
_AT_EDGE = 0.01
_COVERED = 0.8


def meaning_of(label: str) -> Private | None:
    words = set(re.findall("[a-z]+", label.lower()))
    return next((what for what, names in _WORDS.items() if words & names), None)


def private_regions(found: list[tuple[str, float, Array]], aspect: float) -> list[Region]:
    """`found` holds labels, scores and boxes; `aspect` is the photo's width over its height."""
    regions: list[Region] = []
    for label, score, box in sorted(found, key=lambda each: -each[1]):
        if what := meaning_of(label):
            part = _private_part(what, rounded(tuple(box)), aspect)
            if not is_covered(part, regions, share=0.99):
                regions.append(Region(part, what, round(score, 2)))
    return regions


def is_covered(box: Box, regions: list[Region], share: float = _COVERED) -> bool:
    xs, ys = np.meshgrid(np.linspace(box[0], box[2], 16), np.linspace(box[1], box[3], 16))
    inside = np.zeros(xs.shape, bool)
    for left, top, right, bottom in (region.box for region in regions):
        inside |= (xs >= left) & (xs <= right) & (ys >= top) & (ys <= bottom)
    return bool(inside.mean() >= share)


def _private_part(what: Private, box: Box, aspect: float) -> Box:
    left, top, right, bottom = box
    if what is Private.PERSON:
        bottom = top + (bottom - top) * _head_share(box, aspect)
    elif what is Private.VEHICLE:
        top += 0.3 * (bottom - top) * (bottom < 1 - _AT_EDGE and top > _AT_EDGE)  # no plate is on the roof
    margin = _MARGIN * min((right - left) * aspect, bottom - top) * (3 if what in (Private.FACE, Private.PLATE) else 1)
    return rounded((left - margin / aspect, top - margin, right + margin / aspect, bottom + margin))


def _head_share(box: Box, aspect: float) -> float:
    """How far down a person's box the head may reach."""
    left, top, right, bottom = box
    stoutness = (right - left) * aspect / max(bottom - top, 1e-6)
    cut_below, cut_beside = bottom > 1 - _AT_EDGE, left < _AT_EDGE or right > 1 - _AT_EDGE
    if stoutness > 1.2 or (cut_below and cut_beside):  # lying down, or too little in view to tell
        return 1.0
    # Someone cut off by the frame may be a head and shoulders.
    return float(np.clip(stoutness, 0.5, 0.8) if cut_below else np.clip(0.8 * stoutness, 0.3, 0.7))
