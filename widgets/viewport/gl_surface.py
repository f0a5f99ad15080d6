"""Frames from OpenGL, through vispy. Packing and sorting the splats happen off the UI thread."""

from collections.abc import Callable
from functools import partial

import numpy as np
import vispy
from OpenGL import GL
from PySide6.QtGui import QImage, QSurfaceFormat
from PySide6.QtWidgets import QWidget
from vispy import app, gloo

from scenewright.core.arrays import Array
from scenewright.core.scene.splats import Splats
from scenewright.widgets.common.background import Background
from scenewright.widgets.viewport.frame import EMPTY_COLOUR, Frame
from scenewright.widgets.viewport.gl_programs import MarksProgram, SplatProgram, back_to_front, pack_texture

vispy.use(app="pyside6", gl="gl+")


class GlSurface:
    name = "OpenGL"

    def __init__(self, on_shown: Callable[[Frame], None]) -> None:
        self._on_shown = on_shown
        self._canvas = app.Canvas(autoswap=False)  # Qt swaps
        self._canvas.native.setFormat(QSurfaceFormat.defaultFormat())  # vispy cannot ask for a core profile
        self._canvas.context.shared.parser._gl_initialize = self._prepare_context
        self._canvas.events.draw.connect(self._draw)
        self._canvas.events.draw.ignore_callback_errors = False
        self._sorter = Background(self.widget, every_result=True)
        self._splat_program, self._marks_program = SplatProgram(), MarksProgram()
        self._frame: Frame | None = None
        self._vertex_array = 0
        self._uploaded: Splats | None = None
        self._wanted_order: tuple[Splats, bytes] | None = None
        self._packed: tuple[Splats, Array] | None = None  # the sorter's own: splats and their contiguous positions

    @property
    def widget(self) -> QWidget:
        widget: QWidget = self._canvas.native
        return widget

    def show_frame(self, frame: Frame) -> None:
        self._frame = frame
        if frame.splats and (order := (frame.splats, frame.view.rotation[2].tobytes())) != self._wanted_order:
            self._wanted_order = order
            self._sorter.request(partial(self._sort, frame.splats, frame), partial(self._upload, frame.splats))
        self._canvas.update()

    def picture(self) -> QImage:
        picture: QImage = self._canvas.native.grabFramebuffer()
        return picture

    def _sort(self, splats: Splats, frame: Frame) -> tuple[Array | None, Array]:
        texture = None
        if not self._packed or self._packed[0] is not splats:
            self._packed, texture = (splats, np.ascontiguousarray(splats.positions)), pack_texture(splats)
        return texture, back_to_front(self._packed[1], frame.view)

    def _upload(self, splats: Splats, sorted_splats: tuple[Array | None, Array]) -> None:
        texture, order = sorted_splats
        if texture is not None:
            self._splat_program.set_splats(splats, texture)
        self._splat_program.set_order(order)
        self._uploaded = splats
        self._canvas.update()

    def _prepare_context(self) -> None:
        """In place of vispy's own set-up, which enables what a core profile lacks and binds no vertex array."""
        self._vertex_array = self._vertex_array or GL.glGenVertexArrays(1)
        GL.glBindVertexArray(self._vertex_array)
        GL.glEnable(GL.GL_PROGRAM_POINT_SIZE)

    def _draw(self, event: object) -> None:
        gloo.clear(color=EMPTY_COLOUR, depth=True)
        if frame := self._frame:
            gloo.set_viewport(0, 0, frame.view.camera.width, frame.view.camera.height)
            if frame.splats and self._uploaded:
                self._splat_program.draw(frame.view, frame.depth_unit)
            self._marks_program.draw(frame.view, frame.marks)
            if frame.moving or not self._sorter.busy:
                self._on_shown(frame)
