"""The blocks: making, choosing and rejecting them."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QHeaderView,
    QLineEdit,
    QListWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from scenewright.core.alignment.links import WORDS
from scenewright.core.project.project import Project
from scenewright.core.stages.alignment import Alignment
from scenewright.core.stages.sequences import Labels
from scenewright.widgets.common.controls import STRETCH, column, label, plain_tooltip, row, tool_button
from scenewright.widgets.panels.alignment.overlay import block_colour
from scenewright.widgets.panels.alignment.state import AlignmentState

_Check = Qt.CheckState
_SHOWN_ROWS = 6


class BlockDialog(QDialog):
    def __init__(self, parent: QWidget, project: Project, name: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Calibrate a block")
        self._project, self._sequences = project, Labels(project).sequences
        self.name, self.glob = QLineEdit(name), QLineEdit(placeholderText="Or photos by name, such as north/*")
        self.sequences = QListWidget()
        self.sequences.setSelectionMode(QListWidget.SelectionMode.MultiSelection)
        self.sequences.addItems([f"{each.name} · {len(each.photos):,} photos" for each in self._sequences])
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        hint = label("Choose its sequences. Blocks that share two photos or more align by themselves.", "muted", True)
        self.setLayout(column(row(label("Name"), self.name), hint, self.sequences, self.glob, buttons, margin=12))

    def photos(self) -> list[str]:
        chosen = (self._sequences[index.row()] for index in self.sequences.selectedIndexes())
        names = [self._project.photos[photo].name for sequence in chosen for photo in sequence.photos]
        return names + [self.glob.text().strip()] * bool(self.glob.text().strip())


class BlockList(QWidget):
    chosen = Signal()

    def __init__(self, state: AlignmentState) -> None:
        super().__init__()
        self._state = state
        self.tree = QTreeWidget()
        self.tree.setRootIsDecorated(False)
        self.tree.setHeaderLabels(["Block", "Photos", "Placement"])
        self.tree.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.tree.header().setSectionResizeMode(2, QHeaderView.ResizeMode.Stretch)
        self.tree.itemChanged.connect(self._tick)
        self.tree.itemSelectionChanged.connect(self.chosen)
        self._calibrate = tool_button("Calibrate…", "camera-plus-outline", lambda _: self._calibrate_block())
        self._import = tool_button("Import…", "import", lambda _: self._import_block())
        self._match = tool_button("Match", "vector-link", lambda _: state.start("Matching blocks", "link_by_matches"))
        self._remove = tool_button("Remove", "delete-outline", lambda _: state.edit(self._remove_current))
        self._calibrate.setToolTip("Calibrate chosen sequences as a block")
        self._import.setToolTip("Add a COLMAP model as a block")
        self._match.setToolTip("Tie blocks that share no photos by the matches between them")
        tools = row(label("Blocks", "heading"), STRETCH, self._calibrate, self._import, self._match, self._remove)
        tools.setSpacing(0)
        self.setLayout(column(tools, self.tree))
        self.chosen.connect(self.enable)

    @property
    def current(self) -> int | None:
        return next((index.row() for index in self.tree.selectedIndexes()), None)

    def refresh(self) -> None:
        alignment = self._state.alignment
        blocks, choices = (alignment.blocks, alignment.choices()) if alignment else ([], None)
        self.tree.blockSignals(True)
        if self.tree.topLevelItemCount() != len(blocks):
            self.tree.clear()
            self.tree.addTopLevelItems([QTreeWidgetItem() for _ in blocks])
        for index, block in enumerate(blocks):
            item = self.tree.topLevelItem(index)
            assert item and choices
            rejected = index in choices.rejected
            placement = "Rejected" if rejected else self._placement(index, index in choices.nudges)
            for place, text in enumerate([f"{block.name}  ", f"{len(block.photos):,}", placement]):
                item.setText(place, text)
            item.setToolTip(0, "Untick to reject it. Select it to nudge it in the viewport.")
            item.setToolTip(2, plain_tooltip(placement))
            item.setData(0, Qt.ItemDataRole.DecorationRole, QColor(block_colour(index)))
            item.setCheckState(0, _Check.Unchecked if rejected else _Check.Checked)
        self.tree.blockSignals(False)
        rows_px = min(len(blocks), _SHOWN_ROWS) * self.tree.sizeHintForRow(0)
        self.tree.setFixedHeight(rows_px + self.tree.header().sizeHint().height() + 6)
        self.tree.setVisible(bool(blocks))
        self.enable()

    def enable(self) -> None:
        alignment = self._state.alignment
        idle = bool(alignment) and not self._state.session.jobs.running
        self._calibrate.setEnabled(idle)
        self._import.setEnabled(idle)
        self._match.setEnabled(idle and self.tree.topLevelItemCount() > 1)
        self._remove.setEnabled(idle and self.current is not None)

    def _placement(self, block: int, nudged: bool) -> str:
        site = self._state.site
        if block in site.unplaced:
            return f"Not placed: {site.unplaced[block]}"
        counts: dict[str, int] = {}
        for each in (each for each in site.residuals if block in each.pair):
            counts[WORDS[each.common.evidence]] = counts.get(WORDS[each.common.evidence], 0) + int(each.used.sum())
        ties = ", ".join(f"{count:,} {words}" for words, count in counts.items())
        if block == next(iter(site.placed)):
            return "Anchor" + ", nudged" * nudged
        return f"By {ties}" + ", nudged" * nudged if ties else "By hand"

    def _tick(self, item: QTreeWidgetItem) -> None:
        block, rejected = self.tree.indexOfTopLevelItem(item), item.checkState(0) == _Check.Unchecked
        self._state.edit(lambda alignment: alignment.reject(block, rejected))

    def _remove_current(self, alignment: Alignment) -> None:
        if self.current is not None:
            alignment.remove(self.current)

    def _unused(self, name: str) -> str:
        taken = {block.name for block in self._state.alignment.blocks} if self._state.alignment else set()
        return next(each for each in (name, *(f"{name} {n}" for n in range(2, len(taken) + 3))) if each not in taken)

    def _calibrate_block(self) -> None:
        assert self._state.document.project
        dialog = BlockDialog(self, self._state.document.project, self._unused("block"))
        dialog.accepted.connect(
            lambda: self._state.start("Calibrating a block", "calibrate_block", dialog.name.text(), dialog.photos())
        )
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _import_block(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Choose a COLMAP model or data set"):
            name = next((part for part in Path(folder).parts[::-1] if part != "sparse" and not part.isdigit()), "block")
            self._state.start("Importing a block", "import_block", self._unused(name[:50]), folder)
