"""How well two fixed cameras agree at each lag, when their poses are not known.

Their epipolar geometry is sought along with the lag: roughly, as a direction in each picture along which the movers
move alike, and then exactly, by pairing strokes and fitting a fundamental matrix in turn.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.ndimage import maximum_filter

from scenewright.core.arrays import Array
from scenewright.core.dynamic.corners import FOLLOWED_PX, Corners
from scenewright.core.dynamic.offsets import Agreement
from scenewright.core.dynamic.strokes import COST_OF_DISTANCE, Lags, Strokes, mean_misfit, spread_out

_ANGLES = np.arange(16) * np.pi / 8
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_HALF = len(_DIRECTIONS) // 2  # turning both directions round changes nothing
_ROUGH_CORNERS, _CORNERS = 32, 64
_ROUGH_RATE_HZ, _ROUGH_NOISE, _ROUGH_COST_OF_PLACE = 30, 0.05, 0.5
_GUESSES, _POLISHED = 20, 3
_PEAK_S = 0.1
_UNIT_PX = FOLLOWED_PX / 2
_NOISE = 0.25 / _UNIT_PX
_AFFINE, _PROJECTIVE = [2, 5, 6, 7, 8], list(range(9))

_Pairs = list[tuple[Array, Array]]


class _Fit(NamedTuple):
    step: int
    fundamental: Array
    usual_misfit: float


def picture_strokes(corners: Corners, times_s: Array, rate_hz: float) -> Strokes:
    places = corners.pixels / (corners.grain_px * _UNIT_PX) - 0.7
    return Strokes(corners, np.column_stack([places, np.ones(len(places))]), times_s, rate_hz, _CORNERS)


def unposed_agreement(first: Strokes, second: Strokes, near_s: float) -> Agreement | None:
    """For lags around `near_s`. None if too little moves in either."""
    if not (lags := Lags(first, second, near_s)):
        return None
    likeness, reach = np.zeros(len(lags.steps)), max(2, round(_PEAK_S * first.rate_hz))

    def gain(fit: _Fit, step: int) -> float:
        return fit.usual_misfit - _misfit(fit.fundamental, pairs) if (pairs := lags.pairs(step)) else 0.0

    fits = [_settled(lags, step, fundamental) for step, fundamental in _guesses(lags)]
    fits.sort(key=lambda fit: -gain(fit, fit.step) * np.sqrt(lags.shared_s[fit.step - lags.steps[0]]))
    for rank, fit in enumerate(fits[: _GUESSES // 2]):
        for side in -1, 1:
            refit = fit
            for step in range(fit.step, fit.step + side * (reach + 1), side):
                if lags.steps[0] <= step <= lags.steps[-1] and (pairs := lags.pairs(step)):
                    if rank < _POLISHED:  # else a matrix favours the very step that it was fitted at
                        refit = refit._replace(fundamental=_refitted(refit.fundamental, pairs, [_PROJECTIVE] * 2))
                    likeness[step - lags.steps[0]] = max(likeness[step - lags.steps[0]], gain(refit, step))
    return lags.agreement(likeness)


def _guesses(lags: Lags) -> Iterator[tuple[int, Array]]:
    """The likeliest steps, each with an affine fundamental matrix."""
    ours, theirs = (cache(lambda moment, each=each: _shapes(each.at(moment))) for each in (lags.first, lags.second))

    def misfits(moment: int, other: int) -> Array:
        here, there = ours(moment)[:_HALF], theirs(other)
        costs = (here**2).sum(axis=2)[..., None, None] + ((there**2).sum(axis=2) + _ROUGH_NOISE**2)
        costs -= np.tensordot(2 * here, there, (2, 2))
        turned = np.ascontiguousarray(costs.transpose(3, 0, 1, 2))  # minima along the last axis are slow
        by_directions: Array = np.log(costs.min(axis=1)).mean(axis=2) + np.log(turned.min(axis=0)).mean(axis=1)
        return by_directions

    every = max(1, round(lags.first.rate_hz / _ROUGH_RATE_HZ))
    if (gains := lags.gains(misfits, every)).ndim < 3:
        return
    evidence = gains * (np.sqrt(lags.shared_s) * lags.enough)[::every, None, None]
    peaks = np.argwhere((evidence == maximum_filter(evidence, (5, 1, 3), mode="wrap")) & (evidence > 0))
    for at, our, their in peaks[np.argsort(-evidence[tuple(peaks.T)])[:_GUESSES]]:
        step, directions = int(lags.steps[every * at]), _DIRECTIONS[[our, their]]
        sides = zip(zip(*lags.pairs(step), strict=True), directions, strict=True)
        here, there = (np.concatenate(strokes, axis=1)[..., :2] @ direction for strokes, direction in sides)
        scale, fundamental = np.sqrt(here.var(axis=0).mean() / (there.var(axis=0).mean() + 1e-20)), np.zeros((3, 3))
        fundamental[2], fundamental[:2, 2] = (
            (*directions[0], scale * there.mean() - here.mean()),
            -scale * directions[1],
        )
        yield step, fundamental


def _shapes(strokes: Array) -> Array:
    """(direction, corner, feature): each stroke's shape and place along that direction, both free of scale."""
    along = (spread_out(strokes, _ROUGH_CORNERS)[..., :2] @ _DIRECTIONS.T).T
    places = along.mean(axis=2, keepdims=True)
    shapes, places = along - places, places - places.mean(axis=1, keepdims=True)
    shapes /= np.sqrt((shapes**2).sum(axis=2).mean(axis=1))[:, None, None] + 1e-9
    places *= _ROUGH_COST_OF_PLACE / (places.std(axis=1, keepdims=True) + 1e-9)
    return np.concatenate([shapes, places], axis=2).astype(np.float32)


def _settled(lags: Lags, step: int, fundamental: Array) -> _Fit:
    fundamental = _refitted(fundamental, lags.pairs(step), [_AFFINE] * 3 + [_PROJECTIVE] * 2)
    for _ in range(2):
        near = lags.steps[lags.enough & (np.abs(lags.steps - step) <= lags.first.rate_hz / _ROUGH_RATE_HZ + 0.5)]
        step = int(near[np.argmin([_misfit(fundamental, lags.pairs(each)) for each in near])])
        fundamental = _refitted(fundamental, lags.pairs(step), [_PROJECTIVE] * 2)
    others = [
        pairs[len(pairs) // 2][1] for each in lags.steps[:: len(lags.steps) // 9 + 1] if (pairs := lags.pairs(each))
    ]
    usual = [
        np.median([_misfit(fundamental, [(here, there)]) for there in others or [partner]])
        for here, partner in lags.pairs(step)[::2]
    ]
    return _Fit(step, fundamental, float(np.mean(usual)))


def _misfit(fundamental: Array, pairs: _Pairs) -> float:
    return float(np.mean([mean_misfit(_costs(fundamental, *pair)) for pair in pairs]))


def _costs(fundamental: Array, here: Array, there: Array) -> Array:
    """Of each stroke with each, from their Sampson distances over the moment."""
    lines, there = (here @ fundamental.T).astype(np.float32), there.astype(np.float32)
    back = there @ fundamental[:, :2].astype(np.float32)
    off = lines @ there.transpose(0, 2, 1)
    off /= np.sqrt((lines[..., :2] ** 2).sum(axis=2)[:, :, None] + (back**2).sum(axis=2)[:, None] + 1e-20)
    mean = off.mean(axis=0)
    costs: Array = np.maximum((off * off).mean(axis=0) - mean**2, 0) + (COST_OF_DISTANCE * mean) ** 2 + _NOISE**2
    return costs


def _refitted(fundamental: Array, pairs: _Pairs, rounds: list[list[int]]) -> Array:
    """Each round pairs every stroke with its nearest, and frees the entries that it lists (Taubin's fit)."""
    in_picture = np.diag([1.0, 1, 0])
    for free in rounds:
        ours, theirs, left = [], [], []
        for here, there in pairs:
            costs = _costs(fundamental, here, there)
            rows = np.concatenate([np.arange(costs.shape[0]), costs.argmin(axis=0)])
            columns = np.concatenate([costs.argmin(axis=1), np.arange(costs.shape[1])])
            ours.append(here[:, rows])
            theirs.append(there[:, columns])
            left.append(costs[rows, columns])
        here, there, costs = np.concatenate(ours, axis=1), np.concatenate(theirs, axis=1), np.concatenate(left)
        trust = (costs + np.median(costs) / 2)[:, None] ** -0.5
        terms = (there[..., None] * here[..., None, :]).reshape(*here.shape[:2], 9)
        terms = ((terms - (1 - COST_OF_DISTANCE) * terms.mean(axis=0)) * trust).reshape(-1, 9)[:, free]
        our, their = ((each[0] * trust).T @ (each[0] * trust) for each in (here, there))
        slopes, misses = (np.kron(in_picture, our) + np.kron(their, in_picture))[np.ix_(free, free)], terms.T @ terms
        entries = np.zeros(9)
        entries[free] = eigh(slopes, misses + 1e-12 * np.trace(misses) * np.eye(len(free)))[1][:, -1]
        fundamental = entries.reshape(3, 3) / np.linalg.norm(entries)
    return fundamental
