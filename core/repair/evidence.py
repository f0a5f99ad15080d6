"""What the built-in repairer is shown of a view."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.repair.drawing import Drawer, opaque, resized, shrunk
from scenewright.core.repair.warping import Warper
from scenewright.core.repair.witnesses import WITNESS_PIXELS
from scenewright.core.scene.camera import View

USUAL_MIX = 0.2, 0.19, 0.15, 0.1, 0.37, 0.62, 0.41
"""Of the proposals: a quarter more than is best for validation views, since training keeps only part of a change."""
PROPOSALS = len(USUAL_MIX)
"""Other pictures of the view. They lead the evidence, as RGB differences from the render."""
CHANNELS = 3 * PROPOSALS + 8
GAIN = 8.0
"""Brings a usual difference in colour near 1."""


class Pair(NamedTuple):
    """Each is (channel, H, W)."""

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


def evidence_of(view: View, warper: Warper, opinions: Opinions) -> Array:
    """(`CHANNELS`, H, W)."""
    small = shrunk(view, WITNESS_PIXELS)
    picture, coarse = warper.draw(view), warper.draw(small)
    render, others = opaque(picture), [each(small) for each in opinions.fresh] or [coarse]
    warps = warper.warp(view, render)
    fresh = np.mean([opaque(each) for each in others], axis=0) - opaque(coarse)
    proposals = [
        opaque(opinions.earlier(view)) - render,
        opaque(opinions.matte(view)) - render,
        resized(fresh, view),
        resized(cv2.GaussianBlur(fresh, (0, 0), 3), view),
        warps.photos,
        cv2.GaussianBlur(warps.photos, (0, 0), 2),
        warps.misses,
    ]
    log_depth, *other_depths = (np.log(each.depth.clip(1e-9)) for each in (coarse, *others))
    hints = [
        3 * (1 - picture.alpha),
        2 * warps.agreement - 1,
        2 * warps.support - 1,
        resized(np.tanh(4 * (np.mean(other_depths, axis=0) - log_depth)), view),
        resized(np.tanh(log_depth - np.median(log_depth)), view),
    ]
    planes = [plane for each in proposals for plane in cv2.split(GAIN * each)]
    return np.array([*planes, *hints, *cv2.split(2 * render - 1)], np.float32)


def pair_of(evidence: Array, photo: Array) -> Pair:
    """With RGBA bytes. Every pair weighs the same, however bad its render, as every view does in a mean PSNR."""
    planes = photo.transpose(2, 0, 1) / np.float32(255)
    truth, counted = GAIN * (planes[:3] - (evidence[-3:] + 1) / 2), np.float32(planes[3:] > 0.99)
    usual = (np.square(truth).mean(axis=0) * counted).sum() / (counted.sum() + 1)
    return Pair(evidence, truth, counted / (usual + np.float32(0.01)))
