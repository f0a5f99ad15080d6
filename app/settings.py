"""What the window remembers between runs."""

from pathlib import Path

from PySide6.QtCore import QByteArray

from scenewright.widgets.common.theme import THEMES
from scenewright.widgets.state.author import stored_settings

_RECENT = 8


class Settings:
    def __init__(self) -> None:
        self._store = stored_settings()

    def recent(self) -> list[Path]:
        stored = self._store.value("recent", [], list)
        return [path for path in map(Path, stored if isinstance(stored, list) else []) if path.exists()]

    def remember(self, path: Path) -> None:
        self._store.setValue("recent", [str(each) for each in dict.fromkeys([path, *self.recent()])][:_RECENT])

    @property
    def theme(self) -> str:
        name = str(self._store.value("theme"))
        return name if name in THEMES else "dark"

    @theme.setter
    def theme(self, name: str) -> None:
        self._store.setValue("theme", name)

    @property
    def geometry(self) -> QByteArray:
        stored = self._store.value("geometry")
        return stored if isinstance(stored, QByteArray) else QByteArray()

    @geometry.setter
    def geometry(self, value: QByteArray) -> None:
        self._store.setValue("geometry", value)
