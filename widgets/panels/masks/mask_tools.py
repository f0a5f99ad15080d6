"""The controls for one kind of mask."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QPixmap
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QComboBox, QFileDialog, QLineEdit, QSlider, QWidget

from scenewright.core.arrays import Array
from scenewright.core.project.masks import Masks
from scenewright.core.scene.masks import MaskKind, MaskUse, Origin
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.deferred import deferred
from scenewright.widgets.common.controls import STRETCH, button, column, label, row, tool_button
from scenewright.widgets.panels.masks.canvas import KIND_COLOURS, Canvas, Tool
from scenewright.widgets.state.session import Session

_TITLES = {
    MaskKind.MOVING: "Moving things",
    MaskKind.OPERATOR: "Operator",
    MaskKind.SKY: "Sky",
    MaskKind.GROUND: "Ground",
}


class MaskTools(QWidget):
    changed = Signal()
    """The kind or the tool."""

    def __init__(self, session: Session, canvas: Canvas, selected: Callable[[], list[Photo]]) -> None:
        super().__init__()
        self._session, self._canvas, self._selected = session, canvas, selected
        self._photo: Photo | None = None
        self.kinds = QComboBox()
        for kind, title in _TITLES.items():
            swatch = QPixmap(12, 12)
            swatch.fill(QColor(KIND_COLOURS[kind]))
            self.kinds.addItem(swatch, title)
        self.features, self.training = QCheckBox("Leave out of features"), QCheckBox("Leave out of training")
        self.brush = tool_button("Brush", "brush", lambda _: self.changed.emit(), checkable=True)
        self.eraser = tool_button("Eraser", "eraser", lambda _: self.changed.emit(), checkable=True)
        tools = QButtonGroup(self)
        for tool, key in (self.brush, "B"), (self.eraser, "E"):
            tools.addButton(tool)
            tool.setShortcut(key)
            tool.setToolTip(f"{tool.text()} ({key}). The right button always erases.")
        self.brush.setChecked(True)
        size = QSlider(Qt.Orientation.Horizontal)
        size.setRange(4, 160)
        size.setValue(canvas.brush_px)
        self.grow = button("Grow strokes", lambda: self._for_photo("Growing strokes", "grow_mask"), "auto-fix")
        self.grow.setToolTip("Spread the strokes over the thing they lie on. Erased strokes mark what it is not.")
        self.carry = button("Carry along the sequence", lambda: self._for_photo("Carrying", "carry_masks"), "transfer")
        self._prompt = QLineEdit(placeholderText="Things to find, by CLIPSeg (optional)")
        self.propose = button("Propose", self._propose, "lightbulb-on-outline", primary=True)
        self.clear = button("Clear", self._clear, "close")
        self._scope, self._count = QComboBox(), label(role="muted")
        self._scope.addItems(["For all photos", "For the selected photos"])
        self._import, self._invert = button("Import…", self._choose_folder, "import"), QCheckBox("White is masked")
        self.setLayout(
            column(
                *(self.kinds, self._count, self.features, self.training),
                *(label("This photo", "heading"), row(self.brush, self.eraser, STRETCH), row(label("Size"), size)),
                *(self.grow, self.carry, label("Many photos", "heading"), self._scope, self._prompt),
                *(row(self.propose, self.clear), row(self._import, self._invert), STRETCH),
                margin=10,
            )
        )
        self.kinds.currentIndexChanged.connect(lambda: self.changed.emit())
        size.valueChanged.connect(lambda value: setattr(canvas, "brush_px", value))
        for box in self.features, self.training:
            box.clicked.connect(self._set_use)
        canvas.painted.connect(self._keep_stroke)

    @property
    def kind(self) -> MaskKind:
        return list(_TITLES)[self.kinds.currentIndex()]

    @property
    def tool(self) -> Tool:
        return Tool.ERASER if self.eraser.isChecked() else Tool.BRUSH

    def refresh(self, masks: Masks, photo: Photo, count: int, total: int) -> None:
        self._photo, idle, use = photo, not self._session.jobs.running, masks.uses[self.kind]
        self.features.setChecked(use.features)
        self.training.setChecked(use.training)
        self._count.setText(f"In {count:,} of {total:,} photos" if count else "None yet: paint, propose or import")
        for each in self.grow, self.carry:
            each.setEnabled(idle and masks.of(photo, self.kind) is not None)
        for each in self.propose, self._import:
            each.setEnabled(idle)
        self.clear.setEnabled(count > 0)

    def _edit(self, text: str, changes: Callable[[Masks], Any]) -> None:
        if project := self._session.document.project:
            self._session.document.edit(text, changes(Masks(project)))

    def _keep_stroke(self, levels: Array) -> None:
        if photo := self._photo:
            place = photo.id, self.kind
            self._edit(f"Paint a {self.kind} mask", lambda of: of.changes({place: of.store(levels, Origin.PAINTED)}))

    def _set_use(self) -> None:
        use = MaskUse(self.features.isChecked(), self.training.isChecked())
        self._edit(f"Change the use of {self.kind} masks", lambda masks: masks.use_changes(self.kind, use))

    def _clear(self) -> None:
        project = self._session.document.project
        photos = self._selected() if self._scope.currentIndex() or not project else project.photos
        self._edit(
            f"Clear {self.kind} masks",
            lambda masks: masks.changes({(each.id, self.kind): None for each in photos if masks.of(each, self.kind)}),
        )

    def _start(self, title: str, stage: str, *arguments: Any, **keywords: Any) -> None:
        self._session.jobs.start(title, deferred(stage, self._session.document.path, self.kind, *arguments, **keywords))

    def _for_photo(self, title: str, stage: str) -> None:
        if self._photo:
            self._start(title, f"masks:{stage}", self._photo.name)

    def _names(self) -> list[str]:
        return [photo.name for photo in self._selected()] if self._scope.currentIndex() else []

    def _propose(self) -> None:
        prompts = [text.strip() for text in self._prompt.text().split(",") if text.strip()]
        self._start("Proposing masks", "masks:propose_masks", self._names(), prompts=prompts)

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Import a folder of masks"):
            invert = self._invert.isChecked()
            self._start("Importing masks", "mask_import:import_masks", folder, self._names(), invert=invert)
