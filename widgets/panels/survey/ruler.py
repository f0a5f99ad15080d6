"""The measuring tools, and their readings in words."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QWidget

from scenewright.core.arrays import Array
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import label, row, tool_button
from scenewright.widgets.panels.survey.canvas import MapCanvas

_HINTS = {
    "line": "Click for a height, and again for a distance. Backspace takes a point back, Esc clears.",
    "volume": "Click around the foot of a pile or the rim of a pit. Backspace takes a point back, Esc clears.",
}


class Ruler(QWidget):
    def __init__(self, canvas: MapCanvas) -> None:
        super().__init__()
        self._canvas, self._tool, self._worker = canvas, "", Background(self)
        self.reading = label(wrap=True)
        self.reading.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.buttons = {
            "line": tool_button("Distance", "ruler", lambda on: self._use("line" * on), checkable=True),
            "volume": tool_button("Volume", "vector-polygon", lambda on: self._use("volume" * on), checkable=True),
        }
        self.setLayout(layout := row(*self.buttons.values(), self.reading, margin=4))
        layout.setStretchFactor(self.reading, 1)
        canvas.place_clicked.connect(lambda place: self._measure([*canvas.ruler, place]))
        self._worker.failed.connect(lambda _: self.reading.setText("The outline must lie mostly on the map."))
        for key, action in ("Esc", lambda: self._measure([])), ("Backspace", lambda: self._measure(canvas.ruler[:-1])):
            QShortcut(key, canvas, action, context=Qt.ShortcutContext.WidgetShortcut)

    def follow_survey(self) -> None:
        """Only a finished surface model is measured."""
        self.setEnabled(self._canvas.shown.surface is not None)
        if self.isEnabled():
            self._measure(self._canvas.ruler)
        else:
            self._use("")

    def _use(self, tool: str) -> None:
        self._tool, self._canvas.measuring, self._canvas.closed = tool, bool(tool), tool == "volume"
        for name, button in self.buttons.items():
            button.setChecked(name == tool)
        self._measure([])

    def _measure(self, places: list[Array]) -> None:
        self._canvas.ruler, shown = places, self._canvas.shown
        self._canvas.update()
        self._worker.cancel()
        if (surface := shown.surface) and len(places) >= (3 if self._canvas.closed else 1):
            read, on_map = _volume if self._canvas.closed else _line, np.array(places) + shown.offset[:2]
            self._worker.request(lambda: read(surface, on_map, shown.record.unit), self.reading.setText)
        else:
            self.reading.setText(_HINTS.get(self._tool, ""))


def _line(surface: Path, places: Array, unit: str) -> str:
    from scenewright.core.survey.measuring import measure_line  # loads GDAL

    line = measure_line(surface, places)
    height = "No height: this is a gap" if line.heights[-1] is None else f"Height {line.heights[-1]:,.2f} {unit}"
    if len(places) == 1:
        return f"{height}, at {places[0, 0]:,.2f} east, {places[0, 1]:,.2f} north"
    slope = ""
    if line.length is not None and line.rise is not None:
        change = f"{'falling' if line.rise < 0 else 'rising'} {abs(line.rise):,.2f} {unit}"
        slope = f", {line.length:,.2f} {unit} with the slope, {change}"
    return f"{line.level_length:,.2f} {unit} on the level{slope}. {height}"


def _volume(surface: Path, places: Array, unit: str) -> str:
    from scenewright.core.survey.measuring import measure_volume

    volume = measure_volume(surface, places)
    gaps = f"; {volume.unmapped_area:,.1f} {unit}² has no height and is left out" * bool(volume.unmapped_area)
    return (
        f"{volume.above:,.1f} {unit}³ above the outline’s plane and {volume.below:,.1f} {unit}³ below, "
        f"over {volume.area:,.1f} {unit}²{gaps}"
    )
