"""Two photos that zoom together, with what was matched between them."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen, QResizeEvent

from scenewright.core.arrays import Array
from scenewright.core.scene.review import Box
from scenewright.widgets.common.pair_pictures import PairPictures
from scenewright.widgets.common.theme import CATEGORY_COLOURS, THEMES, colour
from scenewright.widgets.common.zooming import Framing, ZoomingWidget, nearest, points_of, thinned

_ON_PHOTO = THEMES["dark"]
_MAX_MARKS, _MAX_LINES, _MAX_EPIPOLAR = 1500, 16, 12
_REACH_PX, _GAP_PX = 10, 4
_CROSS = np.array([[-3, -3], [3, 3], [-3, 3], [3, -3]])
Regions = tuple[tuple[Box, ...], tuple[Box, ...]]


class Mode(StrEnum):
    MATCHES = "Matches"
    EPIPOLAR = "Epipolar lines"
    OVERLAY = "Overlay"
    TIES = "Tie points"


class PairCanvas(ZoomingWidget):
    ties_edited = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.pictures: PairPictures | None = None
        self.framings = Framing(), Framing()
        self.mode, self.opacity, self.message = Mode.MATCHES, 0.5, ""
        self.shown = {"inliers": True, "outliers": False, "regions": True}
        self.regions: Regions = (), ()
        self.ties = np.zeros((2, 0, 2))
        self.hovered: int | None = None
        self._pointer: tuple[int, Array] | None = None
        self._half_tie: tuple[int, Array] | None = None

    def show_pictures(self, pictures: PairPictures | None, message: str = "") -> None:
        same = pictures and self.pictures and pictures.photos == self.pictures.photos
        self.pictures, self.message, self.hovered, self._pointer, self._half_tie = pictures, message, None, None, None
        for framing, photo in zip(self.framings, pictures.photos if pictures and not same else (), strict=False):
            framing.size = photo.width, photo.height
            framing.reset()
        self._arrange()

    def set_mode(self, mode: Mode) -> None:
        self.mode, self.hovered, self._half_tie = mode, None, None
        self.setCursor(Qt.CursorShape.CrossCursor if mode is Mode.TIES else Qt.CursorShape.ArrowCursor)
        self._arrange()

    def move_view(self, anchor: Array, shift: Array, factor: float) -> None:
        side = self._side(anchor)
        moved, other = self.framings[side], self.framings[1 - side]
        moved.move(anchor, shift, factor)
        if self.pictures and self.mode is not Mode.TIES:
            other.zoom = moved.zoom
            alike, share = self.pictures.counterpart(side, moved.centre, self.ties), min(1.0, moved.zoom - 1)
            other.centre = share * alike + (1 - share) * moved.centre * other.size / moved.size
        self.update()

    def fit(self) -> None:
        for framing in self.framings:
            framing.reset()
        self.update()

    def hover(self, at: Array) -> None:
        side, self.hovered = self._side(at), None
        self._pointer = side, self.framings[side].to_picture(at)
        if self.pictures and self.mode in (Mode.MATCHES, Mode.EPIPOLAR):
            inlier = self.pictures.is_inlier
            shown = np.flatnonzero(inlier & self.shown["inliers"] | ~inlier & self.shown["outliers"])
            found = nearest(self.framings[side].to_screen(self.pictures.pixels[side, shown]), at, _REACH_PX)
            self.hovered = None if found is None else int(shown[found])
        self.update()

    def click(self, at: Array, event: QMouseEvent) -> None:
        if not self.pictures or self.mode is not Mode.TIES:
            return
        side = self._side(at)
        framing, half, self._half_tie = self.framings[side], self._half_tie, None
        place = framing.to_picture(at)
        if event.button() == Qt.MouseButton.RightButton:
            if not half and (tie := nearest(framing.to_screen(self.ties[side]), at, _REACH_PX)) is not None:
                self.ties_edited.emit(np.delete(self.ties, tie, axis=1))
        elif ((place < 0) | (place > framing.size)).any():
            self._half_tie = half
        elif half and half[0] != side:
            tie_point = np.array([half[1], place] if side else [place, half[1]])
            self.ties_edited.emit(np.concatenate([self.ties, tie_point[:, None]], axis=1))
        else:
            self._half_tie = side, place
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered = self._pointer = None
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _side(self, at: Array) -> int:
        return int(self.mode is not Mode.OVERLAY and self.framings[1].box.contains(QPointF(*at)))

    def _arrange(self) -> None:
        """Side by side or one above the other, whichever shows them larger."""
        width, height, (photo_width, photo_height) = self.width(), self.height(), self.framings[0].size
        beside = min(width / 2 / photo_width, height / photo_height) >= min(
            width / photo_width, height / 2 / photo_height
        )
        step = QPointF((width + _GAP_PX) / 2, 0) if beside else QPointF(0, (height + _GAP_PX) / 2)
        first = QRectF(0, 0, width - step.x(), height - step.y())
        self.framings[0].box = QRectF(self.rect()) if self.mode is Mode.OVERLAY else first
        self.framings[1].box = first.translated(step)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(self.rect(), colour("base"))
            if not (pictures := self.pictures):
                _explain(painter, QRectF(self.rect()), self.message)
            elif self.mode is Mode.OVERLAY:
                self._paint_overlay(painter, pictures)
            else:
                for side in 0, 1:
                    with self._within(painter, side) as framing:
                        self._paint_photo(painter, pictures, side)
                        self._paint_marks(painter, pictures, side)
                        corner = self._photo_rect(side).intersected(framing.box).topLeft()
                        painter.setClipRect(framing.box)
                        paint_tag(painter, corner + QPointF(4, 4), pictures.photos[side].name)
                self._paint_links(painter, pictures)

    @contextmanager
    def _within(self, painter: QPainter, side: int) -> Iterator[Framing]:
        painter.save()
        painter.setClipRect(self.framings[side].box.intersected(self._photo_rect(side)))
        yield self.framings[side]
        painter.restore()

    def _photo_rect(self, side: int) -> QRectF:
        return self.framings[side].rect_on_screen(np.array([0, 0, *self.framings[side].size]))

    def _paint_photo(self, painter: QPainter, pictures: PairPictures, side: int) -> None:
        if isinstance(image := pictures.images[side], QImage):
            painter.drawImage(self._photo_rect(side), image)
        else:
            _explain(painter, self._photo_rect(side), image)

    def _paint_overlay(self, painter: QPainter, pictures: PairPictures) -> None:
        self._paint_photo(painter, pictures, 0)
        words = "Too few inliers to lay one photo over the other"
        if pictures.warp and isinstance(image := pictures.images[1], QImage):
            words = f"{pictures.photos[1].name} warped over {pictures.photos[0].name}"
            with self._within(painter, 0) as framing:
                painter.translate(self._photo_rect(0).topLeft())
                painter.scale(framing.scale, framing.scale)
                painter.setTransform(pictures.warp, combine=True)
                painter.setOpacity(self.opacity)
                painter.drawImage(QRectF(0, 0, *self.framings[1].size), image)
        paint_tag(painter, QPointF(4, 4), words)

    def _paint_marks(self, painter: QPainter, pictures: PairPictures, side: int) -> None:
        framing = self.framings[side]
        if self.mode is Mode.TIES:
            half = [self._half_tie[1]] if self._half_tie and self._half_tie[0] == side else []
            for number, place in enumerate([*self.ties[side], *half], 1):
                at = QPointF(*framing.to_screen(place))
                _ring(painter, at, _ON_PHOTO["warning"])
                paint_tag(
                    painter, at + QPointF(8, 4), str(number) if number <= self.ties.shape[1] else "now the other photo"
                )
            return
        if self.shown["regions"] and self.mode is Mode.MATCHES:
            _outline(painter, [framing.rect_on_screen(np.array(box)) for box in self.regions[side]])
        pixels = framing.to_screen(pictures.pixels[side])
        seen = (np.abs(pixels - framing.box.center().toTuple()) * 2 < framing.box.size().toTuple()).all(axis=1)
        if self.shown["outliers"]:
            painter.setPen(QPen(QColor(_ON_PHOTO["bad"]), 1.5))
            painter.drawLines(points_of(thinned(pixels[seen & ~pictures.is_inlier], _MAX_MARKS)[:, None] + _CROSS))
        if self.shown["inliers"]:
            dots = points_of(thinned(pixels[seen & pictures.is_inlier], _MAX_MARKS))
            size = min(6.0, max(2.0, 0.15 * self._photo_rect(side).width() / (1 + pictures.is_inlier.sum()) ** 0.5))
            for tone, width in (_ON_PHOTO["base"], size + 1.2), (_ON_PHOTO["good"], size):
                painter.setPen(QPen(QColor(tone), width, c=Qt.PenCapStyle.RoundCap))
                painter.drawPoints(dots)
        if self.mode is Mode.EPIPOLAR and pictures.fundamental.any():
            self._paint_epipolar(painter, pictures, side)

    def _paint_epipolar(self, painter: QPainter, pictures: PairPictures, side: int) -> None:
        framing = self.framings[side]
        for number, match in enumerate(thinned(np.flatnonzero(pictures.is_inlier), _MAX_EPIPOLAR)):
            tone = CATEGORY_COLOURS[number % len(CATEGORY_COLOURS)]
            painter.setPen(QPen(QColor(tone), 1))
            painter.drawLines(
                points_of(framing.to_screen(pictures.epipolar_line(1 - side, pictures.pixels[1 - side, match])))
            )
            _ring(painter, QPointF(*framing.to_screen(pictures.pixels[side, match])), tone)
        if self._pointer and self._pointer[0] != side:
            place = self._pointer[1] if self.hovered is None else pictures.pixels[1 - side, self.hovered]
            painter.setPen(QPen(Qt.GlobalColor.white, 2.5))
            painter.drawLines(points_of(framing.to_screen(pictures.epipolar_line(1 - side, place))))

    def _paint_links(self, painter: QPainter, pictures: PairPictures) -> None:
        ends = np.stack(
            [each.to_screen(pixels) for each, pixels in zip(self.framings, pictures.pixels, strict=True)], 1
        )
        if self.hovered is not None:
            first, second = points_of(ends[self.hovered])
            painter.setPen(QPen(Qt.GlobalColor.white, 1.5))
            painter.drawLine(first, second)
            for at in first, second:
                _ring(painter, at, "white")
            words = "Inlier" if pictures.is_inlier[self.hovered] else "Outlier"
            if pictures.fundamental.any():
                words += f", {pictures.miss_px(self.hovered):.1f} px from its epipolar line"
            paint_tag(painter, QPointF(4, self.height() - 26), words)
        elif self.mode is Mode.MATCHES and self.shown["inliers"] and self.framings[0].zoom == 1:
            faint = QColor(_ON_PHOTO["good"])
            faint.setAlpha(110)
            painter.setPen(QPen(faint, 1))
            painter.drawLines(points_of(thinned(ends[pictures.is_inlier], _MAX_LINES)))


def _explain(painter: QPainter, box: QRectF, words: str) -> None:
    painter.setPen(colour("muted"))
    painter.drawText(box.adjusted(16, 0, -16, 0), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, words)


def _outline(painter: QPainter, boxes: list[QRectF]) -> None:
    """Boxes that touch become one shape."""
    shape, tint = QPainterPath(), QColor(_ON_PHOTO["warning"])
    shape.setFillRule(Qt.FillRule.WindingFill)
    for box in boxes:
        shape.addRect(box.adjusted(-0.5, -0.5, 0.5, 0.5))
    shape = shape.simplified()
    painter.strokePath(shape, QPen(tint, 2))
    tint.setAlpha(50)
    painter.fillPath(shape, tint)


def _ring(painter: QPainter, at: QPointF, tone: str) -> None:
    for each, width in (_ON_PHOTO["base"], 4), (tone, 2):
        painter.setPen(QPen(QColor(each), width))
        painter.drawEllipse(at, 6, 6)


def paint_tag(painter: QPainter, corner: QPointF, words: str) -> None:
    box = QRectF(corner, painter.fontMetrics().size(0, words).toSizeF()).adjusted(0, 0, 10, 4)
    painter.fillRect(box, QColor(14, 16, 20, 190))
    painter.setPen(QColor(_ON_PHOTO["text"]))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, words)
