"""Clips' time offsets, from how well each pair of them agrees at each lag."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.interpolate import CubicSpline

from scenewright.core.arrays import Array

_LEAST_SHARED_S = (0.4, 2.0)  # within these, a third of the shorter clip
_SWEEPS = 2
_BY_CHANCE = 2.1  # deviations: how high the best of the wrong offsets can be expected to come
_SURE_LEAD, _TELLING_VOTE, _PEAK_STEPS = 0.5, 0.25, 3
_MOST_ALIKE = 0.9  # else a near-perfect match makes a spike, which cannot be interpolated


@dataclass(frozen=True, eq=False)
class Signal:
    values: Array
    """(variants, channels, samples), with no slow trend. Two signals agree as well as their best pair of variants."""
    rate_hz: float
    start_s: float

    def trace(self) -> Array:
        """For people to see: rows of a time and of its strength then, from 0 to 1."""
        strength = np.sqrt((self.values**2).mean(axis=(0, 1)))
        times_s = self.start_s + np.arange(len(strength)) / self.rate_hz
        return np.column_stack([times_s, strength / max(strength.max(), 1e-20)])


@dataclass(frozen=True, eq=False)
class Agreement:
    """For evenly spaced lags, each the second clip's offset less the first's."""

    lags_s: Array
    likeness: Array
    """What chance adds to it shrinks with the root of the time shared."""
    shared_s: Array
    chance: float = 0.0
    """The deviation of the `votes` of clips like these that have nothing in common, where that is known."""

    @cached_property
    def votes(self) -> Array:
        weighed = self.likeness * np.sqrt(self.shared_s)
        votes: Array = weighed - np.median(weighed)
        return votes

    def flipped(self) -> "Agreement":
        return Agreement(-self.lags_s[::-1], self.likeness[::-1], self.shared_s[::-1], self.chance)


class Estimate(NamedTuple):
    offset_s: float
    confidence: float
    """From 0, if chance or some quite other offset fits as well, to 1, if neither fits half as well."""


def least_shared_s(first_s: float, second_s: float) -> float:
    """The time that clips of these lengths must have in common to be compared."""
    return float(np.clip(min(first_s, second_s) / 3, *_LEAST_SHARED_S))


def correlate(first: Signal, second: Signal) -> Agreement | None:
    """They have one rate. None if either is too short. What one played backwards scores is chance."""
    found, backwards = (_correlated(first, replace(second, values=second.values[..., ::way])) for way in (1, -1))
    return found and backwards and replace(found, chance=float(np.sqrt(np.mean(np.square(backwards.votes)))))


def _correlated(first: Signal, second: Signal) -> Agreement | None:
    count, other = first.values.shape[2], second.values.shape[2]
    size, steps = next_fast_len(count + other, real=True), np.arange(1 - other, count)
    starts, ends = np.maximum(steps, 0), np.minimum(steps + other, count)
    enough = ends - starts >= least_shared_s(count / first.rate_hz, other / first.rate_hz) * first.rate_hz
    if enough.sum() < 4:
        return None
    steps, starts, ends = steps[enough], starts[enough], ends[enough]
    norms, other_norms = _norms(first, starts, ends), _norms(second, starts - steps, ends - steps)
    others, best = rfft(second.values, size).conj(), np.full(len(steps), -1.0)
    for spectrum, norm in zip(rfft(first.values, size), norms, strict=True):
        products = irfft(np.einsum("cf,vcf->vf", spectrum, others), size)[:, steps]
        best = np.maximum(best, (products / (norm * other_norms)).max(axis=0))
    lags_s = first.start_s - second.start_s + steps / first.rate_hz
    return Agreement(lags_s, np.arctanh(_MOST_ALIKE * best), (ends - starts) / first.rate_hz)


def _norms(signal: Signal, starts: Array, ends: Array) -> Array:
    energy = np.pad(np.cumsum((signal.values**2).sum(axis=1), axis=1, dtype=float), ((0, 0), (1, 0)))
    norms: Array = np.sqrt(energy[:, ends] - energy[:, starts] + 1e-4 * energy[:, -1:] + 1e-20)
    return norms


def place(
    agreements: Mapping[tuple[int, int], Agreement], known: Mapping[int, float], least_confidence: float = 0.0
) -> dict[int, Estimate]:
    """The clips that are not `known`, or with none known, those that join the surest pair.

    Groups are joined, surest first. Clips of one group agree however wrongly the group is placed, so a clip is only as
    sure as the weakest join between it and the clock.
    """
    both = {**agreements, **{(second, first): each.flipped() for (first, second), each in agreements.items()}}
    offsets = dict.fromkeys((clip for pair in agreements for clip in pair), 0.0) | dict(known)

    def shift(moved: Set[int], among: Set[int]) -> Estimate | None:
        pairs = [(other, clip) for other in among for clip in moved if (other, clip) in both]
        return _best([(both[pair], offsets[pair[0]] - offsets[pair[1]]) for pair in pairs]) if pairs else None

    def move(clips: Set[int], by: Estimate) -> None:
        offsets.update({clip: offsets[clip] + by.offset_s for clip in clips})

    clock = frozenset(known)
    groups = [*filter(None, [clock]), *(frozenset([clip]) for clip in sorted(offsets.keys() - clock))]
    branches, joins = list(groups), {pair: shift(pair[1], pair[0]) for pair in combinations(groups, 2)}
    while possible := {
        pair: each for pair, each in joins.items() if each and max(each.confidence, 0) >= least_confidence
    }:
        first, second = max(possible, key=lambda pair: possible[pair].confidence)
        move(second, possible[first, second])
        clock = clock or frozenset([min(first)])
        groups = [group for group in groups if group not in (first, second)]
        joins = {pair: each for pair, each in joins.items() if first not in pair and second not in pair}
        branches.append(joined := first | second)
        for pair in ((group, joined) if clock <= group else (joined, group) for group in groups):
            joins[pair] = shift(pair[1], pair[0])
        groups.append(joined)
    placed = next((group for group in groups if clock and clock <= group), frozenset())
    cuts = dict.fromkeys(placed - each if clock <= each else each for each in branches if each < placed)
    sureness = {}
    for cut in sorted(cuts, key=len, reverse=True) * _SWEEPS:
        if estimate := shift(cut, placed - cut):
            move(cut, estimate)
            sureness[cut] = estimate.confidence
    found = {clip: min(sure for cut, sure in sureness.items() if clip in cut) for clip in placed - clock}
    found |= dict.fromkeys(clock - known.keys(), max(found.values(), default=0.0))
    return {clip: Estimate(offsets[clip], min(max(sure, 0.0), 1.0)) for clip, sure in sorted(found.items())}


def _best(against: list[tuple[Agreement, float]]) -> Estimate:
    """Given agreements, each with the offset at which its lag is 0. The confidence may lie beyond 0 and 1."""
    step_s = min(each.lags_s[1] - each.lags_s[0] for each, _ in against)
    ends_s = [offset_s + each.lags_s[end] for each, offset_s in against for end in (0, -1)]
    tried_s = np.arange(min(ends_s), max(ends_s) + step_s / 2, step_s)
    votes = [  # many pairs of cameras see little in common, and their noise must not outvote one that does
        np.interp(tried_s, each.lags_s + offset_s, each.votes - each.chance, left=0, right=0).clip(0)
        for each, offset_s in against
    ]
    evidence = np.sum(votes, axis=0)
    peak = int(evidence.argmax())
    if evidence[peak] <= 0:
        return Estimate(float(tried_s[peak]), 0.0)
    is_rival = _is_peak(evidence) & (np.abs(np.arange(len(evidence)) - peak) > _PEAK_STEPS)
    by_chance = _BY_CHANCE * np.linalg.norm([each.chance for each, _ in against])
    lead = 1 - evidence[is_rival].max(initial=by_chance) / evidence[peak]
    # Weighing by the time shared would pull the peak towards more of it, so here the weights stay put.
    near_s, likeness = tried_s[peak] + step_s * np.linspace(-2, 2, 201), np.zeros(201)
    for (each, offset_s), vote in zip(against, votes, strict=True):
        if vote[peak] > _TELLING_VOTE * max(other[peak] for other in votes):
            rows = np.sort(np.argsort(np.abs(each.lags_s + offset_s - tried_s[peak]))[:12])
            lags_s = each.lags_s[rows]
            curve = CubicSpline(lags_s, each.likeness[rows])(np.clip(near_s - offset_s, lags_s[0], lags_s[-1]))
            likeness += curve * np.sqrt(each.shared_s[rows].mean())
    return Estimate(float(near_s[likeness.argmax()]), float(lead / _SURE_LEAD))


def _is_peak(values: Array) -> Array:
    padded = np.pad(values, 1, constant_values=-np.inf)
    is_peak: Array = (values >= padded[:-2]) & (values >= padded[2:])
    return is_peak
