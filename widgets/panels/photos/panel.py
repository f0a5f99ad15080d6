"""Thumbnails with each photo's state. Choosing one looks through its camera."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QCheckBox, QComboBox, QListView, QWidget

from scenewright.core.scene.photo import Photo
from scenewright.widgets.common.controls import column, label, plain_tooltip
from scenewright.widgets.common.pictures import Thumbnails
from scenewright.widgets.common.theme import colour
from scenewright.widgets.state.session import Session

_THUMBNAIL = QSize(72, 48)
_Role = Qt.ItemDataRole
_Index = QModelIndex | QPersistentModelIndex


class _PhotoList(QAbstractListModel):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._document, self.thumbnails = session.document, Thumbnails(self, 2 * _THUMBNAIL.width())
        self.photos: list[Photo] = []
        self.model_of: dict[str, int] = {}
        self.unplaced: dict[str, str] = {}

    def refresh(self, only_unplaced: bool) -> None:
        project, calibration = self._document.project, self._document.calibration
        self.beginResetModel()
        self.unplaced = calibration.unregistered if calibration else {}
        models = calibration.models if calibration else []
        self.model_of = {
            view.name: number for number, model in reversed(list(enumerate(models))) for view in model.views
        }
        self.photos = (
            [photo for photo in project.photos if not only_unplaced or photo.name in self.unplaced] if project else []
        )
        self.endResetModel()

    def rowCount(self, parent: _Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.photos)

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        photo = self.photos[index.row()]
        if role == _Role.DisplayRole:
            folder, _, file = photo.name.rpartition("/")
            return f"{file}\n" + " · ".join(filter(None, [folder, self._state(photo)]))
        if role == _Role.ToolTipRole:
            return plain_tooltip("\n".join(filter(None, [photo.name, photo.device, self.unplaced.get(photo.name)])))
        if role == _Role.ForegroundRole and photo.name in self.unplaced:
            return colour("warning")
        if role == _Role.DecorationRole and self._document.project:
            return QIcon(self._filled(self.thumbnails.get(self._document.project.path_of(photo), photo)))
        return None

    def _state(self, photo: Photo) -> str:
        scene = self._document.scene
        if photo.name in self.unplaced:
            return "Not placed"
        if photo.name not in self.model_of:
            return f"{photo.width} × {photo.height}"
        if scene and photo.name in scene.held_out:
            return "Held out"
        return f"In model {self.model_of[photo.name]}" if self.model_of[photo.name] else "Placed"

    @staticmethod
    def _filled(thumbnail: QPixmap | None) -> QPixmap:
        size = _THUMBNAIL * 2
        if not thumbnail:
            thumbnail = QPixmap(size)
            thumbnail.fill(colour("raised"))
        big = thumbnail.scaled(
            size, Qt.AspectRatioMode.KeepAspectRatioByExpanding, Qt.TransformationMode.SmoothTransformation
        )
        return big.copy(
            (big.width() - size.width()) // 2, (big.height() - size.height()) // 2, size.width(), size.height()
        )


class PhotosPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._document, self._selection = session.document, session.selection
        self._photos = _PhotoList(session, self)
        self.list = QListView(uniformItemSizes=True, spacing=2)
        self.list.setLayoutMode(QListView.LayoutMode.Batched)  # each row costs a call into Python
        self.list.setBatchSize(2000)
        self.list.setIconSize(_THUMBNAIL)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.list.setModel(self._photos)
        self._models, self._only_unplaced, self._reason = QComboBox(), QCheckBox(), label(role="warning", wrap=True)
        self.setLayout(column(self._models, self._only_unplaced, self.list, self._reason, margin=6))

        self._photos.thumbnails.loaded.connect(self.list.viewport().update)
        self.list.selectionModel().selectionChanged.connect(self._choose)
        self._models.activated.connect(self._document.show_model)
        self._only_unplaced.toggled.connect(self._refresh)
        self._document.project_changed.connect(self._refresh)
        self._selection.photo_changed.connect(self._show_selection)
        self._refresh()

    def _refresh(self) -> None:
        calibration = self._document.calibration
        unplaced = len(calibration.unregistered) if calibration else 0
        self._photos.refresh(self._only_unplaced.isChecked() and unplaced > 0)
        self._only_unplaced.setText(f"Only the {unplaced:,} not placed")
        self._only_unplaced.setVisible(unplaced > 0)
        self._models.clear()
        for number, model in enumerate(calibration.models if calibration else []):
            self._models.addItem(f"Model {number}: {len(model.views):,} photos")
        self._models.setVisible(self._models.count() > 1)
        self._show_selection()

    def _choose(self) -> None:
        if chosen := self.list.selectionModel().selectedIndexes():
            name, shown = self._photos.photos[chosen[0].row()].name, self._document.model
            if name in self._photos.model_of and shown and all(view.name != name for view in shown.views):
                self._document.show_model(self._photos.model_of[name])
            self._selection.select_photo(name)

    def _show_selection(self) -> None:
        name = self._selection.photo
        at = next((at for at, photo in enumerate(self._photos.photos) if photo.name == name), -1) if name else -1
        self.list.setCurrentIndex(self._photos.index(at))
        self._models.setCurrentIndex(self._document.model_number)
        self._reason.setText(f"Not placed: {self._photos.unplaced.get(name or '')}")
        self._reason.setVisible(name in self._photos.unplaced)
