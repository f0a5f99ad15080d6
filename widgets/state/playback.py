"""The one clock, and the look that the scene is shown in."""

import time

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from scenewright.core.arrays import Array

_TICK_MS = 15


class Playback(QObject):
    changed = Signal()
    """The time or the look."""
    state_changed = Signal()
    """Playing, speed or looping, or the frames and looks that there are."""
    jumped = Signal()
    """The time did not get here by playing: a seek, a step, or the wrap of a loop."""

    def __init__(self) -> None:
        super().__init__()
        self.frame_times_s: Array = np.zeros(0)
        self.look_names: tuple[str, ...] = ()
        self.time_s: float | None = None
        """None unless the scene moves."""
        self.look: float | None = None
        """A position along `look_names`; fractions blend. None unless the scene has looks."""
        self.speed, self.loops = 1.0, True
        self.plays_when_ready = False
        """Start as soon as there is something to play."""
        self._ticked_s = 0.0
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    @property
    def span_s(self) -> tuple[float, float]:
        times = self.frame_times_s
        return (float(times[0]), float(times[-1])) if len(times) else (0.0, 0.0)

    @property
    def frame(self) -> int:
        """The one nearest the present time."""
        return 0 if self.time_s is None else int(np.abs(self.frame_times_s - self.time_s).argmin())

    def offer(self, frame_times_s: Array, look_names: tuple[str, ...]) -> None:
        """What the scene on show has. The time and the look stay where they are, if they can."""
        if np.array_equal(frame_times_s, self.frame_times_s) and look_names == self.look_names:
            return
        self.frame_times_s, self.look_names = frame_times_s, look_names
        moves = len(frame_times_s) > 1
        self.time_s = float(np.clip(-np.inf if self.time_s is None else self.time_s, *self.span_s)) if moves else None
        self.look = min(self.look or 0.0, len(look_names) - 1.0) if look_names else None
        if not moves:
            self._timer.stop()
        self.state_changed.emit()
        self.changed.emit()
        if moves and self.plays_when_ready:
            self.plays_when_ready = False
            self.set_playing(True)

    def time_at(self, monotonic_s: float) -> float:
        """Where playing will have got to. Any thread may ask."""
        return (self.time_s or 0.0) + self.speed * (monotonic_s - self._ticked_s)

    def seek(self, time_s: float) -> None:
        if self.time_s is not None and (time_s := float(np.clip(time_s, *self.span_s))) != self.time_s:
            self.time_s, self._ticked_s = time_s, time.monotonic()
            self.jumped.emit()
            self.changed.emit()

    def step(self, frames: int) -> None:
        if self.time_s is not None:
            self.set_playing(False)
            self.seek(self.frame_times_s[np.clip(self.frame + frames, 0, len(self.frame_times_s) - 1)])

    def set_look(self, look: float) -> None:
        if self.look is not None and (look := float(np.clip(look, 0, len(self.look_names) - 1))) != self.look:
            self.look = look
            self.changed.emit()

    def set_playing(self, playing: bool) -> None:
        if self.time_s is None or playing == self.playing:
            return
        if not playing:
            self._timer.stop()
        else:
            if self.time_s >= self.span_s[1]:
                self.seek(self.span_s[0])
            self._ticked_s = time.monotonic()
            self._timer.start()
        self.state_changed.emit()

    def toggle(self) -> None:
        self.set_playing(not self.playing)

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        self.state_changed.emit()

    def set_loops(self, loops: bool) -> None:
        self.loops = loops
        self.state_changed.emit()

    def advance(self, elapsed_s: float) -> None:
        """Play on by this much wall-clock time."""
        assert self.time_s is not None
        (start_s, end_s), time_s = self.span_s, self.time_s + self.speed * elapsed_s
        if time_s > end_s and self.loops:
            self.seek(start_s + (time_s - start_s) % (end_s - start_s))
            return
        self.time_s = min(time_s, end_s)
        self.changed.emit()
        if time_s > end_s:
            self.set_playing(False)

    def _tick(self) -> None:
        before_s, self._ticked_s = self._ticked_s, time.monotonic()
        self.advance(self._ticked_s - before_s)
