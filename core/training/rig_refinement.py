"""Refines a rigid rig through the rendering loss: one mounting per sensor, and one ego pose per frame."""

from dataclasses import replace

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.rig_motion import RigLayout, motion_of
from scenewright.core.scene.camera import View
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats
from scenewright.core.training.moments import adam_direction, new_moments
from scenewright.core.training.parts import Part, Shot

# For a sensor and for a frame: radians by which a step moves the picture.
_RATES, _SETTLED_RATES = (3e-4, 5e-4), (5e-4, 5e-5)
_STARTS_AT, _LAST_RATE_SHARE = 0.02, 0.02
_LEASH_RAD = 0.04  # a spring that is slack near the initial pose, and as strong as any gradient here
_SAMPLED_VIEWS, _SAMPLED_POINTS = 6, 4000


class RigRefinement(Part):
    """The frames' corrections average to nothing, since what they have in common is a change of the mountings.
    Nor do they stretch the route: its length is the one thing that photos cannot tell.

    Steps are taken along twists that each move the picture equally and independently. A turn and a sideways shift look
    much alike, and stepping in those would crawl.
    """

    name = "rig refinement"

    def __init__(
        self, layout: RigLayout, views: list[View], settled: bool = False, free: tuple[bool, bool] = (True, True)
    ) -> None:
        """`views` are those that train. Others get the mountings, and their neighbours' corrections in time.

        Frames that LiDAR has `settled` move little, or they would take up the mountings' errors. `free` says
        whether the mountings may move at all, and whether the frames may.
        """
        self._rates = np.multiply(_SETTLED_RATES if settled else _RATES, free)
        self._layout, self._views = layout, [view for view in views if view.name in layout.slots]
        self._trained = np.unique([layout.slots[view.name][1] for view in self._views])
        sensors, frames = len(layout.sensors), len(layout.times_s)
        self._state = {
            "sensors": np.zeros((sensors, 6)),
            "frames": np.zeros((frames, 6)),
            "sensor_moments": new_moments(sensors, 6),
            "frame_moments": new_moments(frames, 6),
            "sensor_axes": np.zeros((sensors, 6, 6)),
            "frame_axes": np.zeros((6, 6)),
            "stretch": np.zeros((len(self._trained), 6)),
        }

    def begin(self, splats: Splats) -> None:
        points, metrics = splats.positions[:: 1 + len(splats) // _SAMPLED_POINTS], []
        for sensor, to_cam in enumerate(self._layout.adjoints):
            own = [view for view in self._views if self._layout.slots[view.name][0] == sensor]
            seen = [
                view.to_cam(points[view.contains(*view.project(points))])
                for view in own[:: 1 + len(own) // _SAMPLED_VIEWS]
            ]
            if sum(map(len, seen)) > 20:
                metric = _picture_motion(np.concatenate(seen))
                self._state["sensor_axes"][sensor] = _equal_axes(metric)
                metrics.append(to_cam.T @ metric @ to_cam)
        if metrics:
            self._state["frame_axes"] = _equal_axes(np.mean(metrics, axis=0))
            self._state["stretch"] = self._stretch()

    def remounting(self, name: str) -> Array | None:
        """What takes the LiDAR's points from a photo's initial camera frame to its present one."""
        if name not in self._layout.slots:
            return None
        twists = np.einsum("cij,cj->ci", self._state["sensor_axes"], self._state["sensors"])
        return motion_of(self._layout.against_lidar(twists)[self._layout.slots[name][0]])

    def place(self, view: View) -> View:
        return self._corrected(view, self._state["frames"])

    def update(self, shot: Shot, d_pose: Array) -> None:
        if shot.view.name not in self._layout.slots or shot.progress < _STARTS_AT or not np.isfinite(d_pose).all():
            return
        (sensor, frame), state = self._layout.slots[shot.view.name], self._state
        share = _LAST_RATE_SHARE + (1 - _LAST_RATE_SHARE) * (1 - shot.progress)
        for kind, row, axes, rate in (
            ("sensor", sensor, state["sensor_axes"][sensor], self._rates[0]),
            ("frame", frame, self._layout.adjoints[sensor] @ state["frame_axes"], self._rates[1]),
        ):
            values, direction = state[f"{kind}s"][row], adam_direction(state[f"{kind}_moments"][row], d_pose @ axes)
            values += share * rate * (direction - (values / _LEASH_RAD) ** 3)
        frames, stretch = state["frames"][self._trained], state["stretch"]
        state["frames"][self._trained] = frames - frames.mean(axis=0) - stretch * np.vdot(stretch, frames)

    def state(self) -> dict[str, Array]:
        return {key: each.copy() for key, each in self._state.items()}

    def restore(self, state: dict[str, Array]) -> None:
        self._state = {key: each.copy() for key, each in state.items()}

    def attach(self, scene: SplatScene) -> SplatScene:
        times_s, known = self._layout.times_s, self._state["frames"][self._trained]
        frames = np.column_stack([np.interp(times_s, times_s[self._trained], column) for column in known.T])
        return replace(scene, views=[self._corrected(view, frames) for view in scene.views])

    def _stretch(self) -> Array:
        """The unit change of the frames' numbers that makes the route longer."""
        slots = [(*self._layout.slots[view.name], view.cam_from_world) for view in self._views]
        poses = {frame: np.linalg.solve(self._layout.cam_from_rig[sensor], pose) for sensor, frame, pose in slots}
        rig_from_world = np.array([poses[frame] for frame in self._trained])
        middle = np.linalg.inv(rig_from_world)[:, :, 3].mean(axis=0)
        change: Array = (rig_from_world @ middle)[:, :3] @ self._state["frame_axes"][3:]
        change -= change.mean(axis=0)
        return change / max(float(np.linalg.norm(change)), 1e-12)

    def _corrected(self, view: View, frames: Array) -> View:
        if view.name not in self._layout.slots:
            return view
        sensor, frame = self._layout.slots[view.name]
        of_frame = motion_of(self._layout.adjoints[sensor] @ self._state["frame_axes"] @ frames[frame])
        of_sensor = motion_of(self._state["sensor_axes"][sensor] @ self._state["sensors"][sensor])
        return replace(view, cam_from_world=of_sensor @ of_frame @ view.cam_from_world)


def _picture_motion(points_in_cam: Array) -> Array:
    """The 6x6 form that gives the mean square angle by which a twist moves those points."""
    ranges = np.linalg.norm(points_in_cam, axis=1)
    rays = points_in_cam / ranges[:, None]
    ranges = ranges.clip(np.median(ranges) / 3)
    across = np.eye(3) - rays[:, :, None] * rays[:, None]
    jacobians = np.concatenate([np.cross(rays[:, None], np.eye(3)), across / ranges[:, None, None]], axis=2)
    form: Array = np.einsum("nij,nik->jk", jacobians, jacobians) / len(rays)
    return form


def _equal_axes(form: Array) -> Array:
    """Columns that are twists, of unit size by that form and independent. Damping bounds those that barely show."""
    scales = 1 / np.sqrt(np.repeat(form.diagonal().reshape(2, 3).mean(axis=1), 3))
    values, vectors = np.linalg.eigh(form * scales * scales[:, None])
    axes: Array = scales[:, None] * vectors / np.sqrt(values + 0.05)
    return axes
