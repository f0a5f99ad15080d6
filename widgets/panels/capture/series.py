"""Gathers a sequence's figures for the quality strip, measuring its photos a few at a time in the background."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from scenewright.core.arrays import Array
from scenewright.core.capture.frame_log import Fate
from scenewright.core.graph.sequences import Sequence
from scenewright.core.stages.capture import Capture
from scenewright.widgets.common.background import Background
from scenewright.widgets.panels.capture.quality_strip import EXCLUDED, Series

_AT_ONCE = 12


class Measurer(QObject):
    measured = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._background = Background(self)
        self._by_digest: dict[str, tuple[float | None, float | None]] = {}

    def stop(self) -> None:
        self._background.cancel()

    def series(self, capture: Capture, sequence: Sequence, excluded: Array) -> Series:
        """As far as it is known. If photos are still to be measured, `measured` follows."""
        places, photos = sequence.photos, capture.project.photos
        fates = np.where(excluded[places], EXCLUDED, Fate.KEPT)
        if video := capture.video_of(sequence):
            log = capture.frame_log(video)
            numbers = np.searchsorted(log.time_s, [photos[at].time_s or 0 for at in places.tolist()])
            fate, photo = log.fate.copy(), np.full(len(log.fate), -1)
            fate[numbers], photo[numbers[::-1]] = fates, places[::-1]
            return Series(log.time_s, log.sharpness, log.brightness, fate, photo, timed=True)
        digests = {at: photos[at].digest for at in places.tolist()}
        if new := [at for at, digest in digests.items() if digest not in self._by_digest][:_AT_ONCE]:
            self._background.request(lambda: {digests[at]: capture.measure(at) for at in new}, self._take)
        figures = np.array([self._by_digest.get(digest, (None, None)) for digest in digests.values()], float)
        return Series(np.arange(len(places)), figures[:, 0], figures[:, 1], fates, places, timed=False)

    def _take(self, figures: dict[str, tuple[float, float] | tuple[None, None]]) -> None:
        self._by_digest.update(figures)
        self.measured.emit()
