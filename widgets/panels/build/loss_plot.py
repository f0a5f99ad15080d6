"""The training loss over time."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from scenewright.core.arrays import Array
from scenewright.widgets.common.theme import colour
from scenewright.widgets.common.zooming import points_of, thinned

_Align = Qt.AlignmentFlag


class LossPlot(QWidget):
    """Painted here: loading a plotting library and making its first plot would hold up the window."""

    def __init__(self) -> None:
        super().__init__(minimumHeight=130, visible=False)
        self._losses: Array = np.zeros((0, 2))

    def show_losses(self, losses: list[tuple[float, float]]) -> None:
        self._losses = np.nan_to_num(np.array(losses).reshape(-1, 2))
        self.setVisible(len(losses) > 1)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        line_px, whole, (seconds, loss) = self.fontMetrics().height() + 4, self.rect(), self._losses[-1]
        plot, ends = whole.adjusted(1, line_px, -1, -line_px), self._losses.max(axis=0).clip(1e-9)
        places = thinned(self._losses, 500) / ends * (plot.width(), -plot.height()) + (plot.left(), plot.bottom())
        with QPainter(self) as painter:
            painter.setPen(colour("line"))
            painter.drawPolyline([plot.topLeft(), plot.bottomLeft(), plot.bottomRight()])
            painter.setPen(colour("muted"))
            painter.drawText(whole, _Align.AlignTop | _Align.AlignLeft, f"Loss: {ends[1]:.3f} down to {loss:.3f}")
            painter.drawText(whole, _Align.AlignBottom | _Align.AlignLeft, "0")
            painter.drawText(whole, _Align.AlignBottom | _Align.AlignRight, f"{seconds:,.0f} s")
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(colour("accent"), 2))
            painter.drawPolyline(points_of(places))
