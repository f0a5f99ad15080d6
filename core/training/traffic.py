"""Vehicles and people that move through a drive, each a rigid group of splats that is there only at its times."""

from dataclasses import replace

import numpy as np
import torch
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from torch import Tensor

from scenewright.core.arrays import Array
from scenewright.core.geometry.rig_motion import motion_of
from scenewright.core.geometry.trajectory import applied
from scenewright.core.scene.drive import Mover
from scenewright.core.scene.motion import BOUND_NODES, Motion, spline_taps
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import LOG_SCALE, LOGIT_OPACITY, Splats
from scenewright.core.training.parts import LossPart, Shot
from scenewright.core.training.steering import Attributes

_STATIC, _ABSENT = -1, -40.0
_KNOT_S, _FRAME_S = 0.25, 0.05
_RATES = np.array([6e-4, 6e-4, 1e-3, 8e-3, 3e-3, 2e-3])  # radians and metres, in the mover's own axes
_LAST_RATE_SHARE, _MEMORY = 0.05, 0.95
_STRAY_M = np.array([0.8, 0.6, 0.8])
_SEED_OPACITY = 0.5


class Traffic(LossPart):
    """A mover's splats rest at its first sighting. The rendering loss corrects its path by a smooth curve in time."""

    name = "traffic"

    def __init__(
        self, movers: list[Mover], seeds: list[Array], span_s: tuple[float, float], metre: float, device: str
    ) -> None:
        """`seeds` are rows of a place in the mover's box and RGB bytes. `span_s` is that of all the views."""
        self._movers, self._span_s, self._metre, self._device = movers, span_s, metre, device
        self._seeds = [
            np.column_stack([applied(mover.path.poses[0], own[:, :3]), own[:, 3:]])
            for mover, own in zip(movers, seeds, strict=True)
        ]
        knots = max(int(np.ptp(mover.span_s) / _KNOT_S) + 3 for mover in movers)
        self._knots, self._squares = np.zeros((len(movers), knots, 6)), np.zeros((len(movers), 6))
        self._nudges: dict[int, Tensor] = {}
        self._hiding: tuple[tuple[int, ...] | None, Tensor]
        self._own(np.zeros(0, int))

    def seed(self, splats: Splats) -> Splats:
        tables = [splats.table]
        for seeds in self._seeds:
            radii = 0.7 * KDTree(seeds[:, :3]).query(seeds[:, :3], k=[2, 3, 4])[0].mean(axis=1)
            radii = radii.clip(0.01 * self._metre, 0.15 * self._metre)
            tables.append(Splats.spheres(seeds[:, :3], radii, seeds[:, 3:] / 255, _SEED_OPACITY, splats.degree).table)
        return Splats(np.concatenate(tables))

    def begin(self, splats: Splats) -> None:
        """Other parts may have added or dropped rows since `seed`."""
        owners = np.repeat(np.arange(len(self._seeds)), [len(each) for each in self._seeds])
        tree = KDTree(np.concatenate(self._seeds)[:, :3].astype(np.float32))
        self._own(np.append(owners, _STATIC)[tree.query(splats.positions, distance_upper_bound=1e-9)[1]])

    def pose(self, splats: Attributes, shot: Shot) -> None:
        time_s, self._nudges = shot.view.time_s, {}
        shown = tuple(number for number in range(len(self._movers)) if self._is_shown(number, shot))
        if shown != self._hiding[0]:
            hidden = ~np.isin(self._owners, (_STATIC, *shown))
            self._hiding = shown, self._tensor(_ABSENT * hidden[:, None])
        splats["logit_opacities"] = splats["logit_opacities"] + self._hiding[1]
        if not shown or time_s is None:
            return
        rows = torch.cat([self._rows[number] for number in shown])
        counts = [len(self._rows[number]) for number in shown]
        at_rest = torch.split(splats["positions"].index_select(0, rows), counts)
        turned = torch.split(splats["quaternions"].index_select(0, rows), counts)
        positions, quaternions = [], []
        for number, places, turns in zip(shown, at_rest, turned, strict=True):
            rest, now = self._movers[number].path.poses[0], self._pose_at(number, time_s)
            nudge = self._nudges[number] = torch.zeros(6, device=self._device, requires_grad=True)
            in_box = (places - self._tensor(rest[:3, 3])) @ self._tensor(rest[:3, :3])
            in_box = in_box + torch.cross(nudge[:3].expand_as(in_box), in_box, dim=1) + nudge[3:]
            positions.append(in_box @ self._tensor(now[:3, :3].T) + self._tensor(now[:3, 3]))
            w, x, y, z = Rotation.from_matrix(now[:3, :3] @ rest[:3, :3].T).as_quat(scalar_first=True)
            quaternions.append(
                turns @ self._tensor(np.array([[w, x, y, z], [-x, w, z, -y], [-y, -z, w, x], [-z, y, -x, w]]))
            )
        splats["positions"] = splats["positions"].index_copy(0, rows, torch.cat(positions))
        splats["quaternions"] = splats["quaternions"].index_copy(0, rows, torch.cat(quaternions))

    def update(self, shot: Shot, d_pose: Array) -> None:
        """A mover's knots share one scale, so those that few photos bear on stay near the measured path."""
        rates = _RATES * np.repeat([1, self._metre], 3) * (_LAST_RATE_SHARE + (1 - shot.progress) ** 2)
        for number, nudge in self._nudges.items():
            if nudge.grad is not None and shot.view.time_s is not None:
                gradient, squares = nudge.grad.cpu().numpy(), self._squares[number]
                squares[:] = np.maximum(_MEMORY * squares + (1 - _MEMORY) * gradient**2, gradient**2 / 4)
                knots, weights = self._taps(number, shot.view.time_s)
                np.add.at(self._knots[number], knots, -weights[:, None] * rates * gradient / (np.sqrt(squares) + 1e-15))

    def weigh(self, geometry: Array, statistics: Array) -> None:
        """Splats that leave their box would paint the street behind it."""
        for number, mover in enumerate(self._movers):
            rows = np.flatnonzero(self._owners == number)
            in_box = applied(np.linalg.inv(mover.path.poses[0]), geometry[rows, :LOG_SCALE])
            geometry[rows[(np.abs(in_box) > mover.size / 2 + _STRAY_M * self._metre).any(axis=1)], LOGIT_OPACITY] = -20

    def follow(self, parents: Array, geometry: Array) -> None:
        self._own(self._owners[parents])

    def state(self) -> dict[str, Array]:
        return {"owners": self._owners, "knots": self._knots.copy(), "squares": self._squares.copy()}

    def restore(self, state: dict[str, Array]) -> None:
        self._knots, self._squares = state["knots"].copy(), state["squares"].copy()
        self._own(state["owners"])

    def attach(self, scene: SplatScene) -> SplatScene:
        """The first frame is empty, so a view without a time, or an export, shows only the street."""
        times_s = np.arange(self._span_s[0] - 2 * _FRAME_S, self._span_s[1] + _FRAME_S, _FRAME_S)
        spans = np.searchsorted(times_s, [mover.span_s for mover in self._movers])
        life = min(len(times_s), int(np.ptp(spans, axis=1).max()) + 2)
        first_frames = (spans[:, 0] - 1).clip(0, len(times_s) - life)
        frames = first_frames[:, None] + np.arange(life)
        poses = np.array([[self._pose_at(number, each) for each in times_s[own]] for number, own in enumerate(frames)])
        rests = np.array([mover.path.poses[0] for mover in self._movers])
        turns = poses[..., :3, :3] @ rests[:, None, :3, :3].transpose(0, 1, 3, 2)
        rotations = Rotation.from_matrix(turns.reshape(-1, 3, 3)).as_quat(scalar_first=True).reshape(*frames.shape, 4)
        flips = (rotations[:, 1:] * rotations[:, :-1]).sum(axis=2) < 0
        rotations[:, 1:] *= (-1) ** np.cumsum(flips, axis=1)[..., None]
        presence = (frames > 0) & (frames >= spans[:, :1]) & (frames < spans[:, 1:])
        moving = np.flatnonzero(self._owners != _STATIC).astype(np.int32)
        motion = Motion(
            times_s,
            first_frames.astype(np.int32),
            anchors=rests[:, :3, 3].astype(np.float32),
            positions=poses[..., :3, 3].astype(np.float32),
            rotations=rotations.astype(np.float32),
            presence=presence.astype(np.float32),
            edges=np.zeros((0, 2), np.int32),
            moving=moving,
            bindings=np.repeat(self._owners[moving, None], BOUND_NODES, axis=1).astype(np.int32),
            weights=np.full((len(moving), BOUND_NODES), 1 / BOUND_NODES, np.float32),
        )
        return replace(scene, motion=motion)

    def _own(self, owners: Array) -> None:
        self._owners = owners
        self._rows = [
            torch.as_tensor(np.flatnonzero(owners == n), device=self._device) for n in range(len(self._movers))
        ]
        self._hiding = None, torch.zeros(0)

    def _is_shown(self, number: int, shot: Shot) -> bool:
        mover, view = self._movers[number], shot.view
        if view.time_s is None or not mover.is_present(view.time_s):
            return False
        return bool(view.to_cam(mover.pose_at(view.time_s)[:3, 3])[2] > -np.linalg.norm(mover.size) / 2)

    def _taps(self, number: int, time_s: float) -> tuple[Array, Array]:
        count, since_s = self._knots.shape[1], time_s - self._movers[number].span_s[0]
        knots, weights, _ = spline_taps(np.array([since_s / _KNOT_S]).clip(0, count - 1), count)
        return knots[0], weights[0]

    def _pose_at(self, number: int, time_s: float) -> Array:
        knots, weights = self._taps(number, time_s)
        pose: Array = self._movers[number].pose_at(time_s) @ motion_of(weights @ self._knots[number, knots])
        return pose

    def _tensor(self, values: Array) -> Tensor:
        return torch.as_tensor(values.astype(np.float32), device=self._device)
