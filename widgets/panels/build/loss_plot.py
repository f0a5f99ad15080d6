"""The training loss over time."""

from typing import Any

import numpy as np
from PySide6.QtWidgets import QWidget

from scenewright.widgets.common.controls import column
from scenewright.widgets.common.theme import colour


class LossPlot(QWidget):
    def __init__(self) -> None:
        super().__init__(minimumHeight=150, maximumHeight=200, visible=False)
        self._curve: Any = None

    def show_losses(self, losses: list[tuple[float, float]]) -> None:
        self.setVisible(len(losses) > 1)
        if len(losses) > 1:
            self._curve = self._curve or self._make_curve()
            self._curve.setData(*np.transpose(losses))

    def _make_curve(self) -> Any:
        import pyqtgraph  # here, so that the window opens without it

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
        return plot.plot(pen=pyqtgraph.mkPen(colour("accent"), width=2), antialias=True)
