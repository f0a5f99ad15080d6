"""Makes the parts of a report from arrays. However long those are, the parts stay small."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.verification.limits import RULES
from scenewright.core.verification.report import Check, Item, Series

MAX_ITEMS = 25
_MAX_MARKS = 400


def measured(key: str, value: float, finding: str, items: Sequence[Item] = (), scale: float = 1.0) -> Check:
    limit = round(RULES[key].limit * scale, 2)
    return Check(key, float(value), finding, list(items[:MAX_ITEMS]), limit, limit)


def skipped(key: str, reason: str) -> Check:
    return Check(key, None, reason, [], RULES[key].limit, RULES[key].limit)


def only_part(tested: int, count: int, noun: str = "photos") -> str:
    """A remark for a finding, if the check did not cover everything."""
    return f" Only {tested:,} of {count:,} {noun} were tested." if tested < count else ""


def worst_photos(
    names: Sequence[str], values: Array, note: Callable[[int], str] = lambda _: "", lowest: bool = False
) -> list[Item]:
    """NaN stands for not measured."""
    known = np.flatnonzero(np.isfinite(values))
    order = known[np.argsort(values[known] if lowest else -values[known], kind="stable")[:MAX_ITEMS]]
    return [Item(names[index], float(values[index]), note(index), (names[index],)) for index in order.tolist()]


def series(kind: Any, x: Array, y: Array, label: str = "", photos: Sequence[str] = (), **more: Array) -> Series:
    rounded = {name: _rounded(values) for name, values in more.items()}
    return Series(kind, _rounded(x), _rounded(y), label, list(photos), **rounded)


def by_photo(names: Sequence[str], values: Array, label: str = "", x: Array | None = None) -> Series:
    """Of each run of photos in a long list, the highest, so that no outlier is lost."""
    known = np.flatnonzero(np.isfinite(values))
    runs = np.array_split(known, min(len(known), _MAX_MARKS)) if len(known) else []
    kept = np.array([run[values[run].argmax()] for run in runs], np.int64)
    return series("dots", kept + 1 if x is None else x[kept], values[kept], label, [names[index] for index in kept])


def histogram(values: Array, edges: Array) -> Series:
    """In percent. The last bar holds all that lie beyond it."""
    counts = np.histogram(np.minimum(values, edges[-1]), edges)[0]
    return series("bars", (edges[:-1] + edges[1:]) / 2, 100 * counts / max(len(values), 1))


def spread_over(count: int, most: int) -> Array:
    """At most `most` indices, evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)


def _rounded(values: Array) -> list[float]:
    return [float(f"{value:.6g}") for value in np.nan_to_num(values).tolist()]
