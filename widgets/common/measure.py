"""Distances between points that are clicked in the viewport."""

import numpy as np
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from scenewright.core.arrays import Array
from scenewright.widgets.common.controls import label, row, tool_button
from scenewright.widgets.state.overlays import Marks
from scenewright.widgets.state.session import Session

_LAYER, _COLOUR = "measure", "#f0e442"


class MeasureTool(QWidget):
    """It needs only the session, so any workspace can hold it."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._document, self._overlays = session.document, session.overlays
        self._ends: list[Array] = []
        self.switch, self.reading = tool_button("Measure", "ruler", self._set_on, checkable=True), label(wrap=True)
        self.switch.setShortcut("M")
        self.switch.setToolTip("Measure between two points in the viewport (M)")
        layout = row(self.switch, self.reading)
        layout.setStretchFactor(self.reading, 1)
        self.setLayout(layout)
        self._overlays.point_picked.connect(self._add)
        self._document.model_changed.connect(self._switch_off)

    def hideEvent(self, event: QHideEvent) -> None:
        self._switch_off()

    def _switch_off(self) -> None:
        if self.switch.isChecked():
            self.switch.click()

    def _set_on(self, on: bool) -> None:
        self._overlays.picking, self._ends = on, []
        self._overlays.show(_LAYER, [])
        self.reading.setText("Click two points in the viewport." * on)

    def _add(self, point: Array) -> None:
        if not self.switch.isChecked():
            return
        self._ends = [*self._ends, point] if len(self._ends) < 2 else [point]
        ends = np.array(self._ends, float)
        line = Marks(_COLOUR, ends[[0, -1]][None], width_px=2)
        self._overlays.show(_LAYER, [line, Marks(_COLOUR, points=ends, width_px=9)])
        self.reading.setText(self._words(ends))

    def _words(self, ends: Array) -> str:
        model = self._document.model
        place = model and model.georeference
        if len(ends) == 1:
            at = ", ".join(f"{each:.3f}" for each in ends[0] + place.offset) + ". " if place and place.crs else ""
            return f"{at}Click the other end."
        length = float(np.linalg.norm(ends[1] - ends[0]))
        if not model or not place:
            return f"{length:.4g} units. The model has no scale yet."
        rise = float((ends[1] - ends[0]) @ model.up)
        return f"{length:.3f} m: {np.sqrt(max(length**2 - rise**2, 0)):.3f} m level, {rise:+.3f} m in height"
