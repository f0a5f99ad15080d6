"""The rows of a filmstrip, and how they are drawn. An item is a number from 0, such as a place in the photo list."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPen, QPixmap

from scenewright.core.arrays import Array
from scenewright.widgets.common.pictures import to_qimage
from scenewright.widgets.common.theme import colour

MARGIN, TITLE, PICTURE, TAG, RIBBON = 10, 26, 66, 17, 22
STEP, GAP = 104, 4
ROW = TITLE + PICTURE + TAG + RIBBON + 4
_INK = QColor("#101216")


@dataclass(frozen=True, eq=False)
class Strip:
    title: str
    detail: str
    items: Array


@dataclass(frozen=True, eq=False)
class Tags:
    """What is written under each frame, and painted along the ribbon."""

    kinds: list[tuple[str, tuple[str, ...]]]
    """Words, and one or more colours. The first kind is for frames with no tag, and needs no colour."""
    kind_of: Array
    confidence: Array
    """For each item: how sure a guess is, from 0 to 1, or NaN if its tag is no guess."""


def paint_title(painter: QPainter, area: QRect, strip: Strip, active: bool) -> None:
    plain, bold = painter.font(), painter.font()
    bold.setWeight(QFont.Weight.DemiBold)
    painter.setFont(bold)
    painter.setPen(colour("accent" if active else "text"))
    title = painter.fontMetrics().elidedText(strip.title, Qt.TextElideMode.ElideMiddle, area.width() // 2)
    painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, title)
    rest = area.adjusted(painter.fontMetrics().horizontalAdvance(title) + 12, 0, 0, 0)
    painter.setFont(plain)
    painter.setPen(colour("muted"))
    painter.drawText(rest, Qt.AlignmentFlag.AlignVCenter, strip.detail)


def paint_picture(painter: QPainter, area: QRect, picture: QPixmap | None, number: int) -> None:
    painter.fillRect(area, colour("raised"))
    if picture:
        size = picture.size().scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio)
        fitted = QRect(area.topLeft(), size)
        fitted.moveCenter(area.center())
        painter.drawPixmap(fitted, picture)
    elif picture is not None:
        painter.setPen(colour("muted"))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "Unreadable")
    words = f" {number} "
    badge = QRect(area.topLeft(), painter.fontMetrics().size(0, words))
    painter.fillRect(badge, QColor(14, 16, 20, 170))
    painter.setPen(colour("on_accent"))
    painter.drawText(badge, words)


def paint_tag(painter: QPainter, area: QRect, tags: Tags, item: int) -> None:
    words, colours = tags.kinds[tags.kind_of[item]]
    guessed = not np.isnan(tags.confidence[item])
    painter.setOpacity(0.25 if guessed else 1.0)
    for at, each in enumerate(colours):
        width = area.width() / len(colours)
        painter.fillRect(QRectF(area.x() + at * width, area.y(), width, area.height()), QColor(each))
    painter.setOpacity(1.0)
    painter.setPen(_INK if colours and not guessed else colour("text"))
    words += f"? {tags.confidence[item]:.0%}" if guessed else ""
    words = painter.fontMetrics().elidedText(words, Qt.TextElideMode.ElideMiddle, area.width() - 4)
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, words)


def paint_selected(painter: QPainter, area: QRect, current: bool) -> None:
    painter.setPen(QPen(colour("accent"), 3, j=Qt.PenJoinStyle.MiterJoin))
    painter.drawRect(area)
    if current:
        painter.setPen(colour("on_accent"))
        painter.drawRect(area.adjusted(2, 2, -2, -2))


def paint_ribbon(painter: QPainter, area: QRect, items: Array, tags: Tags | None, selected: Array) -> None:
    """A whole strip at a glance. Guesses are paler, and as tall as they are sure; the selection is underlined."""
    width, height = max(1, area.width()), area.height() - 4
    starts = np.arange(width) * len(items) // width
    pixels = np.zeros((area.height(), width, 4), np.uint8)
    pixels[height + 1 :, np.logical_or.reduceat(selected[items], starts)] = _rgba(colour("accent"))
    painter.fillRect(area.adjusted(0, 0, 0, -4), colour("raised"))
    if tags:
        # Where frames share a column, one that is tagged for certain must still show.
        certain = (tags.kind_of[items] > 0) & np.isnan(tags.confidence[items])
        shown = items[np.maximum(starts, np.maximum.reduceat(np.where(certain, np.arange(len(items)), 0), starts))]
        kinds, sure = tags.kind_of[shown], tags.confidence[shown]
        for kind in np.unique(kinds[kinds > 0]).tolist():
            colours = np.array([_rgba(QColor(each)) for each in tags.kinds[kind][1]])
            pixels[:height, kinds == kind] = colours[np.arange(height) * len(colours) // height, None]
        pixels[:height, ~np.isnan(sure), 3] //= 2
        pixels[:height][np.arange(height, 0, -1)[:, None] > np.ceil(sure * height)] = 0
    painter.drawImage(area, to_qimage(pixels))


def _rgba(of: QColor) -> tuple[int, int, int, int]:
    return of.red(), of.green(), of.blue(), 255
