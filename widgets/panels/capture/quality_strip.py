"""Sharpness and exposure along a sequence, above what became of each frame."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from scenewright.core.arrays import Array
from scenewright.core.capture.frame_log import Fate
from scenewright.widgets.common.theme import colour
from scenewright.widgets.common.zooming import points_of

EXCLUDED = len(Fate)
"""One more fate, for a photo that a person left out."""
_LEFT, _RIGHT, _LANE, _MARKS, _GAP, _LEGEND = 84, 10, 34, 12, 5, 20
_SNAP_PX = 4
_Style = Qt.BrushStyle
_MARK_BY_FATE = {
    Fate.SIMILAR: ("line", _Style.SolidPattern),
    Fate.TRIMMED: ("muted", _Style.Dense6Pattern),
    Fate.BLURRED: ("warning", _Style.BDiagPattern),
    Fate.DARK: ("bad", _Style.HorPattern),
    Fate.BRIGHT: ("bad", _Style.Dense4Pattern),
    Fate.KEPT: ("good", _Style.SolidPattern),
    EXCLUDED: ("bad", _Style.Dense2Pattern),
}


@dataclass(frozen=True, eq=False)
class Series:
    """One entry for each frame. Figures are NaN until they have been measured."""

    along: Array
    """Seconds for a video, else the frame's number."""
    sharpness: Array
    brightness: Array
    fate: Array
    photo: Array
    """-1 for a frame that was dropped."""
    timed: bool

    def words(self, frame: int) -> str:
        where = f"{self.along[frame]:.2f} s" if self.timed else f"Frame {frame + 1:,}"
        figures = f"sharpness {self.sharpness[frame]:.1f}  ·  exposure {self.brightness[frame]:.0%}"
        return "  ·  ".join([where, _words(self.fate[frame]), *([figures] * int(self.sharpness[frame] >= 0))])


def _words(fate: int) -> str:
    return "excluded" if fate == EXCLUDED else Fate(fate).words


class QualityStrip(QWidget):
    frame_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(2 * _LANE + _MARKS + 4 * _GAP + _LEGEND)
        self.series: Series | None = None
        self.frame: int | None = None

    def show_series(self, series: Series | None, frame: int | None) -> None:
        self.series, self.frame = series, frame
        self.update()

    def edges(self) -> Array:
        """Frame n lies between the pixels at n and n + 1."""
        along = self.series.along if self.series else np.zeros(1)
        ends = np.append(along, along[-1] + (along[-1] - along[-2] if len(along) > 1 else 1)) - along[0]
        pixels: Array = _LEFT + ends / ends[-1] * max(1, self.width() - _LEFT - _RIGHT)
        return pixels

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.series:
            edges, x = self.edges(), event.position().x()
            misses = np.where(self.series.photo >= 0, np.abs((edges[:-1] + edges[1:]) / 2 - x), np.inf)
            under = np.clip(np.searchsorted(edges, x) - 1, 0, len(misses) - 1)
            self.frame_chosen.emit(int(misses.argmin() if misses.min() <= _SNAP_PX else under))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (series := self.series):
            return
        edges = self.edges()
        middles, width = (edges[:-1] + edges[1:]) / 2, edges[-1] - _LEFT
        sharpest = 1.1 * np.nanmax(series.sharpness, initial=1e-6)
        lanes = {"Sharpness": series.sharpness / sharpest, "Exposure": series.brightness}
        with QPainter(self) as painter:
            for number, (title, values) in enumerate(lanes.items()):
                lane = QRectF(_LEFT, _GAP + number * (_LANE + _GAP), width, _LANE)
                _paint_lane(painter, lane, title)
                _paint_curve(painter, lane, middles, values)
            marks = QRectF(_LEFT, _GAP + 2 * (_LANE + _GAP), width, _MARKS)
            _paint_lane(painter, marks, "Frames")
            _paint_fates(painter, marks, edges, series.fate)
            if self.frame is not None:
                painter.setPen(QPen(colour("text"), 1))
                painter.drawLine(QPointF(middles[self.frame], 2), QPointF(middles[self.frame], marks.bottom() + 3))


def _paint_lane(painter: QPainter, lane: QRectF, title: str) -> None:
    painter.fillRect(lane, colour("base"))
    painter.setPen(colour("muted"))
    painter.drawText(QRectF(10, lane.top() - 4, _LEFT, lane.height() + 8), Qt.AlignmentFlag.AlignVCenter, title)


def _paint_curve(painter: QPainter, lane: QRectF, x: Array, values: Array) -> None:
    """Frames that share a column are drawn as their range, so one bad frame in thousands still shows."""
    x, y = x[np.isfinite(values)], lane.bottom() - lane.height() * values[np.isfinite(values)]
    if not len(x):
        return
    starts = np.flatnonzero(np.diff(x.astype(int), prepend=-1))
    corners = np.column_stack([x[starts], np.minimum.reduceat(y, starts), x[starts], np.maximum.reduceat(y, starts)])
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(colour("accent"), 1))
    painter.drawPolyline(points := points_of(corners))
    if len(x) < lane.width() / 8:
        painter.setPen(QPen(colour("accent"), 4, c=Qt.PenCapStyle.RoundCap))
        painter.drawPoints(points)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)


def _paint_fates(painter: QPainter, lane: QRectF, edges: Array, fates: Array) -> None:
    """With their legend below."""
    x, top = lane.left(), lane.bottom() + _GAP
    for fate, (tone, style) in _MARK_BY_FATE.items():
        if not (count := np.count_nonzero(fates == fate)):
            continue
        covered = np.zeros(int(edges[-1]) + 2, np.int64)
        np.add.at(covered, edges[:-1][fates == fate].astype(int), 1)
        np.add.at(covered, np.maximum(edges[1:] - 1, edges[:-1] + 1)[fates == fate].astype(int), -1)
        brush, runs = QBrush(colour(tone), style), np.flatnonzero(np.diff(covered.cumsum() > 0, prepend=False))
        areas = [QRectF(left, lane.top(), right - left, lane.height()) for left, right in runs.reshape(-1, 2).tolist()]
        for area in *areas, QRectF(x, top + 3, 16, _MARKS):
            painter.fillRect(area, colour("base"))
            painter.fillRect(area, brush)
        words = f"{count:,} {_words(fate)}"
        painter.setPen(colour("muted"))
        painter.drawText(QRectF(x + 21, top, 200, _LEGEND - 2), Qt.AlignmentFlag.AlignVCenter, words)
        x += 38 + painter.fontMetrics().horizontalAdvance(words)
