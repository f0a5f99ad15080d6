"""Cameras that a model puts side by side should see the same points. In a fold, they share only the look-alike."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.geometry.components import component_labels
from scenewright.core.geometry.poses import unit
from scenewright.core.progress import Reporter
from scenewright.core.verification.bundle import Bundle, gather
from scenewright.core.verification.parts import measured, only_part, series, skipped, spread_over
from scenewright.core.verification.patches import patches
from scenewright.core.verification.report import Item, Part, Plot, counted

_PATCH_PHOTOS, _PATCHES, _PATCH_OBSERVATIONS = 200, 6, 250_000
_GRID, _NEIGHBOURS = 12, 8
_MAX_ANGLE, _MAX_ZOOM = np.radians(12), 1.4  # within these, features match and little is newly hidden
_MIN_SHARED = 15
_MIN_RATE = 0.3  # photos that match worse than this where they do match differ in light or season
_MAX_RATE = 0.6  # detectors miss some features even in the same view
_MIN_CELLS, _MOST = 8, 0.5


@dataclass(frozen=True, eq=False)
class _Sighting:
    """The lasting points of one photo, as a neighbour should see them."""

    pair: tuple[str, str]
    size: Array
    places: Array
    """In the neighbour, from 0 to 1."""
    seen: Array
    blind: Array
    """By cell, the confidence that the neighbour would have seen a point there, and saw none."""
    share: float

    @property
    def conflicts(self) -> bool:
        return self.share > _MOST and bool(self.blind.sum() >= _MIN_CELLS)


def conflicts(model: Reconstruction, whole: Bundle, reporter: Reporter) -> Iterator[Part]:
    groups, found, tested, searched = patches(whole, _PATCH_PHOTOS, _PATCHES), [], set(), 0
    for group in reporter.track("Comparing neighbours", groups, len(groups)):
        searched += len(group)
        is_whole = len(groups) == 1 and whole.share == 1
        for sighting in _sightings(
            whole if is_whole else gather(model, _PATCH_OBSERVATIONS, whole.image_ids[group].tolist())
        ):
            tested.add(tuple(sorted(sighting.pair)))
            found += [sighting] * sighting.conflicts
    if not tested:
        yield skipped("conflicts", "No two cameras stand close enough to compare what they see.")
        return
    partly = only_part(searched, len(whole.names))
    found = list({frozenset(each.pair): each for each in sorted(found, key=lambda each: each.share)}.values())
    found.sort(key=lambda sighting: -sighting.share)
    worst = _worst_place(found, tested)
    if not worst:
        finding = f"In all {counted(len(tested), 'pair')} of neighbours, both photos see the same things.{partly}"
        yield measured("conflicts", 0, finding)
        return
    note = "The second sees nothing in {:.0%} of the places where it should see the points of the first."
    items = [Item(" and ".join(each.pair), None, note.format(each.share), each.pair) for each in found]
    finding = (
        f"{' and '.join(worst[0].pair)} stand side by side in the model, yet {worst[0].share:.0%} of what they see"
        f" differs. That part of the model has {counted(len(worst), 'such pair')} with no photo in common.{partly}"
    )
    yield measured("conflicts", len(worst), finding, items)
    yield from map(_plot, worst[:2])


def _sightings(bundle: Bundle) -> Iterator[_Sighting]:
    lasting = np.bincount(bundle.point) >= 3
    for a, centre in enumerate(bundle.centres):
        own = bundle.point[bundle.rows_of(a)]
        offsets = np.linalg.norm(bundle.centres - centre, axis=1) / bundle.depths[a]
        near = [b for b in np.argsort(offsets)[: np.sum(offsets < _MAX_ANGLE)].tolist() if b != a]
        in_a = np.zeros(len(bundle.points), bool)
        in_a[own] = True
        sharing = (b for b in near if in_a[bundle.point[bundle.rows_of(b)]].sum() >= _MIN_SHARED)
        for _, b in zip(range(_NEIGHBOURS), sharing, strict=False):
            if sighting := _sighting(bundle, a, b, own[lasting[own]], in_a):
                yield sighting


def _sighting(bundle: Bundle, a: int, b: int, points: Array, in_a: Array) -> _Sighting | None:
    from_a, from_b = (bundle.points[points] - bundle.centres[each] for each in (a, b))
    pixels = bundle.cameras[bundle.camera_of[b]].img_from_cam(from_b @ bundle.rotations[b].T)
    places, rows = pixels.reshape(-1, 2) / bundle.sizes[b], bundle.rows_of(b)
    zoom = np.linalg.norm(from_b, axis=1) / np.linalg.norm(from_a, axis=1) * bundle.focals[a] / bundle.focals[b]
    due = np.einsum("ni,ni->n", unit(from_a), unit(from_b)) > np.cos(_MAX_ANGLE)
    due &= (np.maximum(zoom, 1 / zoom) < _MAX_ZOOM) & (np.abs(places - 0.5) < 0.47).all(axis=1)
    places, seen = places[due], np.isin(points[due], bundle.point[rows])
    if seen.sum() < _MIN_SHARED:
        return None
    expected = _counts(places)
    rate = seen.sum() / expected[_counts(places[seen]) > 0].sum()
    if rate < _MIN_RATE:
        return None
    # A shared point of any kind excuses its cell: it may be on something that hides what lies behind.
    agrees = _counts(bundle.pixels[rows][in_a[bundle.point[rows]]] / bundle.sizes[b]) + _counts(places[seen]) > 0
    confidence = (1 - (1 - min(rate, _MAX_RATE)) ** expected) ** 2
    blind = confidence * ~agrees
    pair = bundle.names[a], bundle.names[b]
    return _Sighting(pair, bundle.sizes[b], places, seen, blind, float(blind.sum() / confidence.sum()))


def _counts(places: Array) -> Array:
    return np.bincount((places * _GRID).astype(np.int64).clip(0, _GRID - 1) @ (1, _GRID), minlength=_GRID**2)


def _worst_place(found: list[_Sighting], neighbours: set[tuple[str, ...]]) -> list[_Sighting]:
    """Of the conflicts among neighbouring photos, the most with no photo in common: one bad photo counts once."""
    index_of = {name: index for index, name in enumerate(sorted({name for each in found for name in each.pair}))}
    edges = [[index_of[name] for name in pair] for pair in neighbours if index_of.keys() >= set(pair)]
    labels = component_labels(len(index_of), np.array(edges, np.int64).reshape(-1, 2))
    places: dict[int, list[_Sighting]] = {}
    used: set[str] = set()
    for each in found:
        if used.isdisjoint(each.pair):
            used.update(each.pair)
            places.setdefault(labels[index_of[each.pair[0]]], []).append(each)
    return max(places.values(), key=len, default=[])


def _plot(sighting: _Sighting) -> Plot:
    y, x = (np.indices((_GRID, _GRID)).reshape(2, -1) + 0.5) / _GRID * sighting.size[::-1, None]
    marks = [series("cells", x, y, u=0.4 * sighting.blind)]
    for label, chosen in ("seen", sighting.seen), ("not seen", ~sighting.seen):
        pixels = sighting.places[chosen] * sighting.size
        x, y = pixels[spread_over(len(pixels), 200)].T
        marks.append(series("dots", x, y, label))
    caption = "Where the model puts them. Points that were seen mark the look-alike; shaded cells should hold some too."
    return Plot("folds", "The points of {} in {}".format(*sighting.pair), caption, "px", "px", marks, "sensor")
