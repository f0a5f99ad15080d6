"""Asks whether several videos show one event, which decides how their frames are picked."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from scenewright.core.capture.media import VIDEO_SUFFIXES
from scenewright.core.formats.images import PHOTO_SUFFIXES

_EXPLAINED = (
    "One event: cameras filmed something moving at the same time. Every frame is kept, and the result plays in 4D.\n\n"
    "A still scene: only sharp frames from new viewpoints are kept."
)


def ask_if_event(parent: QWidget, paths: list[Path], answered: Callable[[bool], None]) -> None:
    """Unless they are two or more videos, or folders of nothing else, the answer is no at once."""
    suffixes = [file.suffix.lower() for path in paths for file in (path.glob("*") if path.is_dir() else [path])]
    if (videos := sum(suffix in VIDEO_SUFFIXES for suffix in suffixes)) < 2 or not PHOTO_SUFFIXES.isdisjoint(suffixes):
        answered(False)
        return
    box = QMessageBox(parent, text=f"What do these {videos} videos show?", informativeText=_EXPLAINED)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.addButton("One event", QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: answered(True))
    box.addButton("A still scene", QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: answered(False))
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.open()
