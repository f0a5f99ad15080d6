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
        self._plot.getAxis("bottom").enableAutoSIPrefix(False)
        self._playhead = pyqtgraph.InfiniteLine(movable=True)
        self._playhead.sigDragged.connect(lambda: self.time_chosen.emit(self._playhead.value()))
        self._plot.scene().sigMouseClicked.connect(self._click)
        self._shown: tuple[Sequence[Clip], Mapping[str, Array], int] = [], {}, 0
        self.setLayout(column(self._plot))

    def show_clips(self, clips: Sequence[Clip], traces: Mapping[str, Array], chosen: int) -> None:
        shown, traced, _ = self._shown
        others = [clip.key for clip in clips] != [clip.key for clip in shown] or traces.keys() != traced.keys()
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
        inks = [QColor(CATEGORY_COLOURS[lane % len(CATEGORY_COLOURS)]) for lane in range(len(clips))]
        bases, spans_s = -np.arange(len(clips)) - _HEIGHT / 2, np.array([clip.times_s[[0, -1]] for clip in clips])
        if clips:
            pens = [pyqtgraph.mkPen(ink) for ink in inks]
            pens[chosen] = pyqtgraph.mkPen(colour("text"), width=2)
            looks = {"height": _HEIGHT, "pens": pens, "brushes": [_faded(ink, 40) for ink in inks]}
            plot.addItem(pyqtgraph.BarGraphItem(x0=spans_s[:, 0], x1=spans_s[:, 1], y0=bases, **looks))
        for clip, ink, base in zip(clips, inks, bases.tolist(), strict=True):
            if clip.key in traces:
                times_s, strength = traces[clip.key].T
                heights = base + 0.95 * _HEIGHT * strength
                curve = plot.plot(times_s + clip.offset_s, heights, pen=ink, fillLevel=base, brush=_faded(ink, 170))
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


def _faded(ink: QColor, alpha: int) -> QColor:
    return QColor(ink.red(), ink.green(), ink.blue(), alpha)
