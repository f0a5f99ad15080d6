"""A pose for every frame of a clip, from a few of its frames that are calibrated."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from scipy.signal import savgol_filter

from scenewright.core.arrays import Array
from scenewright.core.dynamic.corners import Corners, carried
from scenewright.core.geometry.poses import pose_at, unit
from scenewright.core.geometry.similarity import nearest_rotation, rotation_about
from scenewright.core.rendering.lens import slopes_of
from scenewright.core.scene.camera import Camera, View

_KEY_SHIFT, _KEY_EVERY_S, _MIN_KEYS = 0.1, 1.0, 4
_MAX_POINTS, _MIN_POINTS = 500, 12
_NOISE_PX = 0.5
_SMOOTHED_S = 0.25


class Seen(NamedTuple):
    """Static points, and where one frame shows them."""

    pixels: Array
    points: Array


def keyframes(corners: Corners, rate_hz: float, size_px: int) -> list[int]:
    """The frames to calibrate: one of a fixed camera, else both ends and one whenever the view has moved on."""
    if corners.camera_is_fixed:
        return [corners.frames // 2]
    keys, longest = [0], max(1, min(round(_KEY_EVERY_S * rate_hz), -(-corners.frames // (_MIN_KEYS - 1))))
    for frame in range(1, corners.frames):
        _, here, there = corners.between(keys[-1], frame)
        lost = len(here) <= len(corners.at(keys[-1])[0]) / 2
        is_due = frame - keys[-1] >= longest or frame == corners.frames - 1
        if is_due or lost or np.median(np.hypot(*(here - there).T)) > _KEY_SHIFT * size_px:
            keys.append(frame)
    return keys


def resected(
    picture_of: Callable[[int], Array], frames: int, keys: Mapping[int, Seen], camera: Camera, rate_hz: float
) -> Iterator[Array | None]:
    """Each frame's `cam_from_world`, from the points of the keyframes on either side, followed to it.

    `picture_of` gives RGB of any one size. A frame in which too few points can be followed gets None.
    """
    grey_of = lru_cache(64)(lambda frame: cv2.cvtColor(picture_of(frame), cv2.COLOR_RGB2GRAY))
    grain_px, run = camera.width / grey_of(0).shape[1], list[tuple[Array, Array, Array, Array]]()
    noise = _NOISE_PX * grain_px / camera.fx
    for start, end in pairwise([-1, *sorted(keys), frames]):
        onwards = dict(_followed(grey_of, range(start, end), keys[start], grain_px)) if start in keys else {}
        back = dict(_followed(grey_of, range(end, max(start, -1), -1), keys[end], grain_px)) if end in keys else {}
        for frame in range(max(start, 0), end):
            # Each keyframe fades out towards the next, so that the path has no steps.
            sides = [
                (side[frame], share) for side, share in ((onwards, end - frame), (back, frame - start)) if frame in side
            ]
            pose = None
            if sides:
                slopes = slopes_of(camera, np.concatenate([seen.pixels for seen, _ in sides]))
                points = np.concatenate([seen.points for seen, _ in sides])
                weights = np.concatenate([np.full(len(seen.points), share) for seen, share in sides])
                if (pose := _found(slopes, points, noise)) is not None:
                    run.append((_fitted(pose, slopes, points, weights, noise), slopes, points, weights))
            if pose is None:
                yield from _smoothed(run, camera, noise, rate_hz)
                yield None
                run = []
    yield from _smoothed(run, camera, noise, rate_hz)


def turning(corners: Corners, camera: Camera) -> list[Array]:
    """Each frame's `cam_from_world`, for a camera that stays at the origin and at most turns."""
    rotations = [np.eye(3)]
    for frame in range(1, corners.frames):
        ids, *pixels = corners.between(frame - 1, frame)
        turn = np.eye(3)
        if not corners.camera_is_fixed and (still := corners.still[ids]).sum() >= _MIN_POINTS:
            before, after = (rays_of(camera, each[still]) for each in pixels)
            turn = nearest_rotation(after.T @ before)
        rotations.append(turn @ rotations[-1])
    return [pose_at(np.zeros(3), rotation) for rotation in rotations]


def rays_of(camera: Camera, pixels: Array) -> Array:
    """Unit vectors in the camera's frame."""
    return unit(np.column_stack([slopes_of(camera, pixels), np.ones(len(pixels))])) if len(pixels) else np.zeros((0, 3))


def _followed(
    grey_of: Callable[[int], Array], frames: Iterable[int], seen: Seen, grain_px: float
) -> Iterator[tuple[int, Seen]]:
    some = slice(None, None, len(seen.points) // _MAX_POINTS + 1)
    places, points, before = (seen.pixels[some] / grain_px - 0.5).astype(np.float32), seen.points[some], None
    for frame in frames:
        if before is not None:
            places, kept = carried(before, grey_of(frame), places)
            places, points = places[kept], points[kept]
        if len(points) < _MIN_POINTS:
            return
        yield frame, Seen((places + 0.5) * grain_px, points)
        before = grey_of(frame)


def _found(slopes: Array, points: Array, noise: float) -> Array | None:
    found, turn, shift, agreeing = cv2.solvePnPRansac(
        points,
        slopes,
        np.eye(3),
        np.zeros(4),
        iterationsCount=50,
        reprojectionError=5 * noise,
        flags=cv2.SOLVEPNP_SQPNP,
    )
    if not found or len(agreeing) < max(_MIN_POINTS, len(points) / 4):
        return None
    return np.vstack([np.column_stack([rotation_about(turn.ravel()), shift]), (0, 0, 0, 1)])


def _fitted(pose: Array, slopes: Array, points: Array, weights: Array, noise: float, free: int = 6) -> Array:
    """Robust Gauss-Newton steps. With 3 `free` unknowns the camera only turns."""
    for _ in range(5):
        in_cam = points @ pose[:3, :3].T + pose[:3, 3]
        near = 1 / in_cam[:, 2]
        x, y, none = in_cam[:, 0] * near, in_cam[:, 1] * near, np.zeros(len(near))
        rows = [[-x * y, 1 + x * x, -y, near, none, -x * near], [-1 - y * y, x * y, x, none, near, -y * near]]
        misses = slopes.T - (x, y)
        trust = np.sqrt(weights) / (1 + (misses**2).sum(axis=0) / noise**2)
        jacobian = (np.array(rows)[:, :free] * trust).transpose(0, 2, 1).reshape(-1, free)
        step, move = np.pad(np.linalg.lstsq(jacobian, (misses * trust).ravel())[0], (0, 6 - free)), np.eye(4)
        move[:3, :3], move[:3, 3] = rotation_about(step[:3]), step[3:]
        pose = move @ pose
    return pose


def _smoothed(
    run: list[tuple[Array, Array, Array, Array]], camera: Camera, noise: float, rate_hz: float
) -> Iterator[Array]:
    """A step sideways looks much like a turn, so centres jitter. A hand's shake is in the turns, which stay free."""
    centres = np.array([View(camera, pose).centre for pose, *_ in run])
    if len(run) >= (window := round(_SMOOTHED_S * rate_hz) | 1) >= 5:
        centres = savgol_filter(centres, window, 2, axis=0)
    for centre, (pose, slopes, points, weights) in zip(centres, run, strict=True):
        yield _fitted(pose_at(centre, pose[:3, :3]), slopes, points, weights, noise, free=3)
