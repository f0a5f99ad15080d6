"""How well the blocks fit: residuals as a table, histograms and vectors, and the gizmo."""

from dataclasses import replace
from operator import is_

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QWidget

from scenewright.core.alignment.site import Site
from scenewright.core.arrays import Array
from scenewright.core.geometry.similarity import Similarity
from scenewright.core.project.alignment_topics import Evidence, Method
from scenewright.core.stages.alignment import Alignment
from scenewright.widgets.common.controls import STRETCH, column, label, row, tool_button
from scenewright.widgets.common.gizmo import Gizmo
from scenewright.widgets.panels.alignment.block_list import BlockList
from scenewright.widgets.panels.alignment.histogram import Histogram
from scenewright.widgets.panels.alignment.overlay import Display, block_marks, display_of, gizmo_for, vector_marks
from scenewright.widgets.panels.alignment.state import AlignmentState, other_method
from scenewright.widgets.panels.alignment.table import Column, Table
from scenewright.widgets.state.overlays import Drag, Marks

_LAYER = "alignment"
_METHODS = {Method.ROTATION_POINTS: "Rotation points", Method.CENTRES: "Centres only"}
_TIES = {None: "Any tie", Evidence.IMAGES: "Shared photos", Evidence.POINTS: "Points", Evidence.MATCHES: "Matches"}
_STATES = ["Used", "Outlier", "Forced in", "Left out"]


def _joined(site: Site, field: str, empty: Array) -> Array:
    return np.concatenate([empty, *(getattr(each, field) for each in site.residuals)])


_MANY_ROWS, _AFTER_TABLE_MS = 5000, 30  # a long table shows first, and then the 3D view


class FitPage(QWidget):
    def __init__(self, state: AlignmentState, blocks: BlockList) -> None:
        super().__init__()
        self._state, self._blocks, self._overlays = state, blocks, state.session.overlays
        self._display: tuple[object, Display] | None = None
        self._gizmo: Gizmo | None = None
        self._photos: Array = np.zeros(0, int)
        self.method, self._ties = QComboBox(), QComboBox()
        self.method.addItems(list(_METHODS.values()))
        self._ties.addItems(list(_TIES.values()))
        self.method.activated.connect(lambda at: state.edit(lambda it: it.change_settings(method=list(_METHODS)[at])))
        self._ties.activated.connect(lambda at: state.edit(lambda it: it.change_settings(by=list(_TIES)[at])))
        self._put_back = tool_button("Undo nudges", "backup-restore", lambda _: self._nudge(None))
        self.figures, self._other, self._legend = label(wrap=True), label("", "muted", True), label("", "muted", True)
        self.table, self.histograms = Table(), (Histogram("Position"), Histogram("Rotation"))
        self.table.sortByColumn(3, Qt.SortOrder.DescendingOrder)
        self.table.rows.toggled.connect(self._toggle)
        self.table.chosen.connect(self._select)
        choices = row(label("Fit by"), self.method, self._ties, STRETCH, self._put_back)
        layout = column(choices, self.figures, self._other, self.table, row(*self.histograms), self._legend, margin=8)
        layout.setStretchFactor(self.table, 1)
        self.setLayout(layout)
        self._shown: tuple[object, ...] | None = None
        self._soon = QTimer(self, singleShot=True, interval=_AFTER_TABLE_MS)
        self._soon.timeout.connect(self._draw_fit)
        for signal in state.changed, state.document.model_changed, blocks.chosen:
            signal.connect(self.refresh)
        self._overlays.dragged.connect(self._drag)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._shown = None
        self._show_marks([], None)

    def refresh(self) -> None:
        alignment, site = self._state.alignment, self._state.site
        if not alignment:
            self._display = self._shown = None
        shown = site, self._state.document.model, self._blocks.current
        if not self.isVisible() or (self._shown and all(map(is_, shown, self._shown))):
            return
        self._shown = shown
        if not alignment or not site.placed:
            self._show_marks([], None)
            return
        anchor, model = alignment.blocks[next(iter(site.placed))], self._state.document.model
        if not self._display or self._display[0] != (anchor, model):
            self._display = (anchor, model), display_of(anchor, model)
        settings, display, block = alignment.settings, self._display[1], self._blocks.current
        self.method.setCurrentText(_METHODS[settings.method])
        self._ties.setCurrentText(_TIES[settings.by])
        self._put_back.setEnabled(block in alignment.choices().nudges)
        self.figures.setText(self._figures(site, display) if len(alignment.blocks) > 1 else "")
        other = next(title for method, title in _METHODS.items() if method is not settings.method)
        self._other.setText(
            f"{other}: {self._figures(other_method(alignment), display)}"
            if len(alignment.blocks) > 1
            else "There is one block. Calibrate or import another to align with it, or go on to Georeference."
        )
        self._fill_table(alignment, site, display)
        self._gizmo = None
        if block is not None and (block in site.placed or block in site.unplaced):
            self._gizmo = gizmo_for(alignment.blocks[block], site.placed.get(block, Similarity()), display)
        if len(self._photos) < _MANY_ROWS:
            self._draw(alignment, site, display, self._gizmo)
        else:
            self._soon.start()

    def _draw_fit(self) -> None:
        if self._shown and self._display and self._state.alignment:
            self._draw(self._state.alignment, self._state.site, self._display[1], self._gizmo)

    def _figures(self, site: Site, display: Display) -> str:
        used, apart = _joined(site, "used", np.zeros(0, bool)), len(site.unplaced)
        unplaced = f"{apart} block{'s' * (apart != 1)} not placed"
        if not used.any():
            return unplaced if apart else "nothing to fit"
        distances, angles = (_joined(site, field, np.zeros(0))[used] for field in ("distances", "angles_deg"))
        parts = [f"RMS {np.sqrt(np.square(distances).mean()) * display.per_site_unit:.3f} {display.unit}"]
        parts += [f"{np.sqrt(np.square(angles[angles > 0]).mean()):.3f}°"] if angles.any() else []
        return " · ".join([*parts, f"{used.sum():,} of {len(used):,} in use", *[unplaced] * bool(apart)])

    def _fill_table(self, alignment: Alignment, site: Site, display: Display) -> None:
        names, things = [*alignment.project.photos_by_name, "matched point"], [np.zeros(0, int)]
        count = len(names) - 1
        for common in (each.common for each in site.residuals):
            picked = len(names) + np.arange(len(common.names)) if common.names else np.full(len(common.first), count)
            things.append(picked if common.photos is None else common.photos)
            names += common.names
        self._photos = np.concatenate(things)
        is_camera, used = self._photos < count, _joined(site, "used", np.zeros(0, bool))
        distances = _joined(site, "distances", np.zeros(0)) * display.per_site_unit
        angles = np.where(is_camera, _joined(site, "angles_deg", np.zeros(0)), np.nan)
        pairs = [" – ".join(alignment.blocks[block].name for block in each.pair) for each in site.residuals]
        links = np.repeat(np.arange(len(pairs)), [len(each.used) for each in site.residuals])
        decided = np.isin(self._photos, list(alignment.choices().cameras))
        columns = [
            Column("Camera", self._photos, names),
            Column("Blocks", links, pairs),
            Column("State", 2 * decided + ~used, _STATES),
            Column(f"Position ({display.unit})", distances),
            Column("Rotation (°)", angles),
        ]
        self.table.rows.show(columns, used, is_camera)
        self.histograms[0].show_values(distances[used], f" {display.unit}")
        self.histograms[1].show_values(angles[used & is_camera], "°")

    def _draw(self, alignment: Alignment, site: Site, display: Display, gizmo: Gizmo | None) -> None:
        shown = {index: alignment.blocks[index] for index in (*site.placed, *site.unplaced)}
        ends = _joined(site, "ends", np.zeros((0, 2, 3)))
        ends = display.shown_from_site.apply(ends.reshape(-1, 3)).reshape(-1, 2, 3)
        vectors, gain = vector_marks(ends, _joined(site, "used", np.zeros(0, bool)), display.radius)
        if self.table.current is not None and self.table.current < len(ends):
            vectors.append(Marks("#f0e442", points=ends[self.table.current], width_px=11))
        percent = " % is of the spread of the anchor’s cameras." * (display.unit == "%")
        hint = (
            "Drag an arrow, a ring or the white lever to move, turn or scale."
            if gizmo
            else "Select a block to nudge it."
        )
        self._legend.setText(f"Residuals are drawn {gain:,}× as long.{percent} " * bool(len(ends)) + hint)
        self._show_marks([*block_marks(dict(shown), site, display), *vectors], gizmo)

    def _show_marks(self, marks: list[Marks], gizmo: Gizmo | None) -> None:
        self._overlays.replaces_scene, self._overlays.handles = bool(marks), gizmo.handles if gizmo else {}
        self._overlays.show(_LAYER, marks + (gizmo.marks() if gizmo else []))

    def _toggle(self, at: int, use: bool) -> None:
        self._state.edit(lambda alignment: alignment.use_cameras([int(self._photos[at])], use))

    def _select(self, at: int) -> None:
        if (project := self._state.document.project) and self._photos[at] < len(project.photos):
            self._state.session.selection.select_photo(project.photos[self._photos[at]].name)
        self.refresh()

    def _nudge(self, move: Similarity | None) -> None:
        if (block := self._blocks.current) is not None:
            self._state.edit(lambda alignment: alignment.nudge(block, move))

    def _drag(self, drag: Drag) -> None:
        alignment, block = self._state.alignment, self._blocks.current
        if not (self.isVisible() and alignment and self._gizmo and self._display) or block is None:
            return
        display, shown_move = self._display[1], self._gizmo.move(drag)
        move = display.shown_from_site.inverse() @ shown_move @ display.shown_from_site
        if drag.finished and drag.distance:
            self._nudge(move)
        elif drag.finished:
            self.refresh()
        else:
            site = alignment.site(nudges={**alignment.choices().nudges, block: alignment.nudged(block, move)})
            self.figures.setText(self._figures(site, display))
            self._draw(alignment, site, display, replace(self._gizmo, centre=shown_move.apply(self._gizmo.centre)))
