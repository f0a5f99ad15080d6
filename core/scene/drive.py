"""A drive: a vehicle's path, and what its sensors recorded. The ego frame has x forward, y left and z up, in metres."""

from dataclasses import dataclass, field

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.trajectory import Trajectory, applied
from scenewright.core.scene.camera import Camera

_OUTLASTS_S = 0.35
"""A mover goes on for this long before its first sighting and after its last: a camera may see more than a LiDAR."""


@dataclass(frozen=True)
class Record:
    """One photo or sweep."""

    time_s: float
    file: str
    """Within the drive's folder."""
    mask: str = ""
    frame: int = -1
    """Its keyframe, once those are chosen."""


@dataclass(frozen=True, eq=False)
class CameraStream:
    name: str
    ego_from_sensor: Array
    records: list[Record]
    """In order of time."""
    camera: Camera


@dataclass(frozen=True, eq=False)
class LidarStream:
    name: str
    ego_from_sensor: Array
    records: list[Record]
    columns: tuple[str, ...] = ("x", "y", "z", "intensity")
    """Of a sweep's table. `time` is in seconds after the sweep's own."""
    spin_s: float = 0.0
    """Without a `time` column: how long an anticlockwise turn takes, negative if clockwise, and 0 if the sweeps are
    free of motion already. At a sweep's time the sensor faces its +x."""


@dataclass(frozen=True, eq=False)
class Boxes:
    """Labelled objects, one row per sighting."""

    tracks: Array
    """A number for each object."""
    times_s: Array
    ego_from_box: Array
    """(N, 4, 4), from the box's centre."""
    sizes: Array
    """Length, width and height."""


@dataclass(frozen=True, eq=False)
class Drive:
    ego: Trajectory
    """Its clock starts at the first pose."""
    cameras: list[CameraStream]
    lidars: list[LidarStream] = field(default_factory=list)
    boxes: Boxes | None = None
    crs: str = ""
    """That of the log's positions. If it is geographic, they are longitude, latitude and height, and rotations are
    relative to east, north and up. An imported drive is in its local frame instead, and has none."""

    @property
    def streams(self) -> list[CameraStream | LidarStream]:
        return [*self.cameras, *self.lidars]


@dataclass(frozen=True, eq=False)
class Mover:
    """Something that moves through a drive's world, as a rigid box."""

    path: Trajectory
    """Of the box's centre, for as long as it was seen."""
    size: Array

    @property
    def span_s(self) -> tuple[float, float]:
        return float(self.path.times_s[0] - _OUTLASTS_S), float(self.path.times_s[-1] + _OUTLASTS_S)

    def is_present(self, time_s: float) -> bool:
        return self.span_s[0] <= time_s <= self.span_s[1]

    def pose_at(self, time_s: float) -> Array:
        pose: Array = self.path.at(np.array([time_s]))[0]
        return pose

    def holds(self, points: Array, time_s: float, margin_m: float) -> Array:
        """Which of the points are in its box at that time."""
        if not self.is_present(time_s):
            return np.zeros(len(points), bool)
        in_box = applied(np.linalg.inv(self.pose_at(time_s)), points)
        return np.asarray((np.abs(in_box) <= self.size / 2 + margin_m).all(axis=1))
