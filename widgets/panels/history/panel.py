"""Every decision with its author, time and note; undo and redo; export, apply and merge."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog, QListView, QWidget

from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import STRETCH, button, column, label, row, tool_button
from scenewright.widgets.panels.history import exchange
from scenewright.widgets.panels.history.conflicts import ConflictBox
from scenewright.widgets.panels.history.edit_list import EditList
from scenewright.widgets.panels.history.signature import SignatureForm
from scenewright.widgets.state.session import Session

_DECISION_FILES = "Decisions (*.jsonl *.csv *.tsv *.txt);;All files (*)"


class HistoryPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(minimumWidth=250)
        self._session, self._document, self._reader = session, session.document, Background(self)
        self.signature, self.conflicts, self.edits = SignatureForm(self._document), ConflictBox(session), EditList()
        self.undo_button = tool_button("Undo", "undo", lambda _: self._document.undo())
        self.redo_button = tool_button("Redo", "redo", lambda _: self._document.redo())
        self.list = QListView(uniformItemSizes=True, spacing=2)
        self.list.setModel(self.edits)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._detail = label(role="muted", wrap=True)
        self._detail.setMinimumWidth(1)
        self.export_button = button("Export…", self._choose_folder, "export-variant")
        self.export_button.setToolTip("The decisions, and once there are matches a pair list and a COLMAP database")
        self.merge_button = button("Merge…", self._choose_file, "source-merge")
        self.merge_button.setToolTip("Another person’s decisions.jsonl, or a table of verdicts, buckets or scores")
        steps, files = row(self.undo_button, self.redo_button, STRETCH), row(self.merge_button, self.export_button)
        layout = column(self.signature, self.conflicts, steps, self.list, self._detail, files, margin=10)
        layout.setStretchFactor(self.list, 1)
        self.setLayout(layout)

        self._reader.failed.connect(session.failed)
        self._reader.failed.connect(self._refresh)
        self._document.opened.connect(self._reader.cancel)
        self.list.selectionModel().currentChanged.connect(self._show_detail)
        for signal in (
            self._document.opened,
            self._document.decisions_changed,
            session.jobs.started,
            session.jobs.finished,
        ):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def take_in(self, source: Path) -> None:
        if project := self._document.project:
            self._reader.request(partial(exchange.take_in, project.path, source), self._show_taken)
            self._refresh()

    def export(self, folder: Path) -> None:
        if project := self._document.project:
            self._session.jobs.start("Exporting the decisions", partial(exchange.export, project.path, folder))

    def _choose_file(self) -> None:
        if file := QFileDialog.getOpenFileName(self, "Merge or apply decisions", "", _DECISION_FILES)[0]:
            self.take_in(Path(file))

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Export the decisions into"):
            self.export(Path(folder))

    def _show_taken(self, taken: exchange.TakenIn) -> None:
        self._document.decide(lambda decisions: decisions.refresh())
        self.conflicts.show_conflicts(taken.curation, taken.conflicts)
        for message in taken.messages:
            self._session.noticed.emit(message)

    def _show_detail(self) -> None:
        index = self.list.currentIndex()
        empty = "" if self.edits.rowCount() else "No decisions yet. Label frames or judge pairs, and they appear here."
        self._detail.setText(index.data(Qt.ItemDataRole.AccessibleTextRole) if index.isValid() else empty)
        self._detail.setVisible(bool(self._detail.text()))

    def _refresh(self) -> None:
        if not self.isVisible() and self._document.project:
            return
        decisions = self._document.project.decisions if self._document.project else None
        self.edits.follow(decisions)
        self.conflicts.refresh()
        self._show_detail()
        self.undo_button.setEnabled(bool(decisions and decisions.done))
        self.redo_button.setEnabled(bool(decisions and decisions.undone))
        self.merge_button.setEnabled(bool(decisions) and not self._reader.busy)
        self.export_button.setEnabled(bool(decisions) and not self._session.jobs.running)
