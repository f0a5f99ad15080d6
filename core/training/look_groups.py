"""Sorts photos into looks: by label, else by capture time, else by their light. Then it orders and names them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from scenewright.core.arrays import Array

MIN_PHOTOS = 4
"""A look with fewer only tints the scene, since colours of its own for every splat would just copy its photos."""

_BREAK_S, _LONGEST_S = 1800, 7200
_MAX_DATED, _MAX_UNDATED = 12, 6
_ALIKE = 0.15  # in log gain
_BACKDROP_WEIGHT = 2.0
_MAX_COMPARED = 64
_MONTHS = {"spring": 4, "summer": 7, "autumn": 10, "fall": 10, "winter": 1}
_HOURS = {"dawn": 5, "sunrise": 6, "morning": 9, "noon": 12, "day": 12, "afternoon": 15}
_HOURS |= {"evening": 18, "sunset": 19, "dusk": 20, "night": 23}
_FIRST_MONTH = 3
_BACKDROP_NAMES = (  # from warm to cool, each from dark to light
    ("black", "brown", "orange", "gold", "cream"),
    ("black", "dark grey", "grey", "light grey", "white"),
    ("navy", "deep blue", "blue", "pale blue", "pale blue"),
)


@dataclass(frozen=True)
class Stamp:
    """What is known of a photo without its pixels."""

    label: str = ""
    time: datetime | None = None
    run: str = ""
    """The name of the photos that it was shot along with, or nothing if it stands alone."""
    trains: bool = True


class Light(NamedTuple):
    """One row per photo. Those of photos that do not train are never read."""

    log_gains: Array
    backdrops: Array


def sort_into_looks(stamps: list[Stamp], light: Callable[[], Light], eager: bool = False) -> tuple[list[str], Array]:
    """The looks' names in order, and each photo's look. `light` is called only if labels and times leave doubt.

    `eager` keeps undated runs apart even if their light is alike. A photo that fits nowhere gets the commonest look.
    """
    trains = np.array([stamp.trains for stamp in stamps])
    labelled, runs, dated = defaultdict(list), defaultdict(list), []
    for index, stamp in enumerate(stamps):
        if stamp.label:
            labelled[stamp.label].append(index)
        elif stamp.time:
            dated.append(index)
        else:
            runs[stamp.run or index].append(index)
    by_time = _by_time(stamps, dated, trains)
    undated = [np.array(run) for run in runs.values() if trains[run].any()]
    if undated and len(undated) + len(by_time) > 1:
        undated, by_time = _by_light(stamps, undated, by_time, trains, light(), 0.0 if eager else _ALIKE)

    looks = [(label, np.array(members)) for label, members in labelled.items() if trains[members].any()]
    looks += [(_time_name(_times(stamps, members)), members) for members in by_time]
    looks.sort(key=lambda look: _place_in_year(look[0], _times(stamps, look[1])))
    looks += [(_light_name(stamps, members[trains[members]], light), members) for members in undated]
    look_of = np.full(len(stamps), np.argmax([trains[members].sum() for _, members in looks]))
    names, uses = [], Counter[str]()
    for number, (name, members) in enumerate(looks):
        look_of[members] = number
        uses[name] += 1
        names.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return names, look_of


def _by_time(stamps: list[Stamp], dated: list[int], trains: Array) -> list[Array]:
    """Bursts, cut where they last so long that the sun moves. Too many are merged by season and time of day."""
    if not trains[dated].any():
        return []
    seconds = np.array([(time - datetime.min).total_seconds() for time in _times(stamps, np.array(dated))])
    order, bursts = np.argsort(seconds, kind="stable"), []
    for burst in np.split(order, np.flatnonzero(np.diff(seconds[order]) > _BREAK_S) + 1):
        elapsed = seconds[burst] - seconds[burst[0]]
        pieces = (elapsed / (elapsed[-1] + 1) * (1 + elapsed[-1] // _LONGEST_S)).astype(int)
        bursts += np.split(burst, np.flatnonzero(np.diff(pieces)) + 1)
    turns = 2 * np.pi * seconds[:, None] / (86_400, 86_400 * 365.2425)
    places = np.hstack([np.cos(turns), np.sin(turns)])
    members = [np.array(dated)[burst] for burst in bursts]
    return _merged(members, np.array([places[burst].mean(axis=0) for burst in bursts]), trains, _MAX_DATED, 1, 0.0)


def _by_light(
    stamps: list[Stamp], runs: list[Array], by_time: list[Array], trains: Array, light: Light, alike: float
) -> tuple[list[Array], list[Array]]:
    """The undated looks from bright to dark, and the dated ones, joined by whatever is lit as they are."""

    def means(values: Array, groups: list[Array]) -> Array:
        return np.array([values[members[trains[members]]].mean(axis=0) for members in groups])

    places = light.log_gains
    # A backdrop changes with the view too, so it only helps to sort photos whose light is known to differ.
    if not all(stamps[run[0]].run for run in runs) and np.linalg.norm(means(places, runs).std(axis=0)) > alike:
        places = np.hstack([places, _BACKDROP_WEIGHT * light.backdrops])
    undated, by_time = [], list(by_time)
    for members in _merged(runs, means(places, runs), trains, _MAX_UNDATED, MIN_PHOTOS, alike):
        gaps = cdist(means(light.log_gains, [members]), means(light.log_gains, by_time))[0] if by_time else None
        if gaps is not None and (gaps.min() < alike or trains[members].sum() < MIN_PHOTOS):
            by_time[gaps.argmin()] = np.concatenate([by_time[gaps.argmin()], members])
        else:
            undated.append(members)
    return sorted(undated, key=lambda members: -means(places, [members]).sum()), by_time


def _merged(groups: list[Array], places: Array, trains: Array, most: int, fewest: int, alike: float) -> list[Array]:
    """Ward's merging, until at most `most` are left, none with under `fewest` training photos and no two alike."""
    groups, sizes = list(groups), np.array([max(trains[members].sum(), 1e-3) for members in groups])
    while len(groups) > 1:
        firsts = np.arange(len(groups)) if len(groups) <= _MAX_COMPARED else np.array([sizes.argmin()])
        gaps, own = cdist(places[firsts], places), sizes[firsts, None]
        wanted = (len(groups) > most) | (own < fewest) | (gaps < alike)
        costs = np.where(wanted, gaps**2 * own * sizes / (own + sizes), np.inf)
        costs[np.arange(len(firsts)), firsts] = np.inf
        row, kept = np.unravel_index(costs.argmin(), costs.shape)
        if np.isinf(costs[row, kept]):
            break
        both = [kept, gone := firsts[row]]
        places[kept], sizes[kept] = np.average(places[both], axis=0, weights=sizes[both]), sizes[both].sum()
        groups[kept] = np.concatenate([groups[kept], groups[gone]])
        del groups[gone]
        places, sizes = np.delete(places, gone, axis=0), np.delete(sizes, gone)
    return groups


def _times(stamps: list[Stamp], members: Array) -> list[datetime]:
    return [time for index in members if (time := stamps[index].time)]


def _place_in_year(name: str, times: list[datetime]) -> tuple[int, float, str]:
    """From spring to winter, and within a month from dawn to night. A label's words outrank its photos' clocks."""
    words, time = (
        re.findall(r"\w+", name.casefold()),
        _middle(times) if times else datetime(1, _MONTHS["summer"], 1, 12),
    )
    said_hour = next((_HOURS[word] for word in words if word in _HOURS), None)
    month = next((_MONTHS[word] for word in words if word in _MONTHS), time.month)
    return (month - _FIRST_MONTH) % 12, said_hour or time.hour + time.minute / 60, name


def _middle(times: list[datetime]) -> datetime:
    return sorted(times)[len(times) // 2]


def _time_name(times: list[datetime]) -> str:
    time = _middle(times)
    if (max(times) - min(times)).days:
        return f"around {time:%b, %H}:00"
    return f"{time.day} {time:%b %Y, %H:%M}"


def _light_name(stamps: list[Stamp], members: Array, light: Callable[[], Light]) -> str:
    run, count = Counter(stamps[index].run for index in members).most_common(1)[0]
    if run and count > len(members) / 2:
        return str(run)
    red, green, blue = light().backdrops[members].mean(axis=0)
    shades = _BACKDROP_NAMES[int(np.digitize(blue - red, (-0.03, 0.12)))]
    return str(shades[int(np.digitize(green, (0.2, 0.45, 0.62, 0.8)))])
