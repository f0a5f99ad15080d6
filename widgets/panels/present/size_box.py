"""The size of a video or a still, and the job that renders it."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QComboBox

from scenewright.core.errors import InputError
from scenewright.core.presenting.options import FilmOptions, size_of
from scenewright.core.scene.camera_path import CameraPath
from scenewright.core.stages.deferred import deferred
from scenewright.widgets.state.session import Session

_SIZES = ["1280 × 720", "1920 × 1080", "2560 × 1440", "3840 × 2160", "1080 × 1920", "1080 × 1080"]


class SizeBox(QComboBox):
    def __init__(self, session: Session, first: int) -> None:
        super().__init__(editable=True)
        self._session = session
        self.addItems(_SIZES)
        self.setCurrentIndex(first)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setToolTip("Pick a size in pixels, or type one")

    @property
    def pixels(self) -> tuple[int, int] | None:
        with suppress(InputError):
            options = FilmOptions(*size_of(self.currentText()))
            return options.width, options.height
        return None

    def render_path(self, title: str, out: Path, path: CameraPath, **options: Any) -> None:
        try:
            film = FilmOptions(*size_of(self.currentText()), **options)
        except InputError as error:
            self._session.failed.emit(str(error))
        else:
            source = self._session.document.path
            self._session.jobs.start(title, deferred("film:render_path", source, out, path, film, edited=True))
