"""Role, order, split and join, for the sequences that have selected frames."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from scenewright.core.graph.sequences import Role, Sequence
from scenewright.core.stages.sequences import Labels
from scenewright.widgets.common.controls import STRETCH, row, tool_button
from scenewright.widgets.common.filmstrip import Filmstrip, Strip
from scenewright.widgets.panels.buckets.asking import ask_for_text
from scenewright.widgets.panels.buckets.editor import LabelEditor

_ROLES = [None, *Role]


def strip_of(sequence: Sequence) -> Strip:
    role = sequence.role or (f"no role (looks {sequence.proposed_role})" if sequence.proposed_role else "no role")
    order = "ordered" if sequence.ordered else "unordered"
    frames = f"{len(sequence.photos):,} frame{'s' * (len(sequence.photos) != 1)}"
    return Strip(sequence.name, f"{frames}  ·  {role}  ·  {order}", sequence.photos)


class SequenceBar(QWidget):
    def __init__(self, editor: LabelEditor, filmstrip: Filmstrip) -> None:
        super().__init__()
        self._editor, self._filmstrip = editor, filmstrip
        self._chosen: list[Sequence] = []
        """In the order in which they were picked, which is the order of a join."""
        self.role, self.ordered = QComboBox(placeholderText="Role"), QCheckBox("Ordered")
        self.role.addItems([(role or "no role").capitalize() for role in _ROLES])
        self.role.setToolTip("A transition is a drone rising from the ground")
        self.ordered.setToolTip("The frames are in order of capture")
        self.split_button = tool_button("Split", "content-cut", lambda _: self._split())
        self.split_button.setToolTip("Start a new sequence at the current frame (S)")
        self.join_button = tool_button("Join", "link-variant", lambda _: self._join())
        self.join_button.setToolTip("Ctrl-click the sequences' titles in order, then join them end to end (J)")
        self.rename_button = tool_button("Rename", "pencil-outline", lambda _: self._rename())
        self.proposed_button = tool_button(
            "Use proposed roles", "auto-fix", lambda _: editor.edit(Labels.accept_proposed_roles)
        )
        for each in self.role, self.ordered:
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        buttons = self.split_button, self.join_button, self.rename_button
        self.setLayout(row(self.role, self.ordered, *buttons, STRETCH, self.proposed_button, margin=6))

        self.role.activated.connect(lambda at: editor.edit(lambda labels: labels.set_role(self._chosen, _ROLES[at])))
        self.ordered.clicked.connect(
            lambda: editor.edit(lambda labels: labels.set_ordered(self._chosen, self.ordered.isChecked()))
        )

    def show_labels(self, labels: Labels) -> None:
        sequences, current = labels.sequences, self._filmstrip.current
        numbers = np.flatnonzero(np.bincount(labels.policy.sequence_of[self._filmstrip.selected]))
        numbers = np.zeros(1, int) if len(sequences) == 1 else numbers
        rank = {sequence: place for place, sequence in enumerate(self._chosen)}
        self._chosen = sorted((sequences[number] for number in numbers), key=lambda each: rank.get(each, len(rank)))
        roles = {sequence.role for sequence in self._chosen}
        self.role.setCurrentIndex(_ROLES.index(roles.pop()) if len(roles) == 1 else -1)
        self.role.setEnabled(bool(self._chosen))
        self.ordered.setChecked(bool(self._chosen) and all(sequence.ordered for sequence in self._chosen))
        self.ordered.setEnabled(bool(self._chosen) and not labels.options.unordered)
        self.split_button.setEnabled(current is not None and int(labels.sequence_of(current).photos[0]) != current)
        self.join_button.setEnabled(len(self._chosen) > 1)
        self.rename_button.setEnabled(len(self._chosen) == 1)
        self.proposed_button.setVisible(any(each.proposed_role and not each.role for each in sequences))

    def _split(self) -> None:
        if (photo := self._filmstrip.current) is not None:
            self._editor.edit(lambda labels: labels.split(photo))

    def _join(self) -> None:
        self._editor.edit(lambda labels: labels.join(self._chosen))

    def _rename(self) -> None:
        old = self._chosen[0]
        ask_for_text(
            self, "Rename sequence", old.name, lambda new: self._editor.edit(lambda labels: labels.rename(old, new))
        )
