"""Chooses a repairer and starts a repair, or trains on the repairs that have been reviewed."""

from pathlib import Path

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from scenewright.core.errors import InputError
from scenewright.core.project.project import Status
from scenewright.core.repair.options import BUILT_IN, DIFIX, DIFIX_LICENCE, RepairOptions
from scenewright.core.stages.deferred import deferred
from scenewright.widgets.common.controls import STRETCH, button, column, label, row, tool_button
from scenewright.widgets.panels.repair.state import RepairState

_USUAL = RepairOptions()


class OptionsDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Repair options")
        self.kind, self.keep_worse = QComboBox(), QCheckBox("Keep rounds that hurt real photos")
        for text, name in ("Built in, fitted to this scene", BUILT_IN), ("Difix", DIFIX), ("Image-to-image model", ""):
            self.kind.addItem(text, name)
        self.rounds = QSpinBox(minimum=1, maximum=12, value=_USUAL.rounds)
        self.model, self.prompt = QLineEdit(placeholderText="Hub name or folder"), QLineEdit(_USUAL.prompt)
        self.strength = QDoubleSpinBox(minimum=0.05, maximum=1, singleStep=0.05, value=_USUAL.strength)
        self.python = QLineEdit(placeholderText="In an environment with Difix's requirements")
        self.source = QLineEdit(placeholderText="A clone of nv-tlabs/Difix3D")
        self.weights, self.trust = (
            QLineEdit(_USUAL.difix_weights),
            QCheckBox("Run the code that comes with the weights"),
        )
        self._rows: dict[str, dict[QWidget, str]] = {
            "": {self.model: "Model", self.prompt: "Prompt", self.strength: "Strength"},
            DIFIX: {self.python: "Python", self.source: "Source", self.weights: "Weights", self.trust: ""}
            | {label(DIFIX_LICENCE, "warning"): ""},
        }
        self._form, close = QFormLayout(), QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        common: dict[QWidget, str] = {self.rounds: "Steps outward", self.keep_worse: "", self.kind: "Repairer"}
        for field, text in (common | self._rows[""] | self._rows[DIFIX]).items():
            self._form.addRow(text, field)
        self.setLayout(column(self._form, STRETCH, close, margin=16))
        self.setMinimumWidth(460)
        close.rejected.connect(self.reject)
        self.kind.currentIndexChanged.connect(self._show_rows)
        self._show_rows()

    def options(self, seconds: float, review: bool, time_s: float | None) -> RepairOptions:
        python, source = (
            Path(each.text().strip()).expanduser() if each.text() else None for each in (self.python, self.source)
        )
        return RepairOptions(
            seconds=seconds,
            rounds=self.rounds.value(),
            repairer=self.kind.currentData() or self.model.text().strip(),
            review=review,
            keep_worse=self.keep_worse.isChecked(),
            time_s=time_s,
            prompt=self.prompt.text(),
            strength=self.strength.value(),
            difix_python=python,
            difix_source=source,
            difix_weights=self.weights.text().strip(),
            trust_remote_code=self.trust.isChecked(),
        )

    def _show_rows(self) -> None:
        for kind, fields in self._rows.items():
            for field in fields:
                self._form.setRowVisible(field, kind == self.kind.currentData())


class Launcher(QWidget):
    def __init__(self, state: RepairState) -> None:
        super().__init__()
        self._state, self._session, self.dialog = state, state.session, OptionsDialog(self)
        self.seconds = QSpinBox(minimum=1, maximum=86_400, value=round(_USUAL.seconds), singleStep=30, suffix=" s")
        self.seconds.setToolTip("For all the steps outward, fitting the repairer included")
        self.review = QCheckBox("Review before training")
        self.review.setChecked(True)
        self.start = button("Repair", self._start, "auto-fix", primary=True)
        self.start.setToolTip("Ctrl+R")
        self._stale = label("The splats are out of date. Train again in the Scene workspace.", "warning", wrap=True)
        options = tool_button("Options", "tune-variant", lambda _: self.dialog.open())
        heading = row(label("Repair", "heading"), STRETCH, options)
        self.setLayout(column(heading, row(self.review, STRETCH, self.seconds), self.start, self._stale))
        state.changed.connect(self._refresh)

    def _start(self) -> None:
        playback = self._session.playback
        try:
            options = self.dialog.options(self.seconds.value(), self.review.isChecked(), playback.time_s)
        except InputError as error:
            self._session.failed.emit(str(error))
        else:
            self._session.jobs.start("Repairing", deferred("repair:repair", self._state.document.path, options))

    def _refresh(self) -> None:
        rounds, project, running = self._state.rounds, self._state.document.project, self._session.jobs.running
        if not rounds or not project:
            return
        text, stale = "Repair", project.training_status() is not Status.CURRENT
        if waiting := rounds.waiting:
            accepted = sum(rounds.verdict(each).accepted for each in waiting.generated)
            chosen = f"{accepted} of {count} repairs" if (count := len(waiting.generated)) > 1 else "this repair"
            text = f"Train on {chosen}" if accepted else "Drop this round"
        self.start.setText("Working…" if running else text)
        self.start.setShortcut("Ctrl+R")  # a new text clears it
        self.start.setEnabled(not running and not stale)
        self._stale.setVisible(stale)
