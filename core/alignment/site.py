"""Many blocks in one frame, refitted quickly as a person changes their mind."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from scenewright.core.alignment.blocks import Block
from scenewright.core.alignment.joint import chain, refine
from scenewright.core.alignment.links import WORDS, Common, Link, fit_link, shared_cameras, shared_points
from scenewright.core.arrays import Array
from scenewright.core.geometry.similarity import DegenerateFit, Similarity, angles_between_deg
from scenewright.core.project.alignment_topics import Evidence, Method, Settings

Pair = tuple[int, int]
"""Two places in a list of blocks, the lower first."""


@dataclass(frozen=True)
class Choices:
    settings: Settings = field(default_factory=Settings)
    cameras: Mapping[int, bool] = field(default_factory=dict)
    """By place in the photo list."""
    rejected: frozenset[int] = frozenset()
    nudges: Mapping[int, Similarity] = field(default_factory=dict)
    picked: Mapping[int, dict[str, Array]] = field(default_factory=dict)
    """By block, the marked points that it can place."""


@dataclass(frozen=True, eq=False)
class Residuals:
    """What is left between two blocks once both are in the site's frame."""

    pair: Pair
    common: Common
    used: Array
    ends: Array
    """(N, 2, 3)"""
    distances: Array
    angles_deg: Array
    """Zeros for points."""


@dataclass(frozen=True, eq=False)
class Site:
    placed: dict[int, Similarity]
    """`site_from_block`. The first is the anchor, whose frame the site takes."""
    residuals: list[Residuals]
    unplaced: dict[int, str]
    """Why, for each block that is neither placed nor rejected."""


class Aligner:
    """Remembers each link's last fit, so a change costs only the links that it touches."""

    def __init__(self, blocks: list[Block], matched: Mapping[Pair, Common] | None = None) -> None:
        self.blocks, self._matched = blocks, matched or {}
        pairs = combinations(range(len(blocks)), 2)
        self._shared = {(a, b): common for a, b in pairs if (common := shared_cameras(blocks[a], blocks[b]))}
        self._fits: dict[tuple[Pair, Evidence, Method], tuple[bytes, Link | str]] = {}

    def align(self, choices: Choices) -> Site:
        kept = [index for index in range(len(self.blocks)) if index not in choices.rejected]
        if not kept:
            return Site({}, [], {})
        links, failures = self._links(kept, choices)
        anchor = max(kept, key=lambda index: len(self.blocks[index].photos))
        placed = refine(chain(anchor, links), links)
        for block in choices.nudges:
            if block in kept and block not in placed:  # placed by hand, and with it all that it is linked to
                group = refine(chain(block, links), links)
                placed |= {other: choices.nudges[block] @ each for other, each in group.items() if other != block}
                placed[block] = Similarity()
        placed = {block: each @ choices.nudges.get(block, Similarity()) for block, each in placed.items()}
        residuals = [_residuals(pair, link, placed) for pair, link in links.items() if pair[0] in placed]
        unplaced = {block: self._why(block, placed, failures) for block in kept if block not in placed}
        return Site(placed, residuals, unplaced)

    def _links(self, kept: list[int], choices: Choices) -> tuple[dict[Pair, Link], dict[Pair, str]]:
        links, failures = {}, {}
        by_photo = np.zeros(1 + max([*(block.photos.max() for block in self.blocks), *choices.cameras]), np.int8)
        by_photo[list(choices.cameras)] = [1 if use else -1 for use in choices.cameras.values()]
        for a, b in combinations(kept, 2):
            picked = shared_points(choices.picked.get(a, {}), choices.picked.get(b, {}))
            matched = self._matched.get((a, b)) if choices.settings.wants_matches else None
            for common in self._shared.get((a, b)), picked, matched:
                if common and choices.settings.by in (None, common.evidence):
                    wishes = np.zeros(len(common.first), np.int8) if common.photos is None else by_photo[common.photos]
                    link = self._link((a, b), common, choices.settings.method, wishes)
                    if isinstance(link, Link):
                        links[a, b] = link
                        break
                    failures[a, b] = link
        return links, failures

    def _link(self, pair: Pair, common: Common, method: Method, wishes: Array) -> Link | str:
        key, inputs = (pair, common.evidence, method), wishes.tobytes()
        if common.evidence is Evidence.POINTS:
            inputs = common.first.tobytes() + common.second.tobytes() + repr(common.names).encode()
        if key not in self._fits or self._fits[key][0] != inputs:
            try:
                self._fits[key] = inputs, fit_link(common, method, wishes)
            except DegenerateFit as cause:
                first, second = (self.blocks[index].name for index in pair)
                self._fits[key] = inputs, f"the {WORDS[common.evidence]} of {first} and {second} {cause}"
        return self._fits[key][1]

    def _why(self, block: int, placed: Mapping[int, Similarity], failures: Mapping[Pair, str]) -> str:
        causes = (cause for pair, cause in failures.items() if block in pair and not placed.keys().isdisjoint(pair))
        anchor = self.blocks[next(iter(placed))].name
        return next(causes, f"nothing ties it to {anchor}")


def _residuals(pair: Pair, link: Link, placed: Mapping[int, Similarity]) -> Residuals:
    first, second, common = placed[pair[0]], placed[pair[1]], link.common
    ends, angles = np.stack([first.apply(common.first), second.apply(common.second)], axis=1), np.zeros(len(link.used))
    if common.rotations:
        angles = angles_between_deg(first.turn(common.rotations[0]), second.turn(common.rotations[1]))
    return Residuals(pair, common, link.used, ends, np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1), angles)
