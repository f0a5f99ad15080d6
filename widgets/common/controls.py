"""Labels, buttons and rows in the house style."""

import html
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QPushButton,
    QToolButton,
    QTreeWidget,
    QVBoxLayout,
    QWidget,
)

from scenewright.widgets.common.theme import icon

STRETCH = None
Part = QWidget | QLayout | None


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """Plain text, whatever it looks like. The roles are in theme.qss."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    return made


def plain_tooltip(text: str) -> str:
    """Qt reads a tooltip as HTML if it looks like HTML."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>"


def button(text: str, pressed: Callable[[], object], icon_name: str = "", primary: bool = False) -> QPushButton:
    made = QPushButton(text)
    if icon_name:
        made.setIcon(icon(icon_name, "on_accent" if primary else ""))
    made.setProperty("primary", primary)
    made.clicked.connect(lambda: pressed())
    return made


def tool_button(text: str, icon_name: str, pressed: Callable[[bool], object], checkable: bool = False) -> QToolButton:
    """Flat. `pressed` is told whether it is checked."""
    made = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    made.setText(text)
    made.setIcon(icon(icon_name))
    made.setCheckable(checkable)
    made.clicked.connect(lambda: pressed(made.isChecked()))
    return made


def flat_list(columns: list[str]) -> QTreeWidget:
    tree = QTreeWidget()
    tree.setRootIsDecorated(False)
    tree.setStyleSheet("QTreeView::item { padding: 2px 8px 2px 2px; }")
    tree.setHeaderLabels(columns)
    tree.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    return tree


def row(*parts: Part, margin: int = 0) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, margin)


def column(*parts: Part, margin: int = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, margin)


def _filled(layout: QBoxLayout, parts: tuple[Part, ...], margin: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(8)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout
