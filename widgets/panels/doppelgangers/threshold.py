"""A slider that shows what rejecting everything above a suspicion would cut, before it is done."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSlider, QWidget

from scenewright.core.arrays import Array
from scenewright.core.geometry.components import component_labels
from scenewright.core.project.curation_topics import Verdict
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import button, column, label
from scenewright.widgets.panels.doppelgangers.queue import ClaimQueue
from scenewright.widgets.state.review import SharedReview

_OFF = 101


class Threshold(QWidget):
    previewed = Signal()

    def __init__(self, review: SharedReview, queue: ClaimQueue) -> None:
        super().__init__()
        self._review, self._queue, self._checker = review, queue, Background(self)
        self.rows = np.zeros(0, np.int64)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(_OFF)
        self.slider.setValue(_OFF)
        self.slider.setAccessibleName("Suspicion threshold")
        self._title, self.preview = label(role="heading"), label(role="muted", wrap=True)
        self.preview.setFixedHeight(3 * self.fontMetrics().lineSpacing() + 2)
        self.preview.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.apply_button = button("Reject these", self._apply, "content-cut")
        self.setLayout(column(self._title, self.slider, self.preview, self.apply_button))
        self.slider.valueChanged.connect(self.refresh)

    def refresh(self) -> None:
        if not (curation := self._queue.curation):
            return
        value = self.slider.value()
        self._queue.threshold = value / 100
        claims, self.rows = self._queue.cuts()
        self._title.setText("Cut by suspicion" if value == _OFF else f"Cut from {value}% suspicion")
        self.apply_button.setEnabled(claims > 0)
        self._checker.cancel()
        words = f"Cuts {len(self.rows):,} pair{'s' * (len(self.rows) != 1)} in {claims:,} claim{'s' * (claims != 1)}."
        self.preview.setText("Drag left to see what would be cut." if value == _OFF else words)
        if claims:
            work = partial(_effect, len(curation.labels.ids), curation.pairs, curation.in_use, self.rows)
            self._checker.request(work, lambda effect: self.preview.setText(f"{words} {effect}"))
        self.previewed.emit()

    def _apply(self) -> None:
        if self._review.judge(self.rows, Verdict.REJECT, f"suspicion of {self.slider.value()}% or more"):
            self.slider.setValue(_OFF)


def _effect(count: int, pairs: Array, in_use: Array, cut: Array) -> str:
    left = in_use.copy()
    left[cut] = False
    before, after = (np.bincount(component_labels(count, pairs[kept])) for kept in (in_use, left))
    if np.count_nonzero(after) == np.count_nonzero(before):
        return "Nothing comes apart."
    return (
        f"The graph falls into {np.count_nonzero(after):,} parts; the largest has {after.max():,} of {count:,} photos."
    )
