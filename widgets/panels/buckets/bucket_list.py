"""The buckets with their keys and sizes. Frames are dropped on them."""

from collections import Counter

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QDragEnterEvent, QDragMoveEvent, QDropEvent, QIcon, QPixmap
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from scenewright.core.stages.sequences import Labels
from scenewright.widgets.common.controls import STRETCH, column, label, row, tool_button
from scenewright.widgets.common.filmstrip import DRAGGED_FRAMES
from scenewright.widgets.common.theme import colour
from scenewright.widgets.panels.buckets.asking import ask_for_text
from scenewright.widgets.panels.buckets.editor import LabelEditor
from scenewright.widgets.panels.buckets.tags import bucket_colour

KEYED_BUCKETS = 9
_ROWS_IN_VIEW = 7


class _DropTargets(QTreeWidget):
    dropped = Signal(int, bool)
    """The row, and whether Alt or Ctrl was held."""

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasFormat(DRAGGED_FRAMES))

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        self.setCurrentIndex(index := self.indexAt(event.position().toPoint()))
        event.setAccepted(index.isValid())

    def dropEvent(self, event: QDropEvent) -> None:
        if (index := self.indexAt(event.position().toPoint())).isValid():
            event.acceptProposedAction()
            adding = Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.ControlModifier
            self.dropped.emit(index.row(), bool(event.modifiers() & adding))


class BucketList(QWidget):
    chosen = Signal(object, bool)
    """A bucket's name, or None for no bucket, and whether the frames keep their other buckets."""
    finished_typing = Signal()

    def __init__(self, editor: LabelEditor) -> None:
        super().__init__()
        self._editor = editor
        self._names: list[str | None] = []
        self.list = _DropTargets()
        self.list.setColumnCount(3)
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setAcceptDrops(True)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setStyleSheet("QTreeView::item { padding: 4px; }")
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.list.header().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.list.setToolTip(
            "Drop frames on a bucket, double-click it or press its key. With Alt they keep their others."
        )
        self.new_name = QLineEdit(placeholderText="Name a new bucket, then Enter")
        self.rename_button = tool_button("Rename", "pencil-outline", lambda _: self._rename())
        self.remove_button = tool_button("Remove", "delete-outline", lambda _: self._remove())
        heading = row(label("Buckets", "heading"), STRETCH, self.rename_button, self.remove_button)
        heading.setSpacing(0)
        self.setLayout(column(heading, self.list, self.new_name))

        self.list.dropped.connect(lambda at, adding: self.chosen.emit(self._names[at], adding))
        self.list.doubleClicked.connect(lambda index: self.chosen.emit(self._names[index.row()], False))
        self.list.itemSelectionChanged.connect(self._enable)
        self.new_name.returnPressed.connect(self._add)

    def show_labels(self, labels: Labels) -> None:
        (sets, set_of), sizes = labels.bucket_sets, Counter[str | None]()
        for names, size in zip(sets, np.bincount(set_of, minlength=len(sets)).tolist(), strict=True):
            sizes.update(dict.fromkeys(names or [None], size))
        if (listed := [*labels.buckets, None]) != self._names:
            self.list.clear()
            self._names = listed
            self.list.addTopLevelItems([self._item(number, name) for number, name in enumerate(listed)])
            self.list.setFixedHeight(min(len(listed), _ROWS_IN_VIEW) * self.list.sizeHintForRow(0) + 4)
        for number, name in enumerate(listed):
            if item := self.list.topLevelItem(number):
                item.setText(2, f"{sizes[name]:,}")
        self._enable()

    @staticmethod
    def _item(number: int, name: str | None) -> QTreeWidgetItem:
        key = "0" if name is None else str(number + 1) if number < KEYED_BUCKETS else ""
        item, swatch = QTreeWidgetItem([key, name or "No bucket"]), QPixmap(14, 14)
        swatch.fill(QColor(bucket_colour(number)) if name else colour("muted").darker(130))
        item.setIcon(0, QIcon(swatch))
        item.setTextAlignment(2, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        return item

    def _current(self) -> str | None:
        rows = self.list.selectionModel().selectedRows()
        return self._names[rows[0].row()] if rows else None

    def _enable(self) -> None:
        for each in self.rename_button, self.remove_button:
            each.setEnabled(self._current() is not None)

    def _add(self) -> None:
        typed = self.new_name.text().strip()
        if typed and not self._editor.edit(lambda labels: labels.add_bucket(typed)):
            return
        self.new_name.clear()
        self.finished_typing.emit()

    def _rename(self) -> None:
        if old := self._current():
            ask_for_text(
                self, "Rename bucket", old, lambda new: self._editor.edit(lambda labels: labels.rename_bucket(old, new))
            )

    def _remove(self) -> None:
        if old := self._current():
            self._editor.edit(lambda labels: labels.rename_bucket(old, None))
