"""Light and dark themes, icons, and the colours that mean something."""

import re
import time
from importlib.resources import files
from string import Template

import qtawesome
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

_SHARED = {"accent": "#3b82f6", "on_accent": "#ffffff"}
THEMES = {
    "dark": _SHARED
    | {"window": "#1d2026", "base": "#16181d", "raised": "#2b2f38", "line": "#363b46", "text": "#e3e6ec"}
    | {"muted": "#969eac", "good": "#4cc38a", "warning": "#f0b341", "bad": "#f4756c"},
    "light": _SHARED
    | {"window": "#f1f2f5", "base": "#ffffff", "raised": "#e2e5ea", "line": "#ccd1d9", "text": "#1c2027"}
    | {"muted": "#5d6675", "good": "#15804d", "warning": "#9a6300", "bad": "#c4342b"},
}

CATEGORY_COLOURS = ("#56b4e9", "#e69f00", "#00b884", "#cc79a7", "#f0e442", "#3d7fd6", "#e8622c", "#a0a0a0")
"""After Okabe and Ito: they stay apart for colour-blind eyes."""

_Role = QPalette.ColorRole
_ROLES = {
    "window": (_Role.Window, _Role.AlternateBase),
    "base": (_Role.Base, _Role.ToolTipBase),
    "raised": (_Role.Button,),
    "line": (_Role.Mid, _Role.Dark),
    "text": (_Role.Text, _Role.WindowText, _Role.ButtonText, _Role.ToolTipText),
    "muted": (_Role.PlaceholderText,),
    "accent": (_Role.Highlight, _Role.Link, _Role.Accent),
    "on_accent": (_Role.HighlightedText,),
    "good": (_Role.LinkVisited,),  # these three roles are free
    "warning": (_Role.Midlight,),
    "bad": (_Role.BrightText,),
}
_SLICE_S = 0.02
_current = dict(THEMES["dark"])


def apply_theme(name: str) -> None:
    """The style sheet names roles of the palette, and is set once: setting it again takes most of a second."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    if application.styleSheet() and _current == THEMES[name]:
        return
    _current.update(THEMES[name])
    palette = QPalette(colour("raised"), colour("window"))
    for key, roles in _ROLES.items():
        for role in roles:
            palette.setColor(role, colour(key))
    for role in _ROLES["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, colour("muted"))
    if application.styleSheet():
        application.setPalette(palette)
        _restyle(sorted(application.allWidgets(), key=QWidget.isVisible))
        return
    application.setStyle("Fusion")
    application.setPalette(palette)
    names = {key: re.sub("(?<=.)(?=[A-Z])", "-", roles[0].name).lower() for key, roles in _ROLES.items()}
    sheet = (files("scenewright.resources") / "theme.qss").read_text("utf-8")
    application.setStyleSheet(Template(sheet).substitute({key: f"palette({names[key]})" for key in names}))


def _restyle(widgets: list[QWidget]) -> None:
    """From the last, a few at a time."""
    until_s = time.monotonic() + _SLICE_S
    while widgets and time.monotonic() < until_s:
        if isValid(widget := widgets.pop()) and widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().unpolish(widget)
            widget.style().polish(widget)
            QWidget.update(widget)
    if widgets:
        QTimer.singleShot(0, lambda: _restyle(widgets))


def colour(name: str) -> QColor:
    return QColor(_current[name])


def icon(name: str, tone: str = "") -> QIcon:
    """A Material Design icon, in a theme colour or else in a grey that suits both themes."""
    drawn: QIcon = qtawesome.icon(f"mdi6.{name}", color=_current[tone] if tone else "#8891a0")
    return drawn
