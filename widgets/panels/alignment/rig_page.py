"""The corrections that training made to a rig: a table, and each camera's shift in the viewport."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from scenewright.core.geometry.similarity import spread
from scenewright.core.scene.camera import View
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import column, label
from scenewright.widgets.panels.alignment.overlay import vector_marks
from scenewright.widgets.panels.alignment.table import Column, Table
from scenewright.widgets.state.session import Session

if TYPE_CHECKING:
    from scenewright.core.stages.rig_corrections import Correction, RigCorrections

_LAYER = "rig corrections"
_EMPTY = "Training refines a drive’s rig. Train in the Scene workspace, and the corrections appear here."


class RigPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._loader = session, Background(self)
        self._loader.failed.connect(session.failed)
        self.figures, self.cameras, self.frames = label("", "muted", wrap=True), Table(), Table()
        self._photos: list[str] = []
        self.frames.chosen.connect(lambda row: session.selection.select_photo(self._photos[row]))
        layout = column(self.figures, self.cameras, self.frames, margin=4)
        layout.setStretchFactor(self.frames, 1)
        self.setLayout(layout)
        session.document.project_changed.connect(self._load)

    def showEvent(self, event: QShowEvent) -> None:
        self._load()

    def hideEvent(self, event: QHideEvent) -> None:
        self._loader.cancel()
        self._session.overlays.show(_LAYER, [])

    def _load(self) -> None:
        document = self._session.document
        project, calibration, scene = document.project, document.calibration, document.scene
        if not self.isVisible():
            return
        self._loader.cancel()
        self._show_nothing()
        if project and calibration and scene and project.splats_fit_calibration():
            model = calibration.models[scene.model or 0]

            def load() -> "RigCorrections":
                from scenewright.core.stages.rig_corrections import corrections_between

                return corrections_between(project, model, scene.views)

            self.figures.setText("Loading…")
            self._loader.request(load, lambda found: self._show(found, model.views, scene.views))

    def _show_nothing(self) -> None:
        self.figures.setText(_EMPTY)
        self.cameras.hide()
        self.frames.hide()
        self._session.overlays.show(_LAYER, [])

    def _show(self, found: "RigCorrections", before: list[View], after: list[View]) -> None:
        if not found.cameras:
            self._show_nothing()
            return
        self._photos, metric = [each.name for each in found.frames], found.unit == "m"
        _fill(self.cameras, "Camera’s mounting", found.cameras, metric)
        _fill(self.frames, "Frame’s pose", found.frames, metric)
        rows = min(len(found.cameras), 6) * self.cameras.verticalHeader().defaultSectionSize()
        self.cameras.setFixedHeight(rows + self.cameras.horizontalHeader().sizeHint().height() + 4)
        centres = {view.name: view.centre for view in after}
        ends = np.array([(view.centre, centres[view.name]) for view in before if view.name in centres])
        marks, gain = vector_marks(ends, np.ones(len(ends), bool), spread(ends[:, 0]) or 1.0)
        self._session.overlays.show(_LAYER, marks)
        self.figures.setText(f"How far training moved the rig. White lines show each photo’s shift, ×{gain:,}.")


def _fill(table: Table, title: str, corrections: "list[Correction]", metric: bool) -> None:
    shifts = np.array([each.shift for each in corrections])
    columns = [
        Column(title, np.arange(len(corrections)), [each.name for each in corrections]),
        Column("Turn (°)", np.array([each.turn_deg for each in corrections])),
        Column("Shift (cm)", 100 * shifts, digits=1) if metric else Column("Shift", shifts),
    ]
    table.rows.show(columns, np.ones(len(shifts), bool), np.zeros(len(shifts), bool))
    table.show()
