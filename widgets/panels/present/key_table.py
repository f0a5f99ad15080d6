"""A path's keys, with the numbers that can be typed."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from scenewright.core.errors import InputError
from scenewright.core.scene.camera_path import Key
from scenewright.core.scene.splat_scene import SplatScene

_COLUMNS = {"at_s": "At, s", "fov_deg": "View, °", "time_s": "Scene, s", "look": "Look"}


class KeyTable(QTableWidget):
    edited = Signal(int, object)
    """A row, and its new key."""
    refused = Signal(str)

    def __init__(self) -> None:
        super().__init__(0, len(_COLUMNS))
        self._keys: Sequence[Key] = ()
        self.setHorizontalHeaderLabels(list(_COLUMNS.values()))
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setHighlightSections(False)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setMinimumHeight(110)
        self.itemChanged.connect(self._read)

    def show_keys(self, keys: Sequence[Key], scene: SplatScene, editable: bool) -> None:
        self.setEditTriggers(
            self.EditTrigger.DoubleClicked | self.EditTrigger.EditKeyPressed
            if editable
            else self.EditTrigger.NoEditTriggers
        )
        self.setColumnHidden(2, not scene.motion)
        self.setColumnHidden(3, not scene.looks)
        if keys != self._keys:
            self._keys = keys
            self._fill()

    def _fill(self) -> None:
        was_blocked = self.blockSignals(True)
        self.setRowCount(len(self._keys))
        for line, key in enumerate(self._keys):
            for place, value in enumerate(getattr(key, field) for field in _COLUMNS):
                if not (item := self.item(line, place)):
                    self.setItem(line, place, item := QTableWidgetItem())
                    item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                item.setText("" if value is None else f"{value:.2f}")
        self.blockSignals(was_blocked)

    def _read(self, item: QTableWidgetItem) -> None:
        try:
            if not isfinite(value := float(item.text().replace(",", ".").rstrip(" s°"))):
                raise ValueError
            typed: dict[str, Any] = {list(_COLUMNS)[item.column()]: value}
            self.edited.emit(item.row(), replace(self._keys[item.row()], **typed))
        except ValueError:
            self.refused.emit(f"{item.text()} is not a number")
        except InputError as error:
            self.refused.emit(f"Not changed: {error}")
        self._fill()
