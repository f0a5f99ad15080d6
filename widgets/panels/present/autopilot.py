"""Flies the viewport along a path."""

import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from scenewright.core.presenting.flight import Flight
from scenewright.widgets.state.session import Session

_TICK_MS = 16


class Autopilot(QObject):
    moved = Signal()
    """Also when it starts or stops."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self.at_s, self._began_s = session, 0.0, 0.0
        self.flight: Flight | None = None
        self.frame: tuple[int, int] | None = None
        """The shape of picture to outline, other than in full screen."""
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        session.camera.steered.connect(self.stop)
        session.document.opened.connect(self.stop)

    @property
    def flying(self) -> bool:
        return self._timer.isActive()

    def start(self) -> None:
        if self.flight:
            self._session.playback.set_playing(False)
            self._began_s = time.monotonic() - (self.at_s if self.at_s < self.flight.seconds else 0)
            self._timer.start()
            self._tick()

    def stop(self) -> None:
        if self.flying:
            self._timer.stop()
            self.moved.emit()

    def seek(self, at_s: float) -> None:
        self._timer.stop()
        self._show(at_s)

    def _tick(self) -> None:
        at_s = time.monotonic() - self._began_s
        if self.flight and (self.flight.closed or at_s < self.flight.seconds):
            self._show(at_s % self.flight.seconds)
        else:
            self.seek(self.flight.seconds if self.flight else 0.0)

    def _show(self, at_s: float) -> None:
        self.at_s = at_s
        if self.flight:
            framed = bool(self.frame) and not self._session.presenting
            self._session.camera.go_to(self.flight.view(at_s, *self.frame or (16, 9)), moving=True, framed=framed)
        self.moved.emit()
