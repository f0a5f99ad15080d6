"""Filmstrips to label under a large preview, beside the buckets, the suggestions and the pair rules."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeySequence, QPixmap, QShortcut, QShowEvent
from PySide6.QtWidgets import QScrollArea, QSplitter, QStackedLayout, QWidget

from scenewright.core.graph.sequences import Sequence
from scenewright.core.stages.sequences import Labels
from scenewright.widgets.common.controls import STRETCH, column, label, row
from scenewright.widgets.common.filmstrip import Filmstrip, Tags
from scenewright.widgets.common.pictures import Thumbnails
from scenewright.widgets.panels.buckets.bucket_list import KEYED_BUCKETS, BucketList
from scenewright.widgets.panels.buckets.editor import LabelEditor
from scenewright.widgets.panels.buckets.graph_status import GraphStatus
from scenewright.widgets.panels.buckets.preview import Preview
from scenewright.widgets.panels.buckets.rules_form import RulesForm
from scenewright.widgets.panels.buckets.sequence_bar import SequenceBar, strip_of
from scenewright.widgets.panels.buckets.suggestion_box import SuggestionBox
from scenewright.widgets.panels.buckets.tags import given_tags, with_suggestions
from scenewright.widgets.state.session import Session

_SIDE_WIDTH = 280
_STRIP_SHARES = 0.3, 0.52, 0.6  # of the height, for one sequence, two and more
_HELP = "Press 1 or 2 on a few frames of each side; the rest are suggested"
_KEYS = "Shift-click: range  ·  1–9: put in bucket  ·  Alt+1–9: add a second  ·  0: clear  ·  A: accept"


class BucketsPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._selection, self._noticed = session.selection, session.noticed
        self.editor, self._thumbnails = LabelEditor(session, self), Thumbnails(self)
        self.filmstrip, self.preview = Filmstrip(self._thumbnail, draggable=True), Preview()
        self.sequence_bar, self.status = SequenceBar(self.editor, self.filmstrip), GraphStatus(session)
        self.buckets, self.suggestions = BucketList(self.editor), SuggestionBox(self.editor)
        self.rules = RulesForm(self.editor)
        self._sequences: list[Sequence] = []
        self._tags: Tags | None = None
        self._lay_out()
        self._add_keys()

        self._thumbnails.loaded.connect(self.filmstrip.viewport().update)
        self.filmstrip.selection_changed.connect(self._show_selection)
        self.editor.labels_changed.connect(self._show_labels)
        self.editor.surveyed.connect(self.status.show_state)
        self.editor.suggested.connect(self._show_tags)
        self.buckets.chosen.connect(self._put)
        self.buckets.finished_typing.connect(self.filmstrip.setFocus)
        self.rules.frames_apart.editingFinished.connect(self._leave_rules)
        self.suggestions.photo_wanted.connect(self.filmstrip.select)
        self.status.photo_wanted.connect(self.filmstrip.select)
        self._selection.photo_changed.connect(self._follow_selection)

    def _lay_out(self) -> None:
        keys = label(_KEYS, "muted")
        keys.setMinimumWidth(1)
        keys.setContentsMargins(10, 4, 0, 0)
        strips, controls, working = QWidget(), QWidget(), QWidget()
        strips.setLayout(below := column(self.sequence_bar, self.filmstrip, keys))
        splitter = self._splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.preview)
        splitter.addWidget(strips)
        controls.setLayout(beside := column(self.buckets, self.suggestions, self.rules, STRETCH, margin=10))
        beside.setSpacing(14)
        side = QScrollArea(widgetResizable=True)
        side.setWidget(controls)
        side.setFixedWidth(max(_SIDE_WIDTH, controls.minimumSizeHint().width() + 16))
        working.setLayout(whole := column(upper := row(side, splitter), self.status))
        whole.setStretchFactor(upper, 1)
        for layout in below, upper, whole:
            layout.setSpacing(0)
        self._empty = label("Reading the sequences…", "muted")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self._empty)
        self._pages.addWidget(working)

    def _add_keys(self) -> None:
        keys: dict[str, Callable[[], object]] = {
            **dict.fromkeys(("0", "Del", "Backspace"), partial(self._put, None, False)),
            "A": self.suggestions.accept,
            "N": self.suggestions.doubt_button.click,
            "S": self.sequence_bar.split_button.click,
            "J": self.sequence_bar.join_button.click,
            "Ctrl+R": self.status.solve_button.click,
        }
        for number in range(KEYED_BUCKETS):
            keys[f"{number + 1}"] = partial(self._put_by_number, number, False)
            keys[f"Alt+{number + 1}"] = partial(self._put_by_number, number, True)
        for key, action in keys.items():
            shortcut = QShortcut(QKeySequence(key), self)
            shortcut.setAutoRepeat(False)
            shortcut.activated.connect(action)

    def showEvent(self, event: QShowEvent) -> None:
        self.editor.set_active(True)
        self.setFocusProxy(self.filmstrip)

    def hideEvent(self, event: QHideEvent) -> None:
        self.editor.set_active(False)

    def _leave_rules(self) -> None:
        """Or the next number key would be typed into the box."""
        if self.rules.frames_apart.hasFocus():
            self.filmstrip.setFocus()

    def _thumbnail(self, item: int) -> QPixmap | None:
        if not self.editor.labels:
            return None
        project = self.editor.labels.project
        return self._thumbnails.get(project.path_of(project.photos[item]), project.photos[item])

    def _put_by_number(self, number: int, adding: bool) -> None:
        names = self.editor.labels.buckets if self.editor.labels else []
        if number < len(names):
            self._put(names[number], adding)
        else:
            self._noticed.emit(f"There is no bucket {number + 1} yet. Name a new one under the list of buckets.")

    def _put(self, name: str | None, adding: bool) -> None:
        if not (photos := self.filmstrip.selected.tolist()):
            self._noticed.emit("Select some frames first.")
        elif name and adding:
            self.editor.edit(lambda labels: labels.add_to_bucket(photos, name))
        else:
            self.editor.edit(lambda labels: labels.set_buckets(photos, [name] if name else []))

    def _show_labels(self) -> None:
        labels, was_empty = self.editor.labels, not self._sequences
        sequences = labels.sequences if labels else []
        if sequences is not self._sequences:
            self._sequences = sequences
            self.filmstrip.show_strips([strip_of(sequence) for sequence in sequences])
        self._empty.setText("No photos yet. Drop a folder on the window." if labels else "Reading the sequences…")
        self._pages.setCurrentIndex(int(bool(sequences)))
        if labels and sequences:
            self.buckets.show_labels(labels)
            self.rules.show_rules(labels.rules)
            self._show_tags()
            self._follow_selection()
            self.sequence_bar.show_labels(labels)
            if was_empty:
                if self.filmstrip.current is None:
                    self.filmstrip.select(int(sequences[0].photos[0]))
                self.filmstrip.setFocus()
                share = _STRIP_SHARES[min(len(sequences), len(_STRIP_SHARES)) - 1]
                self._splitter.setSizes([round(1e4 * (1 - share)), round(1e4 * share)])

    def _show_tags(self) -> None:
        if labels := self.editor.labels:
            found = self.editor.suggestions
            self._tags = with_suggestions(labels, found) if found else given_tags(labels)
            self.filmstrip.show_tags(self._tags)
            self._show_preview(labels)

    def _follow_selection(self) -> None:
        labels = self.editor.labels
        photo = labels.project.photos_by_name.get(self._selection.photo or "") if labels else None
        if self.isVisible() and labels and photo and labels.index_of[photo.id] != self.filmstrip.current:
            self.filmstrip.select(labels.index_of[photo.id])

    def _show_selection(self) -> None:
        if labels := self.editor.labels:
            self.sequence_bar.show_labels(labels)
            self._show_preview(labels)
            if self.filmstrip.current is not None:
                self._selection.select_photo(labels.project.photos[self.filmstrip.current].name)

    def _show_preview(self, labels: Labels) -> None:
        item, count = self.filmstrip.current, len(self.filmstrip.selected)
        if item is None or not self._tags:
            self.preview.clear()
            return
        photo, sure = labels.project.photos[item], self._tags.confidence[item]
        buckets = self._tags.kinds[self._tags.kind_of[item]][0] or "no bucket"
        words = [photo.name, buckets if np.isnan(sure) else f"suggested: {buckets}, {sure:.0%} sure"]
        words += [f"{count:,} selected"] * (count != 1)
        words += [_HELP] * (not labels.bucket_sets[1].any())
        self.preview.show_photo(labels.project.path_of(photo), photo, self._thumbnail(item), "  ·  ".join(words))
