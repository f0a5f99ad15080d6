"""A photo laid over the render from its own viewpoint, with a divider to drag."""

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen, QRegion
from PySide6.QtWidgets import QWidget

_GRAB_PX = 12
SHADE = QColor(14, 16, 20, 170)


def fitted(size: QSizeF, widget: QWidget) -> QRectF:
    frame = QRectF(QPointF(), size.scaled(QSizeF(widget.size()), Qt.AspectRatioMode.KeepAspectRatio))
    frame.moveCenter(QRectF(widget.rect()).center())
    return frame


def shade_around(painter: QPainter, widget: QWidget, frame: QRectF) -> None:
    painter.setClipRegion(QRegion(widget.rect()).subtracted(QRegion(frame.toRect())))
    painter.fillRect(widget.rect(), SHADE)
    painter.setClipping(False)


class Wipe(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.photo: QImage | None = None
        self.share = 0.5

    def show_photo(self, photo: QImage | None) -> None:
        self.photo = photo
        self.update()

    def is_on_divider(self, point: QPointF) -> bool:
        return self.photo is not None and abs(point.x() - self._divider_x()) < _GRAB_PX

    def drag_to(self, point: QPointF) -> None:
        frame = self._frame()
        self.share = min(max((point.x() - frame.left()) / frame.width(), 0.0), 1.0)
        self.update()

    def _frame(self) -> QRectF:
        return fitted(QSizeF(self.photo.size() if self.photo else self.size()), self)

    def _divider_x(self) -> float:
        return self._frame().left() + self.share * self._frame().width()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.photo:
            return
        frame, x = self._frame(), self._divider_x()
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing)
            shade_around(painter, self, frame)
            painter.setClipRect(QRectF(0, 0, x, self.height()))
            painter.drawImage(frame, self.photo)
            painter.setClipping(False)
            painter.setPen(QPen(Qt.GlobalColor.white, 2))
            painter.drawLine(QPointF(x, frame.top()), QPointF(x, frame.bottom()))
            handle = QRectF(x - 64, frame.center().y() - 13, 128, 26)
            painter.setBrush(SHADE.darker())
            painter.drawRoundedRect(handle, 13, 13)
            painter.drawText(handle.adjusted(0, 0, -64, 0), Qt.AlignmentFlag.AlignCenter, "Photo")
            painter.drawText(handle.adjusted(64, 0, 0, 0), Qt.AlignmentFlag.AlignCenter, "Render")
