"""A small network from view direction to colour, behind the splats."""

from collections.abc import Mapping, Set
from dataclasses import replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import look_at, unit
from scenewright.core.rendering.sky import view_rays
from scenewright.core.scene.sky import Sky, SkyEvidence, panorama_directions
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.training.moments import adam_direction, new_moments
from scenewright.core.training.parts import LossPart, Shot
from scenewright.core.training.steering import Attributes, Drawing

_WAVES, _HIDDEN = 24, 32
_LAYERS = ((3 + 2 * _WAVES, _HIDDEN), (_HIDDEN, _HIDDEN), (_HIDDEN, 3))
_FREQUENCIES = np.geomspace(2, 28, _WAVES)  # radians of phase for each radian across the sky
_WAVE_VECTORS = unit(np.sin(np.arange(1, _WAVES + 1)[:, None] * np.sqrt([2, 3, 5]) * 10)) * _FREQUENCIES[:, None]
_ACROSS, _PANORAMA_ROWS = 40, 128
_FIRST_RATE, _LAST_RATE = 0.008, 0.0005
_CLEAR_WEIGHT, _COVER_WEIGHT, _CALM_WEIGHT = 0.05, 0.03, 0.004
_SAMPLED_PIXELS, _CALMED_DIRECTIONS = 3000, 64


class SkyPart(LossPart):
    """Evaluated on a coarse grid. Sure sky is cleared of splats, and what cannot be sky is covered."""

    name = "sky"

    def __init__(
        self,
        evidence: Mapping[str, SkyEvidence],
        up: Array,
        device: str,
        start: Sky | None = None,
        only: Set[str] | None = None,
    ) -> None:
        """`start` is a finished scene's sky, which stays as it is. `only` names the photos that it is the sky of."""
        colours = [each.colour for name in sorted(only or evidence) if (each := evidence[name]).colour is not None]
        # If few of them show any, it may be a sunset's or a night's, which the test by colour takes for buildings.
        self._evidence = {} if only and len(colours) < len(only) / 2 else evidence
        self._device, self._start = device, start
        self._usual = np.mean(colours, axis=0) if colours else np.full(3, 0.8)
        self._sky_from_world = start.sky_from_world if start else look_at(np.zeros(3), up, np.eye(3)[0])[:3, :3]
        self._weights = start.weights.copy() if start else _first_weights(self._usual)
        self._moments = new_moments(len(self._weights))
        self._leaf = self._calm = torch.zeros(0)

    def of_photos(self, names: Set[str], start: Sky | None) -> "SkyPart":
        return SkyPart(self._evidence, self._sky_from_world[2], self._device, start, names)

    def finish(self, drawing: Drawing, shot: Shot) -> Tensor:
        rays = view_rays(shot.view, _ACROSS)
        anywhere = unit(np.random.default_rng(shot.step).normal(size=(_CALMED_DIRECTIONS, 3)))
        self._leaf = self._tensor(self._weights).requires_grad_(not self._start)
        colours = self._colours(self._leaf, np.vstack([rays.reshape(-1, 3), anywhere]) @ self._sky_from_world.T)
        coarse, self._calm = colours[:-_CALMED_DIRECTIONS].T.reshape(3, *rays.shape[:2]), colours[-_CALMED_DIRECTIONS:]
        if evidence := self._evidence.get(shot.view.name):  # else it would learn the houses while they are thin
            share = cv2.resize(evidence.possible.astype(np.float32), rays.shape[1::-1], interpolation=cv2.INTER_AREA)
            coarse = torch.where(torch.as_tensor(share > 0.2, device=self._device), coarse, coarse.detach())
        down, across = map(_enlarging, drawing.alpha.shape, rays.shape[:2], [self._device] * 2)
        return _Behind.apply(drawing.colour, drawing.alpha, down @ (coarse @ across.T))  # type: ignore[no-any-return, no-untyped-call]

    def penalty(self, splats: Attributes, drawing: Drawing, shot: Shot) -> Tensor:
        unseen = _CALM_WEIGHT * (self._calm - self._tensor(self._usual)).abs().mean()  # for where no photo looks
        if not (evidence := self._evidence.get(shot.view.name)):
            return unseen
        places = np.random.default_rng(shot.step).random((2, _SAMPLED_PIXELS))
        cells = tuple((places * np.array(evidence.sure.shape)[:, None]).astype(int))
        weights = _CLEAR_WEIGHT * evidence.sure[cells] - _COVER_WEIGHT * ~evidence.possible[cells]
        rows, columns = torch.as_tensor(
            (places * np.array(drawing.alpha.shape)[:, None]).astype(int), device=self._device
        )
        return unseen + (drawing.alpha[rows, columns] * self._tensor(weights)).mean()

    def update(self, shot: Shot, d_pose: Array) -> None:
        if self._leaf.grad is None:
            return
        rate = _FIRST_RATE ** (1 - shot.progress) * _LAST_RATE**shot.progress
        self._weights += rate * adam_direction(self._moments, self._leaf.grad.cpu().numpy())

    def state(self) -> dict[str, Array]:
        return {"weights": self._weights.copy(), "moments": self._moments.copy()}

    def restore(self, state: dict[str, Array]) -> None:
        self._weights, self._moments = state["weights"].copy(), state["moments"].copy()

    def attach(self, scene: SplatScene) -> SplatScene:
        if self._start:
            return replace(scene, sky=self._start)
        directions = panorama_directions(_PANORAMA_ROWS)
        baked = self._colours(self._tensor(self._weights), directions.reshape(-1, 3)).cpu().numpy().clip(0, 1)
        return replace(scene, sky=Sky(baked.reshape(directions.shape), self._sky_from_world, self._weights.copy()))

    def _colours(self, weights: Tensor, directions: Array) -> Tensor:
        rays = self._tensor(directions)
        phases, heights = rays @ self._tensor(_WAVE_VECTORS.T), self._tensor(np.sqrt(2 / _FREQUENCIES))
        values = torch.cat([rays, phases.sin() * heights, phases.cos() * heights], dim=1)
        layers = torch.split(weights, [size for inputs, outputs in _LAYERS for size in (inputs * outputs, outputs)])
        for number, shape in enumerate(_LAYERS):
            values = torch.addmm(
                layers[2 * number + 1],
                torch.nn.functional.silu(values) if number else values,
                layers[2 * number].view(shape),
            )
        return values

    def _tensor(self, values: Array) -> Tensor:
        return torch.as_tensor(values.astype(np.float32), device=self._device)


class _Behind(torch.autograd.Function):
    """`colour + (1 - alpha) * sky` in few passes over the picture."""

    @staticmethod
    def forward(context: Any, colour: Tensor, alpha: Tensor, sky: Tensor) -> Tensor:
        context.save_for_backward(clear := 1 - alpha, sky)
        return torch.addcmul(colour, clear, sky)

    @staticmethod
    def backward(context: Any, *d_picture: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        (clear, sky), slope = context.saved_tensors, d_picture[0]
        d_alpha = (slope[0] * sky[0]).addcmul_(slope[1], sky[1]).addcmul_(slope[2], sky[2]).neg_()
        return slope, d_alpha, slope * clear


def _first_weights(colour: Array) -> Array:
    """The same colour everywhere."""
    random = np.random.default_rng(0)
    layers = [np.vstack([random.normal(0, shape[0] ** -0.5, shape), np.zeros(shape[1])]) for shape in _LAYERS]
    layers[-1][:-1], layers[-1][-1] = 0, colour
    return np.concatenate([layer.ravel() for layer in layers]).astype(np.float32)


@lru_cache(maxsize=16)
def _enlarging(size: int, coarse: int, device: str) -> Tensor:
    """Linear interpolation as a matrix (size, coarse), whose gradient is far cheaper than `interpolate`'s."""
    places = ((np.arange(size) + 0.5) * coarse / size - 0.5).clip(0, coarse - 1)
    weights = (1 - np.abs(places[:, None] - np.arange(coarse))).clip(0)
    return torch.as_tensor(weights.astype(np.float32), device=device)
