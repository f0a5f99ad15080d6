"""The blocks: making, choosing and rejecting them."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QFileDialog,
    QHeaderView,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from scenewright.core.alignment.links import WORDS
from scenewright.core.stages.alignment import Alignment
from scenewright.widgets.common.controls import STRETCH, column, label, plain_tooltip, row, tool_button
from scenewright.widgets.panels.alignment.dialogs import BlockDialog
from scenewright.widgets.panels.alignment.overlay import block_colour
from scenewright.widgets.panels.alignment.state import AlignmentState

_Check = Qt.CheckState
_SHOWN_ROWS = 6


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
        self._calibrate = tool_button("New…", "camera-plus-outline", lambda _: self._calibrate_block())
        self._import = tool_button("Import…", "import", lambda _: self._import_block())
        self._match = tool_button("Match", "vector-link", lambda _: state.start("Matching blocks", "link_by_matches"))
        self._remove = tool_button("Remove", "delete-outline", lambda _: state.edit(self._remove_current))
        self._calibrate.setToolTip("Calibrate some of the photos as a block")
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
        tying: dict[str, set[object]] = {}
        for each in (each for each in site.residuals if block in each.pair):
            common, rows = each.common, np.flatnonzero(each.used)
            own = [(each.pair, row) for row in rows] if common.photos is None else common.photos[rows].tolist()
            tying.setdefault(WORDS[common.evidence], set()).update(own)  # a camera that ties two links counts once
        ties = ", ".join(f"{len(each):,} {words}" for words, each in tying.items())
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
        start = partial(self._state.start, "Calibrating a block", "calibrate_block")
        BlockDialog(self, self._state.document.project, self._unused("block"), start).open()

    def _import_block(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Choose a COLMAP model or data set"):
            name = next((part for part in Path(folder).parts[::-1] if part != "sparse" and not part.isdigit()), "block")
            self._state.start("Importing a block", "import_block", self._unused(name[:50]), folder)
