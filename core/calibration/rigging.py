"""Fits rigs and placed cameras to each other: the sensors' poses from the cameras, the cameras' scale from the rigs."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pycolmap

from scenewright.core.arrays import Array
from scenewright.core.calibration.seeding import Posed, Seed, poses_of
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.scene.rig import Rig, Sensor, Setup

_MAX_FRAMES = 200
_MIN_SHARED_POINTS = 20
_MAX_WOBBLE = 0.035  # radians, or the same share of the cameras' spread


def fitted_together(setup: Setup, seed: Seed) -> tuple[Setup, Seed]:
    """The seed in metres if baselines are known, and a pose for each sensor that it shows to move with its rig."""
    if scale := _metres_per_unit(setup, seed):
        seed = {
            photo: Posed(camera, pycolmap.Rigid3d(pose.rotation, scale * pose.translation))
            for photo, (camera, pose) in seed.items()
        }
    rigs = [
        replace(rig, sensors=[rig.sensors[0], *(_mounted(rig, sensor, seed) for sensor in rig.sensors[1:])])
        for rig in setup.rigs
    ]
    return replace(setup, rigs=rigs), seed


def loose_sensors(setup: Setup) -> list[tuple[Rig, Sensor]]:
    return [(rig, sensor) for rig in setup.rigs for sensor in rig.sensors if sensor.sensor_from_rig is None]


def scale_to_metres(model: Reconstruction, setup: Setup) -> None:
    """About the origin. A model that holds no known baseline stays as it is."""
    if setup.is_metric and (scale := _metres_per_unit(setup, poses_of(model))):
        model.transform(pycolmap.Sim3d(scale * np.eye(4)[:3]))


def is_in_metres(model: Reconstruction, setup: Setup) -> bool:
    """It holds a known baseline at its true length, and the cameras at both ends see the same points.

    Without such points only the rig's turns tie the scene's scale to the baseline, and a straight path not at all.
    """

    def points_of(sensor: Sensor) -> set[int]:
        images = (model.image(photo + 1) for photo in sensor.photos.values() if photo in seed)
        return {seen.point3D_id for image in images for seen in image.get_observation_points2D()}

    seed = poses_of(model) if setup.is_metric else {}
    if not np.isclose(_metres_per_unit(setup, seed) or 0, 1):
        return False
    for rig in setup.rigs:
        seen = Counter(point for end in (rig.sensors[0], *dict(rig.known_offsets())) for point in points_of(end))
        if sum(count > 1 for count in seen.values()) >= _MIN_SHARED_POINTS:
            return True
    return False


def _metres_per_unit(setup: Setup, seed: Seed) -> float | None:
    """Poses that are held outrank baselines that were measured."""
    lengths: dict[bool, list[tuple[float, float]]] = {True: [], False: []}
    for rig in setup.rigs:
        for sensor, metres in rig.known_offsets():
            poses = _relative_poses(rig, sensor, seed)
            if len(poses) and (sensor.held or _mounted(rig, sensor, seed).sensor_from_rig is not None):
                lengths[sensor.held].append((metres, float(np.median(np.linalg.norm(poses[:, :, 3], axis=1)))))
    true, found = np.reshape(lengths[True] or lengths[False], (-1, 2)).sum(axis=0)
    return float(true / found) if found else None


def _relative_poses(rig: Rig, sensor: Sensor, seed: Seed) -> Array:
    """`sensor_from_rig` (N, 3, 4), as frames spread over the capture have it."""
    pairs = [(photo, rig.sensors[0].photos.get(frame, -1)) for frame, photo in sensor.photos.items()]
    pairs = [(own, first) for own, first in pairs if own in seed and first in seed]
    return np.array(
        [
            (seed[own].cam_from_world * seed[first].cam_from_world.inverse()).matrix()
            for own, first in pairs[:: 1 + len(pairs) // _MAX_FRAMES]
        ]
    )


def _mounted(rig: Rig, sensor: Sensor, seed: Seed) -> Sensor:
    if sensor.held:
        return sensor
    if not len(poses := _relative_poses(rig, sensor, seed)):
        return replace(sensor, sensor_from_rig=None)
    usual = np.eye(4)
    usual[:3] = np.median(poses, axis=0)
    left, _, right = np.linalg.svd(usual[:3, :3])
    usual[:3, :3] = left @ right
    centres = np.array([posed.cam_from_world.inverse().translation for posed in seed.values()])
    turns = np.linalg.norm(poses[:, :, :3] - usual[:3, :3], axis=(1, 2)) / np.sqrt(2)
    shifts = np.linalg.norm(poses[:, :, 3] - usual[:3, 3], axis=1) / np.linalg.norm(centres.std(axis=0))
    is_rigid = np.median(np.maximum(turns, shifts)) < _MAX_WOBBLE
    return replace(sensor, sensor_from_rig=usual if is_rigid else None)
