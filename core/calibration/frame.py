"""The frame of a solved model: up is -y, the scene is at the origin, and the cameras are about 5 units from it."""

from dataclasses import replace

import numpy as np
import pycolmap

from scenewright.core.arrays import Array
from scenewright.core.formats.colmap import Reconstruction, plain_model
from scenewright.core.geometry.poses import look_at, unit
from scenewright.core.geometry.upright import find_up
from scenewright.core.scene.model import Model
from scenewright.core.scene.photo import Photo

_CAMERA_DISTANCE = 5.0


def levelled(model: Model, photos: list[Photo]) -> Model:
    """The same model with its `up` found."""
    pitches = {photo.name: photo.pitch_deg for photo in photos}
    rotations, centres = (
        np.array([view.rotation for view in model.views]),
        np.array([view.centre for view in model.views]),
    )
    return replace(
        model, up=find_up(rotations, centres, np.array([pitches.get(view.name) for view in model.views], float))
    )


def move_to_standard_frame(reconstruction: Reconstruction, photos: list[Photo]) -> None:
    model = levelled(plain_model(reconstruction), photos)
    origin = np.median(model.points, axis=0)
    scale = _CAMERA_DISTANCE / np.median([np.linalg.norm(view.centre - origin) for view in model.views])
    ahead: Array = unit(np.cross(model.up, model.views[0].rotation[0]))
    new_from_old = look_at(origin, origin + ahead, model.up)
    reconstruction.transform(pycolmap.Sim3d(scale * new_from_old[:3]))
