"""Clips as lanes on the event's clock, each with the signal that it was synced by."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyqtgraph
from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from scenewright.core.arrays import Array
from scenewright.core.dynamic.clips import Clip
from scenewright.widgets.common.controls import column
from scenewright.widgets.common.theme import CATEGORY_COLOURS, colour

_HEIGHT = 0.8
_NAME_LETTERS = 18


class Lanes(QWidget):
    """Scrolling zooms and dragging pans."""

    time_chosen = Signal(float)
    clip_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._plot = pyqtgraph.PlotWidget(enableMenu=False)
        self._plot.setMouseEnabled(y=False)
        self._plot.setFocusProxy(self)
        self._plot.hideButtons()
        self._playhead = pyqtgraph.InfiniteLine(movable=True)
        self._playhead.sigDragged.connect(lambda: self.time_chosen.emit(self._playhead.value()))
        self._plot.scene().sigMouseClicked.connect(self._click)
        self._shown: tuple[Sequence[Clip], Mapping[str, Array], int] = [], {}, 0
        self.setLayout(column(self._plot))

    def show_clips(self, clips: Sequence[Clip], traces: Mapping[str, Array], chosen: int) -> None:
        others = [clip.key for clip in clips] != [clip.key for clip in self._shown[0]] or traces.keys() != self._shown[
            1
        ].keys()
        self._shown = clips, traces, chosen
        self._draw()
        if others and clips:
            span_s = min(clip.times_s[0] for clip in clips), max(clip.times_s[-1] for clip in clips)
            self._plot.setRange(xRange=span_s, yRange=(0.45 - len(clips), 0.55), padding=0.03)

    def show_time(self, time_s: float) -> None:
        self._playhead.setValue(time_s)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.layout():
            self._draw()

    def _draw(self) -> None:
        (clips, traces, chosen), plot = self._shown, self._plot
        plot.clear()
        plot.setBackground(colour("base"))
        for axis in map(plot.getAxis, ("left", "bottom")):
            axis.setPen(colour("line"))
            axis.setTextPen(colour("muted"))
        plot.getAxis("bottom").setLabel("seconds")
        plot.getAxis("left").setTicks([[(-lane, clip.name[-_NAME_LETTERS:]) for lane, clip in enumerate(clips)]])
        for lane, clip in enumerate(clips):
            ink, base = QColor(CATEGORY_COLOURS[lane % len(CATEGORY_COLOURS)]), -lane - _HEIGHT / 2
            pen = pyqtgraph.mkPen(colour("text"), width=2) if lane == chosen else pyqtgraph.mkPen(ink)
            wash, fill = (QColor(ink.red(), ink.green(), ink.blue(), alpha) for alpha in (40, 170))
            start_s, end_s = clip.times_s[[0, -1]]
            plot.addItem(
                pyqtgraph.BarGraphItem(x0=[start_s], x1=[end_s], y0=[base], height=_HEIGHT, pen=pen, brush=wash)
            )
            times_s, strength = traces.get(clip.key, np.zeros((0, 2))).T
            curve = plot.plot(
                times_s + clip.offset_s, base + 0.95 * _HEIGHT * strength, pen=ink, fillLevel=base, brush=fill
            )
            curve.setDownsampling(auto=True, method="peak")
        self._playhead.setPen(pyqtgraph.mkPen(colour("accent"), width=2))
        self._playhead.setHoverPen(pyqtgraph.mkPen(colour("accent"), width=4))
        self._playhead.setZValue(1)
        plot.addItem(self._playhead)

    def _click(self, event: Any) -> None:
        at = self._plot.getViewBox().mapSceneToView(event.scenePos())
        self.time_chosen.emit(at.x())
        if 0 <= (lane := round(-at.y())) < len(self._shown[0]):
            self.clip_chosen.emit(lane)
