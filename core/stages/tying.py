"""Matches a project's photos for the report, if their poses came without tie points. Nothing is stored."""

from scenewright.core.arrays import Array
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.graph.matching import match_descriptors
from scenewright.core.graph.verification import verify
from scenewright.core.progress import Reporter
from scenewright.core.project.masks import Masks
from scenewright.core.project.project import Project
from scenewright.core.project.shards import Record
from scenewright.core.scene.matches import Matches, Pair
from scenewright.core.stages.match import find_features, one_opencv_thread
from scenewright.core.verification.bundle import Bundle
from scenewright.core.verification.tying import add_points, pairs_to_match

_FEATURES = 2000


def tie_photos(project: Project, model: Reconstruction, poses: Bundle, reporter: Reporter) -> frozenset[str]:
    """Adds points to `model`, and returns the names of the photos that were matched. None, if they hardly overlap."""
    known, masks = project.photos_by_name, Masks(project)
    pairs = [pair for pair in pairs_to_match(poses) if all(poses.names[index] in known for index in pair)]
    photos = {index: known[poses.names[index]] for index in sorted({index for pair in pairs for index in pair})}

    def find(index: int) -> Record:
        found, photo = find_features(project, masks, _FEATURES, photos[index]), photos[index]
        return found | {"pixels": found["pixels"] * poses.sizes[index] / (photo.width, photo.height)}

    def match(pair: Pair) -> Matches:
        first, second = (features[index] for index in pair)
        a, b = (float(sum(poses.sizes[index] ** 2) ** 0.5) for index in pair)
        indices = match_descriptors(first["descriptors"], second["descriptors"])
        return verify(indices, first["pixels"], second["pixels"], (a, b))

    with one_opencv_thread():
        features = dict(zip(photos, reporter.map("Finding features", find, list(photos)), strict=True))
        found = zip(pairs, reporter.map("Matching neighbours", match, pairs), strict=True)
        inliers: dict[Pair, Array] = {pair: matches.inliers for pair, matches in found if matches.verified}
    if len({index for pair in inliers for index in pair}) <= len(photos) / 2:
        return frozenset()
    add_points(model, poses, {index: each["pixels"] for index, each in features.items()}, inliers)
    return frozenset(photo.name for photo in photos.values() if model.num_points3D())
