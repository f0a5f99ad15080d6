"""The map, north up, with the flight path and whatever is being measured."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent

from scenewright.core.arrays import Array
from scenewright.widgets.common.picture_view import FramedWidget
from scenewright.widgets.common.pictures import to_qimage
from scenewright.widgets.common.theme import colour
from scenewright.widgets.common.zooming import nearest, points_of
from scenewright.widgets.panels.survey.layers import GAP_COLOUR, RAMP, Shown

_PATH, _OUTLINE, _RULER = QColor("#ffffff"), QColor(0, 0, 0, 170), QColor("#f0e442")
_LEGEND_PX = 28
_EMPTY = "No map yet.\nSurvey this project’s photos, or watch a folder while a drone fills it."


class MapCanvas(FramedWidget):
    frame_clicked = Signal(str)
    place_clicked = Signal(object)
    """x and y in the survey's local frame, while `measuring`."""

    def __init__(self) -> None:
        super().__init__()
        self.shown, self._corner = Shown(), np.zeros(2)
        self.show_heights, self.show_gaps, self.show_path = False, True, True
        self.measuring = self.closed = False
        self.ruler: list[Array] = []
        self.selected: str | None = None
        self._ramp = to_qimage(RAMP[None])
        self.show_survey(self.shown)

    def show_survey(self, shown: Shown) -> None:
        self.shown, self._problems = shown, shown.record.problems
        self._frames = [frame for frame in shown.record.frames if frame.place]
        self._places = np.array([frame.place for frame in self._frames]).reshape(-1, 3)[:, :2]
        extent = np.concatenate([self._places, *(layer.corners for layer in shown.layers.values())])
        if len(extent):
            margin, middle = 0.04 * np.ptp(extent, axis=0).max() + 1, self._to_map(self.framing.centre)
            self._corner = np.array([extent[:, 0].min() - margin, extent[:, 1].max() + margin])
            self.framing.size = tuple(np.ptp(extent, axis=0) + 2 * margin)
            self.framing.centre = (middle - self._corner) * (1, -1)
            if self.framing.zoom == 1 or not shown.layers:
                self.framing.reset()
        self.update()

    def to_screen(self, places: Array) -> Array:
        return self.framing.to_screen((places - self._corner) * (1, -1))

    def _to_map(self, in_picture: Array) -> Array:
        return np.asarray(self._corner + in_picture * (1, -1))

    def hover(self, at: Array) -> None:
        self.setCursor(Qt.CursorShape.CrossCursor if self.measuring else Qt.CursorShape.ArrowCursor)

    def click(self, at: Array, event: QMouseEvent) -> None:
        if self.measuring:
            self.place_clicked.emit(self._to_map(self.framing.to_picture(at)))
        elif self.show_path and (hit := nearest(self.to_screen(self._places), at, 12)) is not None:
            self.frame_clicked.emit(self._frames[hit].name)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.framing.box = QRectF(0, 0, self.width(), self.height() - _LEGEND_PX)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour("base"))
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            if not len(self._places):
                painter.setPen(colour("muted"))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, _EMPTY)
                return
            layers = self.shown.layers.values()
            ground = [(layer, layer.relief if self.show_heights else layer.colours) for layer in layers]
            gaps = [(layer, layer.gaps) for layer in layers if self.show_gaps]
            # While clusters overlap, one's gap may be another's ground.
            for layer, image in ground + gaps if len(layers) == 1 else gaps + ground:
                painter.drawImage(QRectF(*points_of(self.to_screen(layer.corners))), image)
            if self.show_path:
                self._paint_path(painter)
            if self.ruler:
                corners = points_of(self.to_screen(np.array(self.ruler + self.ruler[:1] * self.closed)))
                for pen in QPen(_OUTLINE, 4), QPen(_RULER, 2):
                    painter.setPen(pen)
                    painter.drawPolyline(corners)
                for corner in corners:
                    _paint_mark(painter, corner, _RULER, "dot")
            self._paint_legend(painter)

    def _paint_path(self, painter: QPainter) -> None:
        points = points_of(self.to_screen(self._places))
        for pen in QPen(_OUTLINE, 2.5), QPen(_PATH, 1):
            painter.setPen(pen)
            painter.drawPolyline(points)
        for frame, point in zip(self._frames, points, strict=True):
            if frame.name == self.selected:
                painter.setPen(QPen(colour("accent"), 3))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawEllipse(point, 9, 9)
            kind = "cross" if not frame.placed else "square" if frame.name in self._problems else "dot"
            _paint_mark(painter, point, _tint_of(kind), kind)

    def _paint_legend(self, painter: QPainter) -> None:
        unit, bottom, metrics = self.shown.record.unit, self.height() - _LEGEND_PX // 2, self.fontMetrics()
        painter.fillRect(0, self.height() - _LEGEND_PX, self.width(), _LEGEND_PX, colour("window"))
        length = self.scale_bar_length()
        x = 12 + length * self.framing.scale
        painter.setPen(QPen(colour("text"), 2))
        painter.drawLine(QLineF(12, bottom, x, bottom))

        def say(text: str) -> None:
            nonlocal x
            painter.setPen(colour("text"))
            painter.drawText(QPointF(x + 8, bottom + 4), text)
            x += metrics.horizontalAdvance(text) + 28

        say(f"{length:g} {unit}")
        for kind, text in ("dot", "frame"), ("square", "has a problem"), ("cross", "not placed"):
            _paint_mark(painter, QPointF(x, bottom), _tint_of(kind), kind)
            say(text)
        painter.fillRect(QRectF(x - 8, bottom - 6, 12, 12), QColor(*GAP_COLOUR, 140))
        say("gap (striped)")
        if self.show_heights and (layer := next(iter(self.shown.layers.values()), None)):
            low, high = layer.span + self.shown.offset[2]
            painter.drawImage(QRectF(x - 8, bottom - 6, 60, 12), self._ramp)
            x += 52
            say(f"{low:,.1f} to {high:,.1f} {unit}")


def _tint_of(kind: str) -> QColor:
    return {"dot": _PATH, "square": colour("warning"), "cross": colour("bad")}[kind]


def _paint_mark(painter: QPainter, at: QPointF, tint: QColor, kind: str) -> None:
    painter.setPen(QPen(_OUTLINE, 1))
    painter.setBrush(tint)
    if kind == "dot":
        painter.drawEllipse(at, 3, 3)
    elif kind == "square":
        painter.drawRect(QRectF(at.x() - 4.5, at.y() - 4.5, 9, 9))
    else:
        for pen in QPen(_OUTLINE, 4.5), QPen(tint, 2.5):
            painter.setPen(pen)
            painter.drawLines([QLineF(at - QPointF(4, side), at + QPointF(4, side)) for side in (4, -4)])
