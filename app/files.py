"""Opening, adding and exporting files from the window."""

import hashlib
from pathlib import Path

from platformdirs import user_documents_path
from PySide6.QtCore import QSaveFile, Qt
from PySide6.QtGui import QImage, QImageWriter
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from scenewright.app.settings import Settings
from scenewright.core.errors import InputError
from scenewright.core.formats.splats.suffixes import is_splat_source
from scenewright.core.project.layout import MANIFEST, is_project
from scenewright.core.stages.deferred import deferred
from scenewright.core.stages.summaries import CalibrationSummary
from scenewright.core.stages.worker import Outcome, Succeeded
from scenewright.widgets.common.background import Background
from scenewright.widgets.panels.tour.bar import TourBar
from scenewright.widgets.state.session import Session

_IMPORTING = "Importing"
_PLAIN_NAMES = {"images", "image", "photos", "imgs", "dcim", "sparse", "0", "transforms", "database"}


def project_for(inputs: list[Path]) -> Path:
    """The project for photos that are opened without one: in the user's documents, and the same one each time."""
    home = inputs[0].parent if len(inputs) > 1 and inputs[0].is_file() else inputs[0]
    name = next((path.stem for path in (home, *home.parents) if path.stem.lower() not in _PLAIN_NAMES), "")
    tag = hashlib.sha256(b"\0".join(sorted(map(bytes, inputs)))).hexdigest()[:6]
    return user_documents_path() / "Scenewright" / f"{name}-{tag}"


class Files:
    def __init__(self, window: QWidget, session: Session, settings: Settings) -> None:
        self._window, self._session, self._settings = window, session, settings
        self._document, self._jobs = session.document, session.jobs
        self.tour, self._saver = TourBar(session), Background(window)
        self._saver.failed.connect(session.failed)
        self._document.project_changed.connect(self._remember)
        self._jobs.finished.connect(self._show_suspects)

    def open_paths(self, paths: list[Path]) -> None:
        """A project or a splat file opens. Anything else is imported into a project of its own."""
        paths = [(path.parent if path.name == MANIFEST else path).resolve() for path in paths]
        if not paths or not self._is_idle():
            return
        if _opens_directly(paths[0]):
            self._document.open(paths[0])
        else:
            self._document.open(project_for(paths))
            self.add(paths)

    def drop(self, paths: list[Path]) -> None:
        if not self._document.project or _opens_directly(paths[0]):
            self.open_paths(paths)
            return
        box = QMessageBox(self._window, text="Add these to the open project, or start a new one?")
        box.addButton("Add to this project", QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: self.add(paths))
        box.addButton("New project", QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: self.open_paths(paths))
        box.addButton(QMessageBox.StandardButton.Cancel)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()

    def add(self, paths: list[Path]) -> None:
        from scenewright.widgets.panels.capture.offer import ask_if_event

        def start(is_event: bool) -> None:
            stage = "event:import_event" if is_event else "checking:import_and_check"
            self._jobs.start(_IMPORTING, deferred(stage, self._document.path, paths))
            if is_event:
                self._session.workspace_wanted.emit("Capture")

        if self._is_idle():
            ask_if_event(self._window, paths, start)

    def open_demo(self, folder: Path | None = None, seconds: float | None = None) -> None:
        """With no folder, the tour goes on from where it was left."""
        self.tour.begin(folder, seconds)

    def close(self) -> None:
        if self._is_idle():
            self._document.open(None)

    def choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self._window, "Open a project or a folder of photos"):
            self.open_paths([Path(folder)])

    def choose_files(self) -> None:
        title = "Open a splat file, videos, photos or a data set"
        if files := QFileDialog.getOpenFileNames(self._window, title)[0]:
            self.drop(list(map(Path, files)))

    def choose_more_photos(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self._window, "Add a folder of photos"):
            self.add([Path(folder)])

    def save_picture(self, picture: QImage) -> None:
        file = QFileDialog.getSaveFileName(self._window, "Save the view", "view.png", "Pictures (*.png *.jpg)")[0]
        if file:
            self._saver.request(lambda: _save(picture, Path(file)), lambda _: None)

    def _is_idle(self) -> bool:
        if self._jobs.running:
            self._session.noticed.emit(f"{self._jobs.title} is still running. Wait for it, or cancel it first.")
        return not self._jobs.running

    def _show_suspects(self, outcome: Outcome) -> None:
        result = outcome.result if isinstance(outcome, Succeeded) and self._jobs.title == _IMPORTING else None
        if isinstance(result, CalibrationSummary) and result.may_be_folded:
            self._session.workspace_wanted.emit("Doppelgangers")

    def _remember(self) -> None:
        if self._document.path and (self._document.project or self._document.scene) and not self.tour.isVisible():
            self._settings.remember(self._document.path)


def _save(picture: QImage, path: Path) -> None:
    path = path if path.suffix else path.with_suffix(".png")
    file = QSaveFile(str(path))
    writer = QImageWriter(file, path.suffix[1:].lower().encode())
    if not (file.open(QSaveFile.OpenModeFlag.WriteOnly) and writer.write(picture) and file.commit()):
        raise InputError(f"{path}: could not be written; it should end in .png or .jpg, and the disk needs room")


def _opens_directly(path: Path) -> bool:
    return is_project(path) or path.name == MANIFEST or is_splat_source(path)
