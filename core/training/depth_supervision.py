"""Holds the splats to measured depth, such as LiDAR's or stereo's."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from scenewright.core.arrays import Array
from scenewright.core.scene.camera import Camera, View
from scenewright.core.training.parts import LossPart, Shot
from scenewright.core.training.steering import Attributes, Drawing

_MAX_SAMPLES = 8000  # in a step
_COVER_WEIGHT = 0.3
# Drawn depth is short on a slanted surface by about a splat's size, so while splats are large it would push them back.
_FIRST_SHARE, _FULL_FROM = 0.15, 0.7


class DepthSamples(NamedTuple):
    points_in_cam: Array
    """(N, 3), in the scene's units."""
    confidence: Array
    """(N), from 0 to 1."""

    @classmethod
    def of_map(cls, depth: Array, confidence: Array, camera: Camera, limit: int = 3 * _MAX_SAMPLES) -> "DepthSamples":
        """At most `limit` of a pinhole's pixels. The maps may be of any size; pixels with no depth are passed over."""
        known = np.argwhere(np.isfinite(depth) & (depth > 0) & (confidence > 0))
        rows, columns = np.random.default_rng(0).permutation(known)[:limit].T
        view = View(camera.resized(*depth.shape[::-1]), np.eye(4))
        points = view.unproject(np.column_stack([columns, rows]) + 0.5, depth[rows, columns])
        return cls(points.astype(np.float32), confidence[rows, columns].astype(np.float32))


class DepthSupervision(LossPart):
    """Penalises the relative error of the drawn depth at each sample, and any see-through there."""

    def __init__(self, name: str, samples_of: Callable[[str], DepthSamples | None], weight: float = 0.2) -> None:
        """`samples_of` takes a view's name, and is called at each step."""
        self.name, self.samples_of, self._weight = name, samples_of, weight

    def penalty(self, splats: Attributes, drawing: Drawing, shot: Shot) -> Tensor | None:
        if not (samples := self.samples_of(shot.view.name)):
            return None
        stride = 1 + len(samples.confidence) // _MAX_SAMPLES
        some = slice(np.random.default_rng(shot.step).integers(stride), None, stride)
        view = View(shot.view.camera, np.eye(4))
        pixels, depths = view.project(samples.points_in_cam[some])
        inside = view.contains(pixels, depths)
        if not inside.any():
            return None
        device = drawing.alpha.device
        columns, rows = torch.as_tensor(pixels[inside].T.astype(np.int64), device=device)
        measured, confidence = (
            torch.as_tensor(each[inside].astype(np.float32), device=device)
            for each in (depths, samples.confidence[some])
        )
        alpha = drawing.alpha[rows, columns]
        errors = (drawing.depth[rows, columns] / measured - alpha).abs() + _COVER_WEIGHT * (1 - alpha)
        share = _FIRST_SHARE + (1 - _FIRST_SHARE) * min(1.0, shot.progress / _FULL_FROM) ** 2
        return share * self._weight * (confidence * errors).mean()
