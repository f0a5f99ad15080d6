"""The part of the trainer that carries splats to each view's time. Alone, it leaves the nodes as they are."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from scenewright.core.arrays import Array
from scenewright.core.dynamic.skinning import dual_quaternions, skinned
from scenewright.core.rendering.motion import ABSENT_LOGIT
from scenewright.core.scene.motion import Motion, spline_taps
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.training.parts import LossPart, Shot
from scenewright.core.training.steering import Attributes

_ROW_FIELDS = ("moving", "bindings", "weights")


@dataclass(frozen=True, eq=False)
class Moment:
    """The nodes that are present in one step. Tensors have components first and nodes last."""

    nodes: slice
    paths: Tensor
    """(7, W, n): positions and rotations in all their frames. Gradients gather here."""
    nearness: Tensor
    """(W, n): each frame's share in this moment."""
    presence: Tensor
    positions: Tensor
    rotations: Tensor


class Carrier(LossPart):
    """Nodes must be in order of their first frames, and a splat's nodes of one generation."""

    name = "motion"

    def __init__(self, motion: Motion, device: str) -> None:
        self._motion, self._device = motion, device
        self._anchors = self._tensor(motion.anchors.T)
        self._paths = self._tensor(np.concatenate([motion.positions, motion.rotations], axis=2).T)
        self._moment: Moment | None = None
        self._index_rows()

    def pose(self, splats: Attributes, shot: Shot) -> None:
        time_s = shot.view.time_s
        self._moment = moment = self._moment_at(0.0 if time_s is None else self._motion.frame_at(time_s))
        hidden = splats["logit_opacities"].index_fill(0, self.rows, ABSENT_LOGIT)
        span = np.array([moment.nodes.start, moment.nodes.stop] if moment else [0, 0], self._leaders.dtype)
        own = slice(*np.searchsorted(self._leaders, span))
        if not moment or own.start == own.stop:
            splats["logit_opacities"] = hidden
            return
        rows, bindings, weights = self.rows[own], self._bindings[own] - moment.nodes.start, self._weights[own]
        nodes = dual_quaternions(self._anchors[:, moment.nodes], moment.positions, moment.rotations)
        at_rest = [splats[name].index_select(0, rows).T.contiguous() for name in ("positions", "quaternions")]
        positions, quaternions = skinned(at_rest[0], at_rest[1], nodes, bindings, weights)
        presence = self._shown(moment.presence[bindings[:, :1]], shot)
        odds_against = torch.exp(-splats["logit_opacities"].index_select(0, rows))
        splats["positions"] = splats["positions"].index_copy(0, rows, positions.T)
        splats["quaternions"] = splats["quaternions"].index_copy(0, rows, quaternions.T)
        faded = torch.log((presence + 1e-9) / (1 - presence + odds_against))
        splats["logit_opacities"] = hidden.index_copy(0, rows, faded)

    def follow(self, parents: Array, geometry: Array) -> None:
        self._motion = self._motion.rows(parents)
        self._index_rows()

    def state(self) -> dict[str, Array]:
        return {name: getattr(self._motion, name) for name in _ROW_FIELDS} | {"paths": self._paths.cpu().numpy().copy()}

    def restore(self, state: dict[str, Array]) -> None:
        self._motion = replace(
            self._motion, moving=state["moving"], bindings=state["bindings"], weights=state["weights"]
        )
        self._paths = self._tensor(state["paths"])
        self._index_rows()

    def attach(self, scene: SplatScene) -> SplatScene:
        positions, rotations = (part.copy() for part in np.split(self._paths.cpu().numpy().T, [3], axis=2))
        return replace(scene, motion=replace(self._motion, positions=positions, rotations=rotations))

    def _shown(self, presence: Tensor, shot: Shot) -> Tensor:
        return presence

    def _tensor(self, values: Array) -> Tensor:
        kind = torch.float32 if values.dtype.kind == "f" else torch.int64
        return torch.tensor(np.ascontiguousarray(values), dtype=kind, device=self._device)

    def _index_rows(self) -> None:
        """In order of their nodes, so that the splats of any moment are one slice."""
        order = np.argsort(self._motion.bindings[:, 0], kind="stable")
        self._leaders = self._motion.bindings[order, 0]
        self.rows, self._bindings, self._weights = (
            self._tensor(getattr(self._motion, name)[order]) for name in _ROW_FIELDS
        )

    def _moment_at(self, frame: float) -> Moment | None:
        motion, life = self._motion, self._paths.shape[1]
        start, stop = np.searchsorted(motion.first_frames, np.array([np.ceil(frame) - life + 1, frame + 1], np.int32))
        frames, *taps = spline_taps(frame - motion.first_frames[start:stop], life)
        shares = np.zeros((2, life, stop - start), np.float32)
        for tap in range(frames.shape[1]):
            shares[:, frames[:, tap], np.arange(stop - start)] += [each[:, tap] for each in taps]
        presence = (shares[1] * motion.presence[start:stop].T).sum(axis=0)
        if not len(shown := np.flatnonzero(presence > 1e-4)):
            return None
        own = slice(shown[0], shown[-1] + 1)
        nodes, (smooth, nearness) = slice(start + own.start, start + own.stop), self._tensor(shares[..., own])
        paths = self._paths[..., nodes].clone().requires_grad_()
        positions, rotations = (paths * smooth).sum(1).split_with_sizes([3, 4])
        rotations = rotations * rotations.square().sum(0).rsqrt()
        return Moment(nodes, paths, nearness, self._tensor(presence[own]), positions, rotations)
