"""Doppelganger evidence, as a check of the report."""

from collections.abc import Mapping

from scenewright.core.doppelgangers.existing import review_tracks
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.progress import Reporter
from scenewright.core.scene.review import Review
from scenewright.core.verification.bundle import Bundle, gather
from scenewright.core.verification.parts import measured, skipped
from scenewright.core.verification.patches import patches
from scenewright.core.verification.report import Check, Item, counted

_PATCH_PHOTOS, _PATCHES, _PATCH_OBSERVATIONS = 200, 4, 400_000


def fold_by_review(review: Review, names: Mapping[str, str], bundle: Bundle) -> Check:
    """`names` are by photo id."""
    held = set(bundle.names)
    return _check([item for item in _suspects(review, names) if not held.isdisjoint(item.photos)], "")


def fold_by_tracks(model: Reconstruction, bundle: Bundle, reporter: Reporter) -> Check:
    """A fold puts cameras side by side, so a large model is searched among neighbours."""
    if not len(bundle.photo):
        return skipped("fold", "The model has no points.")
    groups, suspects = patches(bundle, _PATCH_PHOTOS, _PATCHES), []
    for group in reporter.track("Looking for folds", groups, len(groups)):
        patch = gather(model, _PATCH_OBSERVATIONS, bundle.image_ids[group].tolist())
        review = review_tracks(patch.reconstruction(), Reporter(should_stop=reporter.should_stop))
        suspects += _suspects(review, {name: name for name in patch.names})
    searched = sum(map(len, groups))
    partly = (
        f" Only {searched:,} of {len(bundle.names):,} photos were searched." if searched < len(bundle.names) else ""
    )
    return _check(suspects, partly)


def _suspects(review: Review, names: Mapping[str, str]) -> list[Item]:
    items = []
    for claim in (review.claims[index] for index in review.doubtful_claims()):
        photos = tuple(names.get(review.photo_ids[index], "a removed photo") for index in claim.pair)
        items.append(Item(" and ".join(photos), None, " ".join(claim.evidence), photos))
    return items


def _check(suspects: list[Item], remark: str) -> Check:
    if not suspects:
        return measured("fold", 0, f"The model relies on no doubtful match between look-alikes.{remark}")
    finding = (
        f"The model may be folded. It relies on {counted(len(suspects), 'doubtful claim')} that two photos show the"
        f" same place, first {suspects[0].label}.{remark}"
    )
    return measured("fold", len(suspects), finding, suspects)
