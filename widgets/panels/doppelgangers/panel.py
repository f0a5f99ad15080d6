"""One suspected look-alike at a time: the photos, the evidence, and a key for each verdict."""

import html
from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QLineEdit, QListView, QScrollArea, QStackedWidget, QWidget

from scenewright.core.project.curation_topics import Verdict
from scenewright.core.stages.review import Curation
from scenewright.widgets.common.controls import STRETCH, button, column, label, row, tool_button
from scenewright.widgets.common.pair_viewer import PairViewer, add_key
from scenewright.widgets.common.resolve_bar import ResolveBar
from scenewright.widgets.common.theme import THEMES
from scenewright.widgets.common.zooming import dashed, thinned
from scenewright.widgets.panels.doppelgangers.queue import ClaimQueue, Standing
from scenewright.widgets.panels.doppelgangers.threshold import Threshold
from scenewright.widgets.state.overlays import Marks
from scenewright.widgets.state.review import SharedReview
from scenewright.widgets.state.session import Session

_LAYER, _IN_3D, _MAX_LINES = "claim", THEMES["dark"], 2000
_AFTER_DRAWING_MS = 40


class DoppelgangerPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._review = session, SharedReview.of(session)
        self.queue = ClaimQueue(self)
        self.list = QListView(uniformItemSizes=True)
        self.list.setIconSize(QSize(20, 20))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setModel(self.queue)
        self.threshold, self.resolve_bar = Threshold(self._review, self.queue), ResolveBar(session, self)
        self.viewer = PairViewer(session, self, "Choose a claim from the queue.")
        self.note = QLineEdit(placeholderText="Note for the next verdict (N)")
        self.progress, self.heading, self._place = label(role="muted"), label(role="heading"), label(role="muted")
        self.urgency = label("The model relies on no doubtful claim, so these are optional.", "muted", wrap=True)
        self.evidence, self.consequence = label(wrap=True), label(role="warning", wrap=True)
        self._empty, self._pages = label(role="muted", wrap=True), QStackedWidget()
        self._soon = QTimer(self, singleShot=True, interval=_AFTER_DRAWING_MS)  # the next claim shows first
        self._soon.timeout.connect(self._show_in_3d)
        self._lay_out()
        self.setFocusProxy(self.list)

        add_key(self, "N", self.note.setFocus)
        self.note.returnPressed.connect(self.list.setFocus)
        self.list.selectionModel().currentChanged.connect(self._choose)
        self.threshold.previewed.connect(self._show_claim)
        for signal in self._review.changed, self._session.jobs.started:
            signal.connect(self._refresh)
        self._review.watch(self)

    def _lay_out(self) -> None:
        verdicts = []
        for text, key, icon_name, tip, pressed in (
            ("Reject", "R", "close", "Different places that look alike", partial(self._judge, Verdict.REJECT)),
            ("Accept", "A", "check", "The same place", partial(self._judge, Verdict.ACCEPT)),
            ("Skip", "S", "debug-step-over", "Decide later", self._move_on),
            ("Reopen", "U", "undo-variant", "Withdraw the verdict", partial(self._judge, None)),
        ):
            verdicts.append(button(f"{text} ({key})", pressed, icon_name))
            verdicts[-1].setToolTip(tip)
            add_key(self, key, verdicts[-1].click)
        self._reopen, steps = verdicts[-1], []
        for key, step in ("Left", -1), ("Right", 1):
            steps.append(tool_button("", f"chevron-{key.lower()}", lambda _, step=step: self._step_pair(step)))  # type: ignore[misc]
            steps[-1].setToolTip(f"Another pair that makes this claim ({key})")
            add_key(self, key, steps[-1].click)
        side, words, page = QWidget(), QWidget(), QWidget()
        side.setFixedWidth(236)
        heading = row(label("Queue", "heading"), STRETCH, self.progress)
        side.setLayout(column(heading, self.urgency, self.list, self.threshold))
        self.evidence.setTextFormat(Qt.TextFormat.RichText)
        words.setLayout(column(self.consequence, self.evidence, STRETCH))
        scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(words)
        self.heading.setMinimumWidth(1)
        title = row(self.heading, STRETCH, steps[0], self._place, steps[1])
        main = column(title, self.viewer, scroll, self.note, row(*verdicts))
        main.setStretchFactor(self.viewer, 5)
        main.setStretchFactor(scroll, 2)
        page.setLayout(row(side, main))
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages.addWidget(self._empty)
        self._pages.addWidget(page)
        layout = column(self._pages, self.resolve_bar, margin=10)
        layout.setStretchFactor(self._pages, 1)
        self.setLayout(layout)

    @property
    def claim(self) -> int:
        """-1 if there is none."""
        return self.list.currentIndex().row()

    def hideEvent(self, event: QHideEvent) -> None:
        self._session.overlays.show(_LAYER, [])

    def _refresh(self) -> None:
        if not self.isVisible() and self._review.curation:
            return
        curation, earlier, at = self._review.curation, self.queue.curation, self.claim
        self.queue.follow(curation)
        self._pages.setCurrentIndex(int(self.queue.rowCount() > 0))
        if not curation or not self.queue.rowCount():
            self._empty.setText(self._why_empty(curation))
            self._session.overlays.show(_LAYER, [])
            return
        if curation is not earlier:
            same = earlier and earlier.folder == curation.folder
            self.list.setCurrentIndex(self.queue.index(at if same else self.queue.next_unreviewed(-1) or 0))
            if not earlier:  # never later: A and S also fly the 3D view
                self.list.setFocus()
        elif self._row() is None:
            self._choose()
        waiting = int(self.queue.unreviewed.sum())
        self.progress.setText(f"{waiting:,} of {self.queue.rowCount():,} to review" if waiting else "All reviewed")
        self.urgency.setVisible(waiting > 0 and not curation.review.doubtful_claims())
        self.threshold.refresh()

    def _why_empty(self, curation: Curation | None) -> str:
        if self._review.loading:
            return "Reading the pairs…"
        if curation and curation.checked:
            return "No pair looks like a doppelganger.\nThe Graph workspace shows every pair, and can reject any."
        if self._session.jobs.running:
            return f"{self._session.jobs.title}…"
        if curation and curation.folder:
            return "The imported matches have not been searched for look-alike places.\nPress Ctrl+R to do that now."
        return "Look-alike places are found while the cameras are solved.\nPress Ctrl+R to do that now."

    def _row(self) -> int | None:
        """The selected pair, if it makes the current claim."""
        curation, pair = self.queue.curation, self._review.selected_pair
        at = int(curation.rows_of([pair])[0]) if curation and pair else -1
        return at if curation and at >= 0 and curation.review.pairs.claim[at] == self.claim >= 0 else None

    def _choose(self) -> None:
        if (curation := self.queue.curation) and self.claim >= 0:
            rows = self.queue.rows_of(self.claim)
            shown = curation.review.pairs.row_of(curation.review.claims[self.claim].pair)
            if len(rows):
                self._review.select_pair(*curation.pairs[shown if shown in rows else rows[0]])
            else:
                self._session.selection.select_pair(None)
            self._show_claim()

    def _step_pair(self, step: int) -> None:
        if (curation := self.queue.curation) and (at := self._row()) is not None:
            rows = self.queue.rows_of(self.claim).tolist()
            self._review.select_pair(*curation.pairs[rows[(rows.index(at) + step) % len(rows)]])
            self._show_claim()

    def _show_claim(self) -> None:
        self.list.viewport().update()
        if not (curation := self.queue.curation) or self.claim < 0:
            return
        claim, rows, at = curation.review.claims[self.claim], self.queue.rows_of(self.claim), self._row()
        standing = self.queue.standing(self.claim)
        judged, lines = standing in (Standing.ACCEPTED, Standing.REJECTED), list(claim.evidence)
        question = "auto-rejected, but " * (standing is Standing.AUTO_REJECTED) + "is this the same place?"
        self.heading.setText(f"Claim {self.claim + 1}: {standing.value[0].lower() if judged else question}")
        self.consequence.setText(claim.consequence)
        self._reopen.setVisible(judged)
        if at is not None:
            self._place.setText(f"Pair {rows.tolist().index(at) + 1:,} of {len(rows):,}")
            explained, main = curation.explain(*curation.pairs[at]), curation.review.pairs.row_of(claim.pair)
            if main != at and main in rows:
                lines.append(f"Those figures are of pair {rows.tolist().index(main) + 1:,}.")
            lines = [
                *filter(None, [explained.verdict and f"Verdict: {explained.verdict}"]),
                *lines,
                explained.rule,
            ]
        items = "".join(f"<tr><td>•&nbsp;</td><td>{html.escape(line)}</td></tr>" for line in lines)
        self.evidence.setText(f"<table>{items}</table>")
        self._soon.start()

    def _show_in_3d(self) -> None:
        if not self.isVisible() or self.claim < 0 or self.queue.curation is not self._review.curation:
            return
        standing, at = self.queue.standing(self.claim), self._row()
        claimed = self._review.lines(thinned(self.queue.rows_of(self.claim), _MAX_LINES))
        gone = standing in (Standing.REJECTED, Standing.AUTO_REJECTED)
        marks = [
            Marks(_IN_3D["bad"], dashed(self._review.lines(thinned(self.threshold.rows, _MAX_LINES)))),
            Marks(_IN_3D["good" if standing is Standing.ACCEPTED else "bad"], dashed(claimed) if gone else claimed),
            Marks("#ffffff", self._review.lines(np.array([] if at is None else [at], int)), width_px=3),
        ]
        self._session.overlays.show(_LAYER, marks)

    def _judge(self, verdict: Verdict | None) -> None:
        if self.claim < 0 or self.queue.curation is not self._review.curation:
            return
        rows = self.queue.rows_to_judge(self.claim) if verdict else self.queue.rows_of(self.claim)
        if self._review.judge(rows, verdict, self.note.text().strip()):
            self.note.clear()
            if verdict:
                self._move_on()

    def _move_on(self) -> None:
        if (claim := self.queue.next_unreviewed(self.claim)) is not None:
            self.list.setCurrentIndex(self.queue.index(claim))
        self.list.setFocus()
