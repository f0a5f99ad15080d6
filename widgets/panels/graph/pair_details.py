"""The selected pair: its photos, why it is in or out, and a verdict on it alone."""

from functools import partial

from PySide6.QtWidgets import QWidget

from scenewright.core.project.curation_topics import VERDICTS, Verdict
from scenewright.widgets.common.controls import button, column, label, row
from scenewright.widgets.common.pair_viewer import PairViewer, add_key
from scenewright.widgets.state.review import SharedReview
from scenewright.widgets.state.session import Session

_EMPTY = "Click a line or a cell to see its photos.\nTo pair any two photos, click one and Shift-click the other."


class PairDetails(QWidget):
    def __init__(self, session: Session, panel: QWidget) -> None:
        super().__init__()
        self._document, self._review = session.document, SharedReview.of(session)
        self.viewer, self.words = PairViewer(session, panel, _EMPTY), label(wrap=True)
        self._buttons = {}
        for verdict, text, key, icon_name in (
            (None, "Reopen", "U", "undo-variant"),
            (Verdict.REJECT, "Reject", "R", "close"),
            (Verdict.ACCEPT, "Accept", "A", "check"),
        ):
            made = self._buttons[verdict] = button(f"{text} ({key})", partial(self._judge, text, verdict), icon_name)
            add_key(panel, key, made.click)
        below = row(self.words, *self._buttons.values())
        below.setStretchFactor(self.words, 1)
        layout = column(self.viewer, below)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.setStretchFactor(self.viewer, 1)
        self.setLayout(layout)

    def refresh(self) -> None:
        curation, pair = self._review.curation, self._review.selected_pair
        given = curation.decisions.of(VERDICTS).get(curation.key_of(*pair)) if curation and pair else None
        for verdict, control in self._buttons.items():
            control.setEnabled(bool(pair) and verdict is not given)
        self._buttons[None].setVisible(given is not None)
        self.words.setText("")
        if curation and pair:
            explained, at = curation.explain(*pair), curation.rows_of([pair])[0]
            suspicion = f", suspicion {curation.review.pairs.suspicion[at]:.0%}" if at >= 0 else ""
            verdict_words = f" Verdict: {explained.verdict}." if explained.verdict else ""
            state = "auto-rejected" if explained.state == "rejected" else explained.state
            self.words.setText(f"{state.capitalize()}{suspicion}. {explained.rule}{verdict_words}")

    def _judge(self, text: str, verdict: Verdict | None) -> None:
        if (curation := self._review.curation) and (pair := self._review.selected_pair):
            names = " and ".join(map(curation.name_of, pair))
            self._document.edit(f"{text} {names}", VERDICTS.changes({curation.key_of(*pair): verdict}))
