"""Two ways to say which way is up."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from scenewright.core.arrays import Array
from scenewright.core.cleanup.levelling import level_by_ground, level_by_points
from scenewright.core.cleanup.steps import Level
from scenewright.core.errors import InputError
from scenewright.core.geometry.poses import unit
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import button, row
from scenewright.widgets.panels.present.desk import Desk
from scenewright.widgets.panels.present.tools import MARKED
from scenewright.widgets.state.overlays import Marks

_LAYER = "level points"


class Levelling(QWidget):
    picking_began = Signal()

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._session, self._overlays = desk, desk.session, desk.session.overlays
        self._points: list[Array] = []
        self._finder = Background(self)
        self._finder.failed.connect(self._session.failed)
        self.by_ground = button("By the ground", self._find_ground, "spirit-level")
        self.by_points = button("By three points", self._toggle, "vector-triangle")
        self.by_points.setCheckable(True)
        self.setLayout(row(self.by_ground, self.by_points))
        self._overlays.point_picked.connect(self._add_point)
        desk.document.opened.connect(self._finder.cancel)

    def stop(self) -> None:
        if self.by_points.isChecked():
            self.by_points.click()

    def _find_ground(self) -> None:
        if scene := self._desk.document.scene:
            self._finder.request(lambda: level_by_ground(scene), self._level)

    def _toggle(self) -> None:
        self._points, self._overlays.picking = [], self.by_points.isChecked()
        if self.by_points.isChecked():
            self.picking_began.emit()
        self._show_points()

    def _add_point(self, point: Array) -> None:
        if not self.by_points.isChecked() or not (view := self._session.camera.view):
            return
        self._points.append(point)
        self._show_points()
        if len(points := np.array(self._points)) == 3:
            self.stop()
            try:
                self._level(level_by_points(points, view.centre))
            except InputError as error:
                self._session.failed.emit(f"Not levelled: {error}")

    def _show_points(self) -> None:
        marks = [Marks(MARKED, points=np.array(self._points), width_px=10)] if self._points else []
        self._overlays.show(_LAYER, marks)
        asked = f"Click point {len(self._points) + 1} of 3 on something level, seen from above"
        self._overlays.set_text(asked if self.by_points.isChecked() else "")

    def _level(self, step: Level) -> None:
        if (scene := self._desk.document.scene) and self._desk.change(lambda studio: studio.add_step(step)):
            angle_deg = np.degrees(np.arccos(np.clip(unit(scene.up) @ step.up, -1, 1)))
            self._session.noticed.emit(f"Levelled by {angle_deg:.1f}°.")
