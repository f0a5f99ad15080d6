"""Frames from OpenGL, through vispy. Posing, packing and sorting the splats happen off the UI thread."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import vispy
from OpenGL import GL
from PySide6.QtGui import QImage, QSurfaceFormat
from PySide6.QtWidgets import QWidget
from vispy import app, gloo

from scenewright.widgets.common.background import Background
from scenewright.widgets.state.viewpoint import view_key
from scenewright.widgets.viewport.frame import EMPTY_COLOUR, Frame
from scenewright.widgets.viewport.gl_programs import MarksProgram, SplatProgram

if TYPE_CHECKING:
    from scenewright.widgets.viewport.gl_uploads import Upload, Uploader

vispy.use(app="pyside6", gl="gl+")


class GlSurface:
    name = "OpenGL"

    def __init__(self, on_shown: Callable[[Frame], None], on_failed: Callable[[str], None]) -> None:
        self._on_shown = on_shown
        self._canvas = app.Canvas(autoswap=False)  # Qt swaps
        self._canvas.native.setFormat(QSurfaceFormat.defaultFormat())  # vispy cannot ask for a core profile
        self._canvas.context.shared.parser._gl_initialize = self._prepare_context
        self._canvas.events.draw.connect(self._draw)
        self._canvas.events.draw.ignore_callback_errors = False
        self._sorter = Background(self.widget, every_result=True)
        self._sorter.failed.connect(on_failed)
        self._splat_program, self._marks_program = SplatProgram(), MarksProgram()
        self._frame: Frame | None = None
        self._vertex_array = 0
        self._uploaded = False
        self._wanted: object = None
        self._uploader: Uploader | None = None  # the sorter's own

    @property
    def widget(self) -> QWidget:
        widget: QWidget = self._canvas.native
        return widget

    def show_frame(self, frame: Frame) -> None:
        self._frame, view = frame, frame.view
        if scene := frame.scene:
            # The order depends only on the direction of view, so it holds while the camera moves without turning.
            aim = view_key(view) if frame.tree else (view.rotation[2].tobytes(), view.time_s, view.look)
            if (wanted := (scene.splats, scene.motion, scene.looks, frame.tree, frame.budget, aim)) != self._wanted:
                self._wanted = wanted
                self._sorter.request(partial(self._prepare, frame), self._upload)
        self._canvas.update()

    def picture(self) -> QImage:
        picture: QImage = self._canvas.native.grabFramebuffer()
        return picture

    def _prepare(self, frame: Frame) -> "Upload":
        from scenewright.widgets.viewport.gl_uploads import Uploader  # loads numba, so not on the UI thread

        self._uploader = self._uploader or Uploader()
        return self._uploader.prepare(frame)

    def _upload(self, upload: "Upload") -> None:
        self._splat_program.take(upload)
        self._uploaded = True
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
            if frame.scene and self._uploaded:
                self._splat_program.draw(frame.view, frame.scene.sky, frame.depth_unit)
            self._marks_program.draw(frame.view, frame.marks)
            if frame.moving or not self._sorter.busy:
                self._on_shown(frame)
