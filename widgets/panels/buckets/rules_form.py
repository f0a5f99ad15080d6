"""The pair rules, to adjust."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from scenewright.core.graph.rules import MAX_WINDOW, PairRules
from scenewright.widgets.common.controls import STRETCH, column, label, row, tool_button
from scenewright.widgets.panels.buckets.editor import LabelEditor

_SWITCHES = {
    "same_bucket": ("Only within a bucket", "Keep apart ground and transition photos that share no bucket."),
    "aerial_buckets": (
        "Buckets hold in the air too",
        "Aerial photos that have buckets keep to them and to the window.",
    ),
    "transition_with_aerial": ("Transition with aerial", "Allow all pairs of a transition and an aerial photo."),
    "aerial_with_aerial": ("Aerial with aerial", "Allow all pairs of aerial photos."),
    "ground_with_aerial": ("Ground with aerial", "Pair them by retrieval even where a transition sequence links them."),
    "loop_closures": ("Loop closures", "Pair frames far apart in a sequence, if they pass the doppelganger check."),
    "retrieval": ("Unlabelled photos by retrieval", "Such pairs must pass the doppelganger check."),
}


class RulesForm(QWidget):
    def __init__(self, editor: LabelEditor) -> None:
        super().__init__()
        self._editor = editor
        self.frames_apart = QSpinBox(minimum=1, maximum=MAX_WINDOW, suffix=" apart")
        self.frames_apart.setKeyboardTracking(False)
        self.frames_apart.valueChanged.connect(partial(self._change, "window"))
        self.switches = {field: QCheckBox(text) for field, (text, _) in _SWITCHES.items()}
        for field, switch in self.switches.items():
            switch.setToolTip(_SWITCHES[field][1])
            switch.clicked.connect(lambda _=False, field=field: self._change(field, self.switches[field].isChecked()))
        self.reset_button = tool_button(
            "Defaults", "restore", lambda _: editor.edit(lambda labels: labels.set_rules(PairRules()))
        )
        layout = column(
            row(label("Pair rules", "heading"), STRETCH, self.reset_button),
            row(label("Ordered frames at most"), STRETCH, self.frames_apart),
            *self.switches.values(),
        )
        layout.setSpacing(3)
        self.setLayout(layout)

    def show_rules(self, rules: PairRules) -> None:
        with QSignalBlocker(self.frames_apart):
            self.frames_apart.setValue(rules.window)
        for field, switch in self.switches.items():
            switch.setChecked(getattr(rules, field))
        self.reset_button.setEnabled(rules != PairRules())

    def _change(self, field: str, value: Any) -> None:
        self._editor.edit(lambda labels: labels.set_rules(replace(labels.rules, **{field: value})))
