"""One of the report's plots, drawn as on its page. A dot can be clicked."""

import math

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QSizePolicy, QWidget

from scenewright.core.verification.drawing import HEIGHT, WIDTH, Drawing, Palette
from scenewright.core.verification.report import Check, Plot
from scenewright.widgets.common.controls import plain_tooltip
from scenewright.widgets.common.theme import CATEGORY_COLOURS, colour

_REACH_PX = 10
_MAX_ZOOM = 1.15


class PlotView(QWidget):
    photo_clicked = Signal(str)

    def __init__(self, plot: Plot, limit: Check | None, highlighted: frozenset[str]) -> None:
        super().__init__(mouseTracking=True, accessibleName=plot.title)
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.plot, self._limit = plot, limit
        self.highlight(highlighted)

    def highlight(self, photos: frozenset[str]) -> None:
        text, muted, line, bad = (colour(name).name() for name in ("text", "muted", "line", "bad"))
        self._drawing = Drawing(self.plot, Palette(text, muted, line, bad, CATEGORY_COLOURS), self._limit, photos)
        self._renderer = QSvgRenderer(self._drawing.svg().encode())
        self.update()

    def place_of(self, photo: str) -> QPointF:
        return QPointF(*self._drawing.marks[photo]) * self._zoom(self.width())

    def sizeHint(self) -> QSize:
        return QSize(WIDTH, HEIGHT)

    def heightForWidth(self, width: int) -> int:
        return round(HEIGHT * self._zoom(width))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.highlight(self._drawing.highlighted)

    def paintEvent(self, event: QPaintEvent) -> None:
        zoom = self._zoom(self.width())
        with QPainter(self) as painter:
            self._renderer.render(painter, QRectF(0, 0, WIDTH * zoom, HEIGHT * zoom))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        photo = self._photo_at(event.position())
        self.setToolTip(plain_tooltip(photo) if photo else "")
        self.setCursor(Qt.CursorShape.PointingHandCursor if photo else Qt.CursorShape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if photo := self._photo_at(event.position()):
            self.photo_clicked.emit(photo)

    def _zoom(self, width: int) -> float:
        return min(width / WIDTH, _MAX_ZOOM)

    def _photo_at(self, place: QPointF) -> str:
        offsets = {photo: self.place_of(photo) - place for photo in self._drawing.marks}
        distance, photo = min(((math.hypot(at.x(), at.y()), photo) for photo, at in offsets.items()), default=(0, ""))
        return photo if distance <= _REACH_PX else ""
