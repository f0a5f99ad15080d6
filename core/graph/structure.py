"""Where a match graph hangs by a thread: its bridges and weak links."""

from dataclasses import dataclass

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.components import component_labels

WEAK_INLIERS = 50


@dataclass(frozen=True)
class Joint:
    row: int
    photos: int
    """On its smaller side."""


@dataclass(frozen=True, eq=False)
class Structure:
    component_of: Array
    """For each photo: 0 in the largest component, 1 in the next, and so on."""
    bridges: list[Joint]
    """The only pair between two parts. Those that hold the most come first."""
    weak_links: list[Joint]
    """The best of several pairs between two parts, with fewer than `WEAK_INLIERS` inliers."""


def ranked_components(count: int, edges: Array) -> Array:
    _, labels, sizes = np.unique(component_labels(count, edges), return_inverse=True, return_counts=True)
    ranks: Array = np.argsort(np.argsort(-sizes, kind="stable"))[labels]
    return ranks


def strongest_forest(count: int, edges: Array, strength: Array) -> Array:
    """The rows of a maximum spanning forest, by Borůvka's method."""
    rows, ends, forest = np.arange(len(edges)), edges, [np.zeros(0, np.int64)]
    merit = strength.astype(np.int64) * len(edges) + rows  # no ties, so no cycles
    while len(merit):
        best = np.full(count, -1)
        for side in ends.T:
            np.maximum.at(best, side, merit)
        chosen = np.unique(best[best >= 0]) % len(edges)
        forest.append(chosen)
        ends = component_labels(count, ends[np.searchsorted(rows, chosen)]).take(ends)
        apart = ends[:, 0] != ends[:, 1]
        rows, ends, merit = rows[apart], ends.compress(apart, axis=0), merit[apart]
    return np.concatenate(forest)


def structure_of(count: int, pairs: Array, inliers: Array, in_use: Array) -> Structure:
    rows = np.flatnonzero(in_use)
    edges = pairs.take(rows, axis=0)
    forest = strongest_forest(count, edges, inliers[rows])
    component_of = ranked_components(count, edges[forest])
    # Each edge outside the forest marks both its ends. In a branch that none of them leaves, the marks cancel.
    edge_marks, marks = np.random.default_rng(0).integers(1, 2**62, len(edges)), np.zeros(count, np.int64)
    edge_marks[forest] = 0
    for side in edges.T:
        np.bitwise_xor.at(marks, side, edge_marks)
    sizes, alone = _branches(count, edges[forest], marks)
    sizes = np.minimum(sizes, np.bincount(component_of)[component_of[edges[forest, 0]]] - sizes)

    def joints(chosen: Array) -> list[Joint]:
        order = np.flatnonzero(chosen)[np.argsort(-sizes[chosen], kind="stable")]
        return list(map(Joint, rows[forest[order]].tolist(), sizes[order].tolist()))

    return Structure(component_of, joints(alone), joints(~alone & (inliers[rows[forest]] < WEAK_INLIERS)))


def _branches(count: int, forest: Array, photo_marks: Array) -> tuple[Array, Array]:
    """For each edge, the photos on one side of it and whether their marks cancel. Leaves are plucked one by one."""
    incident = np.zeros(count, np.int64)
    np.bitwise_xor.at(incident, forest.ravel(), np.arange(len(forest)).repeat(2))
    last_edge, degrees = incident.tolist(), np.bincount(forest.ravel(), minlength=count).tolist()
    marks, held, end_sums = photo_marks.tolist(), [1] * count, forest.sum(axis=1).tolist()
    sizes, alone = np.zeros(len(forest), np.int64), np.zeros(len(forest), bool)
    for start in range(count):
        leaf = start
        while degrees[leaf] == 1:
            edge = last_edge[leaf]
            parent = end_sums[edge] - leaf
            sizes[edge], alone[edge] = held[leaf], marks[leaf] == 0
            degrees[leaf] = 0
            degrees[parent] -= 1
            last_edge[parent] ^= edge
            marks[parent] ^= marks[leaf]
            held[parent] += held[leaf]
            leaf = parent
    return sizes, alone
