"""Smooth motion through a path's keys."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import pose_at, unit
from scenewright.core.geometry.similarity import rotation_about
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.camera_path import CameraPath
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splat_transform import uprighting

_MAX_ROLL_SINE, _MOST = 0.87, 0.8
_X, _Y, _Z = np.eye(3)


class Flight:
    """Heading, pitch and roll move apart from each other, so the horizon stays level between keys that are level."""

    def __init__(self, path: CameraPath, scene: SplatScene) -> None:
        self.seconds, self.closed = path.seconds, path.closing_s > 0
        keys = [*path.keys, *[replace(path.keys[0], at_s=path.seconds)] * self.closed]
        self._at_s = np.array([key.at_s for key in keys])
        rotations = np.array([key.cam_from_world[:3, :3] for key in keys])
        on_its_side = np.abs(rotations[:, 0] @ unit(scene.up)).max() > _MAX_ROLL_SINE  # it then has no heading
        self._level = uprighting(-rotations[0, 1] if on_its_side else scene.up)
        channels = [np.array([key.position for key in keys]), *_angles(rotations @ self._level.T)]
        channels.append(np.log([[key.fov_deg] for key in keys]))
        self._values = np.hstack(channels)
        self._speeds = np.hstack([_speeds(self._at_s, each, self.closed, path.eased) for each in channels])
        self._times = [(key.at_s, key.time_s) for key in keys if key.time_s is not None]
        self._looks = [(key.at_s, key.look) for key in keys if key.look is not None]
        self._span_s = (float(scene.motion.times_s[0]), float(scene.motion.times_s[-1])) if scene.motion else None
        if self._span_s and not self._times:
            self._span_s = _while_all_film(scene.views, *self._span_s)
        self._real_time = path.real_time or not self._times

    def frame_times(self, rate_hz: float) -> Array:
        """A loop's last frame is one short of its first. An open path's is its last key."""
        if self.closed:
            count = max(1, round(self.seconds * rate_hz))
            return np.arange(count) * self.seconds / count
        return np.arange(round(self.seconds * rate_hz) + 1) / rate_hz

    def positions(self, at_s: Array) -> Array:
        return self._interpolated(at_s)[:, :3]

    def scene_times(self, at_s: Array) -> Array | None:
        """The scene's clock runs steadily from key to key, so that its sound keeps its pitch."""
        if not self._span_s:
            return None
        first_s, last_s = self._span_s
        if not self._real_time:
            return np.asarray(np.interp(at_s, *np.transpose(self._times)).clip(first_s, last_s))
        start_s = float(np.clip(self._times[0][1], first_s, last_s)) if self._times else first_s
        played_s, length_s = start_s - first_s + at_s, last_s - first_s
        return np.asarray(first_s + played_s - length_s * np.maximum(0, np.ceil(played_s / (length_s or 1) - 1 - 1e-6)))

    def view(self, at_s: float, width: int, height: int) -> View:
        *position, heading, pitch, roll, log_fov = self._interpolated(np.array([at_s]))[0]
        rotation = rotation_about(pitch * _X) @ rotation_about(roll * _Z) @ rotation_about(heading * _Y) @ self._level
        times_s = self.scene_times(np.array([at_s]))
        return View(
            Camera.from_fov(width, height, float(np.exp(log_fov))),
            pose_at(np.array(position), rotation),
            time_s=None if times_s is None else float(times_s[0]),
            look=float(np.interp(at_s, *np.transpose(self._looks))) if self._looks else None,
        )

    def _interpolated(self, at_s: Array) -> Array:
        """Cubic Hermite curves."""
        if len(self._at_s) == 1:
            return self._values.repeat(len(at_s), axis=0)
        first = (np.searchsorted(self._at_s, at_s) - 1).clip(0, len(self._at_s) - 2)
        span_s = np.diff(self._at_s)[first, None]
        share = ((at_s - self._at_s[first])[:, None] / span_s).clip(0, 1)
        change = self._values[first + 1] - self._values[first]
        lean = (1 - share) * (span_s * self._speeds[first] - change) - share * (
            span_s * self._speeds[first + 1] - change
        )
        values: Array = self._values[first] + share * (change + (1 - share) * lean)
        return values


def _while_all_film(views: list[View], first_s: float, last_s: float) -> tuple[float, float]:
    """Less the ragged ends of clips that start apart, where depth is partly a guess, if that loses little."""
    clips = defaultdict(list)
    for view in views:
        if view.time_s is not None:
            clips[view.name.rpartition("/")[0]].append(view.time_s)
    start_s, end_s = max([first_s, *map(min, clips.values())]), min([last_s, *map(max, clips.values())])
    return (start_s, end_s) if end_s - start_s >= _MOST * (last_s - first_s) else (first_s, last_s)


def _angles(rotations: Array) -> Array:
    """(3, N, 1) heading, pitch and roll where -y is up, each by the shorter way from the last.

    The heading is that of the picture's right edge, so looking straight down is no special case.
    """
    heading = np.arctan2(rotations[:, 0, 2], rotations[:, 0, 0])
    pitch = np.arctan2(rotations[:, 2, 1], rotations[:, 1, 1])
    return np.unwrap([heading, pitch, -np.arcsin(rotations[:, 0, 1].clip(-1, 1))])[..., None]


def _speeds(at_s: Array, values: Array, closed: bool, eased: bool) -> Array:
    """At each key: the harmonic mean of the speeds before and after, which cannot overshoot (Fritsch and Butland).

    It lies along the mean of their directions, so the camera stops only where it holds still or turns back.
    """
    if len(values) == 1:
        return np.zeros_like(values)
    chords = np.diff(values, axis=0) / np.diff(at_s)[:, None]
    ends = (chords[-1], chords[0]) if closed else (chords[0] * (not eased), chords[-1] * (not eased))
    before, after = np.vstack([ends[0], chords]), np.vstack([chords, ends[1]])
    sizes = np.linalg.norm([before, after], axis=2, keepdims=True)
    speeds: Array = (before * sizes[1] + after * sizes[0]) / sizes.sum(axis=0).clip(1e-30)
    return speeds
