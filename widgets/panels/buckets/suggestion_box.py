"""How many suggestions there are and how sure, with one action to accept them."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSlider, QWidget

from scenewright.core.arrays import Array
from scenewright.widgets.common.controls import STRETCH, button, column, label, row, tool_button
from scenewright.widgets.panels.buckets.editor import LabelEditor


class SuggestionBox(QWidget):
    photo_wanted = Signal(int)

    def __init__(self, editor: LabelEditor) -> None:
        super().__init__()
        self._editor, self._accept_when_ready = editor, False
        self.least = QSlider(Qt.Orientation.Horizontal)
        self.least.setMaximum(100)
        self.least.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.accept_button = button("Accept", self.accept, "check-all")
        self.accept_button.setToolTip("Put these frames in their suggested buckets (A)")
        self.accept_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.doubt_button = tool_button("Least sure", "help-circle-outline", lambda _: self._go_to_least_sure())
        self.doubt_button.setToolTip("Go to the frame whose label would help most (N)")
        self._summary, self._threshold = label(role="muted", wrap=True), label()
        heading = row(label("Suggestions", "heading"), STRETCH, self.doubt_button)
        layout = column(heading, self._summary, row(self._threshold, self.least), self.accept_button)
        layout.setSpacing(4)
        self.setLayout(layout)
        self.least.valueChanged.connect(self._refresh)
        editor.suggested.connect(self._take)
        editor.labels_changed.connect(self._drop_request)
        self._refresh()

    def accept(self) -> None:
        """Pressed just after an edit, it waits for the suggestions that follow from that edit."""
        found = self._editor.suggestions
        self._accept_when_ready = found is None
        if found and len(rows := self._sure_enough().tolist()):
            chosen = dict(zip(found.photos[rows].tolist(), (found.buckets[at] for at in rows), strict=True))
            self._editor.edit(lambda labels: labels.assign(chosen, "Accept suggested buckets"))

    def _drop_request(self) -> None:
        self._accept_when_ready = False

    def _take(self) -> None:
        self._refresh()
        if self._accept_when_ready:
            self.accept()

    def _confidence(self) -> Array:
        return self._editor.suggestions.confidence if self._editor.suggestions else np.zeros(0)

    def _sure_enough(self) -> Array:
        return np.flatnonzero(self._confidence() >= self.least.value() / 100)

    def _go_to_least_sure(self) -> None:
        if (found := self._editor.suggestions) and len(found.photos):
            self.photo_wanted.emit(int(found.photos[found.confidence.argmin()]))

    def _refresh(self) -> None:
        confidence, count = self._confidence(), len(self._sure_enough())
        self._summary.setText(
            f"{len(confidence):,} frames, {confidence.min():.0%} to {confidence.max():.0%} sure."
            if len(confidence)
            else "Every frame has a bucket."
            if self._editor.labels and self._editor.labels.bucket_sets[1].all()
            else "None. They spread from labelled frames."
        )
        self._threshold.setText(f"At least {self.least.value()}% sure")
        self._threshold.setMinimumWidth(self.fontMetrics().horizontalAdvance("At least 100% sure"))
        self.accept_button.setText(f"Accept {count:,}" if count else "Accept")
        self.accept_button.setEnabled(count > 0)
        self.doubt_button.setEnabled(len(confidence) > 0)
