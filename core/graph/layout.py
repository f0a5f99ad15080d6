"""Where to draw each photo of a match graph. Places are (N, 2), within the unit square."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.graph.structure import ranked_components, strongest_forest

_PIVOTS, _MAX_EDGES = 16, 100_000
_MAX_RELAXED, _RELAXING_STEPS = 400, 60


def ring_layout(sequences: list[Array]) -> Array:
    """Clockwise in order of capture, so that a pair between far-apart moments crosses the ring."""
    order = np.concatenate(sequences)
    gap = max(1.0, 0.1 * len(order) / max(len(sequences), 6))
    steps = np.arange(len(order)) + gap * np.repeat(np.arange(len(sequences)), list(map(len, sequences)))
    places = np.zeros((len(order), 2))
    places[order] = _circle(steps / (len(order) + gap * len(sequences)))
    return places


def plan_layout(centres: Array, up: Array) -> Array:
    """The cameras from above. Those whose centres are NaN stand in a row beneath."""
    placed = np.isfinite(centres[:, 0])
    places = np.ones((len(centres), 2))
    places[~placed, 0] = np.linspace(0, 1, np.count_nonzero(~placed))
    if placed.any():
        across = np.linalg.svd(up[None])[2][1]
        places[placed] = 0.95 * _fitted(centres[placed] @ np.column_stack([across, np.cross(across, up)]))
    return places


def spring_layout(count: int, edges: Array, inliers: Array) -> Array:
    """Photos that match well lie close together. Each component has a square of its own, sized by its photos."""
    from scipy.sparse import csr_array

    kept = np.union1d(np.argsort(-inliers)[:_MAX_EDGES], strongest_forest(count, edges, inliers))
    lengths = csr_array((1 / np.sqrt(inliers[kept] + 1.0), tuple(edges[kept].T)), shape=(count, count))
    component_of = ranked_components(count, edges[kept])
    components = np.split(np.argsort(component_of, kind="stable"), np.cumsum(np.bincount(component_of))[:-1])
    places, x, y, shelf = np.zeros((count, 2)), 0.0, 0.0, 0.0
    for members in components:
        side = len(members) ** 0.5
        if x + side > 1.3 * count**0.5:
            x, y, shelf = 0.0, y + shelf, 0.0
        within = _embedded(lengths[members][:, members]) if len(members) > 3 else _circle(np.arange(len(members)) / 3)
        places[members] = (0.1 + 0.8 * within) * side + (x, y)
        x, shelf = x + side, max(shelf, side)
    return _fitted(places)


def _embedded(lengths: Array) -> Array:
    """Pivot MDS on path lengths, then stress majorisation if the component is small."""
    from scipy.sparse.csgraph import dijkstra

    count, pivot, rows = lengths.shape[0], 0, []
    for _ in range(min(_PIVOTS, count)):
        rows.append(dijkstra(lengths, directed=False, indices=pivot))
        pivot = int(np.min(rows, axis=0).argmax())
    squares = np.square(rows).T
    squares -= squares.mean(axis=0)
    left, values, _ = np.linalg.svd(squares - squares.mean(axis=1, keepdims=True), full_matrices=False)
    places = left[:, :2] * np.sqrt(values[:2])
    if count <= _MAX_RELAXED:
        wanted = dijkstra(lengths, directed=False)
        weights = 1 / (wanted + np.diag(np.full(count, np.inf))) ** 2
        spots = places @ (1, 1j) + 1e-4 * np.exp(1j * np.arange(count))
        for _ in range(_RELAXING_STEPS):
            apart = spots[:, None] - spots
            spots = (weights * (spots + wanted * apart / (np.abs(apart) + 1e-12))).sum(axis=1) / weights.sum(axis=1)
        places = np.column_stack([spots.real, spots.imag])
    return _fitted(places)


def _circle(turns: Array) -> Array:
    places: Array = 0.5 + 0.5 * np.column_stack([np.sin(2 * np.pi * turns), -np.cos(2 * np.pi * turns)])
    return places


def _fitted(places: Array) -> Array:
    low, high = places.min(axis=0), places.max(axis=0)
    fitted: Array = 0.5 + (places - (low + high) / 2) / max((high - low).max(), 1e-12)
    return fitted
