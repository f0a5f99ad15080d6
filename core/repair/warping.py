"""Real photos, warped into a view that nobody took so exactly that their detail lies on the render's."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.depth.frames import Frame, pixel_transfer
from scenewright.core.depth.stereo import refined_inverse
from scenewright.core.rendering.picture import Picture
from scenewright.core.repair.drawing import Drawer, as_bytes, opaque, resized, shrunk
from scenewright.core.repair.witnesses import WITNESS_PIXELS, Witnesses, support_of
from scenewright.core.scene.camera import View
from scenewright.core.training.training_set import TrainingSet

_SOURCES, _KEPT_SOURCES = 4, 48
_STEREO_PIXELS, _HYPOTHESES, _STEP = 70_000, 32, 0.008  # of the usual inverse depth
_DISAGREEING = 0.04  # a patch of a photo that differs this much from the render counts for half
_FAINTEST = 0.15
_NO_ANCHORS = np.zeros((0, 3))


class Warps(NamedTuple):
    """Each fades to zero where no photo saw, or none agrees with the render."""

    photos: Array
    """(H, W, 3): the photos less the render."""
    misses: Array
    """(H, W, 3): the photos less what the scene shows their own cameras."""
    agreement: Array
    support: Array
    """Both (H, W), from 0 to 1."""


class Warper:
    def __init__(self, data: TrainingSet, draw: Drawer, witnesses: Witnesses, pixels: float) -> None:
        """The witnesses are the views of `data`. Photos are warped from at most `pixels`."""
        self._data, self.draw, self._witnesses, self._pixels = data, draw, witnesses, pixels
        self._source = lru_cache(_KEPT_SOURCES)(self._photo_and_render)

    def warp(self, view: View, render: Array) -> Warps:
        """`render` is the view's, as opaque RGB. Stereo against it mends the depth that the splats give."""
        coarse, small = shrunk(view, _STEREO_PIXELS), shrunk(view, WITNESS_PIXELS)
        inverse, front = self.draw.inverse_depth(coarse), Picture(self.draw(small).planes)
        front.planes[3] = front.alpha / resized(inverse, small)
        sightings = self._witnesses.sightings(small, front)
        chosen = sorted(sightings, key=lambda each: -float(np.square(each.weight).mean()))[:_SOURCES]
        sources = [self._source(each.witness) for each in chosen]
        own = Frame(view, as_bytes(render), _NO_ANCHORS)
        frames = [_for_stereo(each) for each in (own, *(photo for photo, _ in sources))]
        step = _STEP * float(np.quantile(inverse, 0.65))  # above the median, since a sky may fill half of it
        inverse = refined_inverse(frames[0], frames[1:], inverse, step, _HYPOTHESES)

        rows, columns = (each.astype(np.float32) for each in np.mgrid[: view.camera.height, : view.camera.width])
        points = cv2.merge([columns, rows, cv2.resize(inverse, rows.shape[::-1])])
        photos, misses, total = np.zeros_like(render), np.zeros_like(render), np.zeros_like(rows)
        for sighting, (photo, drawn) in zip(chosen, sources, strict=True):
            transfer = pixel_transfer(view, photo.view)[:, [0, 1, 3, 2]]
            places = cv2.perspectiveTransform(points, transfer)
            rgba, drawn = (cv2.remap(each, places, None, cv2.INTER_CUBIC) for each in (photo.image, drawn))
            rgb = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB)
            change, miss = (cv2.subtract(rgb, each, dtype=cv2.CV_32F) for each in (own.image, drawn))
            apart = cv2.GaussianBlur(cv2.transform(np.abs(change), np.ones((1, 3))), (0, 0), 1.2)
            weight = cv2.resize(np.square(sighting.weight), rows.shape[::-1]) * (rgba[..., 3] > 250)
            weight = weight / (1 + np.square(np.square(apart / (3 * 255 * _DISAGREEING))))
            total += weight
            for summed, each in (photos, change), (misses, miss):
                cv2.accumulateProduct(each, cv2.merge([weight] * 3), summed)
        share = cv2.merge([1 / 255 / (total + _FAINTEST)] * 3)
        return Warps(photos * share, misses * share, total / (total + _FAINTEST), resized(support_of(sightings), view))

    def _photo_and_render(self, index: int) -> tuple[Frame, Array]:
        view = shrunk(self._data.views[index], self._pixels)
        return Frame(view, self._data.photo_for(index, view.camera), _NO_ANCHORS), as_bytes(opaque(self.draw(view)))


def _for_stereo(frame: Frame) -> Frame:
    view = shrunk(frame.view, _STEREO_PIXELS)
    return replace(frame, view=view, image=resized(frame.image, view))
