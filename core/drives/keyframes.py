"""Keyframes by distance, the records that belong to each, and sub-routes."""

from dataclasses import replace

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.similarity import angles_between_deg
from scenewright.core.scene.camera import View
from scenewright.core.scene.drive import Drive, Record

KEYFRAME_M = 0.5
_KEYFRAME_DEG = 10.0  # for a robot that turns on the spot
_SLACK = 0.6  # of the time between frames


def keyframe_times(drive: Drive, spacing_m: float) -> Array:
    """Among those of the camera with the most photos. A vehicle that stands still makes none."""
    times_s = _times(max((camera.records for camera in drive.cameras), key=len))
    times_s = times_s[drive.ego.covers(times_s)]
    poses, kept = drive.ego.at(times_s), [0][: len(times_s)]
    for index in range(1, len(times_s)):
        last, pose = poses[kept[-1]], poses[index]
        far = np.linalg.norm(pose[:3, 3] - last[:3, 3]) >= spacing_m - 1e-9
        if far or angles_between_deg(pose[:3, :3], last[:3, :3]) >= _KEYFRAME_DEG:
            kept.append(index)
    return times_s[kept]


def at_keyframes(drive: Drive, times_s: Array) -> Drive:
    """With only each sensor's nearest record to each keyframe. A record keeps its own time, and so its own pose."""

    def chosen(records: list[Record]) -> list[Record]:
        own = _times(records)
        if not len(own):
            return []
        reach_s = _SLACK * (np.median(np.diff(own)) if len(own) > 1 else np.inf)
        nearest = _nearest(own, times_s)
        mutual = _nearest(times_s, own[nearest]) == np.arange(len(times_s))
        usable = mutual & (np.abs(own[nearest] - times_s) <= reach_s) & drive.ego.covers(own[nearest])
        return [replace(records[nearest[frame]], frame=frame) for frame in np.flatnonzero(usable).tolist()]

    return replace(
        drive,
        cameras=[replace(each, records=chosen(each.records)) for each in drive.cameras],
        lidars=[replace(each, records=chosen(each.records)) for each in drive.lidars],
    )


def travelled_m(drive: Drive, times_s: Array) -> Array:
    """Up to each keyframe."""
    steps = np.linalg.norm(np.diff(drive.ego.at(times_s)[:, :3, 3], axis=0), axis=1)
    return np.concatenate([[0], np.cumsum(steps)])


def sub_routes(distances_m: Array, length_m: float | None) -> Array:
    """A number for each keyframe. The sub-routes are of equal length, and none is longer than asked."""
    count = max(1, int(np.ceil(distances_m[-1] / (length_m or np.inf))))
    numbers: Array = np.minimum(distances_m / max(distances_m[-1], 1e-9) * count, count - 1).astype(int)
    return numbers


def logged_views(drive: Drive) -> dict[Record, View]:
    """Each photo where the log puts it, named after its file."""
    views: dict[Record, View] = {}
    for stream in drive.cameras:
        poses = np.linalg.inv(drive.ego.at(_times(stream.records)) @ stream.ego_from_sensor)
        views |= {each: View(stream.camera, pose, each.file) for each, pose in zip(stream.records, poses, strict=True)}
    return views


def _times(records: list[Record]) -> Array:
    return np.array([record.time_s for record in records], float)


def _nearest(ascending: Array, wanted: Array) -> Array:
    return np.searchsorted((ascending[1:] + ascending[:-1]) / 2, wanted)
