"""Small corrections to a rig, as twists: a rotation vector, then a shift."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.similarity import rotation_about
from scenewright.core.geometry.trajectory import rigid


@dataclass(frozen=True, eq=False)
class RigLayout:
    """Which sensor took each photo, and in which frame."""

    sensors: list[str]
    cam_from_rig: Array
    """(C, 4, 4)"""
    times_s: Array
    """Of the frames, ascending."""
    slots: dict[str, tuple[int, int]]
    """By a photo's name: its sensor and its frame."""

    @cached_property
    def adjoints(self) -> Array:
        """(C, 6, 6): from twists of the rig to twists of each camera."""
        return np.array([adjoint(pose) for pose in self.cam_from_rig])

    def against_lidar(self, twists: Array) -> Array:
        """The sensors' twists (C, 6), less what they have in common, which the LiDAR is taken to share.

        Cameras and a LiDAR are calibrated against each other far better than against the unit that gives the poses.
        """
        own: Array = twists - self.adjoints @ np.linalg.solve(self.adjoints, twists[..., None]).mean(axis=0)[:, 0]
        return own


def motion_of(twist: Array) -> Array:
    return rigid(rotation_about(twist[:3]), twist[3:])


def twists_of(motions: Array) -> Array:
    """The inverse of `motion_of`, for (N, 4, 4) that turn by a few degrees at most."""
    skew = (motions[:, :3, :3] - motions[:, :3, :3].transpose(0, 2, 1)) / 2
    return np.column_stack([skew[:, [2, 0, 1], [1, 2, 0]], motions[:, :3, 3]])


def adjoint(new_from_old: Array) -> Array:
    """The 6x6 matrix that takes a twist to another frame."""
    rotation, zeros = new_from_old[:3, :3], np.zeros((3, 3))
    return np.block([[rotation, zeros], [np.cross(np.eye(3), new_from_old[:3, 3]) @ rotation, rotation]])


def split_corrections(layout: RigLayout, before: dict[str, Array], after: dict[str, Array]) -> tuple[Array, Array]:
    """From each photo's `cam_from_world`: twists of the sensors (C, 6), and of the frames (F, 6) in the rig's axes.

    What all frames have in common goes to the sensors. Frames without photos get NaN.
    """
    names = [name for name in after if name in layout.slots and name in before]
    sensors, frames = np.array([layout.slots[name] for name in names]).T
    twists = twists_of(np.array([after[name] for name in names]) @ np.linalg.inv([before[name] for name in names]))
    to_cam = layout.adjoints[sensors]
    of_sensors = np.nan_to_num(_means(twists, sensors, len(layout.sensors)))
    in_rig = np.linalg.solve(to_cam, (twists - of_sensors[sensors])[..., None])[..., 0]
    return of_sensors, _means(in_rig, frames, len(layout.times_s))


def _means(rows: Array, groups: Array, count: int) -> Array:
    sums = np.zeros((count, rows.shape[1]))
    np.add.at(sums, groups, rows)
    with np.errstate(invalid="ignore"):
        means: Array = sums / np.bincount(groups, minlength=count)[:, None]
    return means
