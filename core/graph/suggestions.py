"""Suggests buckets for unlabelled photos: each takes those of the labelled photo that is nearest along the capture."""

from dataclasses import dataclass

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.graph.sequences import Sequence

_MATCH_STEPS = 3.0
_MOST_BY_MATCHES = 0.7  # matches and the poses made from them are what look-alikes deceive
_LINKS_PER_PHOTO = 8


@dataclass(frozen=True, eq=False)
class Suggestions:
    photos: Array
    buckets: list[tuple[str, ...]]
    confidence: Array
    """From 0 to 1. It is a half where another label is as near."""


@dataclass(frozen=True, eq=False)
class Links:
    """What is known beyond the order of capture."""

    pairs: Array
    """(P, 2): matched, and not suspected."""
    inliers: Array
    directions: Array
    """(N, 3): where each camera looks, or NaN. All in one frame."""


def suggest_buckets(
    sequences: list[Sequence], bucket_sets: list[frozenset[str]], set_of: Array, links: Links
) -> Suggestions:
    """Set 0 is the empty one. Matches only reach photos whose own ordered sequence has no label to go by.

    A corner frame, one in two sides' buckets, is where those sides end: no label spreads from it or past it.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    count, used = len(set_of), np.unique(set_of[set_of > 0]).tolist()
    sides = {name for label in used if len(bucket_sets[label]) == 1 for name in bucket_sets[label]}
    corners = [label for label in used if len(bucket_sets[label]) > 1 and bucket_sets[label] <= sides]
    labels = [label for label in used if label not in corners]
    if not labels:
        return Suggestions(np.zeros(0, np.int64), [], np.zeros(0))
    by_order, edges, lengths = np.zeros(count, bool), [], []
    for run in (sequence.photos for sequence in sequences if sequence.ordered and len(sequence.photos) > 1):
        by_order[run] = set_of[run].any()
        steps = np.column_stack([run[:-1], run[1:]])
        edges += [steps, steps[:, ::-1]]
        lengths += [_step_lengths(links.directions[run])] * 2
    matched, matched_lengths = _strongest_links(links, ~by_order)
    edges, lengths = [*edges, matched], [*lengths, matched_lengths]
    ends = np.concatenate(edges).astype(np.int32)
    _, distinct = np.unique(ends[:, 0].astype(np.int64) * count + ends[:, 1], return_index=True)
    distinct = distinct[~np.isin(set_of, corners)[ends[distinct, 1]]]
    graph = csr_array((np.concatenate(lengths)[distinct], tuple(ends[distinct].T)), shape=(count, count))

    nearest, next_nearest, best = np.full(count, np.inf), np.full(count, np.inf), np.zeros(count, np.int64)
    for label in labels:
        distance = dijkstra(graph, indices=np.flatnonzero(set_of == label), min_only=True)
        best[distance < nearest] = label
        nearest, next_nearest = np.minimum(nearest, distance), np.minimum(next_nearest, np.maximum(nearest, distance))
    photos = np.flatnonzero((set_of == 0) & (best > 0))
    # With no rival label in reach, doubt grows with distance alone.
    rival = np.where(np.isfinite(next_nearest[photos]), next_nearest[photos], nearest[photos].max(initial=1))
    confidence = rival / (rival + nearest[photos])
    confidence = np.where(by_order[photos], confidence, 0.5 + (confidence - 0.5) * (2 * _MOST_BY_MATCHES - 1))
    names = [tuple(sorted(each)) for each in bucket_sets]
    return Suggestions(photos, [names[label] for label in best[photos].tolist()], confidence)


def _step_lengths(directions: Array) -> Array:
    """How far the camera turns at each step, a mean step being 1. Pauses then count for little, as they should."""
    turns = np.linalg.norm(np.diff(directions, axis=0), axis=1)
    known = turns[np.isfinite(turns)]
    if not known.any():
        return np.ones(len(turns))
    turns = np.minimum(turns, 3 * np.quantile(known, 0.9))  # a folded model jumps where it folds
    lengths: Array = np.nan_to_num(turns / known.mean(), nan=1.0) + 0.02
    return lengths


def _strongest_links(links: Links, needy: Array) -> tuple[Array, Array]:
    """Directed edges into the `needy` photos, a few each, and their lengths: longer for fewer inliers."""
    into_second, into_first = needy[links.pairs[:, 1]], needy[links.pairs[:, 0]]
    edges = np.concatenate([links.pairs[into_second], links.pairs[into_first, ::-1]]).astype(np.int64)
    inliers = np.concatenate([links.inliers[into_second], links.inliers[into_first]])
    order = np.argsort((edges[:, 1] << 32) - inliers)
    edges, inliers = edges[order], np.maximum(inliers[order], 1)
    strongest = np.searchsorted(edges[:, 1], edges[:, 1])
    kept = np.arange(len(edges)) - strongest < _LINKS_PER_PHOTO
    return edges[kept], (_MATCH_STEPS * inliers[strongest] / inliers)[kept]
