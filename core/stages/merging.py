"""The heavy half of `align`: blocks into one model, with fused tracks and a bundle adjustment."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pycolmap

from scenewright.core.alignment.links import Common
from scenewright.core.alignment.site import Site
from scenewright.core.alignment.tracks import Tracks, fused_graph, matched_points
from scenewright.core.calibration.completion import complete
from scenewright.core.calibration.database import Problem, fill_database
from scenewright.core.calibration.refinement import adjust, with_best_principal_point
from scenewright.core.calibration.rigging import fitted_together, scale_to_metres
from scenewright.core.calibration.seeding import Posed, plant
from scenewright.core.calibration.thinning import thinned
from scenewright.core.errors import InputError
from scenewright.core.formats.colmap import Reconstruction, read_reconstruction
from scenewright.core.geometry.components import component_labels
from scenewright.core.progress import Reporter
from scenewright.core.project.project import Project
from scenewright.core.project.review_files import read_review
from scenewright.core.scene.matches import MatchGraph, Pair
from scenewright.core.scene.review import PairState
from scenewright.core.scene.rig import Setup
from scenewright.core.stages.blocks import StoredBlock
from scenewright.core.stages.curate import gather_curation
from scenewright.core.stages.setup import setup_of

_TASK = "Merging blocks"


def match_blocks(project: Project, blocks: list[StoredBlock], reporter: Reporter) -> dict[Pair, Common]:
    tracks = [_tracks(block, read_reconstruction(block.folder)) for block in blocks]
    return matched_points(_trusted_matches(project, blocks, reporter), tracks)


def merge(project: Project, blocks: list[StoredBlock], site: Site, reporter: Reporter) -> Reconstruction:
    """The union of the placed blocks' photos, in the site's frame. Rigs and locks hold; known baselines scale it."""
    chosen, graph = [blocks[index] for index in site.placed], _trusted_matches(project, blocks, reporter)
    reporter.progress(_TASK, 0.0, "fusing tracks")
    models = [read_reconstruction(block.folder) for block in chosen]
    for model, site_from_block in zip(models, site.placed.values(), strict=True):
        model.transform(pycolmap.Sim3d(site_from_block.matrix))
    images = [_images(block, model) for block, model in zip(chosen, models, strict=True)]
    # Where blocks disagree about a photo, the one that saw more in it is likelier to be right.
    best = dict(sorted((item for each in images for item in each.items()), key=lambda item: item[1].num_points3D))
    setup = setup_of(project).among({photo: photo for photo in best})
    groups, cameras = _camera_groups(len(project.photos), images, setup)
    within = {pair: matches for pair, matches in graph.matches.items() if pair[0] in best and pair[1] in best}
    graph = fused_graph(MatchGraph(graph.keypoints, within), list(map(_tracks, chosen, models)))
    if not graph.matches:
        raise InputError(f"{project.path}: the blocks have no points and their photos no matches, so nothing can merge")
    problem = Problem(project.photos, groups, project.calibration_options().lens, graph, setup)
    cameras |= {groups[photo]: problem.camera_of(photo) for photo, lens in setup.lenses.items() if lens.locked}
    seed = {photo: Posed(cameras[groups[photo]], image.cam_from_world()) for photo, image in best.items()}
    setup, seed = fitted_together(setup, seed)
    problem = replace(problem, setup=setup)

    reporter.progress(_TASK, 0.3, "adjusting")
    merged, held = pycolmap.Reconstruction(), problem.held
    plant(merged, _cache(replace(problem, graph=thinned(graph)), cameras), seed, held)
    if not merged.num_points3D():
        raise InputError(f"{project.path}: no match agrees with the blocks as they are placed; check the alignment")
    adjust(merged, 25, held=held)
    merged, principal_point = with_best_principal_point(merged, held)
    reporter.progress(_TASK, 0.6, "adjusting with all tracks")
    merged = complete(merged, problem, principal_point)
    scale_to_metres(merged, setup)
    return merged


def _trusted_matches(project: Project, blocks: list[StoredBlock], reporter: Reporter) -> MatchGraph:
    """Less the pairs that a person, a pair rule or a block's own review has turned down."""
    curation = gather_curation(project, project.calibration_options(), reporter)
    place, rejected = {photo.id: index for index, photo in enumerate(project.photos)}, set()
    for review in filter(None, map(read_review, {block.folder.parent for block in blocks})):
        pairs = review.pairs.photos[review.pairs.state == PairState.REJECTED].tolist()
        rejected |= {tuple(sorted(place.get(review.photo_ids[each], -1) for each in pair)) for pair in pairs}
    out = (rejected - curation.hints.accepted) | curation.hints.rejected | curation.ruled_out
    matches = {
        pair: each
        for pair, each in curation.graph.matches.items()
        if pair not in out and (each.verified or pair in curation.ties)
    }
    return MatchGraph(curation.graph.keypoints, matches)


def _images(block: StoredBlock, model: Reconstruction) -> dict[int, Any]:
    by_name = {image.name: image for image in model.images.values() if image.has_pose}
    return {photo: by_name[view.name] for photo, view in zip(block.photos.tolist(), block.model.views, strict=True)}


def _tracks(block: StoredBlock, model: Reconstruction) -> Tracks:
    """The block's plain points are in order of their ids."""
    ids, seen = np.array(sorted(model.point3D_ids()), np.int64), {}
    for photo, image in _images(block, model).items():
        if observed := image.get_observation_points2D():
            rows = np.searchsorted(ids, [each.point3D_id for each in observed])
            seen[photo] = np.array([each.xy for each in observed]), rows
    return Tracks(block.model.points, block.model.colours, seen)


def _camera_groups(count: int, images: list[dict[int, Any]], setup: Setup) -> tuple[list[int], dict[int, Any]]:
    """Photos share intrinsics if they do in any block, unless `setup` groups them. The first block's are the start."""
    edges = []
    for block in images:
        first: dict[int, int] = {}
        edges += [(first.setdefault(image.camera_id, photo), photo) for photo, image in block.items()]
    numbers: dict[object, int] = {}
    groups, cameras = [], {}
    for photo, label in enumerate(component_labels(count, np.array(edges)).tolist()):
        groups.append(
            numbers.setdefault(setup.sensor_of.get(photo) or setup.lenses.get(photo) or label, len(numbers) + 1)
        )
    for photo, image in (item for block in images for item in block.items()):
        if groups[photo] not in cameras:
            cameras[groups[photo]] = copy.copy(image.camera)
            cameras[groups[photo]].camera_id = groups[photo]
    return groups, cameras


def _cache(problem: Problem, cameras: dict[int, Any]) -> Any:
    """With the blocks' own lens models, which may differ from the project's."""
    with pycolmap.Database.open(":memory:") as database:
        fill_database(database, problem)
        for camera in cameras.values():
            database.update_camera(camera)
        return pycolmap.DatabaseCache.create(database, pycolmap.DatabaseCacheOptions(load_all_images=True))
