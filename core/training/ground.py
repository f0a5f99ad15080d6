"""Keeps the splats on the ground flat, aligned and opaque, so that a road holds up from beside the driven line."""

import numpy as np
import torch
from torch import Tensor

from scenewright.core.arrays import Array
from scenewright.core.geometry.similarity import Similarity
from scenewright.core.geometry.terrain import Terrain, cell_keys
from scenewright.core.scene.splats import LOG_SCALE, Splats
from scenewright.core.training.parts import LossPart, Shot
from scenewright.core.training.steering import Attributes, Drawing

_EVERY = 4  # steps: it has to fetch all the splats' geometry
_MAX_SPLATS, _REACH_M, _SLICE_M = 8000, 30.0, np.array([2.0, 1.0])  # across the view, and along its depth
_THIN_M = 0.01
_SPREAD_WEIGHT, _TILT_WEIGHT, _THICKNESS_WEIGHT, _OPACITY_WEIGHT = 0.5, 0.05, 0.5, 0.004


class GroundPrior(LossPart):
    """Heights and the vertical are those of the local patch, so slopes survive. Patches at kerbs are left alone."""

    name = "ground"

    def __init__(self, terrain: Terrain, terrain_from_world: Similarity, splats: Splats | None = None) -> None:
        """`splats` are those of a finished scene that is trained on."""
        self._terrain, self._frame = terrain, terrain_from_world
        self._normals = (terrain.normals @ terrain_from_world.rotation).astype(np.float32)
        self._middles = terrain_from_world.inverse().apply(terrain.middles).astype(np.float32)
        self._rows = self._patches = np.zeros(0, int)
        if splats:
            self.begin(splats)

    def begin(self, splats: Splats) -> None:
        self.follow(np.arange(len(splats)), splats.table)

    def follow(self, parents: Array, geometry: Array) -> None:
        patches = self._terrain.patches_of(self._frame.apply(geometry[:, :LOG_SCALE]))
        self._rows = np.flatnonzero(patches >= 0)
        self._patches = patches[self._rows]

    def penalty(self, splats: Attributes, drawing: Drawing, shot: Shot) -> Tensor | None:
        if shot.step % _EVERY:
            return None
        view, metres = shot.view, self._frame.scale
        pixels, depths = view.project(self._middles)
        shown = np.flatnonzero((view.contains(pixels, depths) & (depths * metres < _REACH_M))[self._patches])
        if not len(shown):
            return None
        shown = shown[shot.step // _EVERY % (stride := 1 + len(shown) // _MAX_SPLATS) :: stride]
        patches = self._patches[shown]
        keys = cell_keys(view.to_cam(self._middles[patches])[:, ::2] * metres, _SLICE_M)
        _, slice_of, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        rows, slices, counts, normals, middles = (
            torch.as_tensor(each, device=drawing.alpha.device)
            for each in (self._rows[shown], slice_of, sizes, self._normals[patches], self._middles[patches])
        )
        positions, quaternions, log_scales, logits = (
            splats.stored(name).index_select(0, rows)
            for name in ("positions", "quaternions", "log_scales", "logit_opacities")
        )
        heights = ((positions - middles) * normals).sum(dim=1) * metres
        means = heights.new_zeros(len(counts)).index_add(0, slices, heights.detach()) / counts
        thinnest, axes = log_scales.min(dim=1)
        upright = _in_own_axes(quaternions, normals).gather(1, axes[:, None])
        return (
            _SPREAD_WEIGHT * (heights - means[slices]).abs().mean()
            + _TILT_WEIGHT * (1 - upright.abs()).mean()
            + _THICKNESS_WEIGHT * (thinnest.exp() * metres - _THIN_M).relu().mean()
            + _OPACITY_WEIGHT * (1 - logits.sigmoid()).mean()
        )

    def state(self) -> dict[str, Array]:
        return {"rows": self._rows, "patches": self._patches}

    def restore(self, state: dict[str, Array]) -> None:
        self._rows, self._patches = state["rows"], state["patches"]


def _in_own_axes(quaternions: Tensor, vectors: Tensor) -> Tensor:
    scalar, axis = torch.split(torch.nn.functional.normalize(quaternions, dim=1), [1, 3], dim=1)
    twice = 2 * torch.cross(vectors, axis, dim=1)
    return vectors + scalar * twice + torch.cross(twice, axis, dim=1)
