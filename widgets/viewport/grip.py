"""Dragging the handles that panels put in the viewport."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QWidget

from scenewright.core.arrays import Array
from scenewright.core.scene.camera import View
from scenewright.widgets.state.overlays import Drag, Overlays

_REACH_PX = 8
_MIN_FORESHORTENING = 0.15  # a line that points at the viewer would leap at the slightest drag


class Grip:
    def __init__(self, widget: QWidget, overlays: Overlays, view: Callable[[], View]) -> None:
        self._widget, self._overlays, self._view = widget, overlays, view
        self._held: tuple[str, Array, Array] | None = None

    def takes(self, event: QMouseEvent) -> bool:
        """Whether the event belongs to a handle, and so not to the camera."""
        pixel = np.array((event.position() * self._widget.devicePixelRatioF()).toTuple())
        if self._held:
            name, start, per_pixel = self._held
            finished = not event.buttons() & Qt.MouseButton.LeftButton
            self._held = None if finished else self._held
            self._overlays.dragged.emit(Drag(name, float((pixel - start) @ per_pixel), finished))
            return True
        pressed = event.type() == QEvent.Type.MouseButtonPress and event.button() == Qt.MouseButton.LeftButton
        hovering = event.type() == QEvent.Type.MouseMove and not event.buttons()
        if not (pressed or hovering) or not (found := self._under(pixel)):
            return False
        self._widget.setCursor(Qt.CursorShape.SizeAllCursor)
        self._held = found if pressed else None
        return True

    def _under(self, pixel: Array) -> tuple[str, Array, Array] | None:
        view, reach, found = self._view(), _REACH_PX * self._widget.devicePixelRatioF(), None
        for name, lines in self._overlays.handles.items():
            (starts, depths), (ends, end_depths) = view.project(lines[:, 0]), view.project(lines[:, 1])
            along, lengths = ends - starts, np.linalg.norm(lines[:, 1] - lines[:, 0], axis=1)
            squares = np.square(along).sum(axis=1).clip(1e-12)
            shares = (((pixel - starts) * along).sum(axis=1) / squares).clip(0, 1)
            misses = np.linalg.norm(starts + shares[:, None] * along - pixel, axis=1)
            side_on = np.sqrt(squares) * depths > _MIN_FORESHORTENING * view.camera.fx * lengths
            misses[~side_on | (end_depths <= 0)] = np.inf
            if misses[nearest := misses.argmin()] < reach:
                reach, found = misses[nearest], (name, pixel, along[nearest] * lengths[nearest] / squares[nearest])
        return found
