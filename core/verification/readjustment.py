"""Adjusts a copy of the model with its intrinsics free: where they go, and how well they and the poses are known."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.calibration.refinement import adjust
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.progress import Reporter
from scenewright.core.verification.bundle import Bundle, gather
from scenewright.core.verification.covariance import estimate_covariance
from scenewright.core.verification.free_poses import FreePoses
from scenewright.core.verification.patches import patches

_PATCH_PHOTOS, _PATCHES, _PATCH_OBSERVATIONS = 160, 8, 30_000
_MIN_PHOTOS, _MIN_POINTS = 3, 10
_MIN_PHOTOS_FOR_PRINCIPAL_POINT = 5


@dataclass(frozen=True, eq=False)
class Lens:
    camera: Any
    """As adjusted."""
    free: list[int]
    covariance: Array
    """Of the free parameters, the focal length first, given all of the model's points."""
    drawn_sigma: float
    """Of the adjusted focal length, which only the drawn points determined."""


@dataclass(frozen=True, eq=False)
class Readjustment:
    lenses: dict[int, Lens]
    """By place in the bundle's cameras."""
    pose_sigmas: Array
    """(N, 2): degrees, and percent of the distance to the scene. NaN for the photos that were not adjusted."""


def readjust(model: Reconstruction, whole: Bundle, poses: FreePoses, reporter: Reporter) -> Readjustment:
    lenses: dict[int, Lens] = {}
    sigmas = np.full((len(whole.names), 2), np.nan)
    index_of = {image_id: index for index, image_id in enumerate(whole.image_ids.tolist())}
    groups = patches(whole, _PATCH_PHOTOS, _PATCHES)
    for group in reporter.track("Adjusting a copy", groups, len(groups)):
        if not (patch := _connected(model, whole.image_ids[group])):
            continue
        photos = np.array([index_of[image_id] for image_id in patch.image_ids.tolist()])
        principal_point = _principal_point_was_free(patch)
        trial = replace(patch, rotations=poses.rotations[photos], centres=poses.centres[photos]).reconstruction()
        adjust(trial, 30, principal_point)
        adjusted = gather(trial, len(patch.photo))
        if len(adjusted.points) < _MIN_POINTS:
            continue
        free = [_free_parameters(camera, principal_point) for camera in adjusted.cameras]
        covariance = estimate_covariance(adjusted, free)
        units = np.column_stack([np.full(len(photos), np.degrees(1)), 100 / adjusted.depths])
        sigmas[photos] = covariance.poses * units * np.sqrt(patch.share)
        for own, camera in dict(zip(patch.camera_of.tolist(), whole.camera_of[photos].tolist(), strict=True)).items():
            if adjusted.cameras[own].is_spherical():
                continue
            matrix = covariance.lenses[own]
            lens = Lens(adjusted.cameras[own], free[own], matrix * patch.share, float(np.sqrt(abs(matrix[0, 0]))))
            if camera not in lenses or lens.drawn_sigma < lenses[camera].drawn_sigma:
                lenses[camera] = lens
    return Readjustment(lenses, sigmas)


def _connected(model: Reconstruction, image_ids: Array) -> Bundle | None:
    """The largest piece of these images that can be adjusted."""
    patch = gather(model, _PATCH_OBSERVATIONS, image_ids.tolist())
    kept = patch.pieces == np.bincount(patch.pieces).argmax()
    kept &= np.bincount(patch.photo, minlength=len(kept)) >= _MIN_POINTS
    if kept.sum() < _MIN_PHOTOS:
        return None
    return patch if kept.all() else _connected(model, patch.image_ids[kept])


def _principal_point_was_free(patch: Bundle) -> bool:
    off_centre = any(
        not camera.is_spherical()
        and (camera.principal_point_x, camera.principal_point_y) != (camera.width / 2, camera.height / 2)
        for camera in patch.cameras
    )
    return off_centre and bool(np.bincount(patch.camera_of).min() >= _MIN_PHOTOS_FOR_PRINCIPAL_POINT)


def _free_parameters(camera: Any, principal_point: bool) -> list[int]:
    centre = camera.principal_point_idxs() if principal_point else []
    return [*camera.focal_length_idxs(), *centre, *camera.extra_params_idxs()]
