"""COLMAP models made or changed from plain scene data."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pycolmap

from scenewright.core.arrays import Array
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.scene.camera import Camera, View


def colmap_camera(camera: Camera, camera_id: int) -> Any:
    used = len(np.trim_zeros(camera.distortion, "b"))
    if camera.fisheye:
        model, size = "OPENCV_FISHEYE", 4
    else:
        model, size = ("FULL_OPENCV", 8) if used > 4 else ("OPENCV", 4) if used else ("PINHOLE", 0)
    params = [camera.fx, camera.fy, camera.cx, camera.cy, *camera.distortion[:used], *[0.0] * (size - used)]
    return pycolmap.Camera(model=model, width=camera.width, height=camera.height, params=params, camera_id=camera_id)


def reconstruction_of(views: list[View], points: Array, colours: Array) -> Reconstruction:
    """The points have no tracks."""
    model = pycolmap.Reconstruction()
    camera_ids = {camera: number for number, camera in enumerate(dict.fromkeys(view.camera for view in views), 1)}
    for camera, camera_id in camera_ids.items():
        model.add_camera_with_trivial_rig(colmap_camera(camera, camera_id))
    for image_id, view in enumerate(views, 1):
        image = pycolmap.Image(name=view.name, camera_id=camera_ids[view.camera], image_id=image_id)
        model.add_image_with_trivial_frame(image, pycolmap.Rigid3d(view.cam_from_world[:3]))
    track = pycolmap.Track()
    for point, colour in zip(points, colours, strict=True):
        model.add_point3D(point, track, colour)
    return model


def make_pinhole(model: Reconstruction, pinholes: Mapping[int, Camera], renamed: Callable[[str], str]) -> None:
    """Swap cameras, by id, for the pinholes of undistorted photos, and move the keypoints along."""
    for image in model.images.values():
        image.name = renamed(image.name)
        lens, pinhole = model.camera(image.camera_id), pinholes[image.camera_id]
        if len(lens.extra_params_idxs()) and image.num_points2D():
            slopes = lens.cam_from_img(np.array([point.xy for point in image.points2D]))
            pixels = np.nan_to_num(slopes * (pinhole.fx, pinhole.fy) + (pinhole.cx, pinhole.cy))
            for point, pixel in zip(image.points2D, pixels, strict=True):
                point.xy = pixel
    for camera_id, pinhole in pinholes.items():
        lens, new = model.camera(camera_id), colmap_camera(pinhole, camera_id)
        lens.model, lens.params, lens.width, lens.height = new.model, new.params, new.width, new.height


def turn_about_origin(model: Reconstruction, rotation: Array) -> None:
    model.transform(pycolmap.Sim3d(np.column_stack([rotation, np.zeros(3)])))
