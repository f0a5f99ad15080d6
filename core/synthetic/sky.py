"""The sky at infinity. It is painted coarsely and enlarged, so that clouds are too soft to yield many features."""

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import unit
from scenewright.core.scene.camera import View
from scenewright.core.synthetic.lighting import Daylight
from scenewright.core.synthetic.textures import mottle

_MAP_SIZE = 512
_PAINTED_WIDTH = 160
_FAIR = Daylight()


class Sky:
    def __init__(self, rng: np.random.Generator, daylight: Daylight = _FAIR) -> None:
        self._daylight = daylight
        density = mottle(rng, _MAP_SIZE, {16: 1.0, 32: 0.5, 64: 0.25, 128: 0.1})
        self._cover = (0.5 + 0.5 * np.tanh(1.2 * (density - 0.65))).astype(np.float32)

    def render(self, view: View) -> Array:
        camera = view.camera.scaled(_PAINTED_WIDTH / view.camera.width)
        rows, columns = np.mgrid[: camera.height, : camera.width] + 0.5
        rays = unit(np.dstack([columns, rows, np.ones_like(rows)]) @ (np.linalg.inv(camera.matrix).T @ view.rotation))
        height = np.maximum(rays[..., 2:], 0)
        on_cloud_layer = (_MAP_SIZE * (0.5 + 0.14 * rays[..., :2] / (height + 0.28))).astype(np.float32)
        cover = cv2.remap(self._cover, on_cloud_layer[..., 0], on_cloud_layer[..., 1], cv2.INTER_LINEAR)[..., None]
        day = self._daylight
        clear = day.zenith + np.subtract(day.horizon, day.zenith) * np.exp(-3.6 * height)
        colours = clear + (day.cloud - clear) * cover * 0.9 * np.tanh(7 * height)
        size = view.camera.width, view.camera.height
        image: Array = cv2.convertScaleAbs(cv2.resize(colours.astype(np.float32), size, interpolation=cv2.INTER_LINEAR))
        return image
