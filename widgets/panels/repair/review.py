"""One generated view at a time, with a key for each verdict."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QButtonGroup, QListWidget, QListWidgetItem, QSlider, QWidget

from scenewright.core.errors import InputError
from scenewright.core.formats.images import read_image
from scenewright.core.project.project import Project
from scenewright.core.project.rounds import VERDICTS, Generated, Round, State, Stroke, Verdict
from scenewright.core.repair.drawing import shrunk
from scenewright.core.repair.options import BUILT_IN
from scenewright.core.repair.repairer import GENERATED_WEIGHT
from scenewright.core.scene.camera import View
from scenewright.core.stages.loading import load_photo
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import STRETCH, button, column, label, row, tool_button
from scenewright.widgets.common.pair_viewer import add_key
from scenewright.widgets.common.pictures import to_qimage
from scenewright.widgets.common.theme import icon
from scenewright.widgets.panels.repair.canvas import DIFFERENCE_GAIN, Canvas, Mode, Pictures
from scenewright.widgets.panels.repair.state import RepairState

_REFERENCE_PIXELS = 600_000
_MODE_ICONS = {Mode.BESIDE: "view-column-outline", Mode.WIPE: "arrow-split-vertical", Mode.DIFFERENCE: "delta"}


def _pictures(project: Path, files: tuple[Path, Path], reference: View | None, name: str) -> Pictures:
    render, rgba = map(read_image, files)
    difference = np.clip(DIFFERENCE_GAIN * np.abs(rgba[..., :3].astype(np.int16) - render), 0, 255).astype(np.uint8)
    weight = np.clip(rgba[..., [3, 3, 3]] / GENERATED_WEIGHT, 0, 255).astype(np.uint8)
    opened, photo = Project.open(project), QImage()
    if reference and name in opened.photos_by_name:
        with suppress(InputError):
            photo = to_qimage(load_photo(opened, name, shrunk(reference, _REFERENCE_PIXELS).camera))
    return Pictures(to_qimage(render), to_qimage(rgba[..., :3]), to_qimage(difference), to_qimage(weight), photo, name)


class Review(QWidget):
    def __init__(self, state: RepairState) -> None:
        super().__init__()
        self._state, self._session, self._background = state, state.session, Background(self)
        self._round: Round | None = None
        self._loaded = ""
        self.canvas, self._heading, self._hint = Canvas(), label(role="heading"), label(role="muted", wrap=True)
        self._heading.setMinimumWidth(1)
        self.strip = QListWidget()
        self.strip.setFlow(QListWidget.Flow.LeftToRight)
        self.strip.setFixedHeight(46)
        self.accept = button("Accept (A)", partial(self._judge, True), "check")
        self.reject = button("Reject (R)", partial(self._judge, False), "close")
        self.brush = tool_button("Brush (T)", "brush", lambda _: self._refresh(), checkable=True)
        self._size = QSlider(Qt.Orientation.Horizontal)
        self._size.setRange(1, 20)
        self._size.setValue(6)
        self._size.setToolTip("Brush size")
        self._clear = tool_button("", "eraser", lambda _: self._decide("Clear the brushing of", strokes=()))
        self._clear.setToolTip("Clear the brushing")
        self.modes = QButtonGroup(self)
        for key, (mode, icon_name) in enumerate(_MODE_ICONS.items(), 1):
            each = tool_button(mode, icon_name, partial(self._set_mode, mode), checkable=True)
            each.setToolTip(f"{mode} ({key})")
            each.setChecked(mode is Mode.BESIDE)
            self.modes.addButton(each)
            add_key(self, str(key), each.click)
        for key_name, each_button in {"A": self.accept, "R": self.reject, "T": self.brush}.items():
            add_key(self, key_name, each_button.click)
        for key_name, step in ("Left", -1), ("Right", 1):
            add_key(self, key_name, partial(self._step, step))
        verdicts = row(self.accept, self.reject, STRETCH, self.brush, self._size, self._clear)
        layout = column(
            self._heading, row(*self.modes.buttons(), STRETCH), self.canvas, self.strip, verdicts, self._hint
        )
        layout.setStretchFactor(self.canvas, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.strip)
        self.strip.currentRowChanged.connect(self._go_there)
        self.strip.itemClicked.connect(self._go_there)
        self._size.valueChanged.connect(self._refresh)
        self.canvas.brushed.connect(self._add_stroke)
        self._background.failed.connect(self._session.failed)

    @property
    def generated(self) -> Generated | None:
        return self._round.generated[self.strip.currentRow()] if self._round and self._round.generated else None

    def show_round(self, shown: Round | None) -> None:
        same, self._round = shown and self._round and shown.id == self._round.id, shown
        if not same:
            self.strip.blockSignals(True)
            self.strip.clear()
            for number in range(len(shown.generated) if shown else 0):
                QListWidgetItem(str(number + 1), self.strip).setSizeHint(QSize(50, 28))
            self.strip.setCurrentRow(0)
            self.strip.blockSignals(False)
        self._refresh()

    def _set_mode(self, mode: Mode, _: bool) -> None:
        self.canvas.set_mode(mode)

    def _step(self, step: int) -> None:
        self.strip.setCurrentRow(int(np.clip(self.strip.currentRow() + step, 0, self.strip.count() - 1)))

    def _go_there(self) -> None:
        if self.generated:
            self._session.camera.go_to(self.generated.view, framed=True)
        self._refresh()

    def _judge(self, accepted: bool) -> None:
        self._decide("Accept" if accepted else "Reject", accepted=accepted)
        self._step(1)

    def _add_stroke(self, stroke: Stroke) -> None:
        if (rounds := self._state.rounds) and self.generated:
            strokes = *rounds.verdict(self.generated).strokes, stroke
            self._decide("Brush", True if stroke.trusted else None, strokes)

    def _decide(self, verb: str, accepted: bool | None = None, strokes: tuple[Stroke, ...] | None = None) -> None:
        if (rounds := self._state.rounds) and (generated := self.generated) and self._round:
            old = rounds.verdict(generated)
            new = Verdict(old.accepted if accepted is None else accepted, old.strokes if strokes is None else strokes)
            words = f"{verb} generated view {self.strip.currentRow() + 1} of repair round {self._round.number}"
            self._state.document.edit(words, VERDICTS.changes({generated.name: new}))

    def _refresh(self) -> None:
        rounds, generated, document = self._state.rounds, self.generated, self._state.document
        if not (rounds and generated and self._round and document.path and document.scene):
            self._background.cancel()
            self._loaded = ""
            self.canvas.show_pictures(None)
            return
        for index, each in enumerate(self._round.generated):
            verdict = rounds.verdict(each)
            look = ("brush" if verdict.strokes else "check", "good") if verdict.accepted else ("close", "bad")
            self.strip.item(index).setIcon(icon(*look))
        verdict, brushing = rounds.verdict(generated), self.brush.isChecked()
        standing = "accepted" if verdict.accepted else "dropped as an outlier" if generated.outlier else "rejected"
        place = f"{self.strip.currentRow() + 1} of {self.strip.count()}"
        self._heading.setText(f"Generated view {place} · {standing} · {generated.support:.0%} support")
        maker = "the built-in repairer" if self._round.repairer == BUILT_IN else self._round.repairer
        hint = f"Round {self._round.number}, {self._round.reach:.0%} of the way out, by {maker}."
        if self._round.state is not State.WAITING:
            hint += " Verdicts now affect only later rounds."
        self._hint.setText("Drag over the part to trust. Right-drag over a part to leave out." if brushing else hint)
        self._size.setVisible(brushing)
        self._clear.setEnabled(bool(verdict.strokes))
        self.canvas.brush = self._size.value() / 100 if brushing else None
        self.canvas.show_strokes(verdict.strokes)
        if generated.name != self._loaded:
            self._loaded, name = generated.name, generated.reference
            reference = next((view for view in document.scene.views if view.name == name), None)
            work = partial(_pictures, document.path, rounds.pictures_of(generated), reference, name)
            self._background.request(work, self.canvas.show_pictures)
