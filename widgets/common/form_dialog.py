"""A dialog that stays open, with the cause, if what was typed is refused."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QWidget

from scenewright.core.errors import InputError, describe
from scenewright.widgets.common.controls import column, label


class FormDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, hint: str, apply: Callable[[], object]) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(520)
        self._apply, self.form, self.problem = apply, QFormLayout(), label("", "bad", wrap=True)
        self.problem.hide()
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        self.buttons.accepted.connect(self._try)
        self.buttons.rejected.connect(self.reject)
        self.setLayout(column(label(hint, "muted", wrap=True), self.form, self.problem, self.buttons, margin=12))
        self.finished.connect(self.deleteLater)

    def add_rows(self, fields: Mapping[str, QWidget]) -> None:
        for text, field in fields.items():
            self.form.addRow(text, field)

    def _try(self) -> None:
        try:
            self._apply()
        except (InputError, OSError) as error:
            self.problem.setText(describe(error))
            self.problem.show()
            self.adjustSize()
        else:
            self.accept()
