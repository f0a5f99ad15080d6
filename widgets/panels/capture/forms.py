"""Forms for a sequence's labels, and for how its videos and panoramas are cut."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QFormLayout, QLineEdit, QWidget

from scenewright.core.capture.options import LIMITS, CaptureOptions, Projection
from scenewright.core.graph.sequences import Role
from scenewright.core.stages.capture import SequenceReport
from scenewright.widgets.common.controls import button, label, plain_tooltip

ROLES = [None, *Role]
_TITLE_PX = 250
_LOOKS = ["day", "dusk", "night", "spring", "summer", "autumn", "winter"]
# By field: title, unit, steps of the box per unit of the option, what 0 means, and a tip.
_VIDEO = {
    "change": ("View change", " %", 100, "every frame", "How far the view moves from one picked frame to the next"),
    "max_gap_s": ("At least every", " s", 1, "off", "Pick a frame this often even if the view stands still"),
    "start_s": ("From", " s", 1, "the start", "Use nothing before this time"),
    "end_s": ("To", " s", 1, "the end", "Use nothing after this time"),
}
_PANORAMA = {
    "faces": ("Faces", "", 1, "", "How many, round the horizon"),
    "fov_deg": ("Width", "°", 1, "", "Of each face"),
    "above_deg": ("Above horizon", "°", 1, "", "Lower this to leave out more sky"),
    "below_deg": ("Below horizon", "°", 1, "", "Lower this to leave out the operator or the tripod"),
}


def _form(owner: QWidget) -> QFormLayout:
    form = QFormLayout(owner)
    form.setContentsMargins(0, 0, 0, 0)
    return form


class LabelForm(QWidget):
    role_chosen = Signal(object)
    time_typed = Signal(str)
    appearance_typed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._title, self.facts, self.notes = label(role="heading", wrap=True), *(label(wrap=True) for _ in range(2))
        self.facts.setProperty("role", "muted")
        self.role, self.time = QComboBox(), QLineEdit(placeholderText="YYYY-MM-DD HH:MM")
        self.role.addItems([(role or "no role").capitalize() for role in ROLES])
        self.time.setToolTip("When it starts. Clear it to go back to what the files say")
        self.appearance = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.appearance.setLineEdit(typed := QLineEdit(placeholderText="season, day or night"))
        self.appearance.setCompleter(None)  # type: ignore[arg-type]
        form = _form(self)
        for whole in self._title, self.facts:
            whole.setMinimumWidth(1)
            form.addRow(whole)
        form.addRow("Role", self.role)
        form.addRow("Captured", self.time)
        form.addRow("Appearance", self.appearance)
        form.addRow(self.notes)
        self.role.activated.connect(lambda at: self.role_chosen.emit(ROLES[at]))
        self.time.editingFinished.connect(lambda: _pass_on(self.time, self.time_typed.emit))
        typed.editingFinished.connect(lambda: _pass_on(typed, self.appearance_typed.emit))
        self.appearance.textActivated.connect(self.appearance_typed)

    def show_report(self, report: SequenceReport, looks_in_use: list[str]) -> None:
        self._title.setText(self._title.fontMetrics().elidedText(report.name, Qt.TextElideMode.ElideLeft, _TITLE_PX))
        self._title.setToolTip(plain_tooltip(report.name))
        self.facts.setText(", ".join(report.counts))
        self.notes.setText("\n".join(report.notes))
        self.notes.setProperty("role", "warning" if report.problems else "muted")
        self.notes.style().polish(self.notes)
        self.role.setCurrentIndex(ROLES.index(report.role))
        self.time.setText(report.captured or "")
        self.appearance.clear()
        self.appearance.addItems(list(dict.fromkeys([*looks_in_use, *_LOOKS])))
        self.appearance.setCurrentIndex(self.appearance.findText(report.appearance))


def _pass_on(box: QLineEdit, emit: Callable[[str], None]) -> None:
    if box.isModified():
        box.setModified(False)
        emit(box.text())


class CutForm(QWidget):
    applied = Signal(dict)
    """With the fields of `CaptureOptions` that were changed."""

    def __init__(self) -> None:
        super().__init__()
        self._form, self._shown, self._idle = _form(self), CaptureOptions(), True
        self.boxes: dict[str, QDoubleSpinBox] = {}
        self._headings = label("Frames from the video", "heading"), label("360 faces", "heading")
        for heading, fields in zip(self._headings, (_VIDEO, _PANORAMA), strict=True):
            self._form.addRow(heading)
            for field, (title, unit, scale, zero, tip) in fields.items():
                box = self.boxes[field] = QDoubleSpinBox(decimals=int(fields is _VIDEO), suffix=unit)
                box.setRange(*(scale * limit for limit in LIMITS[field]))
                box.setSpecialValueText(zero)
                box.setToolTip(tip)
                box.valueChanged.connect(self._show_readiness)
                self._form.addRow(title, box)
        self.projection = QComboBox()
        self.projection.addItems(["Automatic", "Ordinary", "360"])
        self.projection.setToolTip("Whether the file is an equirectangular panorama")
        self.projection.activated.connect(self._show_readiness)
        self._form.addRow("Projection", self.projection)
        self.apply_button = button("Apply", lambda: self.applied.emit(self._changes()), "refresh")
        self.apply_button.setToolTip(
            "Cut this sequence again from its files. Decisions about frames that stay are kept"
        )
        self._form.addRow(self.apply_button)

    def show_options(self, options: CaptureOptions, video: bool, panorama: bool) -> None:
        self._shown = options
        for heading, fields, wanted in zip(self._headings, (_VIDEO, _PANORAMA), (video, panorama), strict=True):
            self._form.setRowVisible(heading, wanted)
            for field, (_, _, scale, *_) in fields.items():
                self.boxes[field].setValue(scale * getattr(options, field))
                self._form.setRowVisible(self.boxes[field], wanted)
        self.projection.setCurrentIndex(list(Projection).index(options.projection))
        self._show_readiness()

    def set_idle(self, idle: bool) -> None:
        self._idle = idle
        self._show_readiness()

    def _changes(self) -> dict[str, Any]:
        changes: dict[str, Any] = {}
        for field, (_, _, scale, *_) in (_VIDEO | _PANORAMA).items():
            box = self.boxes[field]
            if abs(box.value() - scale * getattr(self._shown, field)) > 0.51 * 10 ** -box.decimals():
                changes[field] = round(box.value()) if field == "faces" else round(box.value() / scale, 4)
        projection = list(Projection)[self.projection.currentIndex()]
        return changes | ({"projection": projection} if projection is not self._shown.projection else {})

    def _show_readiness(self) -> None:
        self.apply_button.setEnabled(self._idle and bool(self._changes()))
