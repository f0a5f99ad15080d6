"""What the real photos say about a view that nobody took: which of its pixels they saw, and in what colours."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import unit
from scenewright.core.rendering.picture import Picture
from scenewright.core.repair.drawing import shrunk
from scenewright.core.scene.camera import View

WITNESS_PIXELS = 24_000
"""Enough to tell what a photo saw."""
_WITNESSES = 8
_KEPT_PICTURES = 256
_OBLIQUE_DEG = 25.0  # a photo that saw a point from this far to the side counts for a third
_HIDDEN, _IN_SIGHT = 0.8, 0.93  # the photo's own depth, as a share of the point's
_PER_SECOND = 20.0  # a twentieth of a second is as bad as a viewing distance


class Sighting(NamedTuple):
    witness: int
    places: Array
    """(H, W, 2): where each pixel lies in the photo, from 0 to 1."""
    weight: Array
    """(H, W): 1 if the photo saw the point from the same direction, and 0 if it did not see it."""


def sampled(image: Array, places: Array) -> Array:
    positions = places * np.array(image.shape[1::-1], np.float32) - np.float32(0.5)
    return cv2.remap(image, positions[..., 0], positions[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def viewing_distance(picture: Picture) -> float | None:
    """To what a picture shows, if it shows anything."""
    depths = picture.depth[picture.alpha > 0.5]
    return float(np.median(depths)) if depths.size else None


def remoteness(view: View, others: list[View], distance: float) -> Array:
    """How unlike `view` each of the others is, in place, heading, time and look. 1 is a viewing `distance`, or 60°."""
    poses = np.array([other.cam_from_world for other in others])
    centres = -np.einsum("nji,nj->ni", poses[:, :3, :3], poses[:, :3, 3])
    apart: Array = np.linalg.norm(centres - view.centre, axis=1) / distance
    apart += np.linalg.norm(poses[:, 2, :3] - view.rotation[2], axis=1)
    if view.time_s is not None:
        apart += [0 if other.time_s is None else _PER_SECOND * abs(other.time_s - view.time_s) for other in others]
    if view.look is not None:
        apart += [0 if other.look is None else min(1.0, abs(other.look - view.look)) / 2 for other in others]
    return apart


class Witnesses:
    """The pinhole views of real photos, with what the scene shows them, drawn at `pixels` on demand."""

    def __init__(self, views: list[View], render: Callable[[View], Picture], pixels: int) -> None:
        self.views, self._render, self._pixels = views, render, pixels
        self._pictures: dict[int, Picture] = {}

    def sightings(self, view: View, picture: Picture) -> list[Sighting]:
        """From the nearest photos, the nearest first."""
        nearest = np.argsort(remoteness(view, self.views, viewing_distance(picture) or 1.0))[:_WITNESSES].tolist()
        pixels = np.mgrid[: view.camera.height, : view.camera.width][::-1].reshape(2, -1).T + 0.5
        offsets = (view.unproject(pixels, picture.depth.ravel()) - view.centre).astype(np.float32)
        rays = unit(offsets)
        return [self._sighting(index, view, offsets, rays, picture.alpha) for index in nearest]

    def support(self, view: View) -> Array:
        """Per pixel of the view at the witnesses' size, from 0, where no photo bears it out, to 1."""
        view = shrunk(view, self._pixels)
        return support_of(self.sightings(view, self._render(view)))

    def _picture(self, index: int) -> Picture:
        if index not in self._pictures:
            if len(self._pictures) >= _KEPT_PICTURES:
                del self._pictures[next(iter(self._pictures))]
            self._pictures[index] = self._render(shrunk(self.views[index], self._pixels))
        return self._pictures[index]

    def _sighting(self, index: int, view: View, offsets: Array, rays: Array, alpha: Array) -> Sighting:
        witness, camera = self.views[index], self.views[index].camera
        offsets = offsets + (view.centre - witness.centre).astype(np.float32)
        scaled = offsets @ (camera.resized(1, 1).matrix @ witness.rotation).T.astype(np.float32)
        depth = np.maximum(scaled[:, 2], 1e-9).reshape(alpha.shape)
        places = (scaled[:, :2].reshape(*alpha.shape, 2) / depth[..., None]).clip(-1, 2)
        inside = (np.maximum(abs(places[..., 0] - 0.5), abs(places[..., 1] - 0.5)) < 0.5) & (depth > 1e-9)
        in_sight = ((sampled(self._picture(index).depth, places) / depth - _HIDDEN) / (_IN_SIGHT - _HIDDEN)).clip(0, 1)
        cosine = np.einsum("ni,ni->n", offsets, rays) / np.sqrt(np.einsum("ni,ni->n", offsets, offsets) + 1e-18)
        facing = np.exp((cosine - 1) / np.float32(1 - np.cos(np.radians(_OBLIQUE_DEG)))).reshape(alpha.shape)
        return Sighting(index, places, inside * in_sight * facing * alpha.clip(0, 1))


def support_of(sightings: list[Sighting]) -> Array:
    """One photo fixes a colour but not a depth, so it takes several to come near 1."""
    support: Array = 1 - np.exp(-0.7 * np.sum([sighting.weight for sighting in sightings], axis=0))
    return support
