"""A sortable table over columns of any length, with a tick box in the first."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableView

from scenewright.core.arrays import Array
from scenewright.widgets.common.theme import colour

_Index = QModelIndex | QPersistentModelIndex
_Role, _ROOT = Qt.ItemDataRole, QModelIndex()
_MEASURED_ROWS = 50


@dataclass(frozen=True, eq=False)
class Column:
    title: str
    values: Array
    """Numbers, with NaN for none."""
    words: Sequence[str] | None = None
    """If given, the values are places in this list."""
    digits: int = 3


class Rows(QAbstractTableModel):
    toggled = Signal(int, bool)

    def __init__(self) -> None:
        super().__init__()
        self.columns: list[Column] = []
        self.order: Array = np.zeros(0, int)
        self._ticked = self._tickable = np.zeros(0, bool)
        self._sorting = 0, Qt.SortOrder.AscendingOrder

    def show(self, columns: list[Column], ticked: Array, tickable: Array) -> None:
        """The same rows keep their places, so that none jumps from under the pointer."""
        same = len(self.order) > 0 and np.array_equal(self.columns[0].values, columns[0].values)
        if not same:
            self.beginResetModel()
        self.columns, self._ticked, self._tickable = columns, ticked, tickable
        if same:
            self.dataChanged.emit(self.index(0, 0), self.index(len(self.order) - 1, len(columns) - 1))
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(columns) - 1)
        else:
            self.order = self._sorted()
            self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorting = column, order
        if self.columns:
            self.beginResetModel()
            self.order = self._sorted()
            self.endResetModel()

    def _sorted(self) -> Array:
        column = self.columns[self._sorting[0]]
        keys = np.argsort(np.argsort(column.words))[column.values] if column.words else column.values
        return np.argsort(keys if self._sorting[1] == Qt.SortOrder.AscendingOrder else -keys, kind="stable")

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        return self.columns[section].title if across and role == _Role.DisplayRole else None

    def flags(self, index: _Index) -> Qt.ItemFlag:
        tickable = index.column() == 0 and self._tickable[self.order[index.row()]]
        return super().flags(index) | (Qt.ItemFlag.ItemIsUserCheckable if tickable else Qt.ItemFlag.NoItemFlags)

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        row, column = self.order[index.row()], self.columns[index.column()]
        value = column.values[row]
        if role == _Role.DisplayRole:
            return column.words[value] if column.words else "" if np.isnan(value) else f"{value:,.{column.digits}f}"
        if role == _Role.CheckStateRole and index.column() == 0 and self._tickable[row]:
            return Qt.CheckState.Checked if self._ticked[row] else Qt.CheckState.Unchecked
        if role == _Role.TextAlignmentRole and not column.words:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        return colour("muted") if role == _Role.ForegroundRole and not self._ticked[row] else None

    def setData(self, index: _Index, value: Any, role: int = _Role.EditRole) -> bool:
        self.toggled.emit(int(self.order[index.row()]), Qt.CheckState(value) == Qt.CheckState.Checked)
        return True


class Table(QTableView):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.rows = Rows()
        self.setModel(self.rows)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setResizeContentsPrecision(_MEASURED_ROWS)
        self.rows.modelReset.connect(self._widen_names)
        self.horizontalHeader().setHighlightSections(False)
        self.setSortingEnabled(True)
        self.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        self.selectionModel().currentRowChanged.connect(self._choose)

    @property
    def current(self) -> int | None:
        return int(self.rows.order[self.currentIndex().row()]) if self.currentIndex().isValid() else None

    def _widen_names(self) -> None:
        if self.horizontalHeader().count():
            self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    def _choose(self) -> None:
        if self.current is not None:
            self.chosen.emit(self.current)
