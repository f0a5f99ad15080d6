"""Weighs the links, solves a trial model from those that are safest, and tests the rest against it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.calibration.seeding import Posed, Seed, poses_of
from scenewright.core.calibration.solver import Rough
from scenewright.core.doppelgangers.backbone import Backbone
from scenewright.core.doppelgangers.clashes import Clash, find_clashes
from scenewright.core.doppelgangers.growth import grown, intact_photos
from scenewright.core.doppelgangers.links import Links
from scenewright.core.doppelgangers.overlap import OverlapGrid
from scenewright.core.doppelgangers.placement import Placement
from scenewright.core.doppelgangers.priors import Hints, gather_priors
from scenewright.core.doppelgangers.trial import Move, try_shortcuts
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.scene.matches import MatchGraph

_CLEARLY_FALSE_SCORE = 0.1
_RETRIES = 3
_DEMOTION = 1e-4
_MIN_SEED_SHARE = 0.5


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
    guessed: list[int]
    """Links of the backbone whose length no point in three photos gave."""


Solver = Callable[[MatchGraph, Seed | None], Rough]


def detect(evidence: Evidence, solve: Solver, previous: Reconstruction | None, place_anew: frozenset[int]) -> Findings:
    """If the trial's own observations conflict, its backbone holds a false link: look for one that does better."""

    def attempt(demoted: Array, earlier: Reconstruction | None) -> Findings:
        backbone = evidence.backbone(demoted)
        seed = _still_holding(earlier, backbone, place_anew) if earlier else None
        trial, placement, guessed = _solve_trial(evidence, backbone, solve, seed)
        outcome, moves = try_shortcuts(backbone, placement, evidence.priors.rejected)
        return Findings(evidence, backbone, trial, placement, find_clashes(placement), outcome, moves, guessed)

    demoted = np.zeros(len(evidence.links), bool)
    best = latest = attempt(demoted, previous)
    for _ in range(_RETRIES):
        culprits = evidence.culprits(latest.backbone, latest.clashes)
        if not culprits:
            break
        for culprit in culprits:
            demoted = demoted | latest.backbone.crossing(culprit)
        latest = attempt(demoted, latest.trial.models[0])
        if latest.trial.largest >= 0.95 * best.trial.largest and _discord(latest) < 0.5 * _discord(best):
            best = latest
    return best


def _solve_trial(
    evidence: Evidence, backbone: Backbone, solve: Solver, seed: Seed | None
) -> tuple[Rough, Placement, list[int]]:
    """Solved again from poses grown along the backbone, for as long as that makes more of it fit."""
    graph, links = backbone.safe_graph(), backbone.links

    def solved(seed: Seed | None) -> tuple[Rough, Placement, set[int]]:
        trial = solve(graph, seed)
        placement = Placement(links, trial.models, backbone.core)
        return trial, placement, intact_photos(backbone, placement)

    trial, placement, intact = solved(seed)
    guessed, in_order = [], evidence.priors.steps == 1
    while len(intact) > 1 and not trial.problem.setup.rigs:
        poses = poses_of(trial.models[placement.model[min(intact)]])
        # Either photo of a broken link may be the one that strayed, even if its other link seems to fit.
        sound = intact.difference(links.pairs[backbone.broken_in(placement)].ravel().tolist())
        seed, guesses = grown({photo: poses[photo] for photo in sound}, backbone, trial.problem.groups, in_order)
        if seed.keys() <= intact or len((again := solved(seed))[2]) <= len(intact):
            break
        trial, placement, intact = again
        guessed += guesses
    return trial, placement, guessed


def _still_holding(model: Reconstruction, backbone: Backbone, place_anew: frozenset[int]) -> Seed | None:
    links = backbone.links
    photos = intact_photos(backbone, Placement(links, [model], backbone.core)) - place_anew
    if len(photos) < max(3, _MIN_SEED_SHARE * model.num_reg_images()):
        return None
    images = {image.name: image for image in map(model.image, model.reg_image_ids())}
    named = {photo: images[links.photos[photo].name] for photo in photos}
    return {photo: Posed(image.camera, image.cam_from_world()) for photo, image in named.items()}


def _discord(findings: Findings) -> float:
    return sum(clash.excess for clash in findings.clashes)
