"""The author's name, and the note that goes with the next decision."""

import os
from functools import partial

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from scenewright.core.project.decisions import Changes, Decisions, Edit, default_author
from scenewright.widgets.state.document import Document

_VARIABLE = "SCENEWRIGHT_AUTHOR"


def restore_author() -> None:
    """Sign as in the last run, unless the environment names someone. Jobs inherit the name."""
    if name := _settings().value("author"):
        os.environ.setdefault(_VARIABLE, str(name))


def _settings() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "scenewright", "window")


class SignatureForm(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        restore_author()
        self._document = document
        self.author = QLineEdit(default_author(), maxLength=100)
        self.note = QLineEdit(placeholderText="For the next decision", clearButtonEnabled=True)
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Author", self.author)
        form.addRow("Note", self.note)
        self.author.textEdited.connect(self._set_author)
        self.author.editingFinished.connect(lambda: self.author.setText(default_author()))
        document.opened.connect(self.note.clear)
        document.project_changed.connect(self._attach)
        self._attach()

    def _set_author(self, typed: str) -> None:
        os.environ[_VARIABLE] = name = " ".join(typed.split())
        _settings().setValue("author", name)

    def _attach(self) -> None:
        """Every panel records through the project's log, so that is where the note joins a decision."""
        if project := self._document.project:
            vars(project.decisions)["record"] = partial(self._record, project.decisions)

    def _record(
        self, decisions: Decisions, label: str, changes: Changes, note: str = "", author: str = "", time: str = ""
    ) -> Edit:
        edit = Decisions.record(decisions, label, changes, note or self.note.text().strip(), author, time)
        if not note:
            self.note.clear()
        return edit
