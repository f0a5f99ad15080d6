"""K-means, sized for SOG: 256 levels for numbers, and up to 65,536 entries for rows of harmonics."""

import math

import numpy as np

from scenewright.core.arrays import Array

_LEVELS = 256
_SAMPLE = 200_000
_LEVEL_ROUNDS, _ROW_ROUNDS = 20, 5
_BLOCK = 8192


def quantise(values: Array) -> tuple[Array, Array]:
    """256 levels in rising order, and the byte that picks the nearest for each value."""
    picks = np.random.default_rng(0).integers(values.size, size=_SAMPLE) if values.size > _SAMPLE else slice(None)
    sample = np.sort(np.append(values.flat[picks], [values.min(), values.max()])).astype(float)
    distinct = np.unique(sample)
    if len(distinct) <= _LEVELS:
        levels = np.pad(distinct, (0, _LEVELS - len(distinct)), "edge")
    else:
        # The least squared error needs levels as dense as the cube root of the values' density.
        knots = np.unique(np.quantile(sample, np.linspace(0, 1, 4 * _LEVELS)))
        reach = np.append(0, np.cumsum(np.diff(knots) ** (2 / 3)))
        levels, sums = np.interp(np.linspace(0, reach[-1], _LEVELS), reach, knots), np.append(0, np.cumsum(sample))
        for _ in range(_LEVEL_ROUNDS):
            cuts = np.array([0, *np.searchsorted(sample, _borders(levels)), len(sample)])
            levels = np.where(np.diff(cuts) > 0, np.diff(sums[cuts]) / np.maximum(np.diff(cuts), 1), levels)
    return levels, np.searchsorted(_borders(levels), values).astype(np.uint8)


def _borders(levels: Array) -> Array:
    borders: Array = (levels[1:] + levels[:-1]) / 2
    return borders


def cluster(rows: Array, most: int) -> tuple[Array, Array]:
    """At most `most` centres, and each row's. Groups are split again, so a row meets only about 2√most centres."""
    if len(rows) <= most:
        return rows, np.arange(len(rows))
    random = np.random.default_rng(0)
    sample = rows[random.permutation(len(rows))[: 100 * math.isqrt(most)]]
    groups = _nearest(rows, _centres(sample, math.isqrt(most), random))
    members = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
    members = [indices for indices in members if len(indices)]
    spreads = np.sqrt([len(indices) ** 2 * rows[indices].var(axis=0).sum() + 1e-30 for indices in members])
    shares = 1 + ((most - len(members)) * (spreads / spreads.sum())).astype(int)
    palette, labels, taken = [], np.empty(len(rows), int), 0
    for indices, share in zip(members, shares.tolist(), strict=True):
        group = rows[indices]
        palette.append(_centres(group, share, random))
        labels[indices] = taken + _nearest(group, palette[-1])
        taken += len(palette[-1])
    return np.concatenate(palette), labels


def _centres(rows: Array, count: int, random: np.random.Generator) -> Array:
    centres: Array = rows[random.permutation(len(rows))[:count]]
    for _ in range(_ROW_ROUNDS if count < len(rows) else 0):
        labels = _nearest(rows, centres)
        used, sizes = np.unique(labels, return_counts=True)
        centres[used] = np.add.reduceat(rows[np.argsort(labels)], np.cumsum(sizes) - sizes) / sizes[:, None]
    return centres


def _nearest(rows: Array, centres: Array) -> Array:
    halves = np.square(centres).sum(axis=1) / 2
    blocks = (rows[start : start + _BLOCK] for start in range(0, len(rows), _BLOCK))
    return np.concatenate([(block @ centres.T - halves).argmax(axis=1) for block in blocks])
