"""What is known of the cameras before any is placed: their lenses, and how they are mounted together."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.camera import Camera

_MIN_BASELINE_M = 1e-6


@dataclass(frozen=True)
class KnownLens:
    name: str
    camera: Camera
    """At the size of the photo."""
    locked: bool


@dataclass(frozen=True, eq=False)
class Sensor:
    name: str
    photos: dict[str, int]
    """By frame, a place in the photo list."""
    sensor_from_rig: Array | None = None
    """4x4. Until it is known, the sensor's photos are placed one by one."""
    held: bool = False
    """That pose is exact, and in metres."""

    @property
    def first_photo(self) -> int:
        return next(iter(self.photos.values()))

    @property
    def offset(self) -> float:
        """From the reference sensor; 0 if unknown."""
        return 0.0 if self.sensor_from_rig is None else float(np.linalg.norm(self.sensor_from_rig[:3, 3]))


@dataclass(frozen=True, eq=False)
class Rig:
    name: str
    sensors: list[Sensor]
    """The first is the reference, and has the identity."""
    baseline_m: float | None = None
    """Measured between the first two."""

    @property
    def mounted(self) -> list[Sensor]:
        return [sensor for sensor in self.sensors if sensor.sensor_from_rig is not None]

    def known_offsets(self) -> Iterator[tuple[Sensor, float]]:
        """The distances from the reference sensor that give a model its scale."""
        yield from ((each, each.offset) for each in self.sensors if each.held and each.offset > _MIN_BASELINE_M)
        if self.baseline_m:
            yield self.sensors[1], self.baseline_m


@dataclass(frozen=True, eq=False)
class Setup:
    lenses: dict[int, KnownLens] = field(default_factory=dict)
    """By place in the photo list."""
    rigs: list[Rig] = field(default_factory=list)

    @cached_property
    def sensor_of(self) -> dict[int, Sensor]:
        return {photo: sensor for rig in self.rigs for sensor in rig.sensors for photo in sensor.photos.values()}

    @property
    def is_metric(self) -> bool:
        return any(any(rig.known_offsets()) for rig in self.rigs)

    @property
    def is_empty(self) -> bool:
        return not self.lenses and not self.rigs

    def among(self, places: Mapping[int, int]) -> "Setup":
        """Of these photos only, each at its new place."""
        rigs = []
        for rig in self.rigs:
            sensors = [
                replace(each, photos={frame: places[photo] for frame, photo in each.photos.items() if photo in places})
                for each in rig.sensors
            ]
            if len(present := [sensor for sensor in sensors if sensor.photos]) > 1:
                rigs.append(rig_of(rig.name, present, rig.baseline_m if present[:2] == sensors[:2] else None))
        return Setup({places[photo]: lens for photo, lens in self.lenses.items() if photo in places}, rigs)


def rig_of(name: str, sensors: list[Sensor], baseline_m: float | None = None) -> Rig:
    """The first sensor with a pose, or else the first, becomes the reference."""
    first = next((sensor for sensor in sensors if sensor.sensor_from_rig is not None), sensors[0])
    old_from_new = np.linalg.inv(np.eye(4) if first.sensor_from_rig is None else first.sensor_from_rig)
    others = [
        each if each.sensor_from_rig is None else replace(each, sensor_from_rig=each.sensor_from_rig @ old_from_new)
        for each in sensors
        if each is not first
    ]
    return Rig(name, [replace(first, sensor_from_rig=np.eye(4), held=False), *others], baseline_m)
