"""One check: what it found, its limit, and the photos, plots and tables behind it."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from scenewright.core.verification.report import Check, Report, quantity
from scenewright.widgets.common.controls import STRETCH, Part, button, column, flat_list, label, plain_tooltip, row
from scenewright.widgets.common.theme import icon
from scenewright.widgets.panels.verify.plot_view import PlotView
from scenewright.widgets.state.session import Session

_VISIBLE_ROWS = 6
_WORKSPACES = {"folds": "Doppelgangers", "georeference": "Alignment"}


class Evidence(QWidget):
    limit_edited = Signal(object)
    """None asks for the default."""

    def __init__(self, session: Session, report: Report, check: Check) -> None:
        super().__init__()
        self._selection, self.check, rule = session.selection, check, check.rule
        self._blamed = frozenset(check.photos if check in report.findings else ())
        parts: list[Part] = [label(rule.title, "heading"), label(check.finding, wrap=True)]
        if check in report.findings:
            parts.append(label(rule.advice, "warning", wrap=True))
            if workspace := _WORKSPACES.get(rule.section):
                parts.append(row(button(f"Go to {workspace}", lambda: self._go(session, workspace)), STRETCH))
        parts += [self._limit_row(), label("Advisory. " * rule.advisory + rule.why, "muted", wrap=True)]

        self.items = _table([], [[item.label, self._value(item.value), item.note] for item in check.items])
        for index, item in enumerate(check.items):
            if (line := self.items.topLevelItem(index)) and check.is_past(item.value):
                line.setIcon(1, icon("alert-outline", "warning"))
        self.items.currentItemChanged.connect(self._select_item)
        parts += [self.items] if check.items else []

        plots = sorted(
            (each for each in report.plots if each.section == rule.section), key=lambda each: each.check != check.key
        )
        self.plots = [PlotView(plot, report.limit_in(plot), self._blamed) for plot in plots]
        for view in self.plots:
            view.photo_clicked.connect(self._selection.select_photo)
            parts += [label(view.plot.title, "heading", True), view, label(view.plot.caption, "muted", wrap=True)]
        for table in (each for each in report.tables if each.section == rule.section):
            parts += [
                label(table.title, "heading"),
                _table(table.columns, table.rows),
                label(table.caption, "muted", True),
            ]
        self.setLayout(column(*parts, STRETCH, margin=12))
        self._selection.photo_changed.connect(self._highlight)

    def _value(self, value: float | None) -> str:
        return "" if value is None else quantity(value, self.check.rule.unit)

    def _limit_row(self) -> Part:
        check = self.check
        self.limit = QLineEdit(f"{check.limit:.10g}")
        self.limit.setMaximumWidth(80)
        self.limit.setAccessibleName("Limit")
        self.limit.setValidator(QRegularExpressionValidator(r"\d{1,9}([.,]\d{0,9})?|[.,]\d{1,9}"))
        self.limit.editingFinished.connect(self._finish_editing)
        self.reset = button(f"Default: {self._value(check.default_limit)}", lambda: self.limit_edited.emit(None))
        self.reset.setEnabled(check.limit != check.default_limit)
        return row(
            label("At least" if check.rule.at_least else "At most"),
            self.limit,
            label(check.rule.unit),
            self.reset,
            STRETCH,
        )

    def _finish_editing(self) -> None:
        if self.limit.isModified():
            self.limit.setModified(False)
            self.limit_edited.emit(float(self.limit.text().replace(",", ".")))

    def _select_item(self) -> None:
        photos = self.check.items[self.items.currentIndex().row()].photos
        self._selection.select_pair((photos[0], photos[1]) if len(photos) == 2 else None)
        self._selection.select_photo(photos[0] if photos else None)

    def _go(self, session: Session, workspace: str) -> None:
        if not self.items.currentItem() and (first := self.items.topLevelItem(0)):
            self.items.setCurrentItem(first)
        session.workspace_wanted.emit(workspace)

    def _highlight(self) -> None:
        for view in self.plots if self.isVisible() else ():
            view.highlight(frozenset([self._selection.photo]) if self._selection.photo else self._blamed)


def _table(columns: list[str], rows: Sequence[list[str]]) -> QTreeWidget:
    tree = flat_list(columns or [""] * 3)
    tree.setHeaderHidden(not columns)
    for cells in rows:
        line, whole = QTreeWidgetItem(tree, cells), plain_tooltip("  ·  ".join(filter(None, cells)))
        for place in range(len(cells)):
            line.setToolTip(place, whole)
    lines = min(len(rows), _VISIBLE_ROWS) + 1.3 * bool(columns) + 1
    tree.setFixedHeight(round(lines * (max(tree.sizeHintForRow(0), 0) + 1)))
    return tree
