"""The viewport with the controls that its scene calls for."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QSplitter, QWidget

from scenewright.widgets.common.controls import column
from scenewright.widgets.state.session import Session
from scenewright.widgets.viewport.scene_bar import SceneBar
from scenewright.widgets.viewport.sources import Sources
from scenewright.widgets.viewport.timeline import Timeline
from scenewright.widgets.viewport.viewport import Viewport

_SOURCES_PX = {Qt.Orientation.Horizontal: 190, Qt.Orientation.Vertical: 120}
_WIDE = 2  # pictures of this shape, such as a drive's, go under the viewport


class Player(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.viewport, self.sources = Viewport(session), Sources(session)
        self.timeline, self.scene_bar = Timeline(session), SceneBar(session)
        pictures = self._pictures = QSplitter(childrenCollapsible=False)
        pictures.addWidget(self.viewport)
        pictures.addWidget(self.sources)
        pictures.setStretchFactor(0, 1)
        pictures.setSizes([1, _SOURCES_PX[pictures.orientation()]])
        layout = column(pictures, self.timeline, self.scene_bar)
        layout.setSpacing(0)
        layout.setStretchFactor(pictures, 1)
        self.setLayout(layout)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFocusProxy(self.viewport)

        self.timeline.layer_toggled.connect(self._show_layer)
        for signal in (
            session.scene_changed,
            session.presenting_changed,
            session.playback.state_changed,
            session.filming.changed,
            session.document.levels.changed,
            self.viewport.inspecting_changed,
        ):
            signal.connect(self._arrange)
        self._arrange()

    def _show_layer(self, layer: str, shown: bool) -> None:
        if layer == "tracks":
            self.sources.show_tracks(shown)
        self.viewport.set_shown(layer, shown)
        self._arrange()

    def _arrange(self) -> None:
        session, has_controls = self._session, not self.viewport.inspecting and not self._session.presenting
        moves, has_videos = (
            session.playback.time_s is not None,
            session.document.project and session.filming.footage.takes,
        )
        cameras = [take.views[0].camera for take in session.filming.footage.takes.values()]
        is_wide = any(camera.width > _WIDE * camera.height for camera in cameras)
        if (along := Qt.Orientation.Vertical if is_wide else Qt.Orientation.Horizontal) != self._pictures.orientation():
            self._pictures.setOrientation(along)
            self._pictures.setSizes([1, _SOURCES_PX[along]])
        self.timeline.setVisible(has_controls and moves)
        self.sources.setVisible(
            has_controls and moves and bool(has_videos) and self.timeline.layers["videos"].isChecked()
        )
        self.scene_bar.setVisible(self.scene_bar.arrange() and has_controls)
        if self.viewport.inspecting:
            session.playback.set_playing(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(self._session.playback.time_s is not None and self.timeline.takes(event))

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._session.playback.set_playing(False)
