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
from scenewright.core.rendering.posing import splats_at
from scenewright.core.rendering.sky import sky_colours
from scenewright.core.scene.camera import View
from scenewright.core.scene.model import DEFAULT_UP
from scenewright.core.scene.splat_scene import SplatScene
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
    def __init__(self, scene: SplatScene | Splats, gsplat: bool = False) -> None:
        self._scene = scene if isinstance(scene, SplatScene) else SplatScene(scene, DEFAULT_UP)
        self._gsplat = gsplat
        self._posed: tuple[object, PinholeRenderer] | None = None

    def render(self, view: View) -> Picture:
        """The picture at the view's time, look and size, lens distortion included. The sky has no depth or alpha."""
        pinhole = replace(view, camera=pinhole_for(view.camera))
        planes = self._renderer_for(view).planes(pinhole)
        if self._scene.sky:
            planes[:3] += (1 - planes[4]) * sky_colours(self._scene.sky, pinhole)
        return Picture(np.stack([distort(plane, view.camera) for plane in planes]))

    def _renderer_for(self, view: View) -> PinholeRenderer:
        moment = self._scene.motion and view.time_s, self._scene.looks and view.look
        if not self._posed or self._posed[0] != moment:
            splats = splats_at(self._scene, view.time_s, view.look)
            if self._gsplat:
                from scenewright.core.rendering.gsplat_renderer import GsplatRenderer

                self._posed = moment, GsplatRenderer(splats)
            else:
                self._posed = moment, CpuRenderer(splats)
        return self._posed[1]
