"""The match graph, linked to the cameras in 3D and to the pair viewer."""

import fnmatch
import re
from enum import StrEnum
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QSpinBox, QSplitter, QStackedWidget, QWidget

from scenewright.core.arrays import Array
from scenewright.core.graph.layout import plan_layout, ring_layout, spring_layout
from scenewright.core.graph.structure import Structure, structure_of
from scenewright.core.scene.model import DEFAULT_UP
from scenewright.core.stages.review import Curation
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import column, label, row
from scenewright.widgets.common.pair_viewer import add_key
from scenewright.widgets.common.resolve_bar import ResolveBar
from scenewright.widgets.common.theme import THEMES, colour
from scenewright.widgets.common.zooming import dashed
from scenewright.widgets.panels.graph.inspector import Inspector
from scenewright.widgets.panels.graph.look import STROKES, ColourBy, Look, Show, grouping
from scenewright.widgets.panels.graph.matrix import MatrixView
from scenewright.widgets.panels.graph.nodes import NodeView
from scenewright.widgets.panels.graph.pair_details import PairDetails
from scenewright.widgets.state.overlays import Marks
from scenewright.widgets.state.review import SharedReview
from scenewright.widgets.state.session import Session

_EDGES, _CHOSEN, _MAX_LINES_IN_3D = "graph edges", "graph selection", 4000
_AFTER_DRAWING_MS = 40


class Arrangement(StrEnum):
    RING = "Ring, in capture order"
    SPRINGS = "By connections"
    PLAN = "Cameras from above"
    MATRIX = "Match matrix"


class GraphPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._review = session, SharedReview.of(session)
        self._curation: Curation | None = None
        self._arranged: object = None
        self._analysed: Array | None = None
        self._drawn_in_3d: Look | None = None
        self.structure: Structure | None = None
        self.nodes, self.matrix, self.inspector = NodeView(), MatrixView(), Inspector(session)
        self.details, self.resolve_bar = PairDetails(session, self), ResolveBar(session, self)
        self.arrangement = _choice(Arrangement, "Arrangement (M flips to the matrix)")
        self.colour_by, self.filter = _choice(ColourBy, "Colour by"), _choice(Show, "Which pairs to show")
        self.min_inliers = QSpinBox(prefix="≥ ", suffix=" inliers", maximum=9999, singleStep=10)
        self.search = QLineEdit(placeholderText="Find photos (Ctrl+F)", clearButtonEnabled=True)
        self._arranger, self._analyser, self._edge_maker = Background(self), Background(self), Background(self)
        # The analysis and the 3D view wait for the picture, so that an edit shows first.
        self._afterwards = QTimer(self, singleShot=True, interval=_AFTER_DRAWING_MS)
        self._lay_out()
        self._connect()

    def _lay_out(self) -> None:
        self._views, self._pages, self._empty = QStackedWidget(), QStackedWidget(), label(role="muted", wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        top, both, page = QSplitter(), QSplitter(Qt.Orientation.Vertical), QWidget()
        for holder, parts in (
            (self._views, (self.nodes, self.matrix)),
            (top, (self._views, self.inspector)),
            (both, (top, self.details)),
            (self._pages, (self._empty, page)),
        ):
            for part in parts:
                holder.addWidget(part)
        top.setSizes([7200, 2800])
        both.setSizes([5400, 4600])
        controls = row(
            self.arrangement, label("Colour", "muted"), self.colour_by, self.filter, self.min_inliers, self.search
        )
        body = column(controls, both)
        body.setStretchFactor(both, 1)
        page.setLayout(body)
        layout = column(self._pages, self.resolve_bar, margin=10)
        layout.setStretchFactor(self._pages, 1)
        self.setLayout(layout)

    def _connect(self) -> None:
        for view in self.nodes, self.matrix:
            view.photo_clicked.connect(self._click_photo)
            view.pair_clicked.connect(self._review.select_pair)
            view.drawn.connect(self._afterwards.start)
        self._afterwards.timeout.connect(self._follow_picture)
        self.inspector.photo_chosen.connect(self._select_photo)
        self.inspector.pair_chosen.connect(self._review.select_pair)
        for choice in self.arrangement, self.colour_by, self.filter:
            choice.currentIndexChanged.connect(self._refresh)
        for signal in self.min_inliers.valueChanged, self.search.textChanged, self._review.changed:
            signal.connect(self._refresh)
        self.search.returnPressed.connect(self._find_next)
        self._session.selection.photo_changed.connect(self._show_selection)
        self._session.selection.pair_changed.connect(self._show_selection)
        add_key(self, "Ctrl+F", self.search.setFocus)
        add_key(self, "X", self.inspector.exclude_button.click)
        add_key(self, "M", self._flip)
        self._review.watch(self)

    def hideEvent(self, event: QHideEvent) -> None:
        self._clear_3d()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._refresh()

    def _clear_3d(self) -> None:
        self._edge_maker.cancel()
        self._drawn_in_3d = None
        for layer in _EDGES, _CHOSEN:
            self._session.overlays.show(layer, [])
        self._session.overlays.colour_cameras({})

    def _flip(self) -> None:
        self.arrangement.setCurrentText(Arrangement.RING if self.matrix.isVisible() else Arrangement.MATRIX)

    def _refresh(self) -> None:
        if not self.isVisible() and self._review.curation:
            return
        curation = self._review.curation if self._review.curation and len(self._review.curation.pairs) else None
        if curation is not self._curation:
            self._curation, self.structure, self._arranged, self._analysed = curation, None, None, None
            self._analyser.cancel()
            for view in self.nodes, self.matrix:
                view.show_look(None)
                view.names = [photo.name for photo in curation.project.photos] if curation else []
        self._pages.setCurrentIndex(int(bool(curation)))
        if not curation:
            waiting = "No photos have been matched yet.\nPress Ctrl+R to match them and solve the cameras."
            self._empty.setText("Reading the pairs…" if self._review.loading else waiting)
            if self.isVisible():
                self._clear_3d()
            return
        self._arrange(curation)
        by, theme = ColourBy(self.colour_by.currentText()), {tone: colour(tone).name() for tone in ("warning", "muted")}
        unplaced = np.isnan(self._review.centres[:, 0]) & bool(self._session.document.model)
        look = Look(
            curation.pairs,
            curation.review.pairs,
            curation.states,
            self.structure,
            Show(self.filter.currentText()),
            self.min_inliers.value(),
            *grouping(curation, by, self.structure, theme),
            tints_links=by is not ColourBy.SUSPICION,
            hollow=curation.excluded | curation.followed | unplaced,
            found=self._found(),
        )
        self._show_selection()
        for view in self.nodes, self.matrix:
            view.show_look(look)

    def _found(self) -> Array | None:
        if not (text := self.search.text().strip().replace("\\", "/").casefold()):
            return None
        pattern = re.compile(fnmatch.translate(f"*{text.replace('[', '[[]')}*"))
        return np.array([bool(pattern.match(name.casefold())) for name in self.nodes.names])

    def _find_next(self) -> None:
        if (
            self.nodes.look
            and self.nodes.look.found is not None
            and len(found := np.flatnonzero(self.nodes.look.found))
        ):
            after = -1 if self.nodes.photo is None else self.nodes.photo
            self._click_photo(found[np.searchsorted(found, after, side="right") % len(found)])

    def _arrange(self, curation: Curation) -> None:
        wanted, model = Arrangement(self.arrangement.currentText()), self._session.document.model
        key = wanted, curation.labels.sequences, id(model)
        if key == self._arranged:
            return
        sequences, first_time = [sequence.photos for sequence in curation.labels.sequences], self._arranged is None
        self._arranged = key
        self._arranger.cancel()
        self.matrix.set_sequences(sequences)
        if first_time or wanted is Arrangement.RING:
            self._place(ring_layout(sequences))
        if wanted is Arrangement.PLAN:
            self._place(plan_layout(self._review.centres, model.up if model else DEFAULT_UP))
        elif wanted is Arrangement.SPRINGS:
            used, count = curation.in_use, len(curation.labels.ids)
            self._arranger.request(
                lambda: spring_layout(count, curation.pairs[used], curation.review.pairs.inliers[used]), self._place
            )
        self._views.setCurrentWidget(self.matrix if wanted is Arrangement.MATRIX else self.nodes)

    def _place(self, places: Array) -> None:
        if not np.array_equal(places, self.nodes.places):
            self.nodes.places, self.nodes.picture = places, None
            self.nodes.fit()

    def _follow_picture(self) -> None:
        curation, look = self._curation, self.nodes.look
        if not self.isVisible() or not curation or not look or curation is not self._review.curation:
            return
        if look is not self._drawn_in_3d:
            self._drawn_in_3d = look
            self._edge_maker.request(partial(_in_3d, look, self._review.centres, self.nodes.names), self._show_in_3d)
        if curation.states is not self._analysed:
            self._analysed = curation.states
            work = partial(structure_of, len(look.group_of), curation.pairs, look.table.inliers, curation.in_use)
            self._analyser.request(work, partial(self._take_structure, curation))

    def _show_in_3d(self, made: tuple[list[Marks], dict[str, str]]) -> None:
        overlays = self._session.overlays
        overlays.show(_EDGES, made[0])
        overlays.layers[_CHOSEN] = overlays.layers.pop(_CHOSEN, [])  # on top
        if made[1] != overlays.camera_colours:
            overlays.colour_cameras(made[1])

    def _take_structure(self, curation: Curation, structure: Structure) -> None:
        self.structure = structure
        self.inspector.show_structure(curation, structure)
        self._refresh()

    def _select_photo(self, photo: int) -> None:
        self._session.selection.select_photo(self.nodes.names[photo] if photo >= 0 else None)
        if photo >= 0:
            self.nodes.reveal(photo)

    def _click_photo(self, photo: int) -> None:
        self._select_photo(photo)
        self.inspector.setCurrentIndex(int(photo >= 0))

    def _show_selection(self) -> None:
        if not self.isVisible() or not (curation := self._curation) or curation is not self._review.curation:
            return
        photo, pair = self._review.photo_named(self._session.selection.photo), self._review.selected_pair
        rows = np.zeros(0, np.int64) if photo is None else np.flatnonzero(curation.pairs.ravel() == photo) // 2
        rows = rows[(curation.pairs[rows] >= 0).all(axis=1)]
        if self.sender() is not self._session.selection or photo != self.nodes.photo:
            self.inspector.show_photo(curation, photo, rows)
        rows = rows[curation.in_use[rows]] if len(rows) else rows
        self.nodes.neighbours = curation.pairs[rows].sum(axis=1) - (photo or 0)
        for view in self.nodes, self.matrix:
            view.photo, view.pair = photo, pair
            view.update()
        self.details.refresh()
        chosen = self._review.centres[np.array([pair] if pair else [], int).reshape(-1, 2)]
        marks = [
            Marks(THEMES["dark"]["accent"], self._review.lines(rows), width_px=2),
            Marks("#ffffff", chosen[np.isfinite(chosen).all(axis=(1, 2))], width_px=3),
        ]
        shown = self._session.overlays.layers.get(_CHOSEN, [])
        if not shown or not all(np.array_equal(a.lines, b.lines) for a, b in zip(shown, marks, strict=True)):
            self._session.overlays.show(_CHOSEN, marks)


def _choice(options: type[StrEnum], tip: str) -> QComboBox:
    made = QComboBox()
    made.addItems(list(options))
    made.setToolTip(tip)
    made.setAccessibleName(tip)
    return made


def _in_3d(look: Look, centres: Array, names: list[str]) -> tuple[list[Marks], dict[str, str]]:
    """Edges between the cameras, and the cameras' colours."""
    marks, placed = [], np.isfinite(centres[:, 0]).take(look.pairs)
    for link, tint, rows in look.strokes(_MAX_LINES_IN_3D, placed[:, 0] & placed[:, 1]):
        _, tone, _, dashes = STROKES[link]
        lines = centres[look.pairs[rows]]
        marks.append(
            Marks(
                tint or (THEMES["light"] if tone == "muted" else THEMES["dark"])[tone],
                dashed(lines) if dashes else lines,
            )
        )
    tints = [tint for _, tint in look.groups]
    return marks, {name: tints[group] for name, group in zip(names, look.group_of.tolist(), strict=True)}
