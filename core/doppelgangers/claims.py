"""Groups the links that stand or fall together, and says how doubtful and how important each group is."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.doppelgangers import wording
from scenewright.core.doppelgangers.clashes import Clash, find_clashes
from scenewright.core.doppelgangers.detection import Findings
from scenewright.core.doppelgangers.links import FIRM_INLIERS
from scenewright.core.doppelgangers.placement import Placement
from scenewright.core.doppelgangers.priors import triplet_strength
from scenewright.core.doppelgangers.trial import Outcome
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.geometry.components import component_labels
from scenewright.core.scene.review import DOUBTFUL, Claim

_CONTRADICTED = 0.9
_JUST_BELOW_DOUBTFUL = 0.45
_WORTH_SHOWING, _MAX_SUPPORTS = 0.2, 50
_FIRM_CELLS = 10
_CLOSE_CALL = 0.5  # a rival's weight over that of the link it lost to
_ORDER_IS_FALLIBLE = 5  # consecutive photos can match on a twin, so order counts for less in doubt than in choice
_MIN_SHARED_TRACKS = 3
_PROBES = 5


@dataclass(frozen=True, eq=False)
class Claims:
    queue: list[Claim]
    claim: Array
    suspicion: Array
    """For each link: its place in the queue or -1, and its suspicion."""


def gather_claims(findings: Findings, used: Array, models: list[Reconstruction]) -> Claims:
    """`models` is the result, solved from the links that the mask `used` marks, or by another program."""
    judge = _Judge(findings, used, models)
    groups = [*judge.supports(), *judge.shortcuts()]
    strengths = triplet_strength(judge.links, np.array([group[0] for group in groups], np.int64))
    claims = [judge.claim(group, strength) for group, strength in zip(groups, strengths, strict=True)]

    def urgency(index: int) -> tuple[bool, bool, float]:
        claim, link = claims[index], groups[index][0]
        waits = used[link] and claim.suspicion >= DOUBTFUL
        return judge.is_judged[link], not waits, -claim.suspicion * claim.impact * (1 if claim.in_model else 0.5)

    order = sorted(range(len(claims)), key=urgency)
    claim_of, suspicion = np.full(len(judge.links), -1), judge.suspicion.copy()
    for place, index in enumerate(order):
        claim_of[groups[index]], suspicion[groups[index]] = place, claims[index].suspicion
    return Claims([claims[index] for index in order], claim_of, suspicion)


class _Judge:
    def __init__(self, findings: Findings, used: Array, models: list[Reconstruction]) -> None:
        self.findings, self.evidence, self.backbone = findings, findings.evidence, findings.backbone
        self.links, priors = self.evidence.links, self.evidence.priors
        self.is_judged = priors.accepted | priors.rejected
        self.contradicts = findings.outcome == Outcome.CONTRADICTS
        self.final = Placement(self.links, models, self.backbone.core)
        clashes, self.broken = findings.clashes, []
        # Where contradicting links were used, they are to blame for what is wrong with the result.
        blamed = np.flatnonzero(used & self.contradicts & (self.links.inliers >= FIRM_INLIERS))
        if not any(map(self.final.fits, blamed.tolist())):
            self.broken = self.backbone.broken_in(self.final)
            if (used & ~self.backbone.follows).any():
                clashes = [*clashes, *find_clashes(Placement(self.links, models, used))]
        self.clashes: dict[int, Clash] = self.evidence.culprits(self.backbone, clashes)
        self.rivals, self.guessed = self._rivals(), self._unconfirmed_guesses()
        self.suspicion = self._suspicion()

    def _rivals(self) -> dict[int, int]:
        """For links of the backbone, the strongest contradicting link that would have taken their place."""
        weight, rivals = self.backbone.weight, {}
        firm = np.flatnonzero(self.contradicts & ~self.is_judged & (self.links.inliers >= FIRM_INLIERS))
        for link in firm[np.argsort(weight[firm])].tolist():
            if path := [step for step in self.backbone.path(*self.links.keys[link]) if not self.is_judged[step]]:
                rivals[path[np.argmin(weight[path])]] = link
        return rivals

    def _unconfirmed_guesses(self) -> list[int]:
        """A shortcut that agrees with the trial confirms the length of each step on the way round."""
        agrees = np.isin(self.findings.outcome, (Outcome.FITS, Outcome.CLOSES_LOOP))
        pairs = self.links.pairs[agrees & (self.links.inliers >= 2 * FIRM_INLIERS)]
        return [link for link in self.findings.guessed if np.equal(*self.backbone.beyond(link)[pairs.T]).all()]

    def _suspicion(self) -> Array:
        overlaps, priors, outcome = self.evidence.overlaps, self.evidence.priors, self.findings.outcome
        # Photos far apart conflict by parallax alone, so conflict counts in full only where much rests on the link.
        carries = self.backbone.is_member | (outcome == Outcome.UNTESTED)
        firm = carries & (self.links.inliers >= 2 * FIRM_INLIERS) & (overlaps.conflicting_cells >= _FIRM_CELLS)
        remote = np.nan_to_num(priors.remoteness) / (np.nan_to_num(priors.remoteness) + 30)
        suspicion: Array = np.where(carries, 1.6, 0.4) * (overlaps.conflict + remote)
        suspicion = np.minimum(suspicion, np.where(firm, 0.85, _JUST_BELOW_DOUBTFUL))
        suspicion[(priors.steps == 1) | priors.labelled] /= 2
        for link, rival in self.rivals.items():
            ratio = self.backbone.weight[rival] / max(self.backbone.weight[link], 1e-30)
            ratio *= _ORDER_IS_FALLIBLE if priors.steps[link] == 1 and priors.steps[rival] != 1 else 1
            suspicion[link] = max(suspicion[link], min(0.85, ratio / (ratio + _CLOSE_CALL)))
        for link, clash in self.clashes.items():
            suspicion[link] = max(suspicion[link], min(0.85, DOUBTFUL + clash.excess / 2))
        unsound = [*self.broken, *self.guessed]
        suspicion[unsound] = np.maximum(suspicion[unsound], DOUBTFUL)
        if (self.contradicts & (self.links.inliers >= 2 * FIRM_INLIERS)).any():
            # The scene is known to repeat itself, so a link that nothing could test is not to be relied on.
            untested = (outcome == Outcome.UNTESTED) & (self.links.inliers >= FIRM_INLIERS)
            suspicion[untested] = np.maximum(suspicion[untested], DOUBTFUL)
        suspicion[self.contradicts] = _CONTRADICTED + (1 - _CONTRADICTED) * overlaps.conflict[self.contradicts]
        scored: Array = np.fmax(suspicion, 1 - priors.score)
        return scored

    def supports(self) -> Iterator[Array]:
        """Doubtful links that the model rests on, each followed by those that only repeat it."""
        taken = self.is_judged.copy()
        doubted = self.backbone.follows & (
            self.suspicion >= np.where(self.backbone.is_member, _WORTH_SHOWING, DOUBTFUL)
        )
        rows = np.flatnonzero(doubted & ~taken)
        for link in rows[np.argsort(-self.suspicion[rows])[:_MAX_SUPPORTS]].tolist():
            if not taken[link]:
                taken[link] = True
                others = np.flatnonzero(self.backbone.crossing(link) & ~taken & self.backbone.is_member[link])
                taken[others] = True
                yield np.append(link, others)

    def shortcuts(self) -> Iterator[Array]:
        """Groups of links that take the same tracks to be one, the link with the most inliers first."""
        links, priors = self.links, self.evidence.priors
        unproven = (self.findings.outcome > Outcome.FITS) | (~self.backbone.follows & (self.suspicion >= DOUBTFUL))
        chosen = unproven | self.is_judged
        kind = np.select(
            [priors.rejected, priors.accepted, self.evidence.scored_false], [-1, -2, -3], self.findings.outcome
        )
        rows = np.flatnonzero(chosen[links.link_of])
        owner, joined = links.link_of[rows], np.sort(self.backbone.tracks[links.ends[rows]], axis=1)
        order = np.lexsort((-links.inliers[owner], joined[:, 1], joined[:, 0], kind[owner]))
        owner, keys = owner[order], np.column_stack([joined, kind[owner]])[order]
        same = (keys[1:] == keys[:-1]).all(axis=1)
        codes, counts = np.unique(owner[1:][same] * len(links) + owner[:-1][same], return_counts=True)
        alike = np.column_stack(np.divmod(codes[counts >= _MIN_SHARED_TRACKS], len(links)))
        members = np.flatnonzero(chosen)
        labels = component_labels(len(links), np.concatenate([alike, self._side_by_side(members, kind)]))[members]
        order = np.lexsort((-links.inliers[members], labels))
        if len(members):
            yield from np.split(members[order], np.flatnonzero(np.diff(labels[order])) + 1)

    def _side_by_side(self, members: Array, kind: Array) -> Array:
        """Links of one kind that share a photo, and whose other photos the backbone links directly."""
        link_at = {self.links.keys[link]: link for link in members.tolist()}
        found = [
            (link, other)
            for (a, b), link in link_at.items()
            for fixed, moved in ((a, b), (b, a))
            for beside, _ in self.backbone.neighbours[moved]
            if (other := link_at.get((min(fixed, beside), max(fixed, beside)))) is not None
            and kind[other] == kind[link]
        ]
        return np.array(found, np.int64).reshape(-1, 2)

    def claim(self, group: Array, strength: float) -> Claim:
        link, count = int(group[0]), len(self.links.photos)
        if self.backbone.is_member[link]:
            beyond = self.backbone.beyond(link)
            whole = self.backbone.component == self.backbone.component[self.links.keys[link][0]]
            moved = int(min(beyond.sum(), (whole & ~beyond).sum()))
            impact = 2 * moved / count
        else:
            moved = len(np.unique(self.links.pairs[group]))
            # A few weak pairs seldom get their way against the rest.
            usual = np.median(self.links.inliers[self.backbone.is_member]) if self.backbone.is_member.any() else 1
            impact = moved / count * (1 - np.exp(-self.links.inliers[group].sum() / usual))
        in_model = any(map(self.final.fits, group[self.links.inliers[group] >= FIRM_INLIERS][:_PROBES]))
        if not self.contradicts[link]:
            in_model = bool(self.final.together[link])
        faults = [wording.OVERRULED] * (link in self.broken) + [wording.GUESSED] * (link in self.guessed)
        return Claim(
            self.links.keys[link],
            round(float(self.suspicion[link]), 3),
            round(float(impact), 4),
            (
                *faults,
                *wording.evidence(self.findings, link, strength, self.rivals.get(link), self.clashes.get(link)),
            ),
            wording.consequence(self.findings, link, len(group), moved, link in self.rivals),
            self.evidence.grid.regions(link),
            in_model,
        )
