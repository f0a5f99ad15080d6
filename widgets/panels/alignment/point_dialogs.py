"""Typing in a point's coordinates, or a scale bar's length."""

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QDoubleSpinBox, QFormLayout, QLineEdit, QWidget

from scenewright.core.project.alignment_topics import Surveyed

_ROLES = ["Tie point: joins blocks or ends a scale bar", "Control point", "Check point"]


def _number(value: float, decimals: int, low: float = -1e8) -> QDoubleSpinBox:
    box = QDoubleSpinBox(decimals=decimals, minimum=low, maximum=1e8)
    box.setLocale(QLocale.c())
    box.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
    box.setValue(value)
    return box


class _Form(QDialog):
    def _fill(self, title: str, fields: dict[str, QWidget]) -> None:
        self.setWindowTitle(title)
        form = QFormLayout(self)
        for text, field in fields.items():
            form.addRow(text, field)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form.addRow(buttons)
        self.finished.connect(self.deleteLater)


class PointDialog(_Form):
    def __init__(self, parent: QWidget, name: str, surveyed: Surveyed | None, crs: str) -> None:
        super().__init__(parent)
        self.name, self.role = QLineEdit(name), QComboBox()
        self.crs = QLineEdit(surveyed.crs if surveyed else crs, placeholderText="Such as EPSG:32615")
        self.numbers = list(map(_number, surveyed.position if surveyed else (0, 0, 0), (9, 9, 4)))
        self.role.addItems(_ROLES)
        self.role.currentIndexChanged.connect(self._enable)
        self.role.setCurrentIndex(1 + surveyed.check if surveyed else 0)
        self._enable()
        axes = dict(zip(["Easting or longitude", "Northing or latitude", "Height"], self.numbers, strict=True))
        self._fill("Point", {"Name": self.name, "Role": self.role, "Coordinate system": self.crs, **axes})

    def surveyed(self) -> Surveyed | None:
        x, y, z = (box.value() for box in self.numbers)
        role = self.role.currentIndex()
        return Surveyed((x, y, z), self.crs.text().strip(), role == 2) if role else None

    def _enable(self) -> None:
        for field in self.crs, *self.numbers:
            field.setEnabled(self.role.currentIndex() > 0)


class ScaleBarDialog(_Form):
    def __init__(self, parent: QWidget, points: list[str]) -> None:
        super().__init__(parent)
        self.ends, self.length = (QComboBox(), QComboBox()), _number(1, 4, low=0)
        for index, end in enumerate(self.ends):
            end.addItems(points)
            end.setCurrentIndex(index)
        self._fill("Scale bar", {"From": self.ends[0], "To": self.ends[1], "Metres (0 removes it)": self.length})
