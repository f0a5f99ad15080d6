"""Rows of frames with range selection. Only what is in view is painted, so length costs nothing."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QMimeData, QPoint, QRect, Qt, Signal
from PySide6.QtGui import (
    QDrag,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QFrame

from scenewright.core.arrays import Array
from scenewright.widgets.common import filmstrip_painting as painting
from scenewright.widgets.common.filmstrip_painting import (
    GAP,
    MARGIN,
    PICTURE,
    RIBBON,
    ROW,
    STEP,
    TAG,
    TITLE,
    Strip,
    Tags,
)
from scenewright.widgets.common.theme import colour

__all__ = ["DRAGGED_FRAMES", "Filmstrip", "Strip", "Tags"]

DRAGGED_FRAMES = "application/x-scenewright-frames"
"""The type of a drag from a filmstrip. What is dragged is its `selected`."""
_Key, _Modifier = Qt.Key, Qt.KeyboardModifier


class Filmstrip(QAbstractScrollArea):
    """Under each row, a ribbon spans the whole strip: click or scrub it to go there. A title selects its row."""

    selection_changed = Signal()
    """`selected` or `current`."""

    def __init__(self, picture_of: Callable[[int], QPixmap | None], draggable: bool = False) -> None:
        """`picture_of` answers as `Thumbnails.get` does; call `viewport().update()` when more have loaded."""
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setMinimumHeight(ROW)
        self.verticalScrollBar().setSingleStep(ROW // 4)
        self._picture_of, self._draggable = picture_of, draggable
        self.strips: list[Strip] = []
        self._tags: Tags | None = None
        self._offsets: dict[int, int] = {}
        """How far each row is scrolled, by its first item."""
        self._pressed: QPoint | None = None
        self._scrubbed_row: int | None = None
        self._selected = np.zeros(0, bool)
        self.current: int | None = None
        self.show_strips([])

    @property
    def selected(self) -> Array:
        return np.flatnonzero(self._selected)

    def show_strips(self, strips: list[Strip]) -> None:
        """No strip may be empty. The selection is kept if the items are the same."""
        self.strips, self._tags = strips, None
        count = max((int(strip.items.max()) + 1 for strip in strips), default=0)
        self._row_of, self._place_of = np.zeros((2, count), np.int64)
        for number, strip in enumerate(strips):
            self._row_of[strip.items], self._place_of[strip.items] = number, np.arange(len(strip.items))
        if count != len(self._selected):
            self._selected, self.current, self._anchor = np.zeros(count, bool), None, 0
        self._fit_scroll_bar()
        self.viewport().update()

    def show_tags(self, tags: Tags) -> None:
        self._tags = tags
        self.viewport().update()

    def select(self, item: int, modifiers: Qt.KeyboardModifier = _Modifier.NoModifier) -> None:
        """As a click on it does: Shift takes the range from the last plain click, and Ctrl keeps the rest."""
        row, keep = self._row_of[item], bool(modifiers & _Modifier.ControlModifier)
        self._selected &= keep
        if modifiers & _Modifier.ShiftModifier and self.current is not None and self._row_of[self._anchor] == row:
            first, last = sorted(self._place_of[[self._anchor, item]])
            self._selected[self.strips[row].items[first : last + 1]] = True
        else:
            self._selected[item], self._anchor = not self._selected[item], item
        self.current = item
        self._reveal(item)
        self.viewport().update()
        self.selection_changed.emit()

    def select_row(self, row: int, keep: bool = False) -> None:
        self._selected &= keep
        self._selected[self.strips[row].items] = True
        if self.current is None or self._row_of[self.current] != row:
            self.current = self._anchor = int(self.strips[row].items[self._offset(row) // STEP])
        self.viewport().update()
        self.selection_changed.emit()

    def title_area(self, row: int) -> QRect:
        return QRect(MARGIN, row * ROW - self.verticalScrollBar().value(), self._width, TITLE)

    def ribbon_area(self, row: int) -> QRect:
        return QRect(MARGIN, self.title_area(row).y() + TITLE + PICTURE + TAG + 6, self._width, RIBBON - 5)

    def frame_area(self, item: int) -> QRect:
        row = int(self._row_of[item])
        left = MARGIN + int(self._place_of[item]) * STEP - self._offset(row)
        return QRect(left, self.title_area(row).y() + TITLE, STEP - GAP, PICTURE + TAG)

    @property
    def _width(self) -> int:
        return max(1, self.viewport().width() - 2 * MARGIN)

    def _offset(self, row: int) -> int:
        items = self.strips[row].items
        return max(0, min(self._offsets.get(int(items[0]), 0), len(items) * STEP - GAP - self._width))

    def _slide(self, row: int, pixels: int) -> None:
        self._offsets[int(self.strips[row].items[0])] = self._offset(row) + pixels
        self.viewport().update()

    def _reveal(self, item: int) -> None:
        row, area, bar = int(self._row_of[item]), self.frame_area(item), self.verticalScrollBar()
        if area.right() < 0 or area.left() > self.viewport().width():
            self._slide(row, area.center().x() - self.viewport().width() // 2)
        else:
            self._slide(row, min(0, area.left() - MARGIN) + max(0, area.right() - MARGIN - self._width))
        bar.setValue(min(row * ROW, max(bar.value(), (row + 1) * ROW - self.viewport().height())))

    def _fit_scroll_bar(self) -> None:
        self.verticalScrollBar().setRange(0, max(0, len(self.strips) * ROW - self.viewport().height()))
        self.verticalScrollBar().setPageStep(self.viewport().height())

    def _row_at(self, y: float) -> int:
        return int(y + self.verticalScrollBar().value()) // ROW

    def _item_at(self, point: QPoint) -> int | None:
        row = self._row_at(point.y())
        items, place = self.strips[row].items, (point.x() - MARGIN + self._offset(row)) // STEP
        return int(items[place]) if 0 <= place < len(items) else None

    def _scrub(self, row: int, event: QMouseEvent) -> None:
        items, along = self.strips[row].items, (event.position().x() - MARGIN) / self._width
        self.select(int(items[np.clip(int(along * len(items)), 0, len(items) - 1)]), event.modifiers())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_scroll_bar()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for row in range(self._row_at(0), min(len(self.strips), self._row_at(self.viewport().height()) + 1)):
                self._paint_row(painter, row)

    def _paint_row(self, painter: QPainter, row: int) -> None:
        strip, offset, ribbon = self.strips[row], self._offset(row), self.ribbon_area(row)
        painting.paint_title(painter, self.title_area(row), strip, bool(self._selected[strip.items].any()))
        for place in range(offset // STEP, min(len(strip.items), (offset + self._width + MARGIN) // STEP + 1)):
            area = self.frame_area(item := int(strip.items[place]))
            painting.paint_picture(painter, area.adjusted(0, 0, 0, -TAG), self._picture_of(item), place + 1)
            if self._tags:
                painting.paint_tag(painter, area.adjusted(0, PICTURE, 0, 0), self._tags, item)
            if self._selected[item]:
                painting.paint_selected(painter, area, item == self.current)
        painting.paint_ribbon(painter, ribbon, strip.items, self._tags, self._selected)
        if (scale := self._width / (len(strip.items) * STEP)) < 1:
            painter.setPen(colour("text"))
            in_view = max(3, round(self._width * scale))
            painter.drawRect(MARGIN + round(offset * scale), ribbon.y() - 1, in_view, ribbon.height() - 3)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, row = event.position().toPoint(), self._row_at(event.position().y())
        if event.button() != Qt.MouseButton.LeftButton or row >= len(self.strips):
            return
        if point.y() <= self.title_area(row).bottom():
            self.select_row(row, keep=event.modifiers() != _Modifier.NoModifier)
        elif point.y() >= self.ribbon_area(row).top() - 4:
            self._scrubbed_row = row
            self._scrub(row, event)
        elif (item := self._item_at(point)) is not None:
            # A press within the selection may start to drag it, so it selects only on release.
            if event.modifiers() != _Modifier.NoModifier or not self._selected[item]:
                self.select(item, event.modifiers())
            self._pressed = point if event.modifiers() == _Modifier.NoModifier else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved = QPoint() if self._pressed is None else event.position().toPoint() - self._pressed
        if self._scrubbed_row is not None and not event.modifiers() & _Modifier.ControlModifier:
            self._scrub(self._scrubbed_row, event)
        elif self._draggable and moved.manhattanLength() >= QApplication.startDragDistance():
            self._drag()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None and len(self.selected) > 1 and (item := self._item_at(self._pressed)) is not None:
            self.select(item)
        self._pressed = self._scrubbed_row = None

    def _drag(self) -> None:
        drag, dragged, self._pressed = QDrag(self), QMimeData(), None
        dragged.setData(DRAGGED_FRAMES, b"")
        drag.setMimeData(dragged)
        if self.current is not None:
            drag.setPixmap(self.viewport().grab(self.frame_area(self.current)))
        drag.exec(Qt.DropAction.CopyAction)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn, row = event.angleDelta(), self._row_at(event.position().y())
        sideways = event.modifiers() & _Modifier.ShiftModifier or abs(turn.x()) > abs(turn.y())
        if row < len(self.strips) and (sideways or not self.verticalScrollBar().maximum()):
            self._slide(row, -2 * (turn.x() + turn.y()))
        else:
            super().wheelEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row, place = (0, -1) if self.current is None else (self._row_of[self.current], self._place_of[self.current])
        page, end = max(1, self._width // STEP), len(self._selected)
        moves: dict[int, tuple[int, int]] = {
            _Key.Key_Left: (0, -1),
            _Key.Key_Right: (0, 1),
            _Key.Key_Up: (-1, 0),
            _Key.Key_Down: (1, 0),
            _Key.Key_PageUp: (0, -page),
            _Key.Key_PageDown: (0, page),
            _Key.Key_Home: (0, -end),
            _Key.Key_End: (0, end),
        }
        if self.strips and event.matches(QKeySequence.StandardKey.SelectAll):
            self.select_row(int(row))
        elif self.strips and event.key() in moves:
            down, along = moves[event.key()]
            items = self.strips[np.clip(row + down, 0, len(self.strips) - 1)].items
            item = int(items[np.clip(place + along, 0, len(items) - 1)])
            self.select(item, event.modifiers() & _Modifier.ShiftModifier)
        else:
            super().keyPressEvent(event)
