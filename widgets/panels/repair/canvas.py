"""A render, its repair and the reference photo, which zoom together. A brush marks the part to trust."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent

from scenewright.core.arrays import Array
from scenewright.core.project.rounds import Stroke
from scenewright.core.repair.brushing import trusted
from scenewright.widgets.common.pair_canvas import paint_tag
from scenewright.widgets.common.pictures import to_qimage
from scenewright.widgets.common.theme import colour
from scenewright.widgets.common.zooming import Framing, ZoomingWidget

DIFFERENCE_GAIN = 6
_GAP_PX, _MASK_PX = 4, 400
_GENERATED = "Repaired · GENERATED"


class Mode(StrEnum):
    BESIDE = "Side by side"
    WIPE = "Wipe"
    DIFFERENCE = "Difference"


@dataclass(frozen=True)
class Pictures:
    render: QImage
    repaired: QImage
    difference: QImage
    weight: QImage
    reference: QImage
    """Null if the photo cannot be read."""
    reference_name: str


class Canvas(ZoomingWidget):
    brushed = Signal(object)
    """A finished `Stroke`."""

    def __init__(self) -> None:
        super().__init__()
        self._pictures: Pictures | None = None
        self._mode, self._wipe = Mode.BESIDE, 0.5
        self.framings = [Framing()]
        self.brush: float | None = None
        """Its radius in widths of the picture, while brushing."""
        self._strokes: tuple[Stroke, ...] = ()
        self._drawing: Stroke | None = None
        self._veil = QImage()
        self._pointer: Array | None = None

    def show_pictures(self, pictures: Pictures | None) -> None:
        self._pictures = pictures
        self._arrange()

    def set_mode(self, mode: Mode) -> None:
        self._mode = mode
        self._arrange()

    def show_strokes(self, strokes: tuple[Stroke, ...]) -> None:
        self._strokes, self._veil = strokes, QImage()
        if self._pictures and (strokes := strokes + ((self._drawing,) if self._drawing else ())):
            width, height = self.framings[0].size
            mask = trusted(strokes, _MASK_PX, round(_MASK_PX * height / width))
            rows, columns = np.indices(mask.shape)
            veil = np.zeros((*mask.shape, 4), np.uint8)
            veil[..., 3] = ~mask * np.where((rows + columns) % 8 < 2, 220, 130)
            self._veil = to_qimage(veil)
        self.update()

    def move_view(self, anchor: Array, shift: Array, factor: float) -> None:
        moved = self._framing_at(anchor)
        moved.move(anchor, shift, factor)
        for framing in self.framings:
            framing.zoom, framing.centre = moved.zoom, moved.centre
        self.update()

    def fit(self) -> None:
        for framing in self.framings:
            framing.reset()
        self.update()

    def hover(self, at: Array) -> None:
        self._pointer, self._wipe = at, self._place(at)[0]
        self.update()

    def click(self, at: Array, event: QMouseEvent) -> None:
        self.hover(at)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        if self.brush and self._pictures and event.button() != Qt.MouseButton.MiddleButton:
            self._drawing = Stroke(event.button() == Qt.MouseButton.LeftButton, self.brush, ())
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._drawing:
            super().mouseMoveEvent(event)
            return
        self._pointer = np.array(event.position().toTuple())
        point = self._place(self._pointer, self._pressed_at)
        self._drawing = replace(self._drawing, points=(*self._drawing.points, point))
        self.show_strokes(self._strokes)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        stroke, self._drawing = self._drawing, None
        if stroke:
            self.brushed.emit(stroke)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(self.rect(), colour("base"))
            for framing, (image, title) in zip(self.framings, self._panes(), strict=False):
                self._paint_pane(painter, framing, image, title)
            painter.setClipping(False)
            if self.brush and self._pointer is not None and self._pictures:
                radius = self.brush * self.framings[0].size[0] * self.framings[0].scale
                for tone, width in ("black", 3), ("white", 1):
                    painter.setPen(QPen(QColor(tone), width))
                    painter.drawEllipse(QPointF(*self._pointer), radius, radius)

    def _paint_pane(self, painter: QPainter, framing: Framing, image: QImage, title: str) -> None:
        assert self._pictures
        whole = framing.rect_on_screen(np.array([0, 0, *framing.size]))
        seen = whole.intersected(framing.box)
        painter.setClipRect(seen)
        fitted = QRectF(QPointF(), image.size().toSizeF().scaled(whole.size(), Qt.AspectRatioMode.KeepAspectRatio))
        painter.drawImage(fitted.translated(whole.center() - fitted.center()), image)
        if image is self._pictures.repaired:
            painter.drawImage(whole, self._veil)
        if self._mode is Mode.WIPE:
            edge = whole.left() + float(np.clip(self._wipe, 0, 1)) * whole.width()
            painter.setClipRect(seen.adjusted(0, 0, min(0, edge - seen.right()), 0))
            painter.drawImage(whole, self._pictures.render)
            painter.setClipRect(seen)
            painter.setPen(QPen(Qt.GlobalColor.white, 1.5))
            painter.drawLine(QPointF(edge, seen.top()), QPointF(edge, seen.bottom()))
        paint_tag(painter, seen.topLeft() + QPointF(4, 4), title)

    def _panes(self) -> list[tuple[QImage, str]]:
        if not (pictures := self._pictures):
            return []
        if self._mode is Mode.WIPE:
            return [(pictures.repaired, f"Render | {_GENERATED}")]
        if self._mode is Mode.DIFFERENCE:
            changes = pictures.difference, f"Difference ×{DIFFERENCE_GAIN}"
            return [(pictures.repaired, _GENERATED), changes, (pictures.weight, "Confidence")]
        reference = f"{'Unreadable' if pictures.reference.isNull() else 'Real photo'} · {pictures.reference_name}"
        return [(pictures.render, "Render"), (pictures.repaired, _GENERATED), (pictures.reference, reference)]

    def _arrange(self) -> None:
        """In as many columns as show the pictures largest."""
        if self._pictures:
            count, (width, height) = len(self._panes()), (self._pictures.render.width(), self._pictures.render.height())
            grids = [(columns, -(-count // columns)) for columns in range(1, count + 1)]
            columns, rows = max(
                grids, key=lambda grid: min(self.width() / grid[0] / width, self.height() / grid[1] / height)
            )
            across, down = (self.width() + _GAP_PX) / columns, (self.height() + _GAP_PX) / rows
            corners = [(index % columns * across, index // columns * down) for index in range(count)]
            self.framings = [Framing((width, height), QRectF(*at, across - _GAP_PX, down - _GAP_PX)) for at in corners]
        self.fit()
        self.show_strokes(self._strokes)

    def _framing_at(self, at: Array) -> Framing:
        return next((each for each in self.framings if each.box.contains(QPointF(*at))), self.framings[0])

    def _place(self, at: Array, pane_at: Array | None = None) -> tuple[float, float]:
        """In widths of the picture."""
        framing = self._framing_at(at if pane_at is None else pane_at)
        x, y = (framing.to_picture(at) / framing.size[0]).round(4).tolist()
        return x, y
