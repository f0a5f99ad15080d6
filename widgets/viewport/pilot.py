"""Mouse and keys to camera moves."""

import time
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from scenewright.widgets.viewport.navigation import Navigator
from scenewright.widgets.viewport.wipe import Wipe

_Key, _Button = Qt.Key, Qt.MouseButton
_DIRECTIONS: dict[int, tuple[int, int, int]] = {
    _Key.Key_W: (0, 0, 1),
    _Key.Key_S: (0, 0, -1),
    _Key.Key_A: (-1, 0, 0),
    _Key.Key_D: (1, 0, 0),
    _Key.Key_Q: (0, 1, 0),
    _Key.Key_E: (0, -1, 0),
}
_RAD_PER_PX = 0.005
_SPEED, _HURRY = 0.5, 3.0  # pivot distances a second, and the factor with Shift
_CLICK_PX = 4


class Pilot(QObject):
    moved = Signal()
    clicked = Signal(QPointF)
    double_clicked = Signal(QPointF)

    def __init__(self, widget: QWidget, navigator: Navigator, wipe: Wipe, taken: Callable[[QMouseEvent], bool]) -> None:
        """`taken` is offered each mouse event first."""
        super().__init__(widget)
        self._widget, self._navigator, self._wipe, self._taken = widget, navigator, wipe, taken
        self._pressed_at = self._last = QPointF()
        self._dragged = self._wiping = self._hurry = False
        self._held: set[int] = set()
        self._flown_s = 0.0
        self._timer = QTimer(self, interval=15)
        self._timer.timeout.connect(self._fly)
        widget.setMouseTracking(True)
        widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent):
            if not self._taken(event):
                self._mouse(event)
        elif isinstance(event, QWheelEvent):
            self._navigator.zoom(0.9 ** (event.angleDelta().y() / 120))
            self.moved.emit()
        elif isinstance(event, QKeyEvent) and event.type() != QEvent.Type.ShortcutOverride:
            return self._key(event)
        elif event.type() == QEvent.Type.FocusOut:
            self._held.clear()
        return False

    def _mouse(self, event: QMouseEvent) -> None:
        point, kind = event.position(), event.type()
        if kind == QEvent.Type.MouseButtonPress:
            self._pressed_at, self._last, self._dragged, self._wiping = (
                point,
                point,
                False,
                self._wipe.is_on_divider(point),
            )
        elif kind == QEvent.Type.MouseButtonDblClick:
            self._last, self._dragged = point, True
            self.double_clicked.emit(point)
        elif kind == QEvent.Type.MouseButtonRelease:
            if event.button() == _Button.LeftButton and not self._dragged and not self._wiping:
                self.clicked.emit(point)
        elif not event.buttons():
            self._widget.setCursor(
                Qt.CursorShape.SplitHCursor if self._wipe.is_on_divider(point) else Qt.CursorShape.ArrowCursor
            )
        elif self._wiping:
            self._wipe.drag_to(point)
        elif self._dragged or (point - self._pressed_at).manhattanLength() > _CLICK_PX:
            self._drag(point - self._last, event)
            self._last, self._dragged = point, True

    def _drag(self, step: QPointF, event: QMouseEvent) -> None:
        if event.buttons() & _Button.MiddleButton or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._navigator.move(-step.x() / self._widget.height(), -step.y() / self._widget.height(), 0)
        elif event.buttons() & _Button.RightButton:
            self._navigator.look_around(0.6 * _RAD_PER_PX * step.x(), 0.6 * _RAD_PER_PX * step.y())
        else:
            self._navigator.orbit(_RAD_PER_PX * step.x(), _RAD_PER_PX * step.y())
        self.moved.emit()

    def _key(self, event: QKeyEvent) -> bool:
        self._hurry = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if event.key() not in _DIRECTIONS:
            return False
        if not event.isAutoRepeat():
            if event.type() == QEvent.Type.KeyPress:
                self._held.add(event.key())
            else:
                self._held.discard(event.key())
        if self._held and not self._timer.isActive():
            self._flown_s = time.monotonic()
            self._timer.start()
        return True

    def _fly(self) -> None:
        if not self._held:
            self._timer.stop()
            return
        elapsed_s, self._flown_s = time.monotonic() - self._flown_s, time.monotonic()
        direction = np.sum([_DIRECTIONS[key] for key in self._held], axis=0)
        self._navigator.move(*direction * _SPEED * (_HURRY if self._hurry else 1) * min(elapsed_s, 0.1))
        self.moved.emit()
