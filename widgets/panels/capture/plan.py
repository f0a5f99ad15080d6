"""The plan of GPS tracks."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen

from scenewright.core.arrays import Array
from scenewright.widgets.common.picture_view import FramedWidget
from scenewright.widgets.common.theme import CATEGORY_COLOURS, colour
from scenewright.widgets.common.zooming import nearest, points_of, thinned

_METRES_PER_DEGREE = 111_195
_MIN_SPAN_M, _MOST_DRAWN = 20, 1500


@dataclass(frozen=True, eq=False)
class PlannedTrack:
    name: str
    gps: Array
    photos: Array
    """One for each position, or none for telemetry without a video."""


class Plan(FramedWidget):
    """North is up. Each track is named at its start, which is a square."""

    photo_wanted = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.framing.max_zoom = 1e6
        self._tracks: list[tuple[PlannedTrack, Array]] = []
        self._photos, self._places = np.zeros(0, np.int64), np.zeros((0, 2))
        self._current: int | None = None

    def show_tracks(self, tracks: list[PlannedTrack]) -> None:
        self._tracks = []
        self.setVisible(bool(tracks))
        if not tracks:
            return
        latitude, longitude = tracks[0].gps[0, :2]
        scale = _METRES_PER_DEGREE * np.array([math.cos(math.radians(latitude)), -1])
        metres = [scale * ((track.gps[:, 1::-1] - (longitude, latitude) + 180) % 360 - 180) for track in tracks]
        low, high = np.concatenate(metres).min(axis=0), np.concatenate(metres).max(axis=0)
        size = 1.4 * np.maximum(high - low, _MIN_SPAN_M)
        self._tracks = [(track, at + (size - low - high) / 2) for track, at in zip(tracks, metres, strict=True)]
        self._photos = np.concatenate([track.photos for track in tracks])
        self._places = np.concatenate([places[: len(track.photos)] for track, places in self._tracks])
        self.set_size(tuple(size.tolist()))

    def show_current(self, photo: int | None) -> None:
        self._current = photo
        self.update()

    def pixel_of(self, photo: int) -> Array:
        """(1, 2), or (0, 2) for a photo without GPS."""
        return self.framing.to_screen(self._places[self._photos == photo])

    def click(self, at: Array, event: QMouseEvent) -> None:
        if (found := nearest(self.framing.to_screen(self._places), at, 14)) is not None:
            self.photo_wanted.emit(int(self._photos[found]))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), colour("base"))
            for number, (track, places) in enumerate(self._tracks):
                self._paint_track(painter, track, places, QColor(CATEGORY_COLOURS[number % len(CATEGORY_COLOURS)]))
            painter.setPen(QPen(colour("text"), 2))
            for point in points_of(self.pixel_of(self._current)) if self._current is not None else ():
                painter.drawEllipse(point, 7, 7)
            self._paint_scale(painter)

    def _paint_track(self, painter: QPainter, track: PlannedTrack, places: Array, ink: QColor) -> None:
        points = points_of(self.framing.to_screen(thinned(places, _MOST_DRAWN)))
        painter.setPen(QPen(ink, 1))
        painter.drawPolyline(points)
        painter.setPen(QPen(ink, 6 if len(track.photos) else 2, c=Qt.PenCapStyle.RoundCap))
        painter.drawPoints(points)
        painter.fillRect(QRectF(points[0] - QPointF(5, 5), points[0] + QPointF(5, 5)), ink)
        painter.setPen(colour("text"))
        name = painter.fontMetrics().elidedText(track.name, Qt.TextElideMode.ElideMiddle, 140)
        fits = points[0].x() + 10 + (width := painter.fontMetrics().horizontalAdvance(name)) < self.width()
        painter.drawText(points[0] + QPointF(10 if fits else -10 - width, -8), name)

    def _paint_scale(self, painter: QPainter) -> None:
        length_m, base = self.scale_bar_length(), self.height() - 12
        painter.setPen(colour("muted"))
        painter.drawLine(QPointF(12, base), QPointF(12 + length_m * self.framing.scale, base))
        painter.drawText(12, base - 6, f"{length_m:g} m" if length_m < 1000 else f"{length_m / 1000:g} km")
        corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom
        painter.drawText(self.rect().adjusted(0, 0, -12, -8), corner, "GPS  ·  north is up")
