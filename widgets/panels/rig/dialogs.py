"""The forms that import intrinsics and define or import a rig. One that is refused stays open, and says why."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QLineEdit,
    QListWidget,
    QWidget,
)

from scenewright.core.formats.intrinsics import read_intrinsics
from scenewright.core.formats.rig_files import read_rigs
from scenewright.core.stages.rigs import Rigs
from scenewright.widgets.common.controls import label
from scenewright.widgets.common.form_dialog import FormDialog

_LOCK = "Lock the intrinsics, so that calibration keeps them exactly"


def _folders(rigs: Rigs) -> list[str]:
    names = (photo.name.rpartition("/") for photo in rigs.project.photos if not photo.rig_slot)
    return sorted({folder + slash for folder, slash, _ in names if folder})


def _choice(items: list[str], text: str, placeholder: str = "") -> QComboBox:
    """Any text may be typed."""
    box, line = QComboBox(editable=True), QLineEdit(placeholderText=placeholder)
    box.setLineEdit(line)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.addItems(items)
    box.setCurrentIndex(-1)
    box.setEditText(text)
    return box


class IntrinsicsDialog(FormDialog):
    def __init__(self, parent: QWidget, rigs: Rigs, path: Path) -> None:
        cameras = list(read_intrinsics(path, fisheye=False))
        super().__init__(parent, "Import intrinsics", f"Which photos does {path.name} describe?", self._import)
        self._rigs, self._path = rigs, path
        self.photos = _choice([f"{folder}*" for folder in _folders(rigs)], "", "All, or a pattern such as left/*")
        self.device = _choice(sorted({each.device for each in rigs.project.photos if each.device}), "", "Any")
        self.camera, self.model, self.lock = QComboBox(), QComboBox(), QCheckBox(_LOCK)
        self.camera.addItem("Each for the folder of its name", "")
        for name in cameras:
            self.camera.addItem(name, name)
        for text, fisheye in ("As the file says", None), ("Pinhole", False), ("Fisheye", True):
            self.model.addItem(text, fisheye)
        rows = {"Camera": self.camera, "Photos": self.photos, "Device": self.device, "Lens": self.model, "": self.lock}
        self.add_rows(rows)
        self.form.setRowVisible(self.camera, len(cameras) > 1)

    def _import(self) -> None:
        self._rigs.import_intrinsics(
            self._path,
            list(filter(None, [self.photos.currentText().strip()])),
            device=self.device.currentText(),
            camera=self.camera.currentData(),
            lock=self.lock.isChecked(),
            fisheye=self.model.currentData(),
        )


class ImportRigDialog(FormDialog):
    def __init__(self, parent: QWidget, rigs: Rigs, path: Path) -> None:
        filed = [sensor for rig in read_rigs(path) for sensor in rig]
        super().__init__(parent, "Import a rig", f"Which folder holds each camera of {path.name}?", self._import)
        self._rigs, self._path, folders = rigs, path, _folders(rigs)
        self.sensors, self.lock = [_choice(folders, sensor.prefix) for sensor in filed], QCheckBox(_LOCK)
        for sensor, box in zip(filed, self.sensors, strict=True):
            self.form.addRow(label(sensor.prefix), box)
        self.form.addRow("", self.lock)
        self.form.setRowVisible(self.lock, any(sensor.camera for sensor in filed))

    def _import(self) -> None:
        folders = [box.currentText().strip() for box in self.sensors]
        self._rigs.import_rig(self._path, folders, lock=self.lock.isChecked())


class DefineRigDialog(FormDialog):
    def __init__(self, parent: QWidget, rigs: Rigs) -> None:
        hint = "Choose each camera’s folder. Photos with equal names in them are taken to be from one instant."
        super().__init__(parent, "Define a rig", hint, self._define)
        taken = {rig.name for rig in rigs.listing().rigs}
        name = next(each for n in range(1, len(taken) + 2) if (each := f"rig {n}") not in taken)
        self._rigs, self.name, self.folders = rigs, QLineEdit(name), QListWidget()
        self.folders.setSelectionMode(QListWidget.SelectionMode.MultiSelection)
        self.folders.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.folders.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.folders.addItems(_folders(rigs))
        self.prefixes = QLineEdit(placeholderText="Or how their names start, such as left_, right_")
        self.baseline = QDoubleSpinBox(decimals=4, maximum=10_000, singleStep=0.01, suffix=" m")
        self.baseline.setSpecialValueText("Not measured")
        self.baseline.setToolTip("The distance between the first two cameras. It puts the model in metres.")
        self.add_rows({"Name": self.name, "Cameras": self.folders, "": self.prefixes, "Baseline": self.baseline})

    def _define(self) -> None:
        chosen = [item.text() for item in sorted(self.folders.selectedItems(), key=self.folders.row)]
        typed = filter(None, map(str.strip, self.prefixes.text().split(",")))
        self._rigs.define_rig(self.name.text(), [*chosen, *typed], self.baseline.value() or None)
