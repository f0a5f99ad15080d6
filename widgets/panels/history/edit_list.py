"""The decision log as a list, the newest first."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QFont

from scenewright.core.project.decisions import Decisions, Edit
from scenewright.core.stages.review import local_time
from scenewright.widgets.common.controls import plain_tooltip
from scenewright.widgets.common.theme import colour, icon

_Role = Qt.ItemDataRole
_Index = QModelIndex | QPersistentModelIndex


class EditList(QAbstractListModel):
    """Edits that came from other people are listed under the merge that brought them, with their own signatures."""

    def __init__(self) -> None:
        super().__init__()
        self._decisions: Decisions | None = None
        self._read = 0
        self._rows: list[tuple[Edit, Edit]] = []
        """Each edit, and the one with which it is undone."""
        self._in_force: set[str] = set()
        self._icons = {name: icon(name) for name in ("undo", "redo", "source-merge", "check", "close")}

    def follow(self, decisions: Decisions | None) -> None:
        self.beginResetModel()
        if decisions is not self._decisions:
            self._decisions, self._read, self._rows = decisions, 0, []
        if decisions:
            for whole in decisions.history[self._read :]:
                self._rows += [(edit, whole) for edit in (*whole.parts, whole)]
            self._read, self._in_force = len(decisions.history), {edit.id for edit in decisions.done}
        self.endResetModel()

    def rowCount(self, parent: _Index = QModelIndex()) -> int:  # noqa: B008
        return len(self._rows)

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        edit, whole = self._rows[-1 - index.row()]
        step = "undo" if edit.undoes else "redo" if edit.redoes else ""
        undone = not step and whole.id not in self._in_force
        title, signed = edit.label + " (undone)" * undone, f"{edit.author} · {local_time(edit.time)}"
        note = f"“{edit.note}”" if edit.note else ""
        if role == _Role.DisplayRole:
            return "\n".join(" ".join(line.split()) for line in (f"{title} {note}", signed))
        if role in (_Role.AccessibleTextRole, _Role.ToolTipRole):
            in_full = f"{title}\n{signed}\n{note}".strip()
            return plain_tooltip(in_full) if role == _Role.ToolTipRole else in_full
        if role == _Role.DecorationRole:
            return self._icons[step or ("close" if undone else "check" if edit is whole else "source-merge")]
        if role == _Role.ForegroundRole and (step or undone):
            return colour("muted")
        if role == _Role.FontRole and undone:
            font = QFont()
            font.setItalic(True)
            return font
        return None
