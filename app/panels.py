"""The panels that have been made so far, and making more without holding up the window."""

from collections.abc import Iterable
from functools import partial
from pkgutil import resolve_name

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from scenewright.widgets.common.background import IMPORTING, Background
from scenewright.widgets.state.session import Session


class Panels(QObject):
    """They are named as `module:Class` under `scenewright.widgets.panels`, and are made from a `Session`."""

    added = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._importer, self._opener = session, Background(self), Background(self)
        self.made: dict[str, QWidget] = {}

    def __getitem__(self, name: str) -> QWidget:
        if name not in self.made:
            self.made[name] = _kind(name)(self._session)
        return self.made[name]

    def prepare(self, names: Iterable[str]) -> bool:
        """Whether all are there. If not, the first that is missing is imported in the background, and then `added`."""
        if missing := next((name for name in names if name not in self.made), None):
            self._importer.request(partial(_kind, missing), lambda _: self._add(missing))
        return not missing

    def open_dialog(self, name: str, *arguments: object) -> None:
        """Once it has been imported in the background."""

        def show(kind: type) -> None:
            dialog = kind(*arguments)
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.open()

        self._opener.request(partial(_kind, name), show)

    def _add(self, name: str) -> None:
        self[name]
        self.added.emit()


def _kind(name: str) -> type:
    with IMPORTING:
        kind: type = resolve_name(f"scenewright.widgets.panels.{name}")
    return kind
