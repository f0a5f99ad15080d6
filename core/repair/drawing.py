"""Renders as repair compares them: opaque, and the same whatever size is asked for."""

from dataclasses import replace

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.rendering.picture import Picture
from scenewright.core.rendering.posing import splats_at
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.scene.camera import View
from scenewright.core.scene.model import DEFAULT_UP
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import CONSTANT_HARMONIC, Splats, column_count

_THINNEST = 0.05
_SKY_DEPTH = 100.0  # in the first picture's greatest depths
_NEAREST = 0.01  # of the median depth


def pixels_of(view: View) -> int:
    return view.camera.width * view.camera.height


def sized(view: View, pixels: float) -> View:
    return replace(view, camera=view.camera.scaled((pixels / pixels_of(view)) ** 0.5))


def shrunk(view: View, pixels: float) -> View:
    return sized(view, min(pixels, pixels_of(view)))


def resized(image: Array, view: View) -> Array:
    size = view.camera.width, view.camera.height
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if image.shape[1] > size[0] else cv2.INTER_CUBIC)


def as_bytes(image: Array) -> Array:
    return np.asarray(image * 255 + 0.5).astype(np.uint8)


def matte(splats: Splats) -> Splats:
    """A copy without view-dependent colour."""
    return Splats(splats.table[:, : column_count(0)].copy())


def opaque(picture: Picture) -> Array:
    """RGB (H, W, 3) from 0 to 1, as if thin splats let no black through."""
    rgb: Array = cv2.merge([*(picture.planes[:3] / np.maximum(picture.alpha, _THINNEST)).clip(0, 1)])
    return rgb


class Drawer:
    """Splats swell when drawn smaller than they were trained, so they are drawn at `pixels` and the picture resized."""

    def __init__(self, scene: SplatScene | Splats, pixels: float, gsplat: bool = False) -> None:
        self._renderer, self.pixels, self.gsplat = Renderer(scene, gsplat), pixels, gsplat
        self.scene = scene if isinstance(scene, SplatScene) else SplatScene(scene, DEFAULT_UP)
        self._sky_depth = 0.0
        self._last: tuple[View, Picture] | None = None

    def __call__(self, view: View) -> Picture:
        """The last drawing serves again for the same view at another size."""
        if not self._last or not _same_but_for_size(self._last[0], view):
            near_enough = 0.9 < pixels_of(view) / self.pixels < 1.1
            self._last = view, self._drawn(view if near_enough else sized(view, self.pixels))
        return Picture(np.stack([resized(plane, view) for plane in self._last[1].planes]))

    def inverse_depth(self, view: View) -> Array:
        """Of the front surface. Splats are so translucent that their mean depth lies well behind it.

        So they are coloured by the fourth power of their nearness, and the root of the picture is taken.
        """
        splats = matte(splats_at(self.scene, view.time_s, view.look))
        depths = splats.positions @ np.float32(view.rotation[2]) + np.float32(view.cam_from_world[2, 3])
        usual = float(np.median(np.abs(depths[::16]))) or 1.0
        splats.harmonics[:, 0] = (
            (np.square(np.square(usual / depths.clip(_NEAREST * usual))) - 0.5) / CONSTANT_HARMONIC
        )[:, None]
        picture = Renderer(splats, self.gsplat).render(view)
        nearness = np.sqrt(np.sqrt(picture.planes[0] / picture.alpha.clip(0.5))) * (picture.alpha > 0.5)
        inverse: Array = nearness.clip(1 / _SKY_DEPTH) / usual
        return inverse

    def _drawn(self, view: View) -> Picture:
        picture = self._renderer.render(view)
        if self.scene.sky:
            # One depth for all pictures, or one's sky hides another's. Mixed in, a trace of it would push a road away.
            self._sky_depth = self._sky_depth or _SKY_DEPTH * float(picture.depth.max())
            picture.planes[3] = np.where(picture.alpha > 0.5, picture.depth, self._sky_depth or _SKY_DEPTH)
            picture.planes[4] = 1
        return picture


def _same_but_for_size(first: View, second: View) -> bool:
    lens, other_lens = (view.camera.resized(1, 1).matrix for view in (first, second))
    same_moment = (first.time_s, first.look) == (second.time_s, second.look)
    return first.cam_from_world is second.cam_from_world and same_moment and np.allclose(lens, other_lens)
