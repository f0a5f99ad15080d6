"""Marking a point in photos."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QDialog, QListWidget, QWidget

from scenewright.core.alignment.crs import converted
from scenewright.core.alignment.marks import pixel_of, place_point
from scenewright.core.arrays import Array
from scenewright.core.project.alignment_topics import SURVEYED
from scenewright.core.scene.model import Model
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.alignment import Alignment
from scenewright.core.stages.georeference import marks_of
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import button, column, label, row
from scenewright.widgets.common.pictures import read_qimage
from scenewright.widgets.common.theme import colour
from scenewright.widgets.panels.alignment.state import AlignmentState

_LONGEST_PX, _CLICK_PX = 8192, 4
_HELP = "Click the point in two photos or more. Scroll to zoom, drag to pan. A ring shows where it is expected."


class Canvas(QWidget):
    """Places are in the photo's full-size pixels."""

    clicked = Signal(QPointF)

    def __init__(self) -> None:
        super().__init__()
        self.image, self._size = QImage(), QPointF(1, 1)
        self.mark: QPointF | None = None
        self.expected: QPointF | None = None
        self._middle, self._zoom = QPointF(), 1.0
        self._pressed = self._last = QPointF()
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMinimumSize(480, 360)

    def show_photo(self, image: QImage, photo: Photo) -> None:
        self.image, self._size = image, QPointF(photo.width, photo.height)
        self._middle = (self._zoom > 1 and (self.mark or self.expected)) or self._size / 2
        self.update()

    @property
    def _scale(self) -> float:
        return self._zoom * min(self.width() / self._size.x(), self.height() / self._size.y())

    def on_screen(self, place: QPointF) -> QPointF:
        return (place - self._middle) * self._scale + QRectF(self.rect()).center()

    def _in_photo(self, point: QPointF) -> QPointF:
        return (point - QRectF(self.rect()).center()) / self._scale + self._middle

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.fillRect(self.rect(), colour("base"))
        if self.image.isNull():
            return
        painter.drawImage(QRectF(self.on_screen(QPointF()), self.on_screen(self._size)), self.image)
        for pen in QPen(Qt.GlobalColor.black, 4), QPen(Qt.GlobalColor.yellow, 2):
            painter.setPen(pen)
            if self.expected:
                painter.drawEllipse(self.on_screen(self.expected), 18, 18)
            for arm in (QPointF(x, y) for x, y in [(1, 0), (-1, 0), (0, 1), (0, -1)] if self.mark):
                at = self.on_screen(self.mark or QPointF())
                painter.drawLine(at + arm * 4, at + arm * 13)

    def wheelEvent(self, event: QWheelEvent) -> None:
        before = self._in_photo(event.position())
        self._zoom = float(np.clip(self._zoom * 1.3 ** (event.angleDelta().y() / 120), 1, 100))
        self._middle += before - self._in_photo(event.position())
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._last = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._middle, self._last = self._middle - (event.position() - self._last) / self._scale, event.position()
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        place, still = (
            self._in_photo(event.position()),
            (event.position() - self._pressed).manhattanLength() <= _CLICK_PX,
        )
        if still and not self.image.isNull() and QRectF(QPointF(), self._size).contains(place):
            self.clicked.emit(place)


class MarkingDialog(QDialog):
    def __init__(self, parent: QWidget, state: AlignmentState, point: str) -> None:
        super().__init__(parent)
        self._state, self._point, self._loader = state, point, Background(self)
        self.setWindowTitle(f"Mark {point}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.photos, self.canvas, self.status = QListWidget(), Canvas(), label(wrap=True)
        self.photos.setUniformItemSizes(True)
        self.photos.setFixedWidth(230)
        self._order: list[int] = []
        self._loader.failed.connect(self.status.setText)
        self.photos.currentRowChanged.connect(self._load)
        self.canvas.clicked.connect(lambda place: self._mark((place.x(), place.y())))
        buttons = row(self.status, button("Remove mark", lambda: self._mark(None)), button("Done", self.accept))
        buttons.setStretchFactor(self.status, 1)
        layout = column(label(_HELP, "muted"), row(self.photos, self.canvas), buttons, margin=12)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.resize(1100, 720)
        state.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        if not (alignment := self._state.alignment):
            return
        self._photos, self._marks = alignment.project.photos, marks_of(alignment.project).get(self._point, {})
        self._expected = self._expectations(alignment)
        current = self._order[self.photos.currentRow()] if self._order else None
        names = [photo.name for photo in self._photos]
        self._order = sorted(
            range(len(names)), key=lambda at: names[at] not in self._marks and names[at] not in self._expected
        )
        notes = dict.fromkeys(self._expected, " · expected") | dict.fromkeys(self._marks, " · marked")
        self.photos.blockSignals(True)
        self.photos.clear()
        self.photos.addItems([names[at] + notes.get(names[at], "") for at in self._order])
        self.photos.setCurrentRow(self._order.index(current) if current in self._order else 0)
        self.photos.blockSignals(False)
        placed = [points[self._point] for points in alignment.points if self._point in points]
        fit = f", within {max(each.error_px for each in placed):.1f} px" if placed else ", not yet enough to place it"
        strays = "".join(f" The mark in {name} disagrees." for each in placed for name in each.strays)
        self.status.setText(f"Marked in {len(self._marks)} photo{'s' * (len(self._marks) != 1)}{fit}.{strays}")
        self._load() if current is None else self._place_marks()

    def _expectations(self, alignment: Alignment) -> dict[str, Array]:
        """By the marks so far, or else by the point's coordinates if the model is georeferenced."""
        model, surveyed = self._state.document.model, alignment.decisions.of(SURVEYED).get(self._point)
        known: list[tuple[Model, Array]] = []
        if model and surveyed and (place := model.georeference) and place.crs:
            known.append((model, converted(np.array([surveyed.position]), surveyed.crs, place.crs)[0] - place.offset))
        for each in [*(block.model for block in alignment.blocks), *filter(None, [model])]:
            if placed := place_point({view.name: view for view in each.views}, self._marks):
                known.append((each, placed.position))
        pixels = ((view.name, pixel_of(view, position)) for each, position in known for view in each.views)
        return {name: pixel for name, pixel in pixels if pixel is not None}

    def _photo(self) -> Photo:
        return self._photos[self._order[self.photos.currentRow()]]

    def _place_marks(self) -> None:
        mark, expected = self._marks.get(self._photo().name), self._expected.get(self._photo().name)
        self.canvas.mark = QPointF(*mark) if mark else None
        self.canvas.expected = None if expected is None else QPointF(*expected)
        self.canvas.update()

    def _load(self) -> None:
        if project := self._state.document.project:
            photo, self.canvas.image = self._photo(), QImage()
            self._place_marks()
            self._loader.request(
                lambda: read_qimage(project.path_of(photo), photo, _LONGEST_PX),
                lambda image: self.canvas.show_photo(image, photo),
            )

    def _mark(self, pixel: tuple[float, float] | None) -> None:
        self._state.edit(lambda alignment: alignment.mark(self._point, self._order[self.photos.currentRow()], pixel))
