"""Starts a model from poses that are already known, so that an edit need not place every camera again."""

from typing import Any, NamedTuple

import pycolmap

from scenewright.core.calibration.refinement import NOTHING_HELD, Held, adjust
from scenewright.core.formats.colmap import Reconstruction


class Posed(NamedTuple):
    camera: Any
    cam_from_world: Any


Seed = dict[int, Posed]
"""By place in the photo list."""


def poses_of(model: Reconstruction) -> Seed:
    """The image id of photo n must be n + 1."""
    images = map(model.image, model.reg_image_ids())
    return {image.image_id - 1: Posed(image.camera, image.cam_from_world()) for image in images}


def plant(model: Reconstruction, cache: Any, seed: Seed, held: Held = NOTHING_HELD) -> None:
    """Fill an empty model with the seed's cameras and the points that the matches in `cache` give them."""
    model.load(cache)
    image_ids = [photo + 1 for photo in seed if model.exists_image(photo + 1)]
    for image in map(model.image, image_ids):
        camera, pose = seed[image.image_id - 1]
        if image.camera_id not in held.lenses:
            model.camera(image.camera_id).params = camera.params
        if not image.has_pose:
            model.frame(image.frame_id).set_cam_from_world(image.camera_id, pose)
            model.register_frame(image.frame_id)
    mapper = pycolmap.IncrementalMapper(cache)
    mapper.begin_reconstruction(model)
    options = pycolmap.IncrementalTriangulatorOptions(ignore_two_view_tracks=False, random_seed=0)
    for image_id in model.reg_image_ids():
        mapper.triangulate_image(options, image_id)
    if model.num_points3D():
        adjust(model, 5, held=held)
    mapper.end_reconstruction(False)
