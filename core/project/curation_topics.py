"""The decisions that curate a match graph. Each outranks whatever was computed."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated

from pydantic import Field, FiniteFloat

from scenewright.core.arrays import Array
from scenewright.core.options import Matcher
from scenewright.core.project.decisions import Changes, Topic, Value
from scenewright.core.scene.matches import Pair
from scenewright.core.scene.review import PairState, Review


class Verdict(StrEnum):
    ACCEPT = "accept"
    REJECT = "reject"


TiePoint = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
"""x and y in the photo that the pair's key names first, then in the other, in full-size pixels."""
Score = Annotated[float, Field(ge=0, le=1)]

VERDICTS = Topic("calibration/verdict", Verdict)
"""By pair."""
EXCLUDED = Topic("calibration/excluded", bool)
"""By photo id: leave it out of the model."""
REREGISTER = Topic("calibration/reregister", int)
"""By photo id: how many times it was asked that the photo be matched more widely and placed anew."""
TIE_POINTS = Topic("calibration/tie-points", list[TiePoint])
"""By pair."""
SCORES: Topic[float] = Topic("calibration/score", Score)
"""By pair: an outside classifier's probability that the pair is a true match."""
PAIR_MATCHERS = Topic("calibration/pair-matcher", Matcher)
"""By pair."""
ROLE_MATCHERS = Topic("calibration/role-matcher", Matcher)
"""By two sequence roles joined as a pair's key: `aerial+ground`."""

MIN_TIE_POINTS = 8
"""Fewer do not fix how two photos stand to each other."""
STATE_BY_VERDICT = {Verdict.ACCEPT: PairState.ACCEPTED_BY_PERSON, Verdict.REJECT: PairState.REJECTED_BY_PERSON}


def pair_key(first_id: str, second_id: str) -> str:
    """The same whichever way round."""
    return "+".join(sorted((first_id, second_id)))


def ids_of(key: str) -> tuple[str, str]:
    first, _, second = key.partition("+")
    return first, second


def by_pair(values: Mapping[str, Value], photo_ids: list[str]) -> dict[Pair, Value]:
    """Decisions keyed by places in `photo_ids`. Those about other photos are left out."""
    if not values:
        return {}
    place = {photo_id: index for index, photo_id in enumerate(photo_ids)}
    pairs = ((sorted(place.get(each, -1) for each in ids_of(key)), value) for key, value in values.items())
    return {(a, b): value for (a, b), value in pairs if 0 <= a < b}


def verdict_on_rows(review: Review, rows: Array, verdict: Verdict | None) -> Changes:
    """For one claim, pass `review.rows_of(claim)`. None withdraws the verdicts."""
    ids = review.photo_ids
    return VERDICTS.changes({pair_key(ids[a], ids[b]): verdict for a, b in review.pairs.photos[rows].tolist()})


def tie_point_changes(first_id: str, second_id: str, points: list[TiePoint]) -> Changes:
    """Replace a pair's tie points. Each gives its place in the photo `first_id` first."""
    return TIE_POINTS.changes({pair_key(first_id, second_id): _facing(first_id, second_id, points) or None})


def tie_points_between(decided: Mapping[str, list[TiePoint]], first_id: str, second_id: str) -> list[TiePoint]:
    return _facing(first_id, second_id, decided.get(pair_key(first_id, second_id), []))


def _facing(first_id: str, second_id: str, points: list[TiePoint]) -> list[TiePoint]:
    return points if first_id < second_id else [(x2, y2, x1, y1) for x1, y1, x2, y2 in points]
