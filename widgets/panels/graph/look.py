"""Which pairs show, and in what colour. Its arrays are worked out on first use, off the UI thread."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum
from functools import cached_property

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.graph.structure import Structure
from scenewright.core.scene.review import DOUBTFUL, PairState, PairTable
from scenewright.core.stages.review import Curation
from scenewright.widgets.common.theme import CATEGORY_COLOURS
from scenewright.widgets.common.zooming import thinned


class ColourBy(StrEnum):
    SUSPICION = "Suspicion"
    SEQUENCE = "Sequence"
    BUCKET = "Bucket"
    COMPONENT = "Component"


class Show(StrEnum):
    MATCHED = "Matched pairs"
    IN_USE = "In use"
    DOUBTFUL = "Doubtful"
    REJECTED = "Rejected"
    RULED_OUT = "Ruled out"
    JOINTS = "Bridges, weak links"
    TRIED = "All that were tried"


class Link(IntEnum):
    """In the order of drawing."""

    HIDDEN = 0
    FAILED = 1
    RULED_OUT = 2
    IN_USE = 3
    REJECTED = 4
    DOUBTFUL = 5
    LIKELY_FALSE = 6
    WEAK = 7
    BRIDGE = 8


Stroke = tuple[Link, str | None, Array]
"""A kind of link, the colour of a group if it takes one, and rows."""
STROKES = {
    Link.FAILED: ("no match", "line", 1, True),
    Link.RULED_OUT: ("ruled out", "muted", 1, True),
    Link.IN_USE: ("in use", "muted", 1, False),
    Link.REJECTED: ("rejected", "bad", 1, True),
    Link.DOUBTFUL: ("doubtful", "warning", 2, False),
    Link.LIKELY_FALSE: ("likely false", "bad", 2, False),
    Link.WEAK: ("weak link", "accent", 3, True),
    Link.BRIDGE: ("bridge", "accent", 3, False),
}
"""Words, tone, width and whether it is dashed."""
_LIKELY_FALSE = 0.8
_BY_STATE = np.array([Link.FAILED, Link.IN_USE, Link.REJECTED, Link.REJECTED, Link.IN_USE, Link.RULED_OUT], np.uint8)
_SHOWN = {
    Show.MATCHED: set(Link) - {Link.FAILED},
    Show.IN_USE: {Link.IN_USE, Link.DOUBTFUL, Link.LIKELY_FALSE, Link.WEAK, Link.BRIDGE},
    Show.DOUBTFUL: {Link.DOUBTFUL, Link.LIKELY_FALSE},
    Show.REJECTED: {Link.REJECTED},
    Show.RULED_OUT: {Link.RULED_OUT},
    Show.JOINTS: {Link.WEAK, Link.BRIDGE},
    Show.TRIED: set(Link),
}


@dataclass(frozen=True, eq=False)
class Look:
    pairs: Array
    table: PairTable
    states: Array
    structure: Structure | None
    show: Show
    min_inliers: int
    group_of: Array
    """For each photo, a place in `groups`."""
    groups: list[tuple[str, str]]
    """Name and colour."""
    tints_links: bool
    hollow: Array
    """The photos that are excluded, or not in the model on show."""
    found: Array | None
    """The photos that the search matches."""

    @cached_property
    def links(self) -> Array:
        """Each row's `Link`."""
        links = _BY_STATE.take(self.states)
        doubtful = np.flatnonzero((self.table.suspicion >= DOUBTFUL) & (self.states == PairState.KEPT.value))
        if self.structure:
            for kind, joints in (Link.WEAK, self.structure.weak_links), (Link.BRIDGE, self.structure.bridges):
                rows = np.array([joint.row for joint in joints], np.int64)
                links[rows[links[rows] == Link.IN_USE]] = kind
        if self.show is not Show.JOINTS:
            links[doubtful] = np.where(self.table.suspicion[doubtful] < _LIKELY_FALSE, Link.DOUBTFUL, Link.LIKELY_FALSE)
        links = np.array([link * (link in _SHOWN[self.show]) for link in Link], np.uint8).take(links)
        links *= (self.table.inliers >= self.min_inliers) & (self.pairs[:, 0] >= 0) & (self.pairs[:, 1] >= 0)
        if self.found is not None:
            ends = self.found.take(self.pairs)
            links *= ends[:, 0] | ends[:, 1]
        return links

    def strokes(self, most: int, among: Array | None = None) -> list[Stroke]:
        """Rows in batches of one kind and one group's colour. Each kind is thinned alone, so the rare ones all show."""
        links, batches = self.links if among is None else self.links * among, []
        for link in STROKES:
            rows = thinned(np.flatnonzero(links == link.value), most if link is Link.IN_USE else most // 4)
            tints = np.full(len(rows), "", object)
            if link is Link.IN_USE and self.tints_links:
                first, second = self.group_of[self.pairs[rows]].T
                tints[first == second] = np.array([tint for _, tint in self.groups], object)[first[first == second]]
            batches += [(link, tint or None, rows[tints == tint]) for tint in sorted(set(tints))]
        return batches


def grouping(
    curation: Curation, by: ColourBy, structure: Structure | None, theme: dict[str, str]
) -> tuple[Array, list[tuple[str, str]]]:
    labels = curation.labels
    group_of: Array = np.zeros(len(labels.ids), np.int64)
    if by is ColourBy.SUSPICION:
        doubtful = (curation.review.pairs.suspicion >= DOUBTFUL) & (curation.states == PairState.KEPT.value)
        group_of[curation.pairs[np.flatnonzero(doubtful)]] = 1
        return group_of, [("photo", CATEGORY_COLOURS[0]), ("in a doubtful pair", theme["warning"])]
    if by is ColourBy.BUCKET:
        sets, group_of = labels.bucket_sets
        single = [frozenset([name]) for name in labels.buckets]
        order = list(dict.fromkeys([*single, *sets[1:]]))
        tints = [_category(order.index(names)) if names else theme["muted"] for names in sets]
        return group_of, [
            ("+".join(sorted(names)) or "no bucket", tint) for names, tint in zip(sets, tints, strict=True)
        ]
    if by is ColourBy.SEQUENCE:
        group_of, names = labels.policy.sequence_of, [sequence.name for sequence in labels.sequences]
    else:
        group_of = structure.component_of if structure else group_of
        names = [f"component {number + 1}" for number in range(group_of.max() + 1)]
    return group_of, [(name, _category(number)) for number, name in enumerate(names)]


def _category(number: int) -> str:
    return CATEGORY_COLOURS[number % len(CATEGORY_COLOURS)]
