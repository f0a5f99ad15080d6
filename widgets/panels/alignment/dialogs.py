"""Choosing a block's photos, and typing in a point's coordinates or a scale bar's length."""

from collections.abc import Callable

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QLocale, QStringListModel, Qt
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QLineEdit, QListView, QListWidget, QWidget

from scenewright.core.errors import InputError
from scenewright.core.project.alignment_topics import SURVEYED, Surveyed
from scenewright.core.project.project import Project
from scenewright.core.stages.alignment import Alignment
from scenewright.core.stages.review import Curation
from scenewright.widgets.common.controls import label
from scenewright.widgets.common.form_dialog import FormDialog

_ROLES = ["Tie point: joins blocks or ends a scale bar", "Control point", "Check point"]
_MIN_PHOTOS = 2


class BlockDialog(FormDialog):
    def __init__(self, parent: QWidget, project: Project, name: str, start: Callable[[str, list[str]], None]) -> None:
        hint = "Drag or Shift-click to choose its photos. Blocks that share two photos or more align by themselves."
        super().__init__(parent, "Calibrate a block", hint, self._calibrate)
        self._curation, self._start = Curation(project), start
        sequences = self._curation.labels.sequences
        self._sizes = [len(each.photos) for each in sequences]
        self._names = [project.photos[at].name for each in sequences for at in each.photos.tolist()]
        self.name, self.glob = QLineEdit(name), QLineEdit(placeholderText="Also these, by a pattern such as north/*")
        self.sequences, self.photos, self._count = QListWidget(), QListView(uniformItemSizes=True), label(role="muted")
        self.sequences.addItems([f"{each.name} · {len(each.photos):,} photos" for each in sequences])
        self.sequences.setMaximumHeight(110)
        self.photos.setModel(QStringListModel(self._names, self))
        self.photos.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.photos.setMinimumHeight(260)
        for view in self.sequences, self.photos:
            view.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
            view.setTextElideMode(Qt.TextElideMode.ElideLeft)
            view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.add_rows({"Name": self.name, "Sequences": self.sequences, "Photos": self.photos, "": self._count})
        self.form.addRow("", self.glob)
        self.form.setRowVisible(self.sequences, len(sequences) > 1)
        self.sequences.itemSelectionChanged.connect(self._choose_sequences)
        self.photos.selectionModel().selectionChanged.connect(self._show_count)
        self._show_count()

    def _choose_sequences(self) -> None:
        chosen, rows = QItemSelection(), self.photos.model()
        for at in (index.row() for index in self.sequences.selectedIndexes()):
            first = sum(self._sizes[:at])
            chosen.select(rows.index(first, 0), rows.index(first + self._sizes[at] - 1, 0))
            self.photos.scrollTo(rows.index(first, 0), QListView.ScrollHint.PositionAtTop)
        self.photos.selectionModel().select(chosen, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def _chosen(self) -> set[str]:
        spans = self.photos.selectionModel().selection().toList()
        return {name for span in spans for name in self._names[span.top() : span.bottom() + 1]}

    def _show_count(self) -> None:
        self._count.setText(f"{len(self._chosen()):,} of {len(self._names):,} chosen")

    def _calibrate(self) -> None:
        matched = self._curation.matching(filter(None, [self.glob.text().strip()]))
        if len(names := self._chosen().union(map(self._curation.name_of, matched))) < _MIN_PHOTOS:
            raise InputError(f"Choose at least {_MIN_PHOTOS} photos.")
        self._start(self.name.text(), sorted(names))


class PointDialog(FormDialog):
    def __init__(self, parent: QWidget, alignment: Alignment, name: str) -> None:
        """With no `name`, it adds a point."""
        hint = "Control points place the model, and check points test it. Mark each in two photos or more."
        super().__init__(parent, "Point", hint, lambda: alignment.set_point(self.name.text(), self._surveyed()))
        surveyed, taken = alignment.decisions.of(SURVEYED).get(name), alignment.point_names()
        free = next(each for n in range(len(taken) + 1) if (each := f"point {n + 1}") not in taken)
        self.name, self.role = QLineEdit(name or free, readOnly=bool(name)), QComboBox()
        self.crs = QLineEdit((surveyed or alignment.settings).crs, placeholderText="Such as EPSG:32615")
        self.numbers = list(map(_number, surveyed.position if surveyed else (0, 0, 0), (9, 9, 4)))
        self.role.addItems(_ROLES)
        self.role.currentIndexChanged.connect(self._enable)
        self.role.setCurrentIndex(1 + surveyed.check if surveyed else 0)
        self._enable()
        axes = dict(zip(["Easting or longitude", "Northing or latitude", "Height"], self.numbers, strict=True))
        self.add_rows({"Name": self.name, "Role": self.role, "Coordinate system": self.crs, **axes})

    def _surveyed(self) -> Surveyed | None:
        x, y, z = (box.value() for box in self.numbers)
        role = self.role.currentIndex()
        return Surveyed((x, y, z), self.crs.text().strip(), role == 2) if role else None

    def _enable(self) -> None:
        for field in self.crs, *self.numbers:
            field.setEnabled(self.role.currentIndex() > 0)


class ScaleBarDialog(FormDialog):
    def __init__(self, parent: QWidget, alignment: Alignment) -> None:
        def save() -> None:
            alignment.set_scale_bar(self.ends[0].currentText(), self.ends[1].currentText(), self.length.value())

        super().__init__(parent, "Scale bar", "The measured distance between two marked points. 0 removes it.", save)
        self.ends, self.length = (QComboBox(), QComboBox()), _number(1, 4, low=0)
        for index, end in enumerate(self.ends):
            end.addItems(alignment.point_names())
            end.setCurrentIndex(index)
        self.add_rows({"From": self.ends[0], "To": self.ends[1], "Metres": self.length})


def _number(value: float, decimals: int, low: float = -1e8) -> QDoubleSpinBox:
    box = QDoubleSpinBox(decimals=decimals, minimum=low, maximum=1e8)
    box.setLocale(QLocale.c())
    box.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
    box.setValue(value)
    return box
