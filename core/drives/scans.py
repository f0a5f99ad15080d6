"""Sweeps in the world, with the vehicle's motion undone."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.sweeps import read_sweep
from scenewright.core.geometry.terrain import cell_keys, heights_above_ground
from scenewright.core.geometry.trajectory import Trajectory, applied
from scenewright.core.scene.drive import LidarStream, Record

_INSTANT_S = 0.001  # points this close in time share a pose
_FINEST_M, _MAX_POINTS = 0.04, 60_000


@dataclass(frozen=True, eq=False)
class Scan:
    lidar: str
    frame: int
    time_s: float
    origin: Array
    points: Array
    """Float32 (N, 3)."""
    delays_s: Array
    """When each was measured, after `time_s`."""
    heights: Array
    """Above the ground."""

    def rows(self, chosen: Array) -> "Scan":
        return replace(self, points=self.points[chosen], delays_s=self.delays_s[chosen], heights=self.heights[chosen])


def read_scan(folder: Path, ego: Trajectory, lidar: LidarStream, record: Record) -> Scan:
    """Each point is placed by the pose at the time when it was measured."""
    points, delays_s = read_sweep(folder / record.file, lidar)
    kept = np.sort(np.unique(cell_keys(points, _FINEST_M), return_index=True)[1])
    kept = np.sort(np.random.default_rng(0).permutation(kept)[:_MAX_POINTS])
    instants, instant_of = np.unique((delays_s[kept] / _INSTANT_S).round(), return_inverse=True)
    poses = ego.at(record.time_s + np.append(instants * _INSTANT_S, 0)) @ lidar.ego_from_sensor
    points = applied(poses[instant_of], points[kept]).astype(np.float32)
    delays_s = delays_s[kept].astype(np.float32)
    return Scan(
        lidar.name, record.frame, record.time_s, poses[-1, :3, 3], points, delays_s, heights_above_ground(points)
    )


def readable_scans(
    folder: Path, ego: Trajectory, lidar: LidarStream, frames: Container[int], problems: list[str]
) -> Iterator[Scan]:
    """Those of some keyframes. What cannot be read is added to `problems`."""
    for record in (each for each in lidar.records if each.frame in frames):
        try:
            yield read_scan(folder, ego, lidar, record)
        except InputError as error:
            problems.append(str(error))
