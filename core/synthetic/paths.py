"""Camera paths around the hall: a walk, a climb from its start, and an orbit from where the climb ends."""

from collections.abc import Iterable

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import look_at
from scenewright.core.scene.camera import Camera, View
from scenewright.core.synthetic.mesh import UP, polar

_GROUND_START_DEG = -90.0  # facing the front
_AERIAL_START_DEG = -58.0


def ground_path(camera: Camera, count: int) -> list[View]:
    """A full loop at eye height."""
    return _views(camera, "ground", map(_walking, _GROUND_START_DEG + np.linspace(0, 360, count, endpoint=False)))


def rising_path(camera: Camera, count: int) -> list[View]:
    """From the ground loop up to the orbit. It stops a step short of the orbit's first view, so as not to repeat it."""
    shares = np.linspace(0, 1, count, endpoint=False)
    angles = np.interp(shares, (0, 1), (_GROUND_START_DEG + 4, _AERIAL_START_DEG))
    lifts = 0.4 * shares + 0.6 * shares**2  # gently at first, while the paving is close and changes fast
    return _views(camera, "rising", map(_climbing, angles, lifts))


def aerial_path(camera: Camera, count: int) -> list[View]:
    """A full orbit, looking down obliquely."""
    return _views(camera, "aerial", map(_flying, _AERIAL_START_DEG + np.linspace(0, 360, count, endpoint=False)))


def high_path(camera: Camera, count: int) -> list[View]:
    """An orbit that takes in the whole campus, from four times as far as the walk is from the hall."""
    angles = _AERIAL_START_DEG + np.linspace(0, 360, count, endpoint=False)
    return _views(camera, "high", (np.array([polar(80, angle, 105), polar(12, angle)]) for angle in angles))


def _walking(angle_deg: float) -> Array:
    """The camera's centre and its target. Whole numbers of sways close the loop."""
    turn = np.radians(angle_deg)
    centre = polar(
        32.8 + 0.8 * np.sin(3 * turn) + 0.4 * np.sin(7 * turn + 1), angle_deg, 1.7 + 0.06 * np.sin(11 * turn)
    )
    return np.array([centre, (0.8 * np.sin(4 * turn), 0.8 * np.cos(5 * turn), 8.9 + 0.2 * np.sin(6 * turn))])


def _flying(angle_deg: float) -> Array:
    turn = np.radians(angle_deg)
    return np.array([polar(41 + 1.5 * np.sin(2 * turn), angle_deg, 27 + 1.2 * np.sin(3 * turn)), 8.0 * UP])


def _climbing(angle_deg: float, lift: float) -> Array:
    shot: Array = (1 - lift) * _walking(angle_deg) + lift * _flying(angle_deg)
    shot[1] += 6 * lift * (1 - lift) * UP  # keeps the tower's tip in the picture on the way
    return shot


def _views(camera: Camera, folder: str, shots: Iterable[Array]) -> list[View]:
    return [
        View(camera, look_at(centre, target, UP), f"{folder}/{index:04d}.jpg")
        for index, (centre, target) in enumerate(shots)
    ]
