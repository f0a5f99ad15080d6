"""From roughly placed cameras to a finished model."""

import copy
from itertools import pairwise

import numpy as np
import pycolmap

from scenewright.core.calibration.database import Problem
from scenewright.core.calibration.match_table import MatchTable
from scenewright.core.calibration.refinement import adjust, pixel_scale
from scenewright.core.calibration.thinning import sampled
from scenewright.core.calibration.triangulation import Points, rays_of, triangulate
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.geometry.poses import face_one_way
from scenewright.core.scene.matches import MatchGraph

_CLOSE_ERROR_PX, _MAX_ERROR_PX, _MAX_ROUGH_ERROR_PX = 0.7, 2.5, 3.75
_MAX_COST_OF_PRIOR = 1.1


def complete(model: Reconstruction, problem: Problem, principal_point: bool = False) -> Reconstruction:
    """Adjust the cameras on a sample of what the problem's matches give, then triangulate all that fit them.

    The result may be `model` itself, changed.
    """
    by_exif = _with_exif_focal(model, problem)
    model = by_exif or model
    images = set(model.reg_image_ids())
    within = {pair: each for pair, each in problem.graph.matches.items() if {pair[0] + 1, pair[1] + 1} <= images}
    table = MatchTable(MatchGraph(problem.graph.keypoints, within))
    _replace_points(model, sampled(_points(model, table, _MAX_ROUGH_ERROR_PX), table), table)
    if model.num_points3D():
        adjust(model, 5, principal_point, problem.held, focal=by_exif is None)
    _replace_points(model, _points(model, table, _MAX_ERROR_PX), table)
    model.update_point_3d_errors()
    return model


def close_sightings(model: Reconstruction, table: MatchTable) -> int:
    """How many of the matched keypoints its cameras explain well, which compares models of the same matches."""
    return len(_points(model, table, _CLOSE_ERROR_PX).keypoints)


def _points(model: Reconstruction, table: MatchTable, error_px: float) -> Points:
    images = {image_id - 1: model.image(image_id) for image_id in model.reg_image_ids()}
    return triangulate(rays_of(table, images, dict.fromkeys(images, error_px * pixel_scale(model))), table.ends)


def _replace_points(model: Reconstruction, points: Points, table: MatchTable) -> None:
    for point_id in model.point3D_ids():
        model.delete_point3D(point_id)
    photos = table.photo_of[points.keypoints]
    image_ids, numbers = (photos + 1).tolist(), (points.keypoints - table.first_keypoint[photos]).tolist()
    colours = np.concatenate([each.colours for each in table.graph.keypoints])[points.keypoints[points.starts[:-1]]]
    for position, colour, (start, end) in zip(points.positions, colours, pairwise(points.starts.tolist()), strict=True):
        track = pycolmap.Track()
        for at in range(start, end):
            track.add_element(image_ids[at], numbers[at])
        model.add_point3D(position, track, colour)


def _with_exif_focal(model: Reconstruction, problem: Problem) -> Reconstruction | None:
    """Cameras that all face one way, as in a nadir flight, cannot tell focal length from depth. Small errors of the
    lens model then set it, and stretch the scene by tens of percent. EXIF's is used instead if it fits about as well.
    """
    images, held = [model.image(image_id) for image_id in model.reg_image_ids()], problem.held
    free = {image.camera_id: image.image_id - 1 for image in images if image.camera_id not in held.lenses}
    priors = {camera_id: problem.camera_of(photo) for camera_id, photo in free.items()}
    parallel = face_one_way(np.array([image.viewing_direction() for image in images]))
    if not parallel or not priors or not all(prior.has_prior_focal_length for prior in priors.values()):
        return None
    trial = copy.deepcopy(model)
    for camera_id, prior in priors.items():
        camera = trial.camera(camera_id)
        camera.params[camera.focal_length_idxs()] = prior.mean_focal_length()
    fits = adjust(trial, 20, held=held, focal=False) <= _MAX_COST_OF_PRIOR * adjust(model, 0, held=held)
    return trial if fits else None
