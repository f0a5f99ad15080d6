"""Fold evidence for any COLMAP model, from its tracks alone."""

from collections import defaultdict

import numpy as np

from scenewright.core.doppelgangers.curation import Curation, review_models
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.options import CalibrationOptions
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.scene.matches import MIN_INLIERS, Keypoints, Matches, MatchGraph
from scenewright.core.scene.photo import Photo
from scenewright.core.scene.review import Review

_PARTNERS = 30


def graph_of_tracks(model: Reconstruction) -> tuple[list[Photo], MatchGraph]:
    """The model's posed images in order of name, each matched with those that share the most points with it."""
    images = sorted(map(model.image, model.reg_image_ids()), key=lambda image: image.name)
    photos = [Photo(each.name, each.name, 0, each.name, "", each.camera.width, each.camera.height) for each in images]
    seen = [image.get_observation_points2D() for image in images]
    point_ids = [np.array([each.point3D_id for each in row], np.int64) for row in seen]
    pixels = [np.array([each.xy for each in row], np.float32).reshape(-1, 2) for row in seen]
    viewers = defaultdict(list)
    for photo, ids in enumerate(point_ids):
        for point_id in ids.tolist():
            viewers[point_id].append(photo)
    pairs = set()
    for a, ids in enumerate(point_ids):
        shared = np.bincount([b for point_id in ids.tolist() for b in viewers[point_id] if b != a], minlength=1)
        partners = np.argsort(-shared)[:_PARTNERS].tolist()
        pairs |= {(min(a, b), max(a, b)) for b in partners if shared[b] >= MIN_INLIERS}
    matches = {}
    for a, b in pairs:
        indices = np.column_stack(np.intersect1d(point_ids[a], point_ids[b], return_indices=True)[1:])
        matches[a, b] = Matches(indices, np.ones(len(indices), bool), np.zeros((3, 3)))
    return photos, MatchGraph([Keypoints(each, np.zeros((len(each), 3), np.uint8)) for each in pixels], matches)


def review_tracks(model: Reconstruction, reporter: Reporter = SILENT) -> Review:
    """The model may be folded if there are doubtful claims. The review's photo ids are the model's image names."""
    photos, graph = graph_of_tracks(model)
    return review_models(Curation(photos, graph), [model], CalibrationOptions(unordered=True), reporter)
