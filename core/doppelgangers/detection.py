"""Weighs the links, solves a trial model from those that are safest, and tests the rest against it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.calibration.solver import Rough
from scenewright.core.doppelgangers.backbone import Backbone
from scenewright.core.doppelgangers.clashes import Clash, find_clashes
from scenewright.core.doppelgangers.links import Links
from scenewright.core.doppelgangers.overlap import OverlapGrid
from scenewright.core.doppelgangers.placement import Placement
from scenewright.core.doppelgangers.priors import Hints, gather_priors
from scenewright.core.doppelgangers.trial import Move, try_shortcuts

_CLEARLY_FALSE_SCORE = 0.1
_RETRIES = 3
_DEMOTION = 1e-4


class Evidence:
    """All that is known of the links before any camera is placed."""

    def __init__(self, links: Links, hints: Hints) -> None:
        self.links, self.grid = links, OverlapGrid(links)
        self.overlaps = self.grid.measure()
        self.priors = gather_priors(links, self.overlaps.weight, hints)
        self.scored_false = (self.priors.score < _CLEARLY_FALSE_SCORE) & ~self.priors.accepted

    def backbone(self, demoted: Array | None = None) -> Backbone:
        factor = self.priors.factor * (1 if demoted is None else np.where(demoted, _DEMOTION, 1))
        barred = self.priors.rejected | self.scored_false
        return Backbone(self.links, self.overlaps.weight, factor, self.priors.accepted, barred)

    def culprits(self, backbone: Backbone, clashes: list[Clash]) -> dict[int, Clash]:
        """On the backbone's way between two photos that clash, the link likeliest to be false, with its worst clash."""
        fault = (self.overlaps.missing + 2 * self.overlaps.conflict) / self.priors.factor**0.25
        found: dict[int, Clash] = {}
        for clash in clashes:
            path = backbone.path(*clash.pair)
            if path and not self.priors.accepted[path].any() and found.keys().isdisjoint(path):
                found[path[np.argmax(fault[path])]] = clash
        return found


@dataclass(frozen=True, eq=False)
class Findings:
    evidence: Evidence
    backbone: Backbone
    trial: Rough
    placement: Placement
    clashes: list[Clash]
    outcome: Array
    moves: dict[int, Move]


def detect(evidence: Evidence, solve_trial: Callable[[Backbone, Rough | None], Rough]) -> Findings:
    """If the trial's own observations conflict, its backbone holds a false link: look for one that does better."""

    def attempt(demoted: Array, earlier: Rough | None = None) -> Findings:
        backbone = evidence.backbone(demoted)
        trial = solve_trial(backbone, earlier)
        placement = Placement(evidence.links, trial.models, backbone.core)
        outcome, moves = try_shortcuts(backbone, placement, evidence.priors.rejected)
        return Findings(evidence, backbone, trial, placement, find_clashes(placement), outcome, moves)

    demoted = np.zeros(len(evidence.links), bool)
    best = latest = attempt(demoted)
    for _ in range(_RETRIES):
        culprits = evidence.culprits(latest.backbone, latest.clashes)
        if not culprits:
            break
        for culprit in culprits:
            demoted = demoted | latest.backbone.crossing(culprit)
        latest = attempt(demoted, latest.trial)
        if latest.trial.largest >= 0.95 * best.trial.largest and _discord(latest) < 0.5 * _discord(best):
            best = latest
    return best


def _discord(findings: Findings) -> float:
    return sum(clash.excess for clash in findings.clashes)
