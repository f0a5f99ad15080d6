"""A drive's LiDAR over its photos. Edges in one that miss edges in the other show a wrong mounting or clock."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QSlider, QWidget

from scenewright.core.progress import Notice, Reporter
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import column, label, row
from scenewright.widgets.common.picture_view import PictureView
from scenewright.widgets.common.pictures import to_qimage
from scenewright.widgets.state.session import Session

if TYPE_CHECKING:
    from scenewright.core.stages.lidar_overlay import LidarOverlay

_LEGEND = "Red is 3 m away, green 15 m and blue 60 m. What moves is outlined. Scroll to zoom."


class LidarPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._opener, self._painter = session, Background(self), Background(self, every_result=True)
        self._overlay: LidarOverlay | None = None
        self._names: list[str] = []
        self._made_from: object = None
        self.camera, self.frame, self.canvas = QComboBox(), QSlider(Qt.Orientation.Horizontal), PictureView()
        self.place = label()
        self.camera.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.frame.setToolTip("Keyframe (arrow keys)")
        self.camera.activated.connect(self._choose_camera)
        self.frame.valueChanged.connect(lambda frame: session.selection.select_photo(self._names[frame]))
        session.selection.photo_changed.connect(self._follow)
        session.document.project_changed.connect(self._open)
        for background in self._opener, self._painter:
            background.failed.connect(session.failed)
        layout = column(
            row(self.camera, self.frame, self.place), self.canvas, label(_LEGEND, "muted", wrap=True), margin=4
        )
        layout.setStretchFactor(self.canvas, 1)
        self.setLayout(layout)

    def showEvent(self, event: QShowEvent) -> None:
        self._open()
        self._follow()

    def _open(self) -> None:
        project = self._session.document.project
        if not self.isVisible() or not project or self._made_from == (project.path, project.training_inputs()):
            return
        self._made_from, self._overlay = (project.path, project.training_inputs()), None
        self._painter.cancel()
        self.canvas.show_words("Reading the sweeps…")
        reporter = Reporter(lambda event: self._session.noticed.emit(event.text) if isinstance(event, Notice) else None)

        def opened() -> "LidarOverlay":
            from scenewright.core.stages.lidar_overlay import LidarOverlay

            return LidarOverlay(project, reporter)

        self._opener.request(opened, self._take)

    def _take(self, overlay: "LidarOverlay") -> None:
        self._overlay = overlay
        self.camera.clear()
        for first_photo, name in overlay.cameras().items():
            self.camera.addItem(name, first_photo)
        self._follow()

    def _choose_camera(self) -> None:
        if self._overlay:
            names = self._overlay.along(self.camera.currentData())
            self._session.selection.select_photo(names[min(self.frame.value(), len(names) - 1)])

    def _follow(self) -> None:
        overlay, chosen = self._overlay, self._session.selection.photo
        if not (self.isVisible() and overlay and overlay.names):
            return
        name = chosen if chosen and chosen in overlay.names else overlay.names[0]
        self._names = overlay.along(name)
        self.camera.setCurrentIndex(self.camera.findData(self._names[0]))
        self.frame.blockSignals(True)
        self.frame.setRange(0, len(self._names) - 1)
        self.frame.setValue(self._names.index(name))
        self.frame.blockSignals(False)
        self.place.setText(f"{self.frame.value() + 1:,} of {len(self._names):,}")
        self._painter.request(lambda: to_qimage(overlay.picture(name)), self.canvas.show_picture)
