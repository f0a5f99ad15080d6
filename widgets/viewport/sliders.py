"""A slider that goes where it is clicked, and names under its stops."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSlider, QWidget

from scenewright.widgets.common.theme import colour

_STEPS = 10_000
_MARGIN_PX, _NAME_GAP_PX = 7, 12


def _share_at(widget: QWidget, event: QMouseEvent) -> float:
    return min(max((event.position().x() - _MARGIN_PX) / (widget.width() - 2 * _MARGIN_PX), 0.0), 1.0)


class ShareSlider(QSlider):
    slid = Signal(float)
    """By the user, to this share of the way."""

    def __init__(self, name: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setRange(0, _STEPS)
        self.setSingleStep(_STEPS // 50)
        self.setPageStep(_STEPS // 10)
        self.setMinimumWidth(60)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.actionTriggered.connect(lambda _: self.slid.emit(self.sliderPosition() / _STEPS))

    def show_share(self, share: float) -> None:
        self.setValue(round(share * _STEPS))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(True)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            self.slid.emit(_share_at(self, event))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)


class Stops(QWidget):
    """Names spread evenly, to go under a slider. The nearest to it always shows, and the others where there is room."""

    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(self.fontMetrics().height())
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.names: tuple[str, ...] = ()
        self._nearest = 0

    def show_names(self, names: tuple[str, ...], nearest: int) -> None:
        if (names, nearest) != (self.names, self._nearest):
            self.names, self._nearest = names, nearest
            self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.chosen.emit(round(_share_at(self, event) * (len(self.names) - 1)))

    def paintEvent(self, event: QPaintEvent) -> None:
        taken: list[QRectF] = []
        last = len(self.names) - 1
        with QPainter(self) as painter:
            for index in sorted(range(last + 1), key=lambda index: (index != self._nearest, 0 < index < last)):
                name = self.fontMetrics().elidedText(self.names[index], Qt.TextElideMode.ElideRight, self.width() // 2)
                width = self.fontMetrics().horizontalAdvance(name) + 2
                middle = _MARGIN_PX + index / max(last, 1) * (self.width() - 2 * _MARGIN_PX)
                box = QRectF(min(max(middle - width / 2, 0), self.width() - width), 0, width, self.height())
                if not any(box.adjusted(-_NAME_GAP_PX, 0, _NAME_GAP_PX, 0).intersects(other) for other in taken):
                    taken.append(box)
                    painter.setPen(colour("text" if index == self._nearest else "muted"))
                    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, name)
