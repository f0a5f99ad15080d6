"""The GLSL programs: splats as instanced quads, and marks as lines and points."""

from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtGui import QColor
from vispy import gloo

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
from scenewright.core.scene.sky import Sky
from scenewright.widgets.state.overlays import Marks

if TYPE_CHECKING:
    from scenewright.widgets.viewport.gl_uploads import Upload

_CONSTANTS = {
    "near": NEAR,
    "max_slope": MAX_SLOPE,
    "dilation": DILATION_PX2,
    "margin": FRUSTUM_MARGIN,
    "min_alpha": MIN_ALPHA,
    "max_alpha": MAX_ALPHA,
}
_CORNERS = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]], np.float32)


def _program(name: str) -> Any:
    shaders = files("scenewright.resources") / "shaders"
    sources = ((shaders / f"{name}.{kind}").read_text("utf-8") for kind in ("vert", "frag"))
    return gloo.Program(*(Template(source).substitute(_CONSTANTS) for source in sources))


def _aim(program: Any, view: View) -> None:
    camera = view.camera
    program["cam_from_world"] = view.cam_from_world.T.astype(np.float32)
    program["focal"], program["principal"] = (camera.fx, camera.fy), (camera.cx, camera.cy)
    program["size"] = camera.width, camera.height


class SplatProgram:
    def __init__(self) -> None:
        self._splats, self._screen = _program("splat"), _program("screen")
        self._splats["corner"] = self._screen["corner"] = _CORNERS
        self._tables: dict[object, list[Any]] = {}
        self._blended = gloo.Texture2D((1, 1, 4), internalformat="rgba32f")
        self._panorama = gloo.Texture2D((1, 1, 3), interpolation="linear", wrapping=("repeat", "clamp_to_edge"))
        self._sky: tuple[Sky, float | None] | None = None
        self._order, self._count = gloo.VertexBuffer(np.zeros(1, np.float32), divisor=1), 0
        self._target = gloo.FrameBuffer(self._blended)
        self._screen["blended"], self._screen["panorama"] = self._blended, self._panorama
        self._screen["depth_colours"] = gloo.Texture2D(DEPTH_COLOURS[None], interpolation="linear")

    def take(self, upload: "Upload") -> None:
        if upload.stage not in self._tables:
            self._tables[upload.stage] = [gloo.Texture2D(shape, internalformat="rgba32f") for shape in upload.shapes]
        for texture, strips in zip(self._tables[upload.stage], upload.strips, strict=True):
            for row, texels in strips:
                texture.set_data(texels, offset=(row, 0))
        self._splats["bodies"], self._splats["harmonics"] = self._tables[upload.stage]
        for stage in self._tables.keys() - set(upload.kept):
            for texture in self._tables.pop(stage):
                texture.delete()
        self._splats["harmonic_texels"], self._count = upload.harmonic_texels, len(upload.order)
        if self._count:
            self._order.set_data(upload.order)
            self._splats["splat"] = self._order

    def draw(self, view: View, sky: Sky | None, depth_unit: float) -> None:
        if self._blended.shape[:2] != (view.camera.height, view.camera.width):
            self._blended.resize((view.camera.height, view.camera.width, 4), internalformat="rgba32f")
        _aim(self._splats, view)
        self._splats["depth_unit"] = self._screen["depth_unit"] = depth_unit
        with self._target:
            gloo.clear(color=(0, 0, 0, 0))
            gloo.set_state(blend=True, blend_func=("one", "one_minus_src_alpha"), depth_test=False, cull_face=False)
            if self._count:
                self._splats.draw("triangle_strip")
        gloo.set_state(blend=False)
        self._aim_sky(view, sky)
        self._screen.draw("triangle_strip")

    def _aim_sky(self, view: View, sky: Sky | None) -> None:
        if sky and (sky, view.look) != self._sky:
            self._panorama.resize(sky.panorama.shape, internalformat="rgb32f")
            self._panorama.set_data(sky.in_look(view.look).panorama)
            self._sky = sky, view.look
        camera, sky_from_world = view.camera, sky.sky_from_world if sky else np.eye(3)
        pixel_from_place = np.array([[camera.width, 0, 0], [0, -camera.height, camera.height], [0, 0, 1]])
        sky_from_place = sky_from_world @ view.rotation.T @ np.linalg.inv(camera.matrix) @ pixel_from_place
        self._screen["sky_from_place"], self._screen["has_sky"] = sky_from_place.T.astype(np.float32), float(bool(sky))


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
