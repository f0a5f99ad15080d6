"""Frames from the CPU rasteriser.

They are painted without OpenGL: a GL widget makes Qt compose the whole window through GL, and in software that
would take a large part of every frame.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from scenewright.core.arrays import Array
from scenewright.widgets.common.background import IMPORTING, Background
from scenewright.widgets.viewport.frame import EMPTY_COLOUR, Frame

if TYPE_CHECKING:
    from scenewright.widgets.viewport.cpu_painter import CpuPainter


class CpuSurface(QWidget):
    name = "CPU"

    def __init__(self, on_shown: Callable[[Frame], None], on_failed: Callable[[str], None]) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._on_shown, self._background = on_shown, Background(self, every_result=True)
        self._background.failed.connect(on_failed)
        self._painter: CpuPainter | None = None
        self._pixels: Array | None = None

    @property
    def widget(self) -> QWidget:
        return self

    def show_frame(self, frame: Frame) -> None:
        if frame.splats or frame.marks or self._painter:
            self._background.request(partial(self._draw, frame), partial(self._present, frame))

    def picture(self) -> QImage:
        return self.grab().toImage()

    def _draw(self, frame: Frame) -> Array:
        if not self._painter:
            with IMPORTING:  # of numba, so not on the UI thread
                from scenewright.widgets.viewport.cpu_painter import CpuPainter
            self._painter = CpuPainter()
        return self._painter.paint(frame)

    def _present(self, frame: Frame, pixels: Array) -> None:
        self._pixels = pixels
        self.repaint()
        self._on_shown(frame)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self._pixels is None:
                painter.fillRect(self.rect(), QColor(EMPTY_COLOUR))
            else:
                height, width = self._pixels.shape[:2]
                painter.drawImage(self.rect(), QImage(self._pixels.data, width, height, QImage.Format.Format_RGB32))
