"""Picks the sharpest frame of each stretch over which the view moves by a set amount, in one pass.

Only the best frame so far is held, so memory does not grow with the video.
"""

from array import array
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from statistics import median

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.capture.frame_log import Fate, FrameLog
from scenewright.core.capture.motion import ViewTracker
from scenewright.core.capture.options import CaptureOptions
from scenewright.core.capture.quality import sharpness_and_brightness
from scenewright.core.formats.video import Frame

_DARK, _BRIGHT = 0.08, 0.91  # video's black is 0.063 and its white 0.922
_BLURRED_BESIDE_BEST, _BLURRED_BESIDE_EARLIER = 0.7, 0.45
_OFF_CENTRE_COST = 0.3  # else two stretches could both pick at their common end
_LOOKS_PER_STRETCH, _MAX_LOOK_GAP_S = 3, 0.2
_MIN_FRAMES_TO_DROP = 3
# A camera that circles its subject changes viewpoint while little moves in the picture, so slow movement counts more.
_SLOW_S, _SLOW_GAIN = 1.0, 4


class Picker:
    def __init__(self, options: CaptureOptions, luma_of: Callable[[Frame], Array], panorama: bool = False) -> None:
        self._options, self._luma_of, self._tracker = options, luma_of, ViewTracker(panorama)
        self._time_s, self._sharpness, self._brightness, self._fate = array("d"), array("f"), array("f"), array("B")
        self._best: Frame | None = None
        self._best_score = self._began_s = self._looked_s = self._next_look_s = self._progress = self._per_s = 0.0
        self._stretch_start = 0
        self._earlier: deque[float] = deque(maxlen=5)
        self._dropped_last = False

    @property
    def log(self) -> FrameLog:
        return FrameLog(*map(np.array, (self._time_s, self._sharpness, self._brightness, self._fate)))

    def pick(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Each picked frame once, not quite in order of time."""
        wanted, previous = deque(sorted(self._options.keep_s)), None
        for frame in frames:
            if previous and wanted and wanted[0] < frame.time_s - 1e-3:  # times are typed to the millisecond
                yield from self._keep(previous)
                wanted = deque(time_s for time_s in wanted if time_s >= frame.time_s - 1e-3)
            if 0 < self._options.end_s < frame.time_s:
                break
            yield from self._consider(previous := frame)
        if previous and wanted:
            yield from self._keep(previous)
        if self._progress >= 0.5 or not self._earlier:
            yield from self._close_stretch(len(self._fate))

    def _consider(self, frame: Frame) -> Iterator[Frame]:
        luma = self._luma_of(frame)
        sharpness, brightness = sharpness_and_brightness(luma)
        fate = Fate.DARK if brightness < _DARK else Fate.BRIGHT if brightness > _BRIGHT else Fate.SIMILAR
        self._time_s.append(frame.time_s)
        self._sharpness.append(sharpness)
        self._brightness.append(brightness)
        self._fate.append(Fate.TRIMMED if frame.time_s < self._options.start_s else fate)
        if not self._options.change and self._fate[-1] != Fate.TRIMMED:
            yield from self._keep(frame)
        if self._fate[-1] != Fate.SIMILAR:
            return
        timed_out = 0 < self._options.max_gap_s <= frame.time_s - self._began_s + 1e-6
        if timed_out or frame.time_s >= self._next_look_s:
            self._look(frame, luma)
            if timed_out or self._progress >= 1:
                yield from self._close_stretch(frame.number)
                self._tracker.restart()
                self._began_s, self._progress = frame.time_s, 0.0
        progress = min(1.0, self._progress + self._per_s * (frame.time_s - self._looked_s))
        score = sharpness * (1 - _OFF_CENTRE_COST * abs(progress - 0.5))
        if not self._best or score > self._best_score:
            self._best, self._best_score = frame, score

    def _look(self, frame: Frame, luma: Array) -> None:
        """Measure the movement, and look again the sooner the faster it is."""
        patience = 1 + (_SLOW_GAIN - 1) * min(1.0, (frame.time_s - self._began_s) / _SLOW_S) ** 2
        progress = min(2.0, patience * self._tracker.moved(luma) / self._options.change)
        self._per_s = max(0.0, progress - self._progress) / max(frame.time_s - self._looked_s, 1e-3)
        self._progress, self._looked_s = progress, frame.time_s
        share = min(1 / _LOOKS_PER_STRETCH, 1 - progress if progress < 1 else 1)
        self._next_look_s = frame.time_s + min(_MAX_LOOK_GAP_S, share / max(self._per_s, 1e-3))

    def _close_stretch(self, end: int) -> Iterator[Frame]:
        best, stretch, self._best, self._stretch_start = self._best, range(self._stretch_start, end), None, end
        if not best:
            return
        sharpness = self._sharpness[best.number]
        blurred = bool(self._earlier) and sharpness < _BLURRED_BESIDE_EARLIER * median(self._earlier)
        # A soft frame is better than a hole in the path, so two stretches running are never dropped, nor a lone frame.
        self._dropped_last = blurred and not self._dropped_last and len(stretch) >= _MIN_FRAMES_TO_DROP
        self._earlier.append(sharpness)
        for number in (number for number in stretch if self._fate[number] == Fate.SIMILAR):
            if self._dropped_last or self._sharpness[number] < _BLURRED_BESIDE_BEST * sharpness:
                self._fate[number] = Fate.BLURRED
        if not self._dropped_last:
            yield from self._keep(best)

    def _keep(self, frame: Frame) -> Iterator[Frame]:
        if self._fate[frame.number] != Fate.KEPT:
            self._fate[frame.number] = Fate.KEPT
            yield frame
