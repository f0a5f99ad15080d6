"""Light and dark themes, icons, and the colours that mean something."""

from importlib.resources import files
from string import Template

import qtawesome
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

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
    "text": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    "muted": (_Role.PlaceholderText,),
    "accent": (_Role.Highlight, _Role.Link, _Role.Accent),
    "on_accent": (_Role.HighlightedText,),
}
_current = dict(THEMES["dark"])


def apply_theme(name: str) -> None:
    _current.update(THEMES[name])
    palette = QPalette(colour("raised"), colour("window"))
    for key, roles in _ROLES.items():
        for role in roles:
            palette.setColor(role, colour(key))
    for role in _ROLES["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, colour("muted"))
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setStyle("Fusion")
    application.setPalette(palette)
    sheet = (files("scenewright.resources") / "theme.qss").read_text("utf-8")
    application.setStyleSheet(Template(sheet).substitute(_current))


def colour(name: str) -> QColor:
    return QColor(_current[name])


def icon(name: str, tone: str = "") -> QIcon:
    """A Material Design icon, in a theme colour or else in a grey that suits both themes."""
    drawn: QIcon = qtawesome.icon(f"mdi6.{name}", color=_current[tone] if tone else "#8891a0")
    return drawn
