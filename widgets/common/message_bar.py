"""Errors and notices, above the view, without a dialog in the way."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QMessageBox

from scenewright.widgets.common.controls import label, row, tool_button
from scenewright.widgets.common.theme import icon

_KEPT = 1000


class MessageBar(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("messageBar")
        self.hide()
        self.messages: list[str] = []
        self._icon, self._text = label(), label(wrap=True)
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._earlier = tool_button("", "format-list-bulleted", lambda _: self._show_all())
        close = tool_button("Dismiss", "close", lambda _: self.dismiss())
        layout = row(self._icon, self._text, self._earlier, close, margin=6)
        layout.setStretchFactor(self._text, 1)
        self.setLayout(layout)

    def notice(self, text: str) -> None:
        self._add(text, "information-outline", "accent")

    def error(self, text: str) -> None:
        self._add(text, "alert-octagon-outline", "bad")

    def dismiss(self) -> None:
        self.messages.clear()
        self.hide()

    def _add(self, text: str, icon_name: str, tone: str) -> None:
        self.messages = [*(earlier for earlier in self.messages[-_KEPT:] if earlier != text), text]
        self._icon.setPixmap(icon(icon_name, tone).pixmap(20, 20))
        self._text.setText(text)
        self._earlier.setText(f"{len(self.messages) - 1} more…")
        self._earlier.setVisible(len(self.messages) > 1)
        self.show()

    def _show_all(self) -> None:
        box = QMessageBox(self, textFormat=Qt.TextFormat.PlainText)
        box.setText("\n\n".join(self.messages[-8:]))
        box.setDetailedText("\n".join(self.messages))
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()
