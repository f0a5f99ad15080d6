"""The name that signs decisions. It lives in the environment, so jobs inherit it."""

import os

from PySide6.QtCore import QSettings

_VARIABLE = "SCENEWRIGHT_AUTHOR"


def stored_settings() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "scenewright", "window")


def restore_author() -> None:
    """Sign as in the last run, unless the environment names someone."""
    if name := stored_settings().value("author"):
        os.environ.setdefault(_VARIABLE, str(name))


def set_author(typed: str) -> None:
    os.environ[_VARIABLE] = name = " ".join(typed.split())
    stored_settings().setValue("author", name)
