"""What the user has picked. Every panel and the viewport show the same selection."""

from PySide6.QtCore import QObject, Signal


class Selection(QObject):
    """Photos are named by their names."""

    photo_changed = Signal()
    pair_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.photo: str | None = None
        self.pair: tuple[str, str] | None = None

    def select_photo(self, name: str | None) -> None:
        if name != self.photo:
            self.photo = name
            self.photo_changed.emit()

    def select_pair(self, names: tuple[str, str] | None) -> None:
        if names != self.pair:
            self.pair = names
            self.pair_changed.emit()
