"""From a match graph and people's decisions to unfolded models, and a review of every pair."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.calibration.seeding import Seed, poses_of
from scenewright.core.calibration.solver import Rough, finish, solve_roughly, with_fitting_intrinsics
from scenewright.core.doppelgangers.claims import Claims, gather_claims
from scenewright.core.doppelgangers.detection import Evidence, Findings, detect
from scenewright.core.doppelgangers.links import FIRM_INLIERS, Links
from scenewright.core.doppelgangers.placement import Placement
from scenewright.core.doppelgangers.priors import Hints
from scenewright.core.doppelgangers.trial import Outcome
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.options import CalibrationOptions
from scenewright.core.progress import Reporter
from scenewright.core.scene.matches import MatchGraph, Pair
from scenewright.core.scene.photo import Photo
from scenewright.core.scene.review import PairState, PairTable, Review
from scenewright.core.scene.rig import Setup

_SMALL_SHIFT = 0.05
_MAX_UNTESTED_CONFLICT = 0.2


@dataclass(frozen=True, eq=False)
class Curation:
    """A match graph, and what people have said about it."""

    photos: list[Photo]
    graph: MatchGraph
    hints: Hints = field(default_factory=Hints)
    ruled_out: frozenset[Pair] = frozenset()
    ties: Mapping[Pair, Array] = field(default_factory=dict)
    """(N, 4) pixels. The graph already holds them as matches."""
    place_anew: frozenset[int] = frozenset()
    setup: Setup = field(default_factory=Setup)

    def evidence(self) -> Evidence:
        usable = {
            pair: matches
            for pair, matches in self.graph.matches.items()
            if (matches.verified or pair in self.ties) and pair not in self.ruled_out
        }
        hints = replace(self.hints, accepted=self.hints.accepted.union(self.ties) - self.hints.rejected)
        return Evidence(Links(self.photos, MatchGraph(self.graph.keypoints, usable)), hints)


def solve_and_review(
    curation: Curation, options: CalibrationOptions, reporter: Reporter, previous: Reconstruction | None = None
) -> tuple[list[Reconstruction], Review]:
    """Models, largest first. Whatever part of `previous`, solved with the same options, still holds is built on."""
    findings = _findings(curation, options, reporter, previous)
    evidence, links = findings.evidence, findings.evidence.links
    for rejected in _rejections(findings) if options.auto_reject else [np.zeros(len(links), bool)]:
        used = ~rejected & ~evidence.priors.rejected
        rough = _extended(findings, used, options, reporter)
        if rough is findings.trial or _respects_backbone(findings, rough):
            break
    else:
        rough = findings.trial if options.auto_reject else rough
    if previous is None:
        rough = with_fitting_intrinsics(rough, options, reporter)
    graph = links.subgraph(used)
    ties = {pair: pixels for pair, pixels in curation.ties.items() if pair in graph.matches}
    models = finish(rough, graph, ties, reporter)
    return models, _review(curation, evidence, rejected, gather_claims(findings, used, models))


def _rejections(findings: Findings) -> Iterator[Array]:
    """Masks of the links to leave out: first the clearly false, then more and more of those that went untested."""
    false = (findings.outcome == Outcome.CONTRADICTS) | findings.evidence.scored_false
    untested = findings.outcome == Outcome.UNTESTED
    yield false
    if (conflicting := untested & (findings.evidence.overlaps.conflict > _MAX_UNTESTED_CONFLICT)).any():
        yield false | conflicting
    if (untested & ~conflicting).any():
        yield false | untested


def _extended(findings: Findings, used: Array, options: CalibrationOptions, reporter: Reporter) -> Rough:
    """The trial, solved again if any link in use has something to add to it."""
    trial, links = findings.trial, findings.evidence.links
    contradicts = findings.outcome == Outcome.CONTRADICTS
    added = used & (findings.outcome > Outcome.FITS) & (~contradicts | (links.inliers >= FIRM_INLIERS))
    added |= used & findings.backbone.follows & ~findings.backbone.core & ~findings.placement.together
    if not added.any():
        return trial
    shifts = [move.shift for link, move in findings.moves.items() if added[link]]
    bends = (added & contradicts).any() or max(shifts, default=0) > _SMALL_SHIFT
    seed = poses_of(trial.models[0]) if trial.fits and not bends else None
    graph = findings.backbone.safe_graph(added | (findings.outcome == Outcome.FITS) & used)
    return solve_roughly(links.photos, graph, trial.problem.setup, options, reporter, seed)


def _respects_backbone(findings: Findings, rough: Rough) -> bool:
    backbone = findings.backbone
    broken = backbone.broken_in(Placement(backbone.links, rough.models, backbone.core))
    return rough.largest >= findings.trial.largest and set(broken) <= set(backbone.broken_in(findings.placement))


def review_models(
    curation: Curation, models: list[Reconstruction], options: CalibrationOptions, reporter: Reporter
) -> Review:
    """For models solved elsewhere, whose images have the photos' names. They are left as they are."""
    findings = _findings(curation, options, reporter, None)
    used = ~findings.evidence.priors.rejected
    return _review(curation, findings.evidence, np.zeros_like(used), gather_claims(findings, used, models))


def _findings(
    curation: Curation, options: CalibrationOptions, reporter: Reporter, previous: Reconstruction | None
) -> Findings:
    def solve(graph: MatchGraph, seed: Seed | None) -> Rough:
        return solve_roughly(curation.photos, graph, curation.setup, options, reporter, seed)

    reporter.progress("Looking for look-alikes", 0.0)
    return detect(curation.evidence(), solve, previous, curation.place_anew)


def _review(curation: Curation, evidence: Evidence, rejected: Array, claims: Claims) -> Review:
    pairs = sorted(curation.graph.matches)
    tried = [curation.graph.matches[pair] for pair in pairs]
    state = np.array([PairState.RULED_OUT * (pair in curation.ruled_out) for pair in pairs], np.uint8)
    suspicion, claim = np.zeros(len(pairs), np.float32), np.full(len(pairs), -1, np.int32)
    is_link = np.array([pair in evidence.links.graph.matches for pair in pairs], bool)
    state[is_link] = np.select(
        [evidence.priors.rejected, evidence.priors.accepted, rejected],
        [PairState.REJECTED_BY_PERSON, PairState.ACCEPTED_BY_PERSON, PairState.REJECTED],
        PairState.KEPT,
    )
    suspicion[is_link], claim[is_link] = claims.suspicion, claims.claim
    matches = np.array([len(each.indices) for each in tried], np.int32)
    inliers = np.array([np.count_nonzero(each.is_inlier) for each in tried], np.int32)
    table = PairTable(np.array(pairs, np.int32).reshape(-1, 2), matches, inliers, state, suspicion, claim)
    return Review([photo.id for photo in curation.photos], table, claims.queue)
