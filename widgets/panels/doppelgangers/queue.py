"""The claims as a list, each with where it stands."""

from enum import Enum
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, QPersistentModelIndex, QSize, Qt

from scenewright.core.arrays import Array
from scenewright.core.scene.review import DOUBTFUL, PairState
from scenewright.core.stages.review import Curation
from scenewright.widgets.common.controls import plain_tooltip
from scenewright.widgets.common.theme import icon

_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_WAITING = [PairState.KEPT, PairState.REJECTED]


class Standing(Enum):
    """Words, icon and tone."""

    DOUBTFUL = "Doubtful", "alert-outline", "warning"
    UNUSED = "Not relied on", "circle-outline", "muted"
    OPEN = "In use", "circle-outline", "muted"
    WOULD_BE_CUT = "Would be cut", "content-cut", "bad"
    AUTO_REJECTED = "Auto-rejected", "close-circle-outline", "muted"
    REJECTED = "Rejected", "close-circle", "bad"
    ACCEPTED = "Accepted", "check-circle", "good"
    RULED_OUT = "Ruled out", "minus-circle-outline", "muted"


class ClaimQueue(QAbstractListModel):
    """A row is a place in `review.claims`."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.curation: Curation | None = None
        self.threshold = np.inf
        self.suspicion = np.zeros(0)
        self._claimed = self._claim_of = np.zeros(0, np.int64)
        self._counts = np.zeros((0, len(PairState)), np.int64)

    def follow(self, curation: Curation | None) -> None:
        other = curation is not self.curation
        if other:
            self.beginResetModel()
            self.curation = curation
            claim_of = curation.review.pairs.claim if curation else np.zeros(0, np.int64)
            claimed = np.flatnonzero(claim_of >= 0)
            self._claimed = claimed[(curation.pairs[claimed] >= 0).all(axis=1)] if curation else claimed
            self._claim_of = claim_of[self._claimed].astype(np.int64)
            self.suspicion = np.array([claim.suspicion for claim in curation.review.claims] if curation else [])
        states = curation.states[self._claimed] if curation else self._claimed
        kinds = len(PairState)
        self._counts = np.bincount(self._claim_of * kinds + states, minlength=self.rowCount() * kinds).reshape(
            -1, kinds
        )
        if other:
            self.endResetModel()

    def rows_of(self, claim: int) -> Array:
        """Its pairs, the strongest first."""
        assert self.curation
        rows = self._claimed[self._claim_of == claim]
        ordered: Array = rows[np.argsort(-self.curation.review.pairs.inliers[rows], kind="stable")]
        return ordered

    def rows_to_judge(self, claim: int) -> Array:
        """Verdicts on single pairs stand, unless the whole claim has been judged and is being judged again."""
        assert self.curation
        rows = self.rows_of(claim)
        waiting = np.isin(self.curation.states[rows], _WAITING)
        return rows[waiting] if waiting.any() else rows

    @property
    def unreviewed(self) -> Array:
        waiting: Array = self._counts[:, _WAITING].sum(axis=1) > 0
        return waiting

    def next_unreviewed(self, after: int) -> int | None:
        waiting = np.flatnonzero(self.unreviewed)
        return int(waiting[np.searchsorted(waiting, after, side="right") % len(waiting)]) if len(waiting) else None

    def cuts(self) -> tuple[int, Array]:
        """The number of claims, and the rows, that the threshold would cut. People's verdicts stand."""
        assert self.curation
        claims = (self.suspicion >= self.threshold) & (self._counts[:, PairState.KEPT] > 0)
        rows = self._claimed[claims[self._claim_of]]
        return int(claims.sum()), rows[self.curation.states[rows] == PairState.KEPT]

    def standing(self, claim: int) -> Standing:
        counts, suspicion = self._counts[claim], self.suspicion[claim]
        if counts[PairState.KEPT]:
            assert self.curation
            doubtful = Standing.DOUBTFUL if self.curation.review.claims[claim].in_model else Standing.UNUSED
            kept = doubtful if suspicion >= DOUBTFUL else Standing.OPEN
            return Standing.WOULD_BE_CUT if suspicion >= self.threshold else kept
        if counts[PairState.REJECTED]:
            return Standing.AUTO_REJECTED
        if counts[PairState.ACCEPTED_BY_PERSON]:
            return Standing.ACCEPTED
        return Standing.REJECTED if counts[PairState.REJECTED_BY_PERSON] else Standing.RULED_OUT

    def rowCount(self, parent: _Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.suspicion)

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        assert self.curation
        claim, (words, icon_name, tone) = self.curation.review.claims[index.row()], self.standing(index.row()).value
        if role == _Role.DisplayRole:
            pairs = self._counts[index.row()].sum()
            figures = f"impact {claim.impact:.0%} · suspicion {claim.suspicion:.0%}"
            return f"{index.row() + 1}. {words} · {pairs:,} pair{'s' * int(pairs != 1)}\n{figures}"
        if role == _Role.DecorationRole:
            return icon(icon_name, tone)
        if role == _Role.SizeHintRole:
            return QSize(0, 44)
        return plain_tooltip(claim.consequence) if role == _Role.ToolTipRole else None
