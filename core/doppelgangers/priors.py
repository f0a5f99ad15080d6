"""Evidence about a link from outside its two pictures: capture order, GPS, other links, labels and scores."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.doppelgangers.links import Links
from scenewright.core.scene.matches import Pair

_IN_ORDER, _LABELLED = 100.0, 100.0  # factors on a link's weight
_RANKS = 12
_EARTH_RADIUS_M, _GPS_ERROR_M = 6.371e6, 10.0


@dataclass(frozen=True)
class Hints:
    runs: list[list[int]] = field(default_factory=list)
    """Photos in the order that their names or times suggest, which may be wrong."""
    labelled: frozenset[Pair] = frozenset()
    """A person's buckets put both photos on one side."""
    accepted: frozenset[Pair] = frozenset()
    rejected: frozenset[Pair] = frozenset()
    """By a person's verdict."""
    scores: Mapping[Pair, float] = field(default_factory=dict)
    """An outside classifier's probability that a pair is true."""


@dataclass(frozen=True, eq=False)
class Priors:
    """One entry per link, NaN where nothing is known."""

    steps: Array
    """Apart in an order of capture that the matches bear out."""
    distance_m: Array
    remoteness: Array
    """That distance, over what is usual between photos that overlap."""
    score: Array
    labelled: Array
    accepted: Array
    rejected: Array

    @property
    def factor(self) -> Array:
        score = np.nan_to_num(self.score, nan=0.5).clip(0.01, 0.99)
        factor: Array = np.where(self.steps == 1, _IN_ORDER, 1) * np.where(self.labelled, _LABELLED, 1)
        factor *= (score / (1 - score)) ** 2 / (1 + np.nan_to_num(self.remoteness) ** 4)
        return factor


def gather_priors(links: Links, weight: Array, hints: Hints) -> Priors:
    place = np.full((len(links.photos), 2), np.nan)
    ranks = _ranks(links, weight) if hints.runs else {}
    for number, run in enumerate(hints.runs):
        if _is_credible(run, ranks):
            place[run] = np.column_stack([np.full(len(run), number), np.arange(len(run))])
    apart = np.abs(place[links.pairs[:, 0]] - place[links.pairs[:, 1]])
    distance_m, remoteness = _gps_distances(links)
    return Priors(
        np.where(apart[:, 0] == 0, apart[:, 1], np.nan),
        distance_m,
        remoteness,
        np.array([hints.scores.get(pair, np.nan) for pair in links.keys]),
        links.among(hints.labelled),
        links.among(hints.accepted),
        links.among(hints.rejected),
    )


def _ranks(links: Links, weight: Array) -> dict[Pair, int]:
    """For (a, b), either way round: how many of a's partners are stronger than b."""
    ranks, seen = {}, [0] * len(links.photos)
    for a, b in links.pairs[np.argsort(-weight)].tolist():
        ranks[a, b], ranks[b, a] = seen[a], seen[b]
        seen[a], seen[b] = seen[a] + 1, seen[b] + 1
    return ranks


def _is_credible(run: list[int], ranks: dict[Pair, int]) -> bool:
    """In a true order the next photo is among the strongest partners; in a shuffled one its rank is uniform."""
    if len(run) < 4:
        return False
    depth = min(_RANKS, len(run) - 1)
    ranked = [min(ranks.get(pair, depth), depth) for a, b in pairwise(run) for pair in ((a, b), (b, a))]
    standard_error = np.sqrt(1 / 12 / (len(run) - 1))
    return bool((np.mean(ranked) + 0.5) / depth < min(0.4, 0.5 - 2.3 * standard_error))


def _gps_distances(links: Links) -> tuple[Array, Array]:
    """Along the ground, since altitudes from different devices seldom agree."""
    latitude, longitude = np.radians([photo.gps[:2] if photo.gps else (np.nan, np.nan) for photo in links.photos]).T
    flat = np.cos(latitude)
    points = _EARTH_RADIUS_M * np.column_stack([flat * np.cos(longitude), flat * np.sin(longitude), np.sin(latitude)])
    distance_m = np.linalg.norm(points[links.pairs[:, 0]] - points[links.pairs[:, 1]], axis=1)
    nearest_m = np.full(len(points), np.nan)
    np.fmin.at(nearest_m, links.pairs.ravel(), distance_m.repeat(2))
    known = nearest_m[np.isfinite(nearest_m)]
    return distance_m, distance_m / (_GPS_ERROR_M + 2 * (np.median(known) if len(known) else 0))


def triplet_strength(links: Links, chosen: Array) -> Array:
    """For each of the `chosen` links: its inliers over the most in each triangle of photos, averaged. 1 if in none."""
    partners: dict[int, dict[int, int]] = defaultdict(dict)
    for (a, b), count in zip(links.keys, links.inliers.tolist(), strict=True):
        partners[a][b] = partners[b][a] = count

    def strength(a: int, b: int) -> float:
        own, thirds = partners[a][b], partners[a].keys() & partners[b].keys()
        return sum(own / max(own, partners[a][c], partners[b][c]) for c in thirds) / len(thirds) if thirds else 1.0

    return np.array([strength(*links.keys[link]) for link in chosen])
