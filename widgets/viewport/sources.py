"""The source videos, in step with the clock."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from scenewright.core.scene.camera import View
from scenewright.core.scene.tracks import Tracks
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.theme import colour
from scenewright.widgets.state.session import Session
from scenewright.widgets.viewport.frame import EMPTY_COLOUR
from scenewright.widgets.viewport.wipe import SHADE

if TYPE_CHECKING:
    from scenewright.core.project.project import Project
    from scenewright.widgets.viewport.source_pictures import SourcePictures

_GAP_PX, _SIZE_STEP_PX = 4, 64
_Align = Qt.AlignmentFlag


class Sources(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setMinimumSize(120, 60)
        self.setToolTip("Click a camera to look through it. Drag the edge to enlarge them.")
        self._session, self._loader = session, Background(self, every_result=True)
        self.pictures: dict[str, QImage] = {}
        self.views: dict[str, View | None] = {}
        self._source: SourcePictures | None = None
        self._wanted: object = None
        self._shows_tracks, self._edits = False, 0
        session.playback.changed.connect(self._follow)
        session.filming.changed.connect(self._follow)
        session.document.decisions_changed.connect(self._forget)  # a new blur must show
        session.document.opened.connect(self._let_go)

    def show_tracks(self, shown: bool) -> None:
        self._shows_tracks = shown
        self._follow()

    def tiles(self) -> dict[str, QRectF]:
        """In as many columns as make them largest."""
        if not (takes := self._session.filming.footage.takes):
            return {}
        camera, room = next(iter(takes.values())).views[0].camera, QSizeF(self.size()) - QSizeF(_GAP_PX, _GAP_PX)

        def cell(columns: int) -> QSizeF:
            most = QSizeF(room.width() / columns - _GAP_PX, room.height() / -(-len(takes) // columns) - _GAP_PX)
            return QSizeF(camera.width, camera.height).scaled(most, Qt.AspectRatioMode.KeepAspectRatio)

        columns = max(range(1, len(takes) + 1), key=lambda columns: cell(columns).width())
        size = cell(columns)
        across, down = size.width() + _GAP_PX, size.height() + _GAP_PX
        corner = QPointF(_GAP_PX + (room.width() - columns * across) / 2, _GAP_PX)
        return {
            name: QRectF(corner + QPointF(index % columns * across, index // columns * down), size)
            for index, name in enumerate(takes)
        }

    def _let_go(self) -> None:
        self._loader.cancel()
        self._source = self._wanted = None
        self._show({}, {})

    def _forget(self) -> None:
        self._edits += 1
        self._follow()

    def _follow(self) -> None:
        session, footage = self._session, self._session.filming.footage
        project, time_s = session.document.project, session.playback.time_s
        if not self.isVisible() or not project or time_s is None or not (tiles := self.tiles()):
            return
        tile = next(iter(tiles.values()))
        longest_px = _SIZE_STEP_PX * (
            1 + int(max(tile.width(), tile.height()) * self.devicePixelRatioF() / _SIZE_STEP_PX)
        )
        views, tracks = footage.at(time_s), footage.tracks if self._shows_tracks else None
        if (wanted := (views, tracks, longest_px, self._edits)) != self._wanted:
            self._wanted = wanted
            load = partial(self._load, project, longest_px, self._edits, views, tracks, time_s)
            self._loader.request(load, partial(self._show, views))

    def _load(
        self,
        project: "Project",
        longest_px: int,
        edits: int,
        views: dict[str, View | None],
        tracks: Tracks | None,
        time_s: float,
    ) -> dict[str, QImage]:
        from scenewright.widgets.viewport.source_pictures import SourcePictures

        if not (source := self._source) or source.key != (project, longest_px, edits):
            source = self._source = SourcePictures(project, longest_px, edits)
        return source.pictures(views, tracks, time_s)

    def _show(self, views: dict[str, View | None], pictures: dict[str, QImage]) -> None:
        self.views, self.pictures = views, pictures
        self.update()

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._follow()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for name, tile in self.tiles().items():
            if tile.contains(event.position()) and (view := self.views.get(name)):
                self._session.selection.select_photo(view.name)

    def paintEvent(self, event: QPaintEvent) -> None:
        scene = self._session.document.scene
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour("base"))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setPen(Qt.GlobalColor.white)
            for name, tile in self.tiles().items():
                view = self.views.get(name)
                painter.fillRect(tile, QColor(EMPTY_COLOUR))
                if picture := self.pictures.get(name):
                    place = QRectF(
                        QPointF(), QSizeF(picture.size()).scaled(tile.size(), Qt.AspectRatioMode.KeepAspectRatio)
                    )
                    place.moveCenter(tile.center())
                    painter.drawImage(place, picture)
                elif name in self.views:
                    painter.drawText(tile, _Align.AlignCenter, "No picture" if view else "Not filming")
                caption = name + " · held out" * bool(view and scene and view.name in scene.held_out)
                caption = self.fontMetrics().elidedText(caption, Qt.TextElideMode.ElideMiddle, int(tile.width()) - 8)
                box = QRectF(tile.topLeft(), QSizeF(self.fontMetrics().size(0, caption)) + QSizeF(8, 2))
                painter.fillRect(box, SHADE)
                painter.drawText(box, _Align.AlignCenter, caption)
