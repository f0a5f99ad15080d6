"""GPS, control points and scale bars, with the errors that the accepted site leaves in them."""

import math
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QWidget

from scenewright.core.alignment.marks import Marks as PhotoMarks
from scenewright.core.project import alignment_topics as topics
from scenewright.core.project.decisions import Changes
from scenewright.core.scene.framing import bounding_sphere
from scenewright.core.scene.georeference import Residual
from scenewright.core.scene.model import Model
from scenewright.core.stages.alignment import Alignment
from scenewright.core.stages.georeference import marks_of, placed_points
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import STRETCH, column, label, row, tool_button
from scenewright.widgets.common.measure import MeasureTool
from scenewright.widgets.panels.alignment.dialogs import PointDialog, ScaleBarDialog
from scenewright.widgets.panels.alignment.overlay import vector_marks
from scenewright.widgets.panels.alignment.state import AlignmentState
from scenewright.widgets.panels.alignment.table import Column, Table
from scenewright.widgets.state.overlays import Marks

_LAYER = "georeference"
_KINDS = ["Tie", "Control", "Check", "GPS"]
_KINDS += [f"{kind} outlier" for kind in _KINDS]
_NONE = "Not georeferenced. Import control points, or mark points and give a scale bar, then accept."
_BY_GPS = "Not georeferenced yet. {:,} photos have GPS, which Accept will try."


class GeoreferencePage(QWidget):
    def __init__(self, state: AlignmentState) -> None:
        super().__init__()
        self._state, self._reader = state, Background(self)
        self._reader.failed.connect(state.session.failed)
        self._names: list[str] = []
        self._point_count = 0
        self.gps = QCheckBox("Use GPS")
        self.crs, self.datum = QLineEdit(placeholderText="Automatic"), QLineEdit(placeholderText="As the files say")
        self.crs.setToolTip("Any system that PROJ knows, such as EPSG:32615. Tables that name none are read in it.")
        self.gps.clicked.connect(self._save_settings)
        for field in self.crs, self.datum:
            field.editingFinished.connect(self._save_settings)
        self.summary, self._legend = label(wrap=True), label("", "muted", True)
        self.table, self.measure = Table(), MeasureTool(state.session)
        self.table.sortByColumn(2, Qt.SortOrder.DescendingOrder)
        self.table.rows.toggled.connect(self._toggle)
        self.table.chosen.connect(self._enable)
        self.mark = tool_button("Mark…", "crosshairs", lambda _: self._mark())
        self.table.doubleClicked.connect(self.mark.click)
        self._edit = tool_button("Edit…", "pencil-outline", lambda _: self._edit_point(self._point()))
        self._delete = tool_button("Delete", "delete-outline", lambda _: state.edit(self._delete_point))
        self.add = tool_button("Add…", "map-marker-plus-outline", lambda _: self._edit_point(""))
        self.bar = tool_button("Scale bar…", "arrow-expand-horizontal", lambda _: self._add_bar())
        load = tool_button("Import…", "import", lambda _: self._choose_table())
        load.setToolTip("OpenDroneMap’s gcp_list.txt, or a table of points")
        tools = row(load, self.add, self.mark, self._edit, self._delete, STRETCH, self.bar)
        tools.setSpacing(0)
        settings = row(self.gps, label("CRS"), self.crs, label("Heights"), self.datum)
        layout = column(settings, self.summary, tools, self.table, self._legend, self.measure, margin=8)
        layout.setStretchFactor(self.table, 1)
        self.setLayout(layout)
        for signal in state.changed, state.document.model_changed:
            signal.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._state.session.overlays.show(_LAYER, [])

    def import_table(self, path: Path) -> None:
        def take(read: tuple[str, Changes, list[str]]) -> None:
            if self._state.document.edit(*read[:2]) and (missing := read[2]):
                self._state.session.noticed.emit(
                    f"{len(missing):,} photos are not in the project, such as {missing[0]}"
                )

        if alignment := self._state.alignment:
            self._reader.request(lambda: alignment.control_changes(path), take)

    def refresh(self) -> None:
        alignment, model = self._state.alignment, self._state.document.model
        if not self.isVisible() or not alignment:
            return
        self.gps.setChecked(alignment.settings.gps)
        self.crs.setText(alignment.settings.crs)
        self.datum.setText(alignment.settings.height_datum)
        place, marks = model and model.georeference, marks_of(alignment.project)
        applied = {bar.name for bar in place.scale_bars} if place else set()
        bars = alignment.decisions.of(topics.SCALE_BARS).items()
        waiting = [
            f"Scale bar {name}: {bar.length_m:g} m, not yet applied" for name, bar in bars if name not in applied
        ]
        fixes = sum(bool(photo.gps) for photo in alignment.project.photos) if alignment.settings.gps else 0
        self.summary.setText("\n".join([str(place or (_BY_GPS.format(fixes) if fixes > 2 else _NONE)), *waiting]))
        of_points = {each.name: each for each in (*place.control, *place.check)} if place else {}
        of_photos = {each.name: each for each in place.gps} if place else {}
        self._fill_table(alignment, marks, of_points, of_photos)
        self._draw(model, marks, of_points, of_photos)
        self._enable()

    def _fill_table(
        self, alignment: Alignment, marks: dict[str, PhotoMarks], points: dict[str, Residual], gps: dict[str, Residual]
    ) -> None:
        surveyed, wishes = alignment.decisions.of(topics.SURVEYED), alignment.decisions.of(topics.CAMERAS)
        names = alignment.point_names()
        photos = [
            photo for photo in alignment.project.photos if photo.name in gps or (photo.gps and photo.id in wishes)
        ]
        self._names, self._point_count = [*names, *(photo.name for photo in photos)], len(names)
        found = [*map(points.get, names), *(gps.get(photo.name) for photo in photos)]
        errors = np.array([each.error_m if each else (math.nan,) * 3 for each in found]).reshape(-1, 3)
        outliers = np.array([bool(each and each.outlier) for each in found], bool)
        kinds = np.array(
            [1 + surveyed[name].check if name in surveyed else 0 for name in names] + [3] * len(photos), int
        )
        used = ~outliers
        used[len(names) :] = [wishes.get(photo.id, ok) for photo, ok in zip(photos, used[len(names) :], strict=True)]
        columns = [
            Column("Name", np.arange(len(self._names)), self._names),
            Column("Kind", kinds + 4 * outliers, _KINDS),
            Column(
                "Marks", np.array([len(marks.get(name, ())) for name in names] + [math.nan] * len(photos)), digits=0
            ),
            Column("Level (m)", np.hypot(errors[:, 0], errors[:, 1])),
            Column("Height (m)", errors[:, 2]),
        ]
        self.table.rows.show(columns, used, kinds == 3)

    def _draw(
        self, model: Model | None, marks: dict[str, PhotoMarks], points: dict[str, Residual], gps: dict[str, Residual]
    ) -> None:
        drawn: list[Marks] = []
        self._legend.hide()
        if model:
            placed = {name: each.position for name, each in placed_points(model, marks).items()}
            drawn.append(Marks("#e69f00", points=np.reshape(list(placed.values()), (-1, 3)), width_px=11))
            known = [(view.centre, gps[view.name]) for view in model.views if view.name in gps]
            if known := known + [(placed[name], each) for name, each in points.items() if name in placed]:
                ends, used = np.array([(at, at - e.error_m) for at, e in known]), [not e.outlier for _, e in known]
                vectors, gain = vector_marks(ends, np.array(used), bounding_sphere(ends[:, 0])[1])
                self._legend.setText(f"Lines run to the measured positions, and are drawn {gain:,}× as long.")
                self._legend.show()
                drawn += vectors
        self._state.session.overlays.show(_LAYER, drawn)

    def _point(self) -> str:
        at = self.table.current
        return self._names[at] if at is not None and at < self._point_count else ""

    def _enable(self) -> None:
        for tool in self.mark, self._edit, self._delete:
            tool.setEnabled(bool(self._point()))
        self.bar.setEnabled(self._point_count > 1)

    def _save_settings(self) -> None:
        values = {
            "gps": self.gps.isChecked(),
            "crs": self.crs.text().strip(),
            "height_datum": self.datum.text().strip(),
        }
        self._state.edit(lambda alignment: alignment.change_settings(**values))

    def _toggle(self, at: int, use: bool) -> None:
        self._state.edit(lambda alignment: alignment.use_cameras([alignment.photo_named(self._names[at])], use))

    def _delete_point(self, alignment: Alignment) -> None:
        alignment.delete_point(self._point())

    def _choose_table(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Import points", filter="Tables (*.txt *.csv *.tsv);;All (*)")[0]:
            self.import_table(Path(path))

    def _edit_point(self, name: str) -> None:
        if alignment := self._state.alignment:
            PointDialog(self, alignment, name).open()

    def _add_bar(self) -> None:
        if alignment := self._state.alignment:
            ScaleBarDialog(self, alignment).open()

    def _mark(self) -> None:
        from scenewright.widgets.panels.alignment.marking import MarkingDialog  # loads pyproj

        MarkingDialog(self, self._state, self._point()).open()
