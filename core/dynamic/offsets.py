"""Clips' time offsets, from how well each pair of them agrees at each lag."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.interpolate import CubicSpline

from scenewright.core.arrays import Array

_LEAST_SHARED_S = (0.4, 2.0)  # within these, a third of the shorter clip
_SWEEPS = 2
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

    def flipped(self) -> "Agreement":
        return Agreement(-self.lags_s[::-1], self.likeness[::-1], self.shared_s[::-1])


class Estimate(NamedTuple):
    offset_s: float
    confidence: float
    """From 0, if some quite other offset fits as well, to 1, if none fits half as well."""


def least_shared_s(first_s: float, second_s: float) -> float:
    """The time that clips of these lengths must have in common to be compared."""
    return float(np.clip(min(first_s, second_s) / 3, *_LEAST_SHARED_S))


def correlate(first: Signal, second: Signal) -> Agreement | None:
    """They have one rate. None if either is too short."""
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
    """The clips that are not `known`, surest first, each against all that are placed by then.

    With none known, the surest pair sets the clock.
    """
    both = {**agreements, **{(second, first): each.flipped() for (first, second), each in agreements.items()}}
    offsets, found = dict(known), {}

    def estimate(clip: int, among: Mapping[int, float]) -> Estimate:
        return _best([(both[other, clip], offset_s) for other, offset_s in among.items() if (other, clip) in both])

    if agreements and not offsets:
        offsets[max(agreements, key=lambda pair: estimate(pair[1], {pair[0]: 0.0}).confidence)[0]] = 0.0
    while waiting := {
        clip: estimate(clip, offsets) for other, clip in both if other in offsets and clip not in offsets
    }:
        surest = max(waiting, key=lambda clip: waiting[clip].confidence)
        if waiting[surest].confidence < least_confidence:
            break
        offsets[surest] = waiting[surest].offset_s
    for clip in sorted(offsets.keys() - known.keys()) * _SWEEPS * (len(offsets) > 1):
        found[clip] = estimate(clip, offsets)
        offsets[clip] = found[clip].offset_s
    return found


def _best(against: list[tuple[Agreement, float]]) -> Estimate:
    """Given each other clip's agreement with this one, and its offset."""
    step_s = min(each.lags_s[1] - each.lags_s[0] for each, _ in against)
    ends_s = [offset_s + each.lags_s[end] for each, offset_s in against for end in (0, -1)]
    tried_s, votes = np.arange(min(ends_s), max(ends_s) + step_s / 2, step_s), []
    for each, offset_s in against:
        weighed = each.likeness * np.sqrt(each.shared_s)
        votes.append(np.interp(tried_s, each.lags_s + offset_s, weighed - np.median(weighed), left=0, right=0))
    evidence = np.sum(votes, axis=0)
    peak = int(evidence.argmax())
    if evidence[peak] <= 0:
        return Estimate(float(tried_s[peak]), 0.0)
    is_rival = _is_peak(evidence) & (np.abs(np.arange(len(evidence)) - peak) > _PEAK_STEPS)
    lead = 1 - evidence[is_rival].max(initial=0) / evidence[peak]
    # Weighing by the time shared would pull the peak towards more of it, so here the weights stay put.
    near_s, likeness = tried_s[peak] + step_s * np.linspace(-2, 2, 201), np.zeros(201)
    for (each, offset_s), vote in zip(against, votes, strict=True):
        if vote[peak] > _TELLING_VOTE * max(other[peak] for other in votes):
            rows = np.sort(np.argsort(np.abs(each.lags_s + offset_s - tried_s[peak]))[:12])
            lags_s = each.lags_s[rows]
            curve = CubicSpline(lags_s, each.likeness[rows])(np.clip(near_s - offset_s, lags_s[0], lags_s[-1]))
            likeness += curve * np.sqrt(each.shared_s[rows].mean())
    return Estimate(float(near_s[likeness.argmax()]), float(min(1, lead / _SURE_LEAD)))


def _is_peak(values: Array) -> Array:
    padded = np.pad(values, 1, constant_values=-np.inf)
    is_peak: Array = (values >= padded[:-2]) & (values >= padded[2:])
    return is_peak
