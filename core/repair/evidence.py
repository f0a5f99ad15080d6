"""What the built-in repairer is shown of a view."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.repair.drawing import Drawer, opaque, resized, shrunk
from scenewright.core.repair.witnesses import Witnesses, sampled, support_of
from scenewright.core.scene.camera import View
from scenewright.core.training.training_set import TrainingSet

PIXELS = 24_000
"""Nearly all of the error off the path is coarser than this."""
PROPOSALS = 7
"""Other pictures of the view. They lead the evidence, as RGB differences from the render."""
RELIABLE_PROPOSALS = 5
"""The rest, warped photos as they are and a blur, help a coarse rehearsal more than the real scene."""
CHANNELS = 4 * PROPOSALS + 7
GAIN = 8.0
"""Brings a usual difference in colour near 1."""


class Pair(NamedTuple):
    evidence: Array
    truth: Array
    """The photo less the render, times `GAIN`."""
    weight: Array


@dataclass(frozen=True)
class Opinions:
    """Other scenes of the same place. Where they differ from the render, the photos left the matter open."""

    earlier: Drawer
    """The scene before it was steadied."""
    matte: Drawer
    """The scene without view-dependent colour."""
    fresh: list[Drawer]
    """Coarse scenes that were trained apart from it."""


def evidence_of(view: View, draw: Drawer, opinions: Opinions, witnesses: Witnesses, data: TrainingSet) -> Array:
    """(H, W, `CHANNELS`), of about `PIXELS`. The witnesses are the views of `data`."""
    view = shrunk(view, PIXELS)
    picture = draw(view)
    render, sightings = opaque(picture), witnesses.sightings(view, picture)
    warps = []
    for index, places, _ in sightings:
        photo = _small_photo(data, index)
        warps.append(sampled(photo, places))
        warps.append(sampled(cv2.cvtColor(opaque(witnesses.picture(index)), cv2.COLOR_RGB2RGBA), places))
    photos, renders = np.array(warps[::2]), np.array(warps[1::2])[..., :3]
    weights = np.array([sighting.weight for sighting in sightings])[..., None] * photos[..., 3:]
    changes = photos[..., :3] - render
    agreeing = weights * np.exp(-GAIN * np.sqrt(np.einsum("khwc,khwc->khw", changes, changes) / 3))[..., None]

    others = [each(view) for each in opinions.fresh] or [picture]
    fresh = np.mean([opaque(each) for each in others], axis=0) - render
    proposals = [
        opaque(opinions.earlier(view)) - render,
        opaque(opinions.matte(view)) - render,
        fresh,
        cv2.GaussianBlur(fresh, (0, 0), 3),
        _mean(photos[..., :3] - renders, weights),
        cv2.GaussianBlur(_mean(changes, agreeing), (0, 0), 2),
        cv2.GaussianBlur(render, (0, 0), 2) - render,
    ]
    log_depth, *other_depths = (np.log(each.depth.clip(1e-9)) for each in (picture, *others))
    hints = [
        *(GAIN * np.abs(each).mean(axis=2) for each in proposals),
        3 * (1 - picture.alpha),
        2 * support_of(sightings) - 1,
        np.tanh(4 * (np.mean(other_depths, axis=0) - log_depth)),
        np.tanh(log_depth - np.median(log_depth)),
    ]
    return np.dstack([*(GAIN * each for each in proposals), *hints, 2 * render - 1]).astype(np.float32)


def pair_of(evidence: Array, data: TrainingSet, index: int) -> Pair:
    """With that photo. Every pair weighs the same, however bad its render, as every view does in a mean PSNR."""
    photo = _small_photo(data, index)
    truth, counted = GAIN * (photo[..., :3] - (evidence[..., -3:] + 1) / 2), np.float32(photo[..., 3] > 0.99)
    usual = (np.square(truth).mean(axis=2) * counted).sum() / (counted.sum() + 1)
    return Pair(evidence, truth, counted / (usual + np.float32(0.01)))


def _small_photo(data: TrainingSet, index: int) -> Array:
    photo: Array = resized(data.photos[index], shrunk(data.views[index], PIXELS)) / np.float32(255)
    return photo


def _mean(pictures: Array, weights: Array) -> Array:
    """It fades to zero where no photo weighs much."""
    mean: Array = (pictures * weights).sum(axis=0) / (weights.sum(axis=0) + 0.1)
    return mean
