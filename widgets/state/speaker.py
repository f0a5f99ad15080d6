"""Plays one camera's sound in step with the clock."""

import time
from collections.abc import Generator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QCoreApplication, QObject, Signal

from scenewright.core.arrays import Array
from scenewright.core.scene.sound import Sound
from scenewright.widgets.common.background import Background
from scenewright.widgets.state.document import Document
from scenewright.widgets.state.filming import Filming
from scenewright.widgets.state.playback import Playback

if TYPE_CHECKING:
    from scenewright.core.project.project import Project

_RATE_HZ, _PERIOD_MS, _PERIODS = 48_000, 20, 3
_LEAD_S = (_PERIODS - 1) * _PERIOD_MS / 1000  # what is handed over now is heard this much later
_DRIFT_S = 0.06
_IN_FILE = "Recorded sound"
_SOUND_CARDS = Path("/dev/snd")  # without any, ALSA fills the terminal with complaints


class Needle:
    """Reads sound on without a break for as long as that keeps up with the clock. Speed changes its pitch."""

    def __init__(self) -> None:
        self._time_s = np.inf

    def read(self, sound: Sound, time_s: float, speed: float, count: int, jumped: bool = False) -> Array:
        if jumped or abs(self._time_s - time_s) > _DRIFT_S * speed:
            self._time_s = time_s
        places = (self._time_s - sound.start_s + np.arange(count) * speed / _RATE_HZ) * sound.rate_hz
        self._time_s += count * speed / _RATE_HZ
        first = max(0, int(places[0]))
        near = sound.samples[first : max(first, int(places[-1]) + 2)]
        heard = np.interp(places - first, np.arange(len(near)), near, 0, 0) if len(near) else np.zeros(count)
        return heard.astype(np.float32)


class Speaker(QObject):
    changed = Signal()
    noticed = Signal(str)

    def __init__(self, document: Document, filming: Filming, playback: Playback) -> None:
        super().__init__()
        self._document, self._filming, self._playback = document, filming, playback
        self.camera = ""
        self.sound: Sound | None = None
        self.muted = False
        self._device: Any = None
        self._running = self._jumped = False
        self._loader, self._switch = Background(self), Background(self)
        self._loader.failed.connect(document.failed)
        filming.changed.connect(self._find_sound)
        document.opened.connect(lambda: self._take(None))
        document.project_changed.connect(self._find_sound)
        playback.state_changed.connect(self._start_or_stop)
        playback.jumped.connect(lambda: setattr(self, "_jumped", True))
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self._close)

    @property
    def cameras(self) -> list[str]:
        return self._filming.footage.videos or [_IN_FILE] * bool(self.sound)

    def choose(self, camera: str) -> None:
        def take(found: tuple[str, Sound] | None) -> None:
            if found:
                self._take(found)
            else:
                self.noticed.emit(f"{camera} has no sound, or its video has gone.")
                self.changed.emit()

        self.set_muted(False)
        if project := self._document.project:
            self._loader.request(partial(_first_sound, project, [camera]), take)

    def set_muted(self, muted: bool) -> None:
        self.muted = muted
        self._start_or_stop()
        self.changed.emit()

    def _find_sound(self) -> None:
        document, videos = self._document, self._filming.footage.videos
        if document.project:
            preferred = sorted(videos, key=lambda name: name != self.camera)
            self._loader.request(partial(_first_sound, document.project, preferred), self._take)
        elif document.path and document.scene and document.scene.motion:
            self._loader.request(partial(_file_sound, document.path), self._take)

    def _take(self, found: tuple[str, Sound] | None) -> None:
        self._loader.cancel()
        self.camera, self.sound = found or ("", None)
        self._start_or_stop()
        self.changed.emit()

    def _start_or_stop(self) -> None:
        wanted = bool(self.sound) and self._playback.playing and not self.muted
        if wanted != self._running:
            self._running = wanted
            self._switch.request(self._open if wanted else self._close, lambda _: None)

    def _open(self) -> None:
        """Without a sound device it plays to nobody."""
        import miniaudio

        self._close()
        stream = self._stream()
        next(stream)
        backends = [each for each in miniaudio.Backend if each is not miniaudio.Backend.ALSA or _SOUND_CARDS.exists()]
        try:
            self._device = miniaudio.PlaybackDevice(
                miniaudio.SampleFormat.FLOAT32, 1, _RATE_HZ, _PERIOD_MS, callback_periods=_PERIODS, backends=backends
            )
            self._device.start(stream)
        except miniaudio.MiniaudioError:
            self._close()

    def _close(self) -> None:
        device, self._device = self._device, None
        if device:
            device.close()

    def _stream(self) -> Generator[bytes, int, None]:
        """The device's own thread runs this."""
        needle, playback, count = Needle(), self._playback, (yield b"")
        while True:
            sound, jumped, self._jumped = self.sound, self._jumped, False
            time_s = playback.time_at(time.monotonic() + _LEAD_S)
            count = yield needle.read(sound, time_s, playback.speed, count, jumped).tobytes() if sound else b""


def _first_sound(project: "Project", cameras: list[str]) -> tuple[str, Sound] | None:
    if not cameras:
        return None
    from scenewright.core.stages.soundtrack import first_sound

    return first_sound(project, cameras)


def _file_sound(path: Path) -> tuple[str, Sound] | None:
    from scenewright.core.formats.splats.files import read_sound

    sound = read_sound(path)
    return (_IN_FILE, sound) if sound else None
