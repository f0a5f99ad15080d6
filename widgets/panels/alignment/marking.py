"""Marking a point in photos."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QPen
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
from scenewright.widgets.common.picture_view import PictureView
from scenewright.widgets.common.pictures import read_qimage
from scenewright.widgets.common.zooming import points_of
from scenewright.widgets.panels.alignment.state import AlignmentState

_LONGEST_PX = 8192
_CROSS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])[:, None] * [[4], [13]]
_HELP = "Click the point in two photos or more. Scroll to zoom, drag to pan. A ring shows where it is expected."


class Canvas(PictureView):
    """Places are in the photo's full-size pixels."""

    clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.mark: Array | None = None
        self.expected: Array | None = None
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMinimumSize(480, 360)

    def show_photo(self, image: QImage, photo: Photo) -> None:
        self.show_picture(image, (photo.width, photo.height))
        if self.framing.zoom > 1 and (spot := self.expected if self.mark is None else self.mark) is not None:
            self.framing.centre = spot

    def click(self, at: Array, event: QMouseEvent) -> None:
        place = self.framing.to_picture(at)
        if not self.picture.isNull() and (place >= 0).all() and (place <= self.framing.size).all():
            self.clicked.emit(tuple(place.tolist()))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for pen in () if self.picture.isNull() else (QPen(Qt.GlobalColor.black, 4), QPen(Qt.GlobalColor.yellow, 2)):
                painter.setPen(pen)
                if self.expected is not None:
                    painter.drawEllipse(points_of(self.framing.to_screen(self.expected))[0], 18, 18)
                if self.mark is not None:
                    painter.drawLines(points_of(self.framing.to_screen(self.mark) + _CROSS))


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
        self.canvas.clicked.connect(self._mark)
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
        mark, self.canvas.expected = self._marks.get(self._photo().name), self._expected.get(self._photo().name)
        self.canvas.mark = np.array(mark) if mark else None
        self.canvas.update()

    def _load(self) -> None:
        if project := self._state.document.project:
            photo = self._photo()
            self.canvas.show_words("")
            self._place_marks()
            self._loader.request(
                lambda: read_qimage(project.path_of(photo), photo, _LONGEST_PX),
                lambda image: self.canvas.show_photo(image, photo),
            )

    def _mark(self, pixel: tuple[float, float] | None) -> None:
        self._state.edit(lambda alignment: alignment.mark(self._point, self._order[self.photos.currentRow()], pixel))
