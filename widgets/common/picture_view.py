"""Widgets that show one flat thing through a `Framing`."""

import math

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent

from scenewright.core.arrays import Array
from scenewright.widgets.common.theme import colour
from scenewright.widgets.common.zooming import Framing, ZoomingWidget

_SCALE_BAR_PX = 110


class FramedWidget(ZoomingWidget):
    def __init__(self) -> None:
        super().__init__()
        self.framing = Framing()

    def move_view(self, anchor: Array, shift: Array, factor: float) -> None:
        self.framing.move(anchor, shift, factor)
        self.update()

    def fit(self) -> None:
        self.framing.reset()
        self.update()

    def hover(self, at: Array) -> None:
        pass

    def click(self, at: Array, event: QMouseEvent) -> None:
        pass

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.framing.box = QRectF(self.rect())

    def set_size(self, size: tuple[float, float]) -> None:
        """The zoom stays while the size does, so that one spot can be compared from frame to frame."""
        if size != self.framing.size:
            self.framing.size = size
            self.framing.reset()
        self.update()

    def scale_bar_length(self) -> float:
        """A round one, in the framing's units."""
        most = _SCALE_BAR_PX / self.framing.scale
        decade = 10.0 ** math.floor(math.log10(most))
        return max(step * decade for step in (1, 2, 5) if step * decade <= most * 1.001)


class PictureView(FramedWidget):
    """A picture, or words in its place."""

    def __init__(self) -> None:
        super().__init__()
        self.show_words("")

    def show_words(self, words: str) -> None:
        self.picture, self._words = QImage(), words
        self.update()

    def show_picture(self, picture: QImage, size: tuple[int, int] | None = None) -> None:
        """Places in the framing are its pixels, or those of `size`."""
        self.picture, self._words = picture, ""
        self.set_size(size or (picture.width(), picture.height()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(self.rect(), colour("base"))
            painter.drawImage(self.framing.rect_on_screen(np.array([0, 0, *self.framing.size])), self.picture)
            painter.setPen(colour("muted"))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self._words)
