"""Which photos share intrinsics, and the first guess at them."""

from typing import Any

import pycolmap

from scenewright.core.formats.colmap_building import colmap_camera
from scenewright.core.options import Lens
from scenewright.core.scene.photo import Photo
from scenewright.core.scene.rig import KnownLens, Setup

# Of the longer side. From a guess that is too long, as COLMAP's 1.2 mostly is, a flat scene can come out inside out.
_FOCAL_GUESS, _FISHEYE_FOCAL_GUESS = 0.7, 0.45


def camera_groups(photos: list[Photo], shared: bool, setup: Setup | None = None) -> list[int]:
    """A number for each photo, from 1. Photos share one if device, size, orientation and zoom all agree.

    Whatever `shared` says, so do the photos of one sensor of a rig, and those with the same known intrinsics.
    """
    setup = setup or Setup()
    numbers: dict[object, int] = {}
    kinds = ((p.device, p.width, p.height, p.orientation, p.focal_px) if shared else p.id for p in photos)
    return [
        numbers.setdefault(setup.sensor_of.get(place) or setup.lenses.get(place) or kind, len(numbers) + 1)
        for place, kind in enumerate(kinds)
    ]


def initial_camera(photo: Photo, camera_id: int, lens: Lens, known: KnownLens | None) -> Any:
    if known:
        camera = colmap_camera(known.camera, camera_id)
        camera.has_prior_focal_length = True
        return camera
    guess = (_FISHEYE_FOCAL_GUESS if lens is Lens.OPENCV_FISHEYE else _FOCAL_GUESS) * max(photo.width, photo.height)
    camera = pycolmap.Camera.create_from_model_name(
        camera_id, lens.name, photo.focal_px or guess, photo.width, photo.height
    )
    # COLMAP starts from no pair of fisheyes whose focal length it must find, but converges from a poor guess.
    camera.has_prior_focal_length = photo.focal_px is not None or lens is Lens.OPENCV_FISHEYE
    return camera
