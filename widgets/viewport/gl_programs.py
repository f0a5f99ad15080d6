"""The GLSL programs: splats as instanced quads, and marks as lines and points."""

from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from PySide6.QtGui import QColor
from vispy import gloo

from scenewright.core.arrays import Array
from scenewright.core.rendering.picture import (
    DEPTH_COLOURS,
    DILATION_PX2,
    FRUSTUM_MARGIN,
    MAX_ALPHA,
    MAX_SLOPE,
    MIN_ALPHA,
    NEAR,
)
from scenewright.core.scene.camera import View
from scenewright.core.scene.splats import HARMONICS, Splats
from scenewright.widgets.state.overlays import Marks

_CONSTANTS = {
    "near": NEAR,
    "max_slope": MAX_SLOPE,
    "dilation": DILATION_PX2,
    "margin": FRUSTUM_MARGIN,
    "min_alpha": MIN_ALPHA,
    "max_alpha": MAX_ALPHA,
}
_CORNERS = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]], np.float32)
_GEOMETRY_TEXELS = 3


def _program(name: str) -> Any:
    shaders = files("scenewright.resources") / "shaders"
    return gloo.Program(
        *(Template((shaders / f"{name}.{kind}").read_text()).substitute(_CONSTANTS) for kind in ("vert", "frag"))
    )


def _aim(program: Any, view: View) -> None:
    camera = view.camera
    program["cam_from_world"] = view.cam_from_world.T.astype(np.float32)
    program["focal"], program["principal"] = (camera.fx, camera.fy), (camera.cx, camera.cy)
    program["size"] = camera.width, camera.height


def _texels_per_splat(splats: Splats) -> int:
    return _GEOMETRY_TEXELS + 3 * -(-((splats.degree + 1) ** 2) // 4)


def pack_texture(splats: Splats) -> Array:
    """RGBA floats: each splat's geometry in three texels, then its harmonics."""
    texels = _texels_per_splat(splats)
    width = min(16384, 2 ** int(np.ceil(np.log2(len(splats) * texels) / 2)))
    texture = np.zeros((-(-len(splats) * texels // width), width, 4), np.float32)
    rows = texture.reshape(-1)[: len(splats) * texels * 4].reshape(len(splats), -1)
    rows[:, :HARMONICS] = splats.table[:, :HARMONICS]
    rows[:, 4 * _GEOMETRY_TEXELS : splats.table.shape[1] + 1] = splats.table[:, HARMONICS:]
    return texture


def back_to_front(positions: Array, view: View) -> Array:
    """The order depends only on the direction of view, so it holds while the camera moves without turning."""
    return np.argsort(positions @ -view.rotation[2].astype(np.float32)).astype(np.float32)


class SplatProgram:
    def __init__(self) -> None:
        self._splats, self._screen = _program("splat"), _program("screen")
        self._splats["corner"] = self._screen["corner"] = _CORNERS
        self._table = gloo.Texture2D((1, 1, 4), internalformat="rgba32f")
        self._blended = gloo.Texture2D((1, 1, 4), internalformat="rgba32f")
        self._order = gloo.VertexBuffer(np.zeros(1, np.float32), divisor=1)
        self._target = gloo.FrameBuffer(self._blended)
        self._splats["table"], self._screen["blended"] = self._table, self._blended
        self._screen["depth_colours"] = gloo.Texture2D(DEPTH_COLOURS[None], interpolation="linear")

    def set_splats(self, splats: Splats, texture: Array) -> None:
        self._table.set_data(texture)
        self._splats["texels_per_splat"] = _texels_per_splat(splats)
        self._splats["coefficients"] = (splats.degree + 1) ** 2

    def set_order(self, order: Array) -> None:
        self._order.set_data(order)
        self._splats["splat"] = self._order

    def draw(self, view: View, depth_unit: float) -> None:
        if self._blended.shape[:2] != (view.camera.height, view.camera.width):
            self._blended.resize((view.camera.height, view.camera.width, 4), internalformat="rgba32f")
        _aim(self._splats, view)
        self._splats["depth_unit"] = self._screen["depth_unit"] = depth_unit
        with self._target:
            gloo.clear(color=(0, 0, 0, 0))
            gloo.set_state(blend=True, blend_func=("one", "one_minus_src_alpha"), depth_test=False, cull_face=False)
            self._splats.draw("triangle_strip")
        gloo.set_state(blend=False)
        self._screen.draw("triangle_strip")


class MarksProgram:
    def __init__(self) -> None:
        self._program = _program("marks")
        self._buffers: dict[Marks, list[tuple[str, Any, Any]]] = {}

    def draw(self, view: View, all_marks: list[Marks]) -> None:
        kept = {marks: self._buffers.pop(marks, []) or _upload(marks) for marks in all_marks}
        for _, *buffers in (part for parts in self._buffers.values() for part in parts):
            for buffer in buffers:
                buffer.delete()
        self._buffers = kept
        _aim(self._program, view)
        for marks, parts in kept.items():
            self._program["point_size"] = marks.width_px
            for mode, self._program["position"], self._program["rgb"] in parts:
                # A core profile draws lines one pixel wide, so wider ones are drawn several times.
                repeats = marks.width_px if mode == "lines" else 1
                gloo.set_state(depth_test=mode == "points")
                for nudge in np.ndindex(repeats, repeats):
                    self._program["nudge"] = np.subtract(nudge, (repeats - 1) / 2)
                    self._program.draw(mode)


def _upload(marks: Marks) -> list[tuple[str, Any, Any]]:
    colour = QColor(marks.colour)
    rgb = np.array([colour.red(), colour.green(), colour.blue()])
    parts = [("lines", marks.lines.reshape(-1, 3), rgb)]
    parts.append(("points", marks.points, rgb if marks.point_colours is None else marks.point_colours))
    return [
        (
            mode,
            gloo.VertexBuffer(places.astype(np.float32)),
            gloo.VertexBuffer(np.full(places.shape, colours / 255, np.float32)),
        )
        for mode, places, colours in parts
        if len(places)
    ]
