"""Forms for the options of calibration and training."""

from dataclasses import replace
from enum import StrEnum
from typing import Any, Generic, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QSpinBox, QWidget

from scenewright.core.errors import InputError
from scenewright.core.options import CalibrationOptions, Device, Intrinsics, Lens, Mapper, Matcher, TrainingOptions, Use

Options = TypeVar("Options", CalibrationOptions, TrainingOptions)

_PARTS = {
    "sky": "Sky",
    "ground": "Flat ground",
    "depth": "Depth",
    "refine_rig": "Refine rig",
    "traffic": "Traffic",
    "looks": "Looks",
    "exposure": "Exposure",
    "altitudes": "Ground and air",
}
_TIPS = {
    "lens": "COLMAP's camera model",
    "intrinsics": "Which photos share a lens. With auto, those of one camera do unless that fits much worse",
    "mapper": "Which of COLMAP's mappers solves the cameras",
    "hard_pair_matcher": "For the pairs in which SIFT finds little. The others download a model",
    "unordered": "Names and times say nothing about the order of capture",
    "auto_reject": "Without this, look-alike pairs are only queued for review",
    "all_pairs": "Match every photo with every other, whatever the pair rules say",
    "seconds": "For optimisation. Left automatic, it grows with the number of photos",
    "max_splats": "How many to grow to. Left automatic, it suits the time",
    "holdout_every": "Keep some photos out of training, and score the scene on them",
    "device": "gsplat on an NVIDIA GPU, or the CPU",
    "chunks": "Train a large scene in pieces, to save memory",
    "gpus": "Share the splats out over several of this machine's GPUs",
    "sky": "Model the sky at infinity",
    "ground": "Keep the ground flat and solid",
    "depth": "Start from LiDAR or stereo depth, and hold the splats to it",
    "refine_rig": "Correct the mountings of a rig's cameras, and its path",
    "traffic": "Show a drive's vehicles when they were there. Off, they are only masked",
    "looks": "Learn colours by capture time, such as seasons, or day and night",
    "exposure": "Allow for each photo's brightness and white balance",
    "altitudes": "Share the detail between ground and aerial photos",
    "refine_poses": "Also optimise the poses of the training photos",
    "dynamic": "The photos are frames of clips of one event",
}


class OptionForm(QWidget, Generic[Options]):
    """Edits some fields of an options object, and leaves the others as they were given."""

    changed = Signal()
    refused = Signal(str)

    def __init__(self, options: Options) -> None:
        super().__init__()
        self._options: Options = options
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._setters: dict[str, Any] = {}
        self._showing = False

    @property
    def options(self) -> Options:
        return self._options

    def show_options(self, options: Options) -> None:
        self._showing = True
        for field, setter in self._setters.items():
            setter(getattr(options, field))
        self._options, self._showing = options, False

    def add_choice(self, field: str, title: str, kind: type[StrEnum]) -> None:
        box, values = QComboBox(), list(kind)
        box.addItems([value.value.replace("_", " ").replace("-", " ") for value in values])
        box.currentIndexChanged.connect(lambda index: self._set(field, values[index]))
        self._setters[field] = lambda value: box.setCurrentIndex(values.index(value))
        self._add_field(field, title, box)

    def add_row(self, title: str, widget: QWidget) -> None:
        """For a setting that is no field of the options."""
        self._form.addRow(title, widget) if title else self._form.addRow(widget)

    def add_flag(self, field: str, title: str) -> None:
        self._form.addRow(self.flag(field, title))

    def flag(self, field: str, title: str) -> QCheckBox:
        """To be placed anywhere."""
        box = QCheckBox(title)
        box.setToolTip(_TIPS[field])
        box.toggled.connect(lambda checked: self._set(field, checked))
        self._setters[field] = box.setChecked
        return box

    def add_number(self, field: str, title: str, span: range, unset: tuple[str, int | None], suffix: str = "") -> None:
        """One step below `span` the box shows `unset`'s text, and the field takes its value."""
        box = QSpinBox(minimum=span.start - span.step, maximum=span.stop, singleStep=span.step, suffix=suffix)
        box.setSpecialValueText(unset[0])
        box.setGroupSeparatorShown(True)
        box.valueChanged.connect(
            lambda value: self._set(field, unset[1] if value == box.minimum() else max(value, span.start))
        )
        self._setters[field] = lambda value: box.setValue(round(value) if value else box.minimum())
        self._add_field(field, title, box)

    def _add_field(self, field: str, title: str, box: QWidget) -> None:
        self._form.addRow(title, box)
        for part in box, self._form.labelForField(box):
            part.setToolTip(_TIPS[field])

    def _set(self, field: str, value: Any) -> None:
        if self._showing:
            return
        try:
            self._options = replace(self._options, **{field: value})
        except InputError as error:
            self.show_options(self._options)
            self.refused.emit(f"Not changed: {error}")
        self.changed.emit()


def calibration_form() -> OptionForm[CalibrationOptions]:
    form = OptionForm(CalibrationOptions())
    form.add_choice("lens", "Lens", Lens)
    form.add_choice("intrinsics", "Intrinsics", Intrinsics)
    form.add_choice("mapper", "Mapper", Mapper)
    form.add_choice("hard_pair_matcher", "Hard pairs", Matcher)
    form.add_flag("unordered", "Photos are in no order")
    form.add_flag("auto_reject", "Reject clear look-alikes")
    form.add_flag("all_pairs", "Match all pairs")
    form.show_options(form.options)
    return form


def training_form() -> OptionForm[TrainingOptions]:
    form = OptionForm(TrainingOptions())
    form.add_number("seconds", "Time", range(10, 86_400, 10), ("automatic", None), " s")
    form.add_number("max_splats", "Splats", range(10_000, 100_000_000, 10_000), ("automatic", None))
    form.add_number("holdout_every", "Hold out 1 in", range(2, 1000), ("none", 0))
    form.add_choice("device", "Device", Device)
    form.add_number("chunks", "Chunks", range(1, 4096), ("automatic", None))
    form.add_number("gpus", "GPUs", range(2, 64), ("1", 1))
    for field, title in _PARTS.items():
        form.add_choice(field, title, Use)
    form.add_flag("refine_poses", "Refine poses")
    form.show_options(form.options)
    return form
