"""Beside the graph: its components, bridges and weak links, and the selected photo with its pairs."""

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTabWidget, QTreeWidget, QTreeWidgetItem, QWidget

from scenewright.core.arrays import Array
from scenewright.core.graph.structure import WEAK_INLIERS, Joint, Structure
from scenewright.core.project.curation_topics import EXCLUDED, REREGISTER
from scenewright.core.stages.review import Curation
from scenewright.widgets.common.controls import button, column, label, plain_tooltip, row
from scenewright.widgets.state.session import Session

_LISTED = 100
_PHOTOS = Qt.ItemDataRole.UserRole
_STATES = ("no match", "in use", "auto-rejected", "rejected", "accepted", "ruled out")


class Inspector(QTabWidget):
    photo_chosen = Signal(int)
    pair_chosen = Signal(int, int)

    def __init__(self, session: Session) -> None:
        super().__init__(documentMode=True)
        self._document, self._photo_id, self._name = session.document, "", ""
        self.structure, self.pairs = self._tree(), self._tree()
        self.pairs.setRootIsDecorated(False)
        self.about = label(wrap=True)
        self.about.setMinimumWidth(1)
        self.exclude_button = button("Exclude", self._toggle_exclusion)
        self.exclude_button.setToolTip("Leave this photo out of the model, or take it back (X)")
        self.reregister_button = button("Re-register", self._reregister)
        self.reregister_button.setToolTip("At the next solve, match this photo more widely and place it anew")
        page = QWidget()
        page.setLayout(column(self.about, row(self.exclude_button, self.reregister_button), self.pairs, margin=4))
        self.addTab(self.structure, "Structure")
        self.addTab(page, "Photo")

    def _tree(self) -> QTreeWidget:
        tree = QTreeWidget(columnCount=2)
        tree.setHeaderHidden(True)
        tree.setIndentation(12)
        tree.setTextElideMode(Qt.TextElideMode.ElideLeft)
        tree.header().setStretchLastSection(False)
        tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        tree.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        tree.currentItemChanged.connect(self._choose)
        return tree

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if item and (photos := item.data(0, _PHOTOS)):
            (self.pair_chosen if len(photos) == 2 else self.photo_chosen).emit(*photos)

    def show_structure(self, curation: Curation, structure: Structure) -> None:
        def items(joints: list[Joint]) -> list[QTreeWidgetItem]:
            return [_item(curation, curation.pairs[each.row], f"holds {each.photos:,}") for each in joints[:_LISTED]]

        matched = np.flatnonzero(~curation.followed)
        _, firsts, sizes = np.unique(structure.component_of[matched], return_index=True, return_counts=True)
        parts = [
            _item(curation, matched[firsts[[k]]], f"{size:,} photo{'s' * (size != 1)}")
            for k, size in enumerate(sizes[:_LISTED].tolist())
        ]
        weak = f"The best pair between two parts, with under {WEAK_INLIERS} inliers"
        _clear(self.structure)
        for title, tip, count, children in (
            ("Components", "Parts that no pair in use joins. Tie points can.", len(sizes), parts),
            ("Bridges", "The only pair between two parts", len(structure.bridges), items(structure.bridges)),
            ("Weak links", weak, len(structure.weak_links), items(structure.weak_links)),
        ):
            heading = QTreeWidgetItem(
                self.structure, [title, f"{count:,}" if count <= _LISTED else f"{_LISTED} of {count:,}"]
            )
            heading.setToolTip(0, tip)
            heading.addChildren(children)
        self.structure.expandAll()

    def show_photo(self, curation: Curation, photo: int | None, rows: Array) -> None:
        """`rows` are its pairs."""
        same = photo is not None and curation.labels.ids[photo] == self._photo_id
        place = self.pairs.currentIndex().row() if same else -1
        _clear(self.pairs)
        for control in self.exclude_button, self.reregister_button:
            control.setEnabled(photo is not None)
        if photo is None:
            self.about.setText("Click a photo in the graph, or a camera in 3D.")
            return
        labels, calibration, inliers = curation.labels, self._document.calibration, curation.review.pairs.inliers
        self._photo_id, self._name = labels.ids[photo], curation.name_of(photo)
        excluded, reason = curation.excluded[photo], calibration.unregistered.get(self._name) if calibration else None
        facts = [
            self._name,
            f"{labels.sequence_of(photo).name} · {'+'.join(labels.buckets_of(photo)) or 'no bucket'}",
            "Excluded" if excluded else f"Not placed: {reason}" if reason else "",
            "Placed from the keyframes on either side" * bool(curation.followed[photo] and not reason),
            "Set to be matched more widely and placed anew" * (self._photo_id in curation.decisions.of(REREGISTER)),
        ]
        self.about.setText("\n".join(filter(None, facts)))
        self.exclude_button.setText("Include" if excluded else "Exclude")
        for at in rows[np.argsort(-inliers[rows], kind="stable")][:_LISTED]:
            item = _item(curation, curation.pairs[at], f"{inliers[at]:,} · {_STATES[curation.states[at]]}")
            item.setText(0, curation.name_of(curation.pairs[at].sum() - photo))
            self.pairs.addTopLevelItem(item)
        with QSignalBlocker(self.pairs):
            self.pairs.setCurrentIndex(self.pairs.model().index(place, 0))

    def _toggle_exclusion(self) -> None:
        assert self._document.project
        excluded = self._document.project.decisions.of(EXCLUDED).get(self._photo_id)
        changes = EXCLUDED.changes({self._photo_id: None if excluded else True})
        self._document.edit(f"{'Include' if excluded else 'Exclude'} {self._name}", changes)

    def _reregister(self) -> None:
        assert self._document.project
        times = self._document.project.decisions.of(REREGISTER).get(self._photo_id, 0) + 1
        changes = REREGISTER.changes({self._photo_id: times}) | EXCLUDED.changes({self._photo_id: None})
        self._document.edit(f"Re-register {self._name}", changes)


def _item(curation: Curation, photos: Array, figure: str) -> QTreeWidgetItem:
    names = [curation.name_of(photo) for photo in photos]
    item = QTreeWidgetItem([" – ".join(name.rpartition("/")[2] for name in names), figure])
    item.setData(0, _PHOTOS, photos.tolist())
    item.setToolTip(0, plain_tooltip("\n".join(names)))
    return item


def _clear(tree: QTreeWidget) -> None:
    with QSignalBlocker(tree):
        tree.clear()
