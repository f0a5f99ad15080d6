"""Doppelganger evidence, as a check of the report."""

from collections.abc import Mapping

from scenewright.core.doppelgangers.existing import review_tracks
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.progress import Reporter
from scenewright.core.scene.review import Review
from scenewright.core.verification.bundle import Bundle, gather
from scenewright.core.verification.parts import measured, only_part, skipped
from scenewright.core.verification.patches import patches
from scenewright.core.verification.report import Check, Item, counted

_PATCH_PHOTOS, _PATCH_OBSERVATIONS = 150, 200_000


def fold_by_review(review: Review, names: Mapping[str, str], bundle: Bundle) -> list[Check]:
    """`names` are by photo id."""
    held = set(bundle.names)
    suspects = [item for item in _suspects(review, names) if not held.isdisjoint(item.photos)]
    return [_check("fold", suspects), skipped("track-suspects", "The matches themselves were reviewed.")]


def fold_by_tracks(model: Reconstruction, bundle: Bundle, reporter: Reporter) -> list[Check]:
    """This solves a trial model, so of a large one it takes one part."""
    unreviewed = skipped("fold", "The model has no review of its matches; its tracks are searched instead.")
    if not len(bundle.photo):
        return [unreviewed]
    reporter.progress("Looking for look-alikes", 0.0)
    patch = gather(model, _PATCH_OBSERVATIONS, bundle.image_ids[patches(bundle, _PATCH_PHOTOS, 1)[0]].tolist())
    review = review_tracks(patch.reconstruction(), Reporter(should_stop=reporter.should_stop))
    suspects = _suspects(review, {name: name for name in patch.names})
    return [unreviewed, _check("track-suspects", suspects, only_part(len(patch.names), len(bundle.names)))]


def _suspects(review: Review, names: Mapping[str, str]) -> list[Item]:
    items = []
    for claim in (review.claims[index] for index in review.doubtful_claims()):
        photos = tuple(names.get(review.photo_ids[index], "a removed photo") for index in claim.pair)
        items.append(Item(" and ".join(photos), None, " ".join(claim.evidence), photos))
    return items


def _check(key: str, suspects: list[Item], remark: str = "") -> Check:
    if not suspects:
        return measured(key, 0, f"No suspect is open.{remark}")
    finding = (
        f"The model may be folded. It relies on {counted(len(suspects), 'doubtful claim')} that two photos show the"
        f" same place, first {suspects[0].label}.{remark}"
    )
    return measured(key, len(suspects), finding, suspects)
