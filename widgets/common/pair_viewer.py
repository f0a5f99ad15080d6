"""The selected pair of photos, with the controls for how to look at it."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QComboBox, QSizePolicy, QSlider, QWidget

from scenewright.core.arrays import Array
from scenewright.core.project.curation_topics import (
    MIN_TIE_POINTS,
    TIE_POINTS,
    VERDICTS,
    Verdict,
    pair_key,
    tie_point_changes,
    tie_points_between,
)
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import STRETCH, column, label, row
from scenewright.widgets.common.pair_canvas import Mode, PairCanvas
from scenewright.widgets.common.pair_pictures import PairPictures, load_pair
from scenewright.widgets.state.review import SharedReview
from scenewright.widgets.state.session import Session


def add_key(panel: QWidget, key: str, pressed: Callable[[], object]) -> None:
    """It works while the focus is in the panel, except in a text field. Holding it down does not repeat it."""
    shortcut = QShortcut(QKeySequence(key), panel, context=Qt.ShortcutContext.WidgetWithChildrenShortcut)
    shortcut.setAutoRepeat(False)
    shortcut.activated.connect(pressed)


class PairViewer(QWidget):
    def __init__(self, session: Session, panel: QWidget, when_empty: str) -> None:
        super().__init__()
        self._document, self._review, self._when_empty = session.document, SharedReview.of(session), when_empty
        self.canvas, self.modes, self._loader = PairCanvas(), QComboBox(), Background(self)
        self.canvas.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._asked: object = None
        self.modes.addItems(list(Mode))
        self.modes.setToolTip("Keys 1 to 4. Scroll to zoom, drag to pan, double-click to fit.")
        for number in range(len(Mode)):
            add_key(panel, str(number + 1), partial(self.modes.setCurrentIndex, number))
        self.layers = {name: QCheckBox() for name in self.canvas.shown}
        self._blend = QSlider(Qt.Orientation.Horizontal)
        self._blend.setMaximum(100)
        self._blend.setValue(50)
        self._blend.setAccessibleName("Opacity of the warped photo")
        self._hint = label(role="muted")
        self._hint.setMinimumWidth(1)
        controls = row(self.modes, *self.layers.values(), self._blend, self._hint, STRETCH)
        self.setLayout(column(controls, self.canvas))

        for name, control in self.layers.items():
            control.setChecked(self.canvas.shown[name])
            control.setMinimumWidth(60)
            control.toggled.connect(self._show_controls)
        self._blend.valueChanged.connect(self._show_controls)
        self.modes.currentTextChanged.connect(self._set_mode)
        self.canvas.ties_edited.connect(self._save_ties)
        self._loader.failed.connect(lambda problem: self.canvas.show_pictures(None, problem))
        self._review.changed.connect(self._refresh)
        session.selection.pair_changed.connect(self._refresh)
        self._panel = panel
        self._show_controls()

    def _refresh(self) -> None:
        if not self._panel.isVisible() and self._review.curation:
            return
        curation, pair = self._review.curation, self._review.selected_pair
        if not curation or not pair:
            self._asked = None
            self._loader.cancel()
            self.canvas.show_pictures(None, self._when_empty)
        elif self._asked != (curation, pair):
            self._asked = curation, pair
            self._loader.request(partial(load_pair, curation, pair, int(curation.rows_of([pair])[0])), self._take)
        self._show_controls()

    def _take(self, pictures: PairPictures) -> None:
        self.canvas.show_pictures(pictures)
        self.canvas.regions, ids = ((), ()), [photo.id for photo in pictures.photos]
        if (curation := self._review.curation) and (pair := self._review.selected_pair):
            review, at = curation.review, curation.rows_of([pair])[0]
            if at >= 0 and review.pairs.claim[at] >= 0:
                claim = review.claims[review.pairs.claim[at]]
                regions = dict(zip((review.photo_ids[photo] for photo in claim.pair), claim.regions, strict=True))
                if regions.keys() == set(ids):
                    self.canvas.regions = regions[ids[0]], regions[ids[1]]
        self._show_controls()

    def _set_mode(self, text: str) -> None:
        self.canvas.set_mode(Mode(text))
        self._show_controls()

    def _show_controls(self) -> None:
        canvas, pictures, project = self.canvas, self.canvas.pictures, self._document.project
        inliers = pictures.is_inlier if pictures else np.zeros(0, bool)
        texts = f"● {inliers.sum():,} inliers", f"× {(~inliers).sum():,} outliers", "Disagreement"
        for (name, box), text in zip(self.layers.items(), texts, strict=True):
            box.setText(text)
            wanted = name != "regions" or (any(canvas.regions) and canvas.mode is Mode.MATCHES)
            box.setVisible(bool(pictures) and wanted and canvas.mode in (Mode.MATCHES, Mode.EPIPOLAR))
            canvas.shown[name] = box.isChecked()
        if pictures and project:
            ties = tie_points_between(project.decisions.of(TIE_POINTS), *(photo.id for photo in pictures.photos))
            canvas.ties = np.array(ties, float).reshape(-1, 2, 2).transpose(1, 0, 2)
        count = canvas.ties.shape[1]
        placed = f"{count} of {MIN_TIE_POINTS} needed" if count < MIN_TIE_POINTS else f"{count} placed"
        self._hint.setText(f"{placed}. Click a spot in each photo; right-click removes.")
        self._hint.setVisible(canvas.mode is Mode.TIES)
        self._blend.setVisible(canvas.mode is Mode.OVERLAY)
        canvas.opacity = self._blend.value() / 100
        canvas.update()

    def _save_ties(self, ties: Array) -> None:
        assert self.canvas.pictures and self._document.project
        first, second = self.canvas.pictures.photos
        points = [(x1, y1, x2, y2) for x1, y1, x2, y2 in np.hstack(list(ties)).round(2).tolist()]
        changes, key = tie_point_changes(first.id, second.id, points), pair_key(first.id, second.id)
        if len(points) >= MIN_TIE_POINTS and self._document.project.decisions.of(VERDICTS).get(key) is Verdict.REJECT:
            changes |= VERDICTS.changes({key: None})  # the points replace the matches that were rejected
        self._document.edit(f"Tie {first.name} to {second.name}", changes)
