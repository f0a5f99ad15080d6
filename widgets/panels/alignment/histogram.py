"""A small histogram."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from scenewright.core.arrays import Array
from scenewright.widgets.common.theme import colour

_BINS = 24
_Align = Qt.AlignmentFlag


class Histogram(QWidget):
    def __init__(self, title: str) -> None:
        super().__init__()
        self._title, self._unit, self._top = title, "", 0.0
        self.counts: Array = np.zeros(_BINS, int)
        self.setFixedHeight(84)
        self.setAccessibleName(f"Histogram: {title}")

    def show_values(self, values: Array, unit: str) -> None:
        self._unit, self._top = unit, float(values.max(initial=0))
        self.counts = np.histogram(values, _BINS, (0, self._top or 1))[0]
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, line = QPainter(self), self.fontMetrics().height()
        painter.fillRect(self.rect(), colour("base"))
        inner = QRectF(self.rect()).adjusted(8, 3, -8, -2)
        bars = inner.adjusted(0, line + 2, 0, -line - 1)
        for index, share in enumerate(self.counts / max(self.counts.max(), 1)):
            left, height = bars.left() + index * bars.width() / _BINS, share * bars.height()
            painter.fillRect(QRectF(left, bars.bottom() - height, bars.width() / _BINS - 1, height), colour("accent"))
        painter.setPen(colour("line"))
        painter.drawLine(bars.bottomLeft(), bars.bottomRight())
        painter.setPen(colour("muted"))
        painter.drawText(inner, _Align.AlignTop | _Align.AlignLeft, self._title)
        if self.counts.any():
            painter.drawText(inner, _Align.AlignTop | _Align.AlignRight, f"{self.counts.sum():,} in use")
            painter.drawText(inner, _Align.AlignBottom | _Align.AlignLeft, "0")
            painter.drawText(inner, _Align.AlignBottom | _Align.AlignRight, f"{self._top:.3g}{self._unit}")
