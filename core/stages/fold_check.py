"""Doppelganger evidence, as a check of the report."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from scenewright.core.doppelgangers.curation import Curation, review_models
from scenewright.core.doppelgangers.existing import review_tracks
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.formats.colmap_database import read_images, read_keypoints, read_matches, untouched
from scenewright.core.options import CalibrationOptions
from scenewright.core.progress import Reporter
from scenewright.core.project.project import Project
from scenewright.core.project.review_files import read_review
from scenewright.core.scene.matches import Keypoints, MatchGraph
from scenewright.core.scene.photo import Photo
from scenewright.core.scene.review import Review
from scenewright.core.stages.foreign_matches import imported_match_graph, reindexed
from scenewright.core.stages.loading import calibration_folder
from scenewright.core.verification.bundle import Bundle, gather
from scenewright.core.verification.parts import measured, only_part, skipped
from scenewright.core.verification.patches import patches
from scenewright.core.verification.report import Check, Item, counted

_PATCH_PHOTOS, _PATCH_OBSERVATIONS = 150, 200_000
_MAX_REVIEWED = 300  # photos; a review takes about as long as a calibration


def fold_checks(
    project: Project | None, database: Path | None, model: Reconstruction, bundle: Bundle, reporter: Reporter
) -> list[Check]:
    """From the best evidence at hand: a stored review, then matches, then the model's tracks."""
    reporter.progress("Looking for look-alikes", 0.0)
    quiet = Reporter(should_stop=reporter.should_stop)
    photos, review = (project.photos, read_review(calibration_folder(project))) if project else ([], None)
    if not review and len(bundle.photo) and len(bundle.names) <= _MAX_REVIEWED:
        graph = imported_match_graph(project) if project else None
        if database:
            photos, graph = _matches_in(database, model)
        if graph and graph.matches:
            review = review_models(Curation(photos, graph), [model], CalibrationOptions(unordered=True), quiet)
    if not review:
        unreviewed = skipped("fold", "The model’s matches were not reviewed; its tracks are searched instead.")
        return [unreviewed, _by_tracks(model, bundle, quiet)] if len(bundle.photo) else [unreviewed]
    held, suspects = set(bundle.names), _suspects(review, {photo.id: photo.name for photo in photos})
    suspects = [item for item in suspects if not held.isdisjoint(item.photos)]
    return [_check("fold", suspects), skipped("track-suspects", "The matches themselves were reviewed.")]


def _matches_in(path: Path, model: Reconstruction) -> tuple[list[Photo], MatchGraph | None]:
    """Among the model's photos. None if the model was not made from this database's keypoints."""
    images = sorted(map(model.image, model.reg_image_ids()), key=lambda image: image.name)
    photos = [Photo(each.name, each.name, 0, each.name, "", each.camera.width, each.camera.height) for each in images]
    with untouched(path) as database:
        ids, stored = {image.name: image.id for image in read_images(database)}, read_keypoints(database)
        pixels = [stored.get(ids.get(image.name, -1), np.zeros((0, 2))) for image in images]
        for own, image in zip(pixels, images, strict=True):
            if len(own) != image.num_points2D() or (len(own) and not np.allclose(own[0], image.point2D(0).xy)):
                return photos, None
        listed = sorted((ids[photo.name], photo.id) for photo in photos if photo.name in ids)
        place = {image_id: index for index, (image_id, _) in enumerate(listed)}
        matches = {
            (place[a], place[b]): each
            for a, b, each in read_matches(database)
            if a in place and b in place and each.verified
        }
    keypoints = [stored.get(image_id, np.zeros((0, 2), np.float32)) for image_id, _ in listed]
    graph = MatchGraph([Keypoints(each, np.zeros((len(each), 3), np.uint8)) for each in keypoints], matches)
    return photos, reindexed(graph, [photo_id for _, photo_id in listed], [photo.id for photo in photos])


def _by_tracks(model: Reconstruction, bundle: Bundle, reporter: Reporter) -> Check:
    """This solves a trial model, so of a large one it takes one part."""
    patch = gather(model, _PATCH_OBSERVATIONS, bundle.image_ids[patches(bundle, _PATCH_PHOTOS, 1)[0]].tolist())
    suspects = _suspects(review_tracks(patch.reconstruction(), reporter), {name: name for name in patch.names})
    return _check("track-suspects", suspects, only_part(len(patch.names), len(bundle.names)))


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
