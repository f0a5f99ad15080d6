"""The evidence about a link, in plain words."""

from collections.abc import Iterator

import numpy as np

from scenewright.core.doppelgangers.clashes import Clash
from scenewright.core.doppelgangers.detection import Findings
from scenewright.core.doppelgangers.trial import Outcome

OVERRULED = "The model does not fit this pair: weaker pairs around it have overruled it."
GUESSED = "Hardly a point is in these two photos and a third, so the distance between them is a guess."
_OUTCOMES = {
    Outcome.FOLLOWS: "It agrees with the pairs around it.",
    Outcome.FITS: "It fits a trial model that was solved without it.",
    Outcome.CLOSES_LOOP: "It closes a loop, and differs from a trial model by no more than drift can explain.",
    Outcome.UNTESTED: "No trial model held both photos, so it could not be tested.",
    Outcome.CONTRADICTS: "It contradicts a trial model that was solved from stronger pairs.",
}


def evidence(findings: Findings, link: int, triplet: float, rival: int | None, clash: Clash | None) -> Iterator[str]:
    links, overlaps, priors = findings.evidence.links, findings.evidence.overlaps, findings.evidence.priors

    def names(pair: tuple[int, int]) -> str:
        return " and ".join(links.photos[photo].name for photo in pair)

    if findings.backbone.is_member[link]:
        yield "It is the best pair that joins two parts of the model, so nothing else can test it."
    else:
        yield _OUTCOMES[findings.outcome[link]]
    if move := findings.moves.get(link):
        yield f"It would turn a camera by {move.turn_deg:.0f}° and shift it by {move.shift:.0%} of the pair's span."
    if clash:
        yield f"With it, {names(clash.pair)} stand side by side, yet {clash.share:.0%} of what they see differs."
    if rival is not None:
        yield f"The pair {names(links.keys[rival])}, with {links.inliers[rival]} matches, contradicts it."
    yield (
        f"{links.inliers[link]} matches agree. {overlaps.missing[link]:.0%} of the overlap should match and does not;"
        f" in {overlaps.conflict[link]:.0%} each photo shows something of its own."
    )
    if triplet < 0.5:
        yield f"It has {triplet:.0%} of the matches of the best pair in its triangles of photos."
    if np.isfinite(steps := priors.steps[link]):
        yield (
            "The photos were taken one after the other." if steps == 1 else f"The photos are {steps:.0f} frames apart."
        )
    if np.isfinite(priors.distance_m[link]):
        yield f"GPS puts the cameras {priors.distance_m[link]:,.0f} m apart."
    if priors.labelled[link]:
        yield "Both photos are in the same bucket."
    if np.isfinite(priors.score[link]):
        yield f"An outside classifier gives it a {priors.score[link]:.0%} chance of being true."


def consequence(findings: Findings, link: int, pairs: int, photos: int, has_rival: bool) -> str:
    removes = f"Rejecting removes {pairs:,} pair{'s' * (pairs != 1)}"
    if not findings.backbone.is_member[link]:
        return f"{removes} among {photos:,} photos. Stronger pairs keep them where the trial model has them."
    then = "be placed by the contradicting pair instead" if has_rival else "need another pair, or come apart"
    return f"{removes}. {photos:,} photo{'s' * (photos != 1)} would {then}."
