"""The author's name, and the note that goes with the next decision."""

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from scenewright.core.project.decisions import default_author
from scenewright.widgets.state.author import set_author
from scenewright.widgets.state.document import Document


class SignatureForm(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.author = QLineEdit(default_author(), maxLength=100)
        self.note = QLineEdit(placeholderText="For the next decision", clearButtonEnabled=True)
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Author", self.author)
        form.addRow("Note", self.note)
        self.author.textEdited.connect(set_author)
        self.author.editingFinished.connect(lambda: self.author.setText(default_author()))
        self.note.textChanged.connect(self._set_note)
        document.opened.connect(self.note.clear)
        document.decisions_changed.connect(self._clear_used_note)

    def _set_note(self, typed: str) -> None:
        self._document.next_note = typed.strip()

    def _clear_used_note(self) -> None:
        if not self._document.next_note:
            self.note.clear()
