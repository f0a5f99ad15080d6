"""The viewport's renderer when there is no GPU: exact at rest, and as coarse as it must be while moving."""

import time
from dataclasses import replace

import cv2

from scenewright.core.arrays import Array
from scenewright.core.rendering.cpu.blocks import to_blocks
from scenewright.core.rendering.cpu.display import to_screen
from scenewright.core.rendering.cpu.projection import Projector
from scenewright.core.rendering.cpu.rasteriser import Rasteriser
from scenewright.core.rendering.picture import DILATION_PX2, MIN_ALPHA
from scenewright.core.scene.camera import View
from scenewright.core.scene.splats import Splats

_FRAME_S = 0.040
_SMOOTHING_PX2 = 0.05
# Image scale and thinning, from exact to coarsest.
_LEVELS = ((1.0, MIN_ALPHA), (0.75, 0.05), (0.6, 0.1), (0.5, 0.15), (0.4, 0.25), (0.3, 0.4), (0.2, 0.5))


class FlyingRenderer:
    def __init__(self) -> None:
        self._rasteriser = Rasteriser()
        self._level = 0.0

    def set_splats(self, splats: Splats) -> None:
        self._blocks, self._degree = to_blocks(splats.table), splats.degree

    def draw(self, view: View, moving: bool, depth_unit: float = 0.0) -> tuple[Array, bool]:
        """BGRA pixels, as `to_screen` makes them, and whether they are exact."""
        began, level = time.perf_counter(), round(self._level) if moving else 0
        scale, thinning = _LEVELS[level]
        camera = view.camera.scaled(scale)
        projector = Projector.of(replace(view, camera=camera))
        if level:
            # Keep the full-size picture's dilation, or small splats would grow and thin things would thicken.
            projector = projector._replace(
                dilation_px2=DILATION_PX2 * scale**2, smoothing_px2=_SMOOTHING_PX2, thinning=thinning
            )
        pixels = to_screen(
            self._rasteriser.forward(self._blocks, self._degree, projector), camera.width, camera.height, depth_unit
        )
        if level:
            pixels = cv2.resize(pixels, (view.camera.width, view.camera.height), interpolation=cv2.INTER_CUBIC)
        if moving:
            lateness = (time.perf_counter() - began) / _FRAME_S - 1
            self._level = min(max(self._level + min(lateness, 1.0), 0), len(_LEVELS) - 1)
        return pixels, not level
