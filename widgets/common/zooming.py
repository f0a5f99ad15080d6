"""Flat pictures that pan and zoom."""

from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from scenewright.core.arrays import Array


@dataclass
class Framing:
    """Which part of a picture of `size` shows in `box`. At a zoom of 1 it just fits."""

    size: tuple[float, float] = (1.0, 1.0)
    box: QRectF = field(default_factory=lambda: QRectF(0, 0, 1, 1))
    zoom: float = 1.0
    centre: Array = field(default_factory=lambda: np.full(2, 0.5))
    max_zoom: float = 64.0

    @property
    def scale(self) -> float:
        return self.zoom * max(1e-9, min(self.box.width() / self.size[0], self.box.height() / self.size[1]))

    def reset(self) -> None:
        self.zoom, self.centre = 1.0, np.array(self.size) / 2

    def to_screen(self, places: Array) -> Array:
        pixels: Array = (places - self.centre) * self.scale + self.box.center().toTuple()
        return pixels

    def to_picture(self, pixels: Array) -> Array:
        places: Array = (pixels - self.box.center().toTuple()) / self.scale + self.centre
        return places

    def rect_on_screen(self, corners: Array) -> QRectF:
        return QRectF(*points_of(self.to_screen(corners.reshape(2, 2))))

    def move(self, anchor: Array, shift: Array, factor: float) -> None:
        """Zoom about the pixel `anchor`, and drag it by `shift`."""
        held = self.to_picture(anchor)
        self.zoom = min(max(self.zoom * factor, 1.0), self.max_zoom)
        self.centre = (self.centre + held - self.to_picture(anchor + shift)).clip(0, self.size)
        if factor < 1 and self.zoom == 1:
            self.reset()


class ZoomingWidget(QWidget):
    """Drag to pan, scroll to zoom, double-click to fit. Positions are arrays of widget pixels."""

    def __init__(self) -> None:
        super().__init__(mouseTracking=True)
        self.setMinimumSize(160, 120)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._pressed_at = self._last_at = np.zeros(2)
        self._dragged = False

    def move_view(self, anchor: Array, shift: Array, factor: float) -> None:
        raise NotImplementedError

    def fit(self) -> None:
        raise NotImplementedError

    def hover(self, at: Array) -> None:
        raise NotImplementedError

    def click(self, at: Array, event: QMouseEvent) -> None:
        raise NotImplementedError

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = self._last_at = np.array(event.position().toTuple())
        self._dragged = False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = np.array(event.position().toTuple())
        if not event.buttons():
            self.hover(at)
        elif self._dragged or np.abs(at - self._pressed_at).sum() > QApplication.startDragDistance() / 2:
            self.move_view(self._pressed_at, at - self._last_at, 1.0)
            self._dragged, self._last_at = True, at

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._dragged:
            self.click(self._pressed_at, event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._dragged = True
        self.fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.move_view(np.array(event.position().toTuple()), np.zeros(2), 1.3 ** (event.angleDelta().y() / 120))


def points_of(pixels: Array) -> list[QPointF]:
    return [QPointF(x, y) for x, y in pixels.reshape(-1, 2).tolist()]


def nearest(pixels: Array, at: Array, reach_px: float) -> int | None:
    misses = np.hypot(*(pixels - at).T)
    return int(misses.argmin()) if len(misses) and misses.min() <= reach_px else None


def dashed(lines: Array, dashes: int = 9) -> Array:
    """Lines (N, 2, D) cut into dashes, so that they differ by more than their colour."""
    shares = np.linspace(0, 1, 2 * dashes)[None, :, None]
    pieces: Array = lines[:, :1] * (1 - shares) + lines[:, 1:] * shares
    return pieces.reshape(-1, 2, lines.shape[2])


def thinned(rows: Array, most: int) -> Array:
    return rows[:: 1 + (len(rows) - 1) // most] if len(rows) else rows
