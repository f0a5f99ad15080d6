"""The training loss over time."""

from importlib import import_module
from typing import Any

import numpy as np
from PySide6.QtWidgets import QWidget

from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import column
from scenewright.widgets.common.theme import colour


class LossPlot(QWidget):
    def __init__(self) -> None:
        super().__init__(minimumHeight=150, maximumHeight=200, visible=False)
        self._curve: Any = None
        self._losses: list[tuple[float, float]] = []
        self._importer = Background(self)

    def show_losses(self, losses: list[tuple[float, float]]) -> None:
        self._losses = losses
        self.setVisible(len(losses) > 1)
        if len(losses) > 1 and self._curve:
            self._curve.setData(*np.transpose(losses))
        elif len(losses) > 1 and not self._importer.busy:  # importing it would freeze the window for a moment
            self._importer.request(lambda: import_module("pyqtgraph"), self._make_curve)

    def _make_curve(self, pyqtgraph: Any) -> None:
        plot = pyqtgraph.PlotWidget(background=None)
        plot.setMouseEnabled(False, False)
        plot.setMenuEnabled(False)
        plot.hideButtons()
        for side, title in ("left", "loss"), ("bottom", "seconds"):
            axis = plot.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setLabel(title)
            axis.setPen(colour("line"))
            axis.setTextPen(colour("muted"))
        self.setLayout(column(plot))
        self._curve = plot.plot(pen=pyqtgraph.mkPen(colour("accent"), width=2), antialias=True)
        self.show_losses(self._losses)
