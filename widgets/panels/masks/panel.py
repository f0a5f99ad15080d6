"""A photo to paint on, the tools for masks and for privacy, and the sequences below."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtGui import QImage, QPixmap, QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from scenewright.core.arrays import Array
from scenewright.core.formats.images import read_image
from scenewright.core.masking.blur import blurred
from scenewright.core.project.masks import LONGEST_PX, Masks
from scenewright.core.project.privacy import Privacy
from scenewright.core.project.project import Project
from scenewright.core.scene.masks import MaskKind, Origin, fitted_size
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.sequences import Labels
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import column, label, row
from scenewright.widgets.common.filmstrip import Filmstrip, Strip, Tags
from scenewright.widgets.common.pictures import Thumbnails, to_qimage
from scenewright.widgets.common.theme import CATEGORY_COLOURS
from scenewright.widgets.panels.masks.canvas import KIND_COLOURS, Canvas, Tool
from scenewright.widgets.panels.masks.mask_tools import MaskTools
from scenewright.widgets.panels.masks.privacy_tools import PrivacyTools
from scenewright.widgets.state.session import Session

_TOOLS_PX = 300


class MasksPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._document, self._selection = session.document, session.selection
        self._listed: Project | None = None
        self._on_canvas: Photo | None = None
        self._loader, self._thumbnails = Background(self), Thumbnails(self)
        self.canvas, self.strip, self._name = Canvas(), Filmstrip(self._thumbnail), label(role="muted")
        self.strip.setFixedHeight(self.strip.minimumHeight())
        self._name.setMinimumWidth(1)
        self.masks, self.privacy = MaskTools(session, self.canvas, self._selected), PrivacyTools(session, self.canvas)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.masks, "Masks")
        self.tabs.addTab(self.privacy, "Privacy")
        self.tabs.setFixedWidth(_TOOLS_PX)
        self.setLayout(row(column(self._name, self.canvas, self.strip), self.tabs, margin=6))
        self.canvas.setFocusProxy(self.strip)

        self._thumbnails.loaded.connect(self.strip.viewport().update)
        self._loader.failed.connect(self.canvas.show_message)
        self.strip.selection_changed.connect(self._choose)
        for signal in (
            *(self._document.project_changed, self._document.decisions_changed, self._selection.photo_changed),
            *(session.jobs.started, session.jobs.finished, self.masks.changed, self.privacy.changed),
        ):
            signal.connect(self._refresh)
        self.tabs.currentChanged.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._listed = None  # sequences may have been cut or joined meanwhile
        QTimer.singleShot(0, self, self._refresh)  # once the strip knows its width
        self.strip.setFocus()

    def _refresh(self) -> None:
        project = self._document.project
        if project and not self.isVisible():  # a closed project is let go even while hidden
            return
        self.tabs.setEnabled(bool(project and project.photos))
        if not project or not project.photos:
            self._loader.cancel()
            self._listed = None
            self._name.clear()
            self.strip.show_strips([])
            self.canvas.show_message("Open or drop a folder of photos, then mask or blur parts of them here.")
            return
        photos, masks, privacy = project.photos, Masks(project), Privacy(project)
        if project is not self._listed:
            self._listed, sequences = project, Labels(project).sequences
            self.strip.show_strips(
                [Strip(each.name, f"{len(each.photos):,} photos", each.photos) for each in sequences]
            )
        photo = project.photos_by_name.get(self._selection.photo or "", photos[0])
        if self.strip.current is None or photos[self.strip.current] != photo:
            self.strip.blockSignals(True)
            self.strip.select(Labels(project).index_of[photo.id])
            self.strip.blockSignals(False)
        reviewing = self.tabs.currentWidget() is self.privacy
        self.canvas.kind, self.canvas.tool = self.masks.kind, Tool.BOXES if reviewing else self.masks.tool
        if reviewing:
            self.privacy.refresh(privacy, photos, photo)
            self.strip.show_tags(_review_tags(privacy, photos))
        else:
            origins = _origins(masks, self.masks.kind, photos)
            self.masks.refresh(masks, photo, len(photos) - origins.count(0), len(photos))
            self.strip.show_tags(_mask_tags(self.masks.kind, origins))
        self._name.setText(photo.name)
        self._load(project.path_of(photo), photo, masks, privacy, reviewing)

    def _load(self, path: Path, photo: Photo, masks: Masks, privacy: Privacy, reviewing: bool) -> None:
        regions = privacy.regions(photo)
        boxes = [] if reviewing and self.privacy.original.isChecked() else [r.box for r in regions if r.blurred]
        self.canvas.editable &= photo == self._on_canvas  # a stroke must not land on the photo that is on its way

        def load() -> tuple[QImage, dict[MaskKind, Array]]:
            levels = {kind: masks.read(mask.picture) for kind in MaskKind if (mask := masks.of(photo, kind))}
            return to_qimage(blurred(_pixels(path, photo), boxes)), levels

        def show(loaded: tuple[QImage, dict[MaskKind, Array]]) -> None:
            self._on_canvas = photo
            self.canvas.show_photo(*loaded, regions)

        self._loader.request(load, show)

    def _choose(self) -> None:
        if self._document.project and self.strip.current is not None:
            self._selection.select_photo(self._document.project.photos[self.strip.current].name)

    def _selected(self) -> list[Photo]:
        return [self._listed.photos[index] for index in self.strip.selected] if self._listed else []

    def _thumbnail(self, index: int) -> QPixmap | None:
        project = self._listed
        return self._thumbnails.get(project.path_of(project.photos[index]), project.photos[index]) if project else None


@lru_cache(maxsize=1)
def _pixels(path: Path, photo: Photo) -> Array:
    return read_image(path, photo.orientation, fitted_size(photo.width, photo.height, LONGEST_PX))


def _tags(kinds: list[tuple[str, tuple[str, ...]]], kind_of: list[int]) -> Tags:
    return Tags(kinds, np.array(kind_of), np.full(len(kind_of), np.nan))


def _origins(masks: Masks, kind: MaskKind, photos: list[Photo]) -> list[int]:
    """By photo, where its mask came from, counting from 1; 0 for none."""
    numbers = {origin: number for number, origin in enumerate(Origin, 1)}
    return [numbers[mask.origin] if (mask := masks.of(photo, kind)) else 0 for photo in photos]


def _mask_tags(kind: MaskKind, origins: list[int]) -> Tags:
    return _tags([("", ()), *((origin.capitalize(), (KIND_COLOURS[kind],)) for origin in Origin)], origins)


def _review_tags(privacy: Privacy, photos: list[Photo]) -> Tags:
    def state(photo: Photo) -> int:
        return 1 if privacy.is_waiting(photo) else 3 if privacy.is_reviewed(photo) else 2 * bool(privacy.regions(photo))

    blue, orange, green = CATEGORY_COLOURS[:3]
    kinds = [("", ()), ("Not searched", (orange,)), ("Blurred", (blue,)), ("Reviewed", (green,))]
    return _tags(kinds, [state(photo) for photo in photos])
