"""Sequences: runs of photos from one camera, as their files propose them and as people cut and join them."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from itertools import pairwise

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.photo import Photo

_LONG_GAP_S, _LONG_GAP_STEPS = 600, 10  # a break is long both by the clock and for this camera's pace
_LOOKING_DOWN_DEG = -20
_CLIMB_M = 15
_DATE = re.compile(r"^(\d{4})[:/.](\d\d)[:/.](\d\d)")
_DIGITS = re.compile(r"(\d+)")


class Role(StrEnum):
    GROUND = "ground"
    TRANSITION = "transition"
    AERIAL = "aerial"


@dataclass(frozen=True, eq=False)
class Sequence:
    name: str
    photos: Array
    """Places in the project's photo list, in order of capture."""
    ordered: bool
    role: Role | None = None
    """Only ever a person's choice."""
    proposed_role: Role | None = None
    captured: datetime | None = None
    appearance: str = ""
    """When it was shot and how the place looked then, if a person said."""


def natural_key(text: str) -> list[str]:
    """Sorts frame9 before frame10."""
    return [part.zfill(20) if part.isdigit() else part.casefold() for part in _DIGITS.split(text)]


def propose_sequences(photos: list[Photo]) -> list[Sequence]:
    """One for each folder and device, broken where the camera was put away."""
    groups = defaultdict(list)
    for index, photo in enumerate(photos):
        groups[photo.name.rpartition("/")[0], photo.device].append(index)
    sequences = []
    for (folder, device), group in groups.items():
        group.sort(key=lambda index: (photos[index].taken, natural_key(photos[index].name)))
        gaps = np.diff([_seconds(photos[index].taken) for index in group])
        new_frame = np.array([_frame(photos[a]) != _frame(photos[b]) for a, b in pairwise(group)], bool)
        known = gaps[np.isfinite(gaps) & new_frame]
        long_s = max(_LONG_GAP_S, _LONG_GAP_STEPS * np.quantile(known, 0.5, method="lower")) if len(known) else np.inf
        for run in np.split(np.array(group), np.flatnonzero(gaps > long_s) + 1):
            members = list({_frame(photos[index]): photos[index] for index in run.tolist()}.values())
            name = folder or " ".join(dict.fromkeys(device.split())) or "photos"  # EXIF repeats the maker
            sequences.append(Sequence(name, run, _has_order(members), None, _role(members)))
    return sequences


def rearranged(proposed: list[Sequence], follows: Mapping[int, int | None]) -> list[Sequence]:
    """Cut before each photo in `follows`, and hang that piece after the sequence of the photo it names, if any."""
    if not follows:
        return proposed
    count = sum(len(sequence.photos) for sequence in proposed)
    is_cut, chain_of = np.zeros(count, bool), np.zeros(count, np.int64)
    is_cut[list(follows)] = True
    chains: dict[int, tuple[Sequence, Array]] = {}
    for sequence in proposed:
        for piece in np.split(sequence.photos, np.flatnonzero(is_cut[sequence.photos[1:]]) + 1):
            chain_of[piece] = len(chains)
            chains[len(chains)] = sequence, piece
    for head, tail in sorted(follows.items()):
        if tail is not None and (first := int(chain_of[tail])) != (second := int(chain_of[head])):
            moved = chains.pop(second)[1]
            chains[first], chain_of[moved] = (chains[first][0], np.concatenate([chains[first][1], moved])), first
    return [Sequence(of.name, members, of.ordered, None, of.proposed_role) for of, members in chains.values()]


def parse_time(text: str) -> datetime | None:
    """A date with the year first, as EXIF or ISO write it, and maybe a time. A time zone is ignored."""
    try:
        return datetime.fromisoformat(_DATE.sub(r"\1-\2-\3", text.strip())).replace(tzinfo=None)
    except ValueError:
        return None


def _seconds(taken: str) -> float:
    return (time - datetime.min).total_seconds() if (time := parse_time(taken[:19])) else np.nan


def _frame(photo: Photo) -> str:
    return photo.rig_slot.frame if photo.rig_slot else photo.name


def _has_order(photos: list[Photo]) -> bool:
    """Times tell an order, and so do names that differ only in their numbers."""
    if sum(a.taken != b.taken for a, b in pairwise(photos)) > len(photos) / 2:
        return True
    patterns = Counter(_DIGITS.sub("#", photo.name) for photo in photos)
    return len(patterns) <= max(1, len(photos) / 3)


def _role(photos: list[Photo]) -> Role | None:
    """Heights above the sea cannot tell ground from air, so only a steady climb or a gimbal proposes a role."""
    heights = np.array([photo.gps[2] for photo in photos if photo.gps and photo.gps[2]])
    pitches = [photo.pitch_deg for photo in photos if photo.pitch_deg is not None]
    if len(pitches) <= len(photos) / 2:
        return None
    if len(heights) >= 4:
        climb, steps = abs(heights[-1] - heights[0]), np.abs(np.diff(heights))
        if climb > max(_CLIMB_M, 0.8 * steps.sum(), 2 * steps.max()):
            return Role.TRANSITION
    return Role.AERIAL if np.median(pitches) < _LOOKING_DOWN_DEG else None
