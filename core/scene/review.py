"""What a calibration made of every pair that it tried, and the claims that a person may want to judge."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.matches import Pair

DOUBTFUL = 0.5
"""A claim in use with this much suspicion means that the model may be folded."""

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""


class PairState(IntEnum):
    FAILED = 0
    """Too few matches agree."""
    KEPT = 1
    REJECTED = 2
    """Automatically."""
    REJECTED_BY_PERSON = 3
    ACCEPTED_BY_PERSON = 4
    RULED_OUT = 5
    """By a pair rule, or because one of its photos is excluded."""


@dataclass(frozen=True, eq=False)
class PairTable:
    """One row per pair, in order of `photos`."""

    photos: Array
    """Int32 (P, 2): places in `Review.photo_ids`, the lower first."""
    matches: Array
    inliers: Array
    state: Array
    """A `PairState`, as bytes."""
    suspicion: Array
    """From 0 to 1."""
    claim: Array
    """A place in `Review.claims`, or -1."""

    @property
    def in_use(self) -> Array:
        return np.isin(self.state, (PairState.KEPT, PairState.ACCEPTED_BY_PERSON))

    def row_of(self, pair: Pair) -> int | None:
        start, end = np.searchsorted(self.photos[:, 0], (min(pair), min(pair) + 1))
        rows = np.flatnonzero(self.photos[start:end, 1] == max(pair))
        return int(start + rows[0]) if len(rows) else None


@dataclass(frozen=True)
class Claim:
    """That two groups of photos show the same place. One verdict settles all the pairs that say so."""

    pair: Pair
    """The one to show."""
    suspicion: float
    impact: float
    """From 0 to 1: how much of the model the opposite verdict would change."""
    evidence: tuple[str, ...]
    consequence: str
    """What rejecting it does."""
    regions: tuple[tuple[Box, ...], tuple[Box, ...]] = ((), ())
    """In each photo of `pair`, the parts that disagree with the other."""
    in_model: bool = True
    """The poses bear it out. The solver may have been given its pairs and overruled them."""


@dataclass(frozen=True, eq=False)
class Review:
    photo_ids: list[str]
    """The project's photos when it was calibrated."""
    pairs: PairTable
    claims: list[Claim]
    """The queue: what most needs a verdict comes first."""

    def rows_of(self, claim: int) -> Array:
        return np.flatnonzero(self.pairs.claim == claim)

    def doubtful_claims(self) -> list[int]:
        """Those that the model relies on and nobody has judged. If there are any, it may be folded."""
        unjudged = np.unique(self.pairs.claim[(self.pairs.state == PairState.KEPT) & (self.pairs.claim >= 0)]).tolist()
        return [claim for claim in unjudged if self.claims[claim].in_model and self.claims[claim].suspicion >= DOUBTFUL]
