"""Viewpoints that a person chose, alone or as the keys of a camera path."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from pydantic import FiniteFloat

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.geometry.poses import look_at, unit
from scenewright.core.geometry.similarity import Similarity
from scenewright.core.scene.camera import Camera, View

Vector = tuple[FiniteFloat, FiniteFloat, FiniteFloat]

MIN_FOV_DEG, MAX_FOV_DEG = 1.0, 140.0
MAX_SECONDS, MAX_KEYS = 3600.0, 5000
_LARGEST = 1e9


def vector(values: Array) -> Vector:
    x, y, z = map(float, values)
    return x, y, z


@dataclass(frozen=True)
class Key:
    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    position: Vector
    forward: Vector
    up: Vector
    """Towards the top of the picture."""
    fov_deg: FiniteFloat = 50.0
    """Vertical."""
    at_s: FiniteFloat = 0.0
    """When its path gets here."""
    time_s: FiniteFloat | None = None
    look: FiniteFloat | None = None
    """The scene's time and look, as a `View` has them."""

    def __post_init__(self) -> None:
        if not (np.abs([self.position, self.forward, self.up]) < _LARGEST).all() or not np.any(self.forward):
            raise InputError(f"a key needs a forward that is not zero, and numbers within {_LARGEST:g}")
        if not MIN_FOV_DEG <= self.fov_deg <= MAX_FOV_DEG:
            raise InputError(f"a key's field of view must be from {MIN_FOV_DEG:g} to {MAX_FOV_DEG:g} degrees")

    @classmethod
    def of(cls, view: View, at_s: float = 0.0) -> Self:
        fov_deg = np.degrees(2 * np.arctan(view.camera.height / 2 / view.camera.fy)).clip(MIN_FOV_DEG, MAX_FOV_DEG)
        axes = vector(view.rotation[2]), vector(-view.rotation[1])
        return cls(vector(view.centre), *axes, round(float(fov_deg), 6), at_s, view.time_s, view.look)

    @property
    def cam_from_world(self) -> Array:
        position = np.array(self.position, float)
        return look_at(position, position + unit(np.array(self.forward)), unit(np.array(self.up)))

    def view(self, width: int, height: int) -> View:
        camera = Camera.from_fov(width, height, self.fov_deg)
        return View(camera, self.cam_from_world, time_s=self.time_s, look=self.look)

    def moved(self, similarity: Similarity) -> Self:
        forward, up = (vector(similarity.rotation @ axis) for axis in (self.forward, self.up))
        return replace(self, position=vector(similarity.apply(np.array(self.position))), forward=forward, up=up)


@dataclass(frozen=True)
class CameraPath:
    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    keys: tuple[Key, ...]
    closing_s: FiniteFloat = 0.0
    """From the last key back to the first. 0 leaves the path open."""
    eased: bool = True
    """An open path starts from rest and comes to rest."""
    real_time: bool = False
    """The scene plays at its own speed from the first key's time, whatever the other keys say."""

    def __post_init__(self) -> None:
        if not 0 < len(self.keys) <= MAX_KEYS:
            raise InputError(f"a path needs from 1 to {MAX_KEYS:,} keys")
        if self.keys[0].at_s < 0 or any(second.at_s - first.at_s < 1e-6 for first, second in pairwise(self.keys)):
            raise InputError("each key's at_s must be later than the one before, and none below 0")
        if self.closing_s < 0 or self.seconds > MAX_SECONDS:
            raise InputError(f"a path lasts at most {MAX_SECONDS:g} s, and its closing_s is not below 0")

    @property
    def seconds(self) -> float:
        return self.keys[-1].at_s + self.closing_s

    def moved(self, similarity: Similarity) -> Self:
        return replace(self, keys=tuple(key.moved(similarity) for key in self.keys))

    def lasting(self, seconds: float) -> Self:
        if not 0 < seconds <= MAX_SECONDS:
            raise InputError(f"a path lasts more than 0 s and at most {MAX_SECONDS:g} s")
        if not self.seconds:
            return replace(self, keys=(*self.keys, replace(self.keys[0], at_s=seconds)))
        factor = seconds / self.seconds
        keys = tuple(replace(key, at_s=round(key.at_s * factor, 9)) for key in self.keys)
        return replace(self, keys=keys, closing_s=round(self.closing_s * factor, 9))
