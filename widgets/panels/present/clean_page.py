"""Floaters, selections, transforms and levelling, each shown before it is done."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QFormLayout, QListWidget, QSizePolicy

from scenewright.core.cleanup.selecting import reaching
from scenewright.core.cleanup.steps import (
    Delete,
    Everything,
    Mode,
    Move,
    RemoveFloaters,
    Selection,
    Shape,
    Step,
    Stroke,
    matrix,
    title_of,
)
from scenewright.core.geometry.similarity import Similarity
from scenewright.core.stages.studio import ADRIFT
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import STRETCH, button, column, label, row, tool_button
from scenewright.widgets.panels.present.desk import Desk, Page, keyed, slider
from scenewright.widgets.panels.present.floaters import Floaters
from scenewright.widgets.panels.present.levelling import Levelling
from scenewright.widgets.panels.present.preview import Draft, Outcome, outcome_of
from scenewright.widgets.panels.present.tools import Cage, StrokeTool
from scenewright.widgets.panels.present.transform_form import TransformForm
from scenewright.widgets.state.overlays import Drag

_LAYER = "clean-up"
_COMBINING = "Shift adds · Ctrl takes away"
_TOOLS = {
    "Fly": ("cursor-default-outline", "V", ""),
    "Lasso": ("lasso", "O", f"Draw around · {_COMBINING}"),
    "Brush": ("brush", "B", f"Paint over splats · {_COMBINING}"),
    "Box": ("cube-scan", "X", "Drag a handle to size it, the ring to turn it"),
    "Move": ("axis-arrow", "T", "Drag an arrow, a ring or the white lever"),
}
_DEPTH_STEPS = 200


class CleanPage(Page):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._overlays, self._tool = self._session.overlays, "Fly"
        self.selection, self._stroke_tool = Selection(), StrokeTool(self._take_stroke)
        self.outcome: Outcome | None = None
        """Of the present draft, once it has been worked out."""
        self._cage: Cage | None = None
        self._held_cage: Cage | None = None
        self._asked: object = None
        self._step_keys: list[str] = []
        self._previews = Background(self, every_result=True)
        self._previews.failed.connect(self._session.failed)
        self._make_controls()
        self._lay_out()
        self._overlays.dragged.connect(self._drag)
        desk.document.opened.connect(self._clear)

    def _make_controls(self) -> None:
        self.floaters = Floaters(self._desk)
        self.floaters.drafted.connect(self._take_floaters)
        self.tools, group = {}, QButtonGroup(self)
        for name, (icon, key, _) in _TOOLS.items():
            self.tools[name] = made = tool_button(name, icon, partial(self._choose, name), checkable=True)
            made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            group.addButton(keyed(made, key, name))
        self.tools[self._tool].setChecked(True)
        self.brush_size = slider(3, 120, 24)
        self.brush_size.valueChanged.connect(self.refresh)
        self.reach = slider(1, _DEPTH_STEPS, _DEPTH_STEPS)
        self.reach.setToolTip("How far into the scene a stroke reaches. Half way is what you are looking at.")
        self.reach.valueChanged.connect(lambda: self._select(reaching(self.selection, self._max_depth())))
        self.invert = keyed(button("Invert", lambda: self._add(Everything(Mode.INVERT))), "I", "Select the rest")
        self.deselect = keyed(button("Deselect", self._clear), "Ctrl+D", "Drop the selection or the preview")
        self.delete = keyed(
            button("Delete", lambda: self._commit(self._draft()), "delete-outline"), "Del", "Delete what is marked"
        )
        self.crop = button("Crop", self._crop, "crop")
        self.crop.setToolTip("Keep only what is selected")
        self.finished = QCheckBox("Show the scene without them")
        self.finished.toggled.connect(self.refresh)
        self.transform, self.levelling = TransformForm(), Levelling(self._desk)
        self.transform.changed.connect(self.refresh)
        self.levelling.picking_began.connect(lambda: self._choose("Fly", stop_levelling=False))
        self.apply = keyed(button("Apply", lambda: self._commit(self._draft())), "Ctrl+Return", "Transform")
        self.status, self._warning = label(wrap=True), label(role="warning", wrap=True)
        self.steps = QListWidget()
        self.steps.setMinimumHeight(60)
        self.steps.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.take_back = tool_button("Take back", "undo-variant", lambda _: self._take_back())
        self.take_back.setToolTip("Withdraw the chosen step, and keep the others")
        self.steps.currentRowChanged.connect(lambda line: self.take_back.setEnabled(line >= 0))

    def _lay_out(self) -> None:
        self._form, tools = QFormLayout(), row(*self.tools.values())
        self._form.addRow("Size", self.brush_size)
        self._form.addRow("Depth", self.reach)
        tools.setSpacing(0)
        layout = column(
            self._warning,
            label("Floaters", "heading"),
            self.floaters,
            label("Select and edit", "heading"),
            tools,
            self._form,
            self.transform,
            self.apply,
            self.status,
            self.finished,
            row(self.delete, self.crop),
            row(self.invert, self.deselect),
            label("Level", "heading"),
            self.levelling,
            row(label("Steps", "heading"), STRETCH, self.take_back),
            self.steps,
            margin=12,
        )
        layout.setStretchFactor(self.steps, 1)
        self.setLayout(layout)

    def refresh(self) -> None:
        document, studio = self._desk.document, self._desk.studio
        if not self.isVisible() or not studio:
            return
        steps, draft, adrift = studio.steps(), self._draft(), studio.adrift()
        obstacle = "" if document.cleaner else "This scene is streamed from disk, and cannot be cleaned here."
        self._warning.setText(obstacle or (ADRIFT.format(adrift) if adrift else ""))
        self._warning.setVisible(bool(self._warning.text()))
        self.setEnabled(not obstacle)
        if list(steps) != self._step_keys:
            self._step_keys = list(steps)
            self.steps.clear()
            self.steps.addItems([f"{number}. {title_of(step)}" for number, step in enumerate(steps.values(), 1)])
        asked = document.scene, draft, self.finished.isChecked()
        if asked != self._asked and not document.loading:  # the old preview stays up until the edit has loaded
            self._asked, self.outcome = asked, None
            if draft and document.cleaner:
                work = partial(outcome_of, document.cleaner, list(steps.values()), draft, asked[2])
                self._previews.request(work, partial(self._show, asked))
            else:
                self._previews.cancel()
                self._overlays.set_scene(None)
        self._show_controls(draft)
        self._show_tool()

    def leave(self) -> None:
        self._asked = None
        self._previews.cancel()
        self.levelling.stop()
        self._overlays.handles = {}
        self._overlays.set_scene(None)
        self._overlays.set_tool(None)
        self._overlays.set_text("")
        self._overlays.show(_LAYER, [])

    def _draft(self) -> Draft | None:
        selection = self.selection if self.selection.shapes else None
        if self._tool == "Move" and (selection or not self._desk.document.project):
            return Move(selection, matrix(self.transform.similarity.matrix))
        return self.floaters.draft or (Delete(selection) if selection else None)

    def _show(self, asked: object, outcome: Outcome) -> None:
        self._overlays.set_scene(outcome.scene)
        self.outcome = outcome if asked == self._asked else None
        if self.transform.is_identity:
            self.transform.pivot, self.transform.reach = outcome.centre, 0.2 * self._session.camera.distance
        self.refresh()

    def _show_controls(self, draft: Draft | None) -> None:
        outcome, moving = self.outcome, isinstance(draft, Move)
        if not draft:
            self.status.setText("Select what to move first." if self._tool == "Move" else "Nothing is selected.")
        elif outcome:
            kind = "floaters" if isinstance(draft, RemoveFloaters) else "selected"
            self.status.setText(f"{outcome.count:,} {kind}, of {outcome.total:,} splats")
        some = bool(outcome and outcome.count)
        self.delete.setEnabled(bool(outcome and 0 < outcome.count < outcome.total) and not moving)
        self.crop.setEnabled(some and isinstance(draft, Delete))
        self.apply.setEnabled(some and not self.transform.is_identity)
        self.deselect.setEnabled(bool(self.floaters.draft or self.selection.shapes))
        self.finished.setEnabled(bool(draft) and not moving)
        self.take_back.setEnabled(self.steps.currentRow() >= 0)
        self.floaters.setEnabled(not self._session.jobs.running)
        self.transform.setVisible(moving)
        self.apply.setVisible(moving)
        self._form.setRowVisible(self.brush_size, self._tool == "Brush")
        self._form.setRowVisible(self.reach, self._tool in ("Lasso", "Brush"))

    def _show_tool(self) -> None:
        self._stroke_tool.radius_px = round(self.brush_size.value() * self.devicePixelRatioF()) * (
            self._tool == "Brush"
        )
        self._overlays.set_tool(self._stroke_tool if self._tool in ("Lasso", "Brush") else None)
        if not self._overlays.picking:
            self._overlays.set_text(_TOOLS[self._tool][2])
        held = self.transform.gizmo if isinstance(self._draft(), Move) else self._cage
        self._overlays.handles = held.handles if held else {}
        self._overlays.show(_LAYER, held.marks() if held else [])

    def _choose(self, tool: str, _: bool = True, stop_levelling: bool = True) -> None:
        if stop_levelling:
            self.levelling.stop()
        self._tool, self._cage, camera = tool, None, self._session.camera
        self.tools[tool].setChecked(True)
        self.transform.take(Similarity())
        if tool == "Box" and camera.view:
            self._cage = Cage.before(camera.view, camera.distance, camera.up)
            self._add(self._cage.box, afresh=True)
        self.refresh()

    def _drag(self, drag: Drag) -> None:
        if self.isVisible() and self._cage:
            before = self._held_cage or self._cage
            self._cage, self._held_cage = before.dragged(drag), None if drag.finished else before
            self._select(replace(self.selection, shapes=(self._cage.box, *self.selection.shapes[1:])))
        elif self.isVisible():
            self.transform.drag(drag)

    def _take_stroke(self, stroke: Stroke, afresh: bool) -> None:
        self._add(replace(stroke, max_depth=self._max_depth()), afresh)

    def _max_depth(self) -> float | None:
        rest = _DEPTH_STEPS - self.reach.value()
        return self._session.camera.distance * self.reach.value() / rest if rest else None

    def _add(self, shape: Shape, afresh: bool = False) -> None:
        self._select(Selection((*(() if afresh else self.selection.shapes), shape), self._session.playback.time_s))

    def _select(self, selection: Selection) -> None:
        self.selection, self.floaters.draft = selection, None
        self.refresh()

    def _clear(self) -> None:
        self.selection, self.floaters.draft = Selection(), None
        self._choose(self._tool if self._tool in ("Lasso", "Brush") else "Fly")

    def _crop(self) -> None:
        self._commit(Delete(replace(self.selection, shapes=(*self.selection.shapes, Everything(Mode.INVERT)))))

    def _commit(self, step: Step | None) -> None:
        if step and self._desk.change(lambda studio: studio.add_step(step)):
            self._clear()

    def _take_back(self) -> None:
        self._desk.change(lambda studio: studio.remove_steps([self._step_keys[self.steps.currentRow()]]))

    def _take_floaters(self, draft: RemoveFloaters | None) -> None:
        self.selection, self.floaters.draft = Selection(), draft
        self._choose("Fly")
