"""Learns each look: a tint of the whole scene, and on top of it a change of colour for each splat."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from scenewright.core.arrays import Array
from scenewright.core.scene.looks import Looks, shares_of
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats
from scenewright.core.training.look_groups import MIN_PHOTOS
from scenewright.core.training.moments import adam_direction, new_moments
from scenewright.core.training.parts import LossPart, Shot
from scenewright.core.training.steering import Attributes

_FIRST_RATE, _LAST_RATE = 0.06, 0.008
_FIRST_TINT_RATE, _LAST_TINT_RATE = 0.02, 0.0005
_BETA2 = 0.97
_TINT_STRIDE = 7  # so few numbers need only a sample of the splats
_GAINS_AND_OFFSETS = 6


class LooksPart(LossPart):
    """A step touches one look's changes only, so it costs the same however many looks there are.

    The tint carries a look to the splats that none of its photos shows. A finished scene has it baked in.
    """

    name = "looks"
    _changes: Tensor
    """(looks, splats, 3), added to the constant harmonic."""
    _squares: Tensor

    def __init__(self, names: list[str], photo_counts: Array, device: str, start: Looks | None = None) -> None:
        self._names, self._detailed, self._device, self._start = tuple(names), photo_counts >= MIN_PHOTOS, device, start
        self._tints = np.zeros((len(names), _GAINS_AND_OFFSETS))
        self._moments = new_moments(len(names), _GAINS_AND_OFFSETS)
        self._step: tuple[int, Tensor, Tensor] | None = None
        self._hold(np.einsum("kf,nfc->knc", start.codes, start.features) if start else np.zeros((len(names), 0, 3)))

    def begin(self, splats: Splats) -> None:
        self._hold(np.zeros((len(self._names), len(splats), 3), np.float32))

    def pose(self, splats: Attributes, shot: Shot) -> None:
        (look, share), *others = shares_of(shot.view.look, len(self._names))
        change = self._changes[look].detach()
        for other, its_share in others:  # a view that repair made up can lie between two looks
            change = share * change + its_share * self._changes[other]
        self._step = look, splats["colours"].detach(), change.requires_grad_(not others)
        gains, offsets = self._tensor(self._tints[look]).split(3)  # type: ignore[no-untyped-call]
        splats["colours"] = torch.addmm(offsets, splats["colours"], torch.diag(1 + gains)) + change

    def update(self, shot: Shot, d_pose: Array) -> None:
        assert self._step
        look, colours, change = self._step
        if (slope := change.grad) is None:
            return
        if not self._start:
            some = slice(shot.step % _TINT_STRIDE, None, _TINT_STRIDE)
            d_tint = torch.cat([(slope[some] * colours[some]).sum(0), slope[some].sum(0)]).cpu().numpy()
            rate = _FIRST_TINT_RATE ** (1 - shot.progress) * _LAST_TINT_RATE**shot.progress
            self._tints[look] += rate * adam_direction(self._moments[look], d_tint)
            self._tints -= self._tints.mean(axis=0)
        if self._detailed[look]:
            # All looks share the second moment, so a look that barely shows a splat barely moves it.
            rate = _FIRST_RATE ** (1 - shot.progress) * _LAST_RATE**shot.progress
            self._squares.lerp_(squares := slope.square(), squares.sign().mul_(1 - _BETA2))
            self._changes[look].addcdiv_(slope, self._squares.add(1e-30).sqrt_(), value=-rate)

    def follow(self, parents: Array, geometry: Array) -> None:
        rows = torch.as_tensor(parents, device=self._device)
        self._changes, self._squares = self._changes.index_select(1, rows), self._squares.index_select(0, rows)

    def state(self) -> dict[str, Array]:
        per_splat = {"changes": self._changes.cpu().numpy(), "squares": self._squares.cpu().numpy()}
        return {
            name: each.copy() for name, each in (per_splat | {"tints": self._tints, "moments": self._moments}).items()
        }

    def restore(self, state: dict[str, Array]) -> None:
        self._changes, self._squares = self._tensor(state["changes"]), self._tensor(state["squares"])
        self._tints, self._moments = state["tints"].copy(), state["moments"].copy()

    def attach(self, scene: SplatScene) -> SplatScene:
        gains, offsets = np.split(self._tints.astype(np.float32), 2, axis=1)
        features = scene.splats.harmonics[:, :1] * gains + offsets + self._changes.cpu().numpy().swapaxes(0, 1)
        return replace(scene, looks=Looks(self._names, np.eye(len(self._names), dtype=np.float32), features))

    def _hold(self, changes: Array) -> None:
        self._changes = self._tensor(changes).contiguous()
        self._squares = torch.zeros_like(self._changes[0])

    def _tensor(self, values: Array) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self._device)
