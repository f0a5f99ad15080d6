"""One photo with its masks or private regions, to zoom into and draw on."""

from enum import Enum, auto

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QWheelEvent, qRgba
from PySide6.QtWidgets import QSizePolicy, QWidget

from scenewright.core.arrays import Array
from scenewright.core.scene.masks import MASKED, SPARED, Box, MaskKind, Private, Region, rounded
from scenewright.widgets.common.theme import CATEGORY_COLOURS, colour

KIND_COLOURS = {
    MaskKind.MOVING: CATEGORY_COLOURS[1],
    MaskKind.OPERATOR: CATEGORY_COLOURS[3],
    MaskKind.SKY: CATEGORY_COLOURS[0],
    MaskKind.GROUND: CATEGORY_COLOURS[2],
}
_MAX_ZOOM = 16.0
_CLICK_PX = 4
_INK = QColor(14, 16, 20, 200)


class Tool(Enum):
    BRUSH = auto()
    ERASER = auto()
    BOXES = auto()


class Canvas(QWidget):
    painted = Signal(object)
    """The levels of the current kind's mask, after a stroke."""
    box_drawn = Signal(object)
    region_clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setMinimumSize(320, 200)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.tool, self.kind, self.brush_px = Tool.BRUSH, MaskKind.MOVING, 30
        self.message, self.editable = "", False
        self._photo = QImage()
        self._levels: dict[MaskKind, Array] = {}
        self._tints: dict[MaskKind, QImage] = {}
        self._regions: list[Region] = []
        self._zoom, self._pan = 1.0, QPointF()
        self._drag: list[QPointF] = []
        self._erasing = False
        self._pointer: QPointF | None = None

    def show_photo(self, photo: QImage, levels: dict[MaskKind, Array], regions: list[Region]) -> None:
        if photo.size() != self._photo.size():
            self._zoom, self._pan = 1.0, QPointF()
        self._photo, self._levels, self._regions, self.editable = photo, levels, regions, not photo.isNull()
        self._tints = {kind: _tinted(each, kind) for kind, each in levels.items()}
        self.update()

    def show_message(self, message: str) -> None:
        self.message = message
        self.show_photo(QImage(), {}, [])

    @property
    def photo_area(self) -> QRectF:
        size = self._photo.size().toSizeF().scaled(self.size().toSizeF(), Qt.AspectRatioMode.KeepAspectRatio)
        area = QRectF(QPointF(), size * self._zoom)
        area.moveCenter(QRectF(self.rect()).center() + self._pan)
        return area

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour("base"))
            if self._photo.isNull():
                painter.setPen(colour("muted"))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.message)
                return
            painter.setRenderHints(QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing)
            painter.drawImage(self.photo_area, self._photo)
            (self._paint_regions if self.tool is Tool.BOXES else self._paint_masks)(painter)

    def _paint_masks(self, painter: QPainter) -> None:
        for kind, tint in self._tints.items():
            painter.setOpacity(1.0 if kind is self.kind else 0.35)
            painter.drawImage(self.photo_area, tint)
        painter.setOpacity(0.55)
        self._stroke(painter, _INK if self._erasing else QColor(KIND_COLOURS[self.kind]))
        painter.setOpacity(1.0)
        for shade, width in ((_INK, 3), (colour("on_accent"), 1)) if self._pointer else ():
            painter.setPen(QPen(shade, width))
            painter.drawEllipse(self._pointer or QPointF(), self.brush_px / 2, self.brush_px / 2)

    def _stroke(self, painter: QPainter, shade: QColor) -> None:
        painter.setPen(QPen(shade, self.brush_px, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
        if self._drag:
            painter.drawPolyline(QPolygonF([*self._drag, self._drag[-1] + QPointF(0.01, 0)]))

    def _paint_regions(self, painter: QPainter) -> None:
        pointed = self._region_at(self._pointer) if self._pointer else None
        for region in self._regions:
            area, style = self._area_of(region.box), Qt.PenStyle.SolidLine if region.blurred else Qt.PenStyle.DashLine
            painter.setPen(
                QPen(QColor(CATEGORY_COLOURS[0 if region.blurred else 1]), 3 if region is pointed else 1.5, style)
            )
            painter.drawRect(area)
            if region.blurred and region is not pointed:  # a street would drown in labels
                continue
            found = "" if region.what is Private.DRAWN else f" {region.score:.0%}" if region.score else ", followed"
            words = f" {region.what.capitalize()}{found if region.blurred else ', not blurred'} "
            badge = QRectF(area.topLeft(), painter.fontMetrics().size(0, words).toSizeF())
            badge.moveBottom(max(area.top(), badge.height()))
            badge.moveRight(min(badge.right(), self.width()))
            painter.fillRect(badge, _INK)
            painter.setPen(colour("on_accent"))
            painter.drawText(badge, words)
        if self._drag:
            painter.setPen(QPen(colour("accent"), 2))
            painter.drawRect(QRectF(self._drag[0], self._drag[-1]).normalized())

    def _region_at(self, point: QPointF) -> Region | None:
        under = (region for region in self._regions if self._area_of(region.box).contains(point))
        return min(under, key=lambda region: region.box[2] - region.box[0], default=None)

    def _area_of(self, box: Box) -> QRectF:
        area = self.photo_area
        corners = (area.topLeft() + QPointF(x * area.width(), y * area.height()) for x, y in (box[:2], box[2:]))
        return QRectF(*corners)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        if self.editable and event.button() in (Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton):
            self._drag = [event.position()]
            self._erasing = self.tool is Tool.ERASER or event.button() == Qt.MouseButton.RightButton
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag:
            self._drag.append(event.position())
        elif self._pointer and event.buttons() & Qt.MouseButton.MiddleButton:
            self._pan += event.position() - self._pointer
        self._pointer = event.position()
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._drag and self.editable:
            self._drag.append(event.position())
            (self._finish_box if self.tool is Tool.BOXES else self._finish_stroke)()
        self._drag = []
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        zoom = min(max(self._zoom * 1.002 ** event.angleDelta().y(), 1.0), _MAX_ZOOM)
        fixed = event.position() - QRectF(self.rect()).center()
        self._pan = fixed + (self._pan - fixed) * (zoom / self._zoom) if zoom > 1 else QPointF()
        self._zoom = zoom
        self.update()

    def _finish_box(self) -> None:
        area, box = self.photo_area, QRectF(self._drag[0], self._drag[-1]).normalized()
        if QLineF(self._drag[0], self._drag[-1]).length() < _CLICK_PX:
            if region := self._region_at(self._drag[0]):
                self.region_clicked.emit(region)
        elif box.intersects(area):
            box.translate(-area.topLeft())
            width, height = area.width(), area.height()
            self.box_drawn.emit(
                rounded((box.left() / width, box.top() / height, box.right() / width, box.bottom() / height))
            )

    def _finish_stroke(self) -> None:
        # A proposal is coarse, and is touched up at the photo's own fineness.
        size, area = self._photo.size(), self.photo_area
        picture = QImage(size, QImage.Format.Format_Grayscale8)
        picture.fill(0)
        with QPainter(picture) as painter:
            if self.kind in self._levels:
                painter.drawImage(picture.rect(), _as_image(self._levels[self.kind], picture.format()))
            painter.scale(size.width() / area.width(), size.height() / area.height())
            painter.translate(-area.topLeft())
            self._stroke(painter, QColor(*[SPARED if self._erasing else MASKED] * 3))
        levels = np.frombuffer(picture.constBits(), np.uint8).reshape(size.height(), -1)[:, : size.width()].copy()
        self._levels[self.kind], self._tints[self.kind] = levels, _tinted(levels, self.kind)
        self.painted.emit(levels)


def _as_image(levels: Array, of_format: QImage.Format) -> QImage:
    return QImage(levels.data, levels.shape[1], levels.shape[0], levels.strides[0], of_format).copy()


def _tinted(levels: Array, kind: MaskKind) -> QImage:
    tint, shade, table = _as_image(levels, QImage.Format.Format_Indexed8), QColor(KIND_COLOURS[kind]), [0] * 256
    table[MASKED], table[SPARED] = qRgba(shade.red(), shade.green(), shade.blue(), 140), qRgba(0, 0, 0, 50)
    tint.setColorTable(table)
    return tint.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
