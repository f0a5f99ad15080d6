"""Paths that need no keys, and even timing for those that have them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.geometry.poses import look_at, unit
from scenewright.core.geometry.similarity import Similarity, angles_between_deg
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.camera_path import CameraPath, Key
from scenewright.core.scene.framing import bounding_sphere, first_look
from scenewright.core.scene.splat_scene import SplatScene

ORBIT, CAPTURED = "orbit", "captured"
_ORBIT_KEYS, _ORBIT_S = 16, 12.0
_S_PER_PHOTO, _SHORTEST_S, _LONGEST_S = 0.4, 4.0, 60.0
_S_PER_KEY = 0.25  # closer keys would bring back the shake of the hand
_TURN_SHARE = 0.2
_MIN_CONVERGENCE = 0.02
_WIDEST_GAP_DEG, _SWING = 100, 0.8  # of the arc that photos cover: its ends are seen from one side only
_CAMERA = Camera.from_fov(1280, 720, 50)


def ready_made(scene: SplatScene) -> list[str]:
    return [ORBIT, CAPTURED] if scene.views else [ORBIT]


def path_named(name: str, scene: SplatScene, paths: Mapping[str, CameraPath], marks: Mapping[str, Key]) -> CameraPath:
    """One of `paths`, a bookmark as a path of one key, or a ready-made path."""
    if name in paths:
        return paths[name]
    if name in marks:
        return CameraPath((marks[name],))
    if name.lower() in ready_made(scene):
        return orbit(scene) if name.lower() == ORBIT else captured(scene)
    known = ", ".join([*ready_made(scene), *paths, *marks])
    raise InputError(f"there is no path or bookmark called {name}; choose from {known}, or name a .json file")


def orbit(scene: SplatScene) -> CameraPath:
    """Around what the photos look at, as far off and as high as is typical. If they saw one side, to and fro on it."""
    up, shares = unit(scene.up), np.arange(_ORBIT_KEYS) / _ORBIT_KEYS
    turns = 2 * np.pi * shares
    if (pivot := _looked_at(scene.views)) is None:
        pivot, start = bounding_sphere(scene.splats.positions)[0], first_look(scene.splats, up, _CAMERA)
        centre, camera = start.centre, start.camera
    else:
        offsets = np.array([view.centre for view in scene.views]) - pivot
        level = offsets - np.outer(offsets @ up, up)
        radii = np.linalg.norm(level, axis=1)
        outward = unit(level[np.argsort(radii)[len(radii) // 2]])
        centre, camera = pivot + np.median(radii) * outward + np.median(offsets @ up) * up, scene.views[0].camera
        bearings = np.sort(np.arctan2(level @ np.cross(up, outward), level @ outward))
        gaps = np.diff(bearings, append=bearings[0] + 2 * np.pi)
        if gaps.max() > np.radians(_WIDEST_GAP_DEG):
            turns = bearings[gaps.argmax()] - (np.pi - gaps.max() / 2) * (1 + _SWING * np.sin(turns))
    first = Key.of(View(camera, look_at(centre, pivot, up)))
    keys = (
        replace(first.moved(Similarity.about(pivot, turn * up)), at_s=share * _ORBIT_S)
        for turn, share in zip(turns, shares.tolist(), strict=True)
    )
    return CameraPath(tuple(keys), _ORBIT_S / _ORBIT_KEYS, real_time=True)


def _looked_at(views: Sequence[View]) -> Array | None:
    """The point nearest their axes, if they converge ahead."""
    if not views:
        return None
    centres, axes = np.array([(view.centre, view.rotation[2]) for view in views]).transpose(1, 0, 2)
    across = np.eye(3) - axes[:, :, None] * axes[:, None]
    if np.linalg.eigvalsh(across.mean(axis=0))[0] <= _MIN_CONVERGENCE:
        return None
    pivot = np.linalg.solve(across.sum(axis=0), np.einsum("nij,nj->i", across, centres))
    return pivot if np.mean(((pivot - centres) * axes).sum(axis=1) > 0) > 0.9 else None


def longest_sequence(views: Sequence[View]) -> list[View]:
    """The views of the folder that has the most, in order of name."""
    folders = defaultdict(list)
    for view in sorted(views, key=lambda view: view.name):
        folders[PurePosixPath(view.name).parent].append(view)
    return max(folders.values(), key=len, default=[])


def captured(scene: SplatScene) -> CameraPath:
    """Along the photos: as it was filmed if the scene moves, and otherwise at an even pace."""
    first_s, last_s = scene.motion.times_s[[0, -1]] if scene.motion else (-np.inf, np.inf)
    views = longest_sequence([view for view in scene.views if first_s <= (view.time_s or 0) <= last_s] or scene.views)
    times_s = np.array([view.time_s for view in views], float)
    as_filmed = scene.motion is not None and len(views) > 1 and bool((np.diff(times_s) > 0).all())
    seconds = float(np.ptp(times_s) if as_filmed else np.clip(_S_PER_PHOTO * len(views), _SHORTEST_S, _LONGEST_S))
    chosen = np.unique(np.linspace(0, len(views) - 1, min(1000, 2 + int(seconds / _S_PER_KEY))).round()).astype(int)
    at_s = times_s[chosen] - times_s[0] if as_filmed else np.arange(len(chosen))
    keys = tuple(Key.of(views[index], float(at)) for index, at in zip(chosen, at_s, strict=True))
    path = CameraPath(keys, eased=not as_filmed, real_time=True)
    return path if as_filmed else evenly_paced(path).lasting(seconds)


def evenly_paced(path: CameraPath) -> CameraPath:
    """As long as before, with each stretch's time in step with its length, and a little with how far it turns."""
    keys = [*path.keys, *path.keys[:1] * (path.closing_s > 0)]
    if len(path.keys) < 2:
        return path
    rotations = np.array([key.cam_from_world[:3, :3] for key in keys])
    lengths = np.linalg.norm(np.diff([key.position for key in keys], axis=0), axis=1)
    turns = angles_between_deg(rotations[:-1], rotations[1:]) + 0.1
    efforts = (1 - _TURN_SHARE) * lengths / (lengths.sum() or 1) + _TURN_SHARE * turns / turns.sum()
    at_s = (np.cumsum([0, *efforts]) / efforts.sum() * path.seconds).tolist()
    timed = tuple(replace(key, at_s=at) for key, at in zip(path.keys, at_s, strict=False))
    return replace(path, keys=timed, closing_s=at_s[-1] - timed[-1].at_s)
