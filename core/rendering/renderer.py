"""Draws finished splats through any camera."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.rendering.cpu.blocks import to_blocks
from scenewright.core.rendering.cpu.projection import Projector
from scenewright.core.rendering.cpu.rasteriser import Rasteriser
from scenewright.core.rendering.lens import distort, pinhole_for
from scenewright.core.rendering.picture import Picture
from scenewright.core.scene.camera import View
from scenewright.core.scene.splats import Splats


class PinholeRenderer(Protocol):
    def planes(self, view: View) -> Array: ...


class CpuRenderer:
    def __init__(self, splats: Splats) -> None:
        self._blocks, self._degree, self._rasteriser = to_blocks(splats.table), splats.degree, Rasteriser()

    def planes(self, view: View) -> Array:
        planes = self._rasteriser.forward(self._blocks, self._degree, Projector.of(view))
        return planes[:, : view.camera.height, : view.camera.width]


class Renderer:
    def __init__(self, splats: Splats, gsplat: bool = False) -> None:
        self._pinhole: PinholeRenderer
        if gsplat:
            from scenewright.core.rendering.gsplat_renderer import GsplatRenderer

            self._pinhole = GsplatRenderer(splats)
        else:
            self._pinhole = CpuRenderer(splats)

    def render(self, view: View) -> Picture:
        """The picture at the camera's size, lens distortion included."""
        planes = self._pinhole.planes(replace(view, camera=pinhole_for(view.camera)))
        return Picture(np.stack([distort(plane, view.camera) for plane in planes]))
