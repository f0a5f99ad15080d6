"""What the node-link view and the matrix share: a picture drawn off the UI thread, which pans without redrawing."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent, QShowEvent

from scenewright.core.arrays import Array
from scenewright.core.scene.matches import Pair
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import plain_tooltip
from scenewright.widgets.common.theme import colour
from scenewright.widgets.common.zooming import Framing, ZoomingWidget
from scenewright.widgets.panels.graph.look import STROKES, Link, Look

_REDRAW_MS, _MARGIN_PX, _LEGEND_GROUPS = 100, 22, 8


@dataclass(frozen=True, eq=False)
class Picture:
    look: Look
    image: QImage
    corners: Array
    """Where it lies in the unit square."""
    kinds: list[Link]
    rows: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    caption: str = ""


class GraphCanvas(ZoomingWidget):
    photo_clicked = Signal(int)
    pair_clicked = Signal(int, int)
    drawn = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.framing, self.names = Framing(), list[str]()
        self.look: Look | None = None
        self.picture: Picture | None = None
        self.photo: int | None = None
        self.pair: Pair | None = None
        self._painter = Background(self, every_result=True)
        self._soon = QTimer(self, singleShot=True, interval=_REDRAW_MS)
        self._soon.timeout.connect(self.redraw)

    def render_picture(self, look: Look, framing: Framing, size: Array, ratio: float) -> Picture:
        """Called off the UI thread."""
        raise NotImplementedError

    def paint_over(self, painter: QPainter) -> None:
        raise NotImplementedError

    def under(self, at: Array) -> tuple[int, ...]:
        """A photo, a pair or nothing."""
        raise NotImplementedError

    def show_look(self, look: Look | None) -> None:
        if not look or not self.look or look.pairs is not self.look.pairs:
            self._painter.cancel()
            self.picture = None
        self.look, self.framing.max_zoom = look, max(8.0, len(self.names) / 4)
        self.redraw()

    def redraw(self) -> None:
        if self.look and self.isVisible():
            size = np.array([self.width(), self.height()])
            work = partial(self.render_picture, self.look, replace(self.framing), size, self.devicePixelRatioF())
            self._painter.request(work, self._take)

    def _take(self, picture: Picture) -> None:
        self.picture = picture
        self.update()
        self.drawn.emit()

    def move_view(self, anchor: Array, shift: Array, factor: float) -> None:
        self.framing.move(anchor, shift, factor)
        self._moved()

    def fit(self) -> None:
        self.framing.reset()
        self._moved()

    def _moved(self) -> None:
        self.update()
        if not self._soon.isActive():
            self._soon.start()

    def hover(self, at: Array) -> None:
        found = self.under(at) if self.picture else ()
        self.setCursor(Qt.CursorShape.PointingHandCursor if found else Qt.CursorShape.ArrowCursor)
        self.setToolTip(plain_tooltip("\n".join(self.names[photo] for photo in found)) if found else "")

    def click(self, at: Array, event: QMouseEvent) -> None:
        found = self.under(at) if self.picture else ()
        if len(found) == 1 and self.photo is not None and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            found = self.photo, *found
        if len(found) == 2:
            self.pair_clicked.emit(*found)
        else:
            self.photo_clicked.emit(found[0] if found else -1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.framing.box = QRectF(self.rect()).adjusted(_MARGIN_PX, _MARGIN_PX, -_MARGIN_PX, -_MARGIN_PX)
        self._moved()

    def showEvent(self, event: QShowEvent) -> None:
        self.redraw()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour("base"))
            if self.picture:
                painter.drawImage(self.framing.rect_on_screen(self.picture.corners), self.picture.image)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self.paint_over(painter)
                self._paint_legend(painter, self.picture)

    def _paint_legend(self, painter: QPainter, picture: Picture) -> None:
        look, metrics = picture.look, painter.fontMetrics()
        used = np.flatnonzero(np.bincount(look.group_of))
        entries: list[tuple[str, QPen | QColor | None]] = [
            (look.groups[group][0], QColor(look.groups[group][1])) for group in used[:_LEGEND_GROUPS]
        ]
        entries += [(f"and {len(used) - _LEGEND_GROUPS:,} more", None)] * (len(used) > _LEGEND_GROUPS)
        for words, tone, width, dashes in (STROKES[link] for link in picture.kinds):
            entries.append((words, QPen(colour(tone), width, Qt.PenStyle.DotLine if dashes else Qt.PenStyle.SolidLine)))
        for line, (words, mark) in enumerate(entries):
            y, words = 14 + line * metrics.lineSpacing(), metrics.elidedText(words, Qt.TextElideMode.ElideLeft, 120)
            painter.fillRect(QRectF(0, y - 8, 34 + metrics.horizontalAdvance(words), 17), colour("base"))
            if mark:
                is_line = isinstance(mark, QPen)
                painter.setPen(mark if isinstance(mark, QPen) else QPen(mark, 8, c=Qt.PenCapStyle.RoundCap))
                painter.drawLine(QPointF(16 - 8 * is_line, y), QPointF(16.01 + 8 * is_line, y))
            painter.setPen(colour("muted"))
            painter.drawText(QPointF(30, y + 4), words)
        painter.setPen(colour("muted"))
        painter.drawText(QPointF(8, self.height() - 6), picture.caption)


def rgb(tint: QColor | str) -> Array:
    each = QColor(tint)
    return np.array([each.red(), each.green(), each.blue()], float)


def group_colours(look: Look) -> Array:
    """RGB for each photo."""
    known = {tint: rgb(tint) for tint in {tint for _, tint in look.groups}}
    colours: Array = np.array([known[tint] for _, tint in look.groups]).take(look.group_of, axis=0)
    return colours
