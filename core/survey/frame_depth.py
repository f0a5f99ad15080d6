"""A frame's depth, kept in its photo's own geometry so that it outlives later changes to the lens and the pose."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.depth.frames import DepthMap, values_at
from scenewright.core.project.hdf5 import reading, writing
from scenewright.core.rendering.lens import slopes_of
from scenewright.core.scene.camera import Camera

_LEVELS = 65_535
_MAX_DEPTH = 4.0  # of the anchors' median; farther ground is better seen from elsewhere
_STIFFNESS = np.array([0, *[0.02] * 6])


@lru_cache(maxsize=2)
def rays_of(camera: Camera) -> Array:
    """Float32 (H, W, 2): x / z and y / z at each pixel's centre."""
    pixels = np.mgrid[: camera.height, : camera.width][::-1].reshape(2, -1).T + 0.5
    return slopes_of(camera, pixels).reshape(camera.height, camera.width, 2).astype(np.float32)


@dataclass(frozen=True, eq=False)
class FrameDepth:
    depth: Array
    """Float32, and 0 where it is unknown."""
    confidence: Array
    """Bytes."""
    keypoints: Array
    places: Array
    """Of those anchors (N, 2), as shares of the picture's width and height."""
    anchor_depths: Array
    """As the block had them when the depth was measured or last corrected."""

    @classmethod
    def of(cls, found: DepthMap, camera: Camera, keypoints: Array, places: Array, depths: Array) -> "FrameDepth":
        """`found` is of the photo that `camera` took, undistorted."""
        pinhole = found.view.camera
        focal, centre = np.array([(pinhole.fx, pinhole.fy), (pinhole.cx - 0.5, pinhole.cy - 0.5)], np.float32)
        sources = cv2.split(rays_of(camera) * focal + centre)
        depth, confidence = (
            cv2.remap(each, sources[0], sources[1], cv2.INTER_NEAREST) for each in (found.depth, found.confidence)
        )
        near = depth < _MAX_DEPTH * np.median(depths)
        return cls(depth * near, cv2.convertScaleAbs(confidence * near, alpha=255), keypoints, places, depths)

    @property
    def residuals(self) -> Array:
        """Its depth less each anchor's; NaN where it has none."""
        found = values_at(self.depth, self.places.clip(0, 0.99999) * self.depth.shape[::-1])
        return np.where(found > 0, found - self.anchor_depths, np.nan)

    @property
    def levels(self) -> tuple[Array, float]:
        """The depth as 16 bits, and the length of one step."""
        step = max(float(self.depth.max()), 1e-9) / _LEVELS
        return np.rint(self.depth / np.float32(step)).clip(0, _LEVELS).astype(np.uint16), step

    def corrected(self, keypoints: Array, depths: Array) -> "FrameDepth":
        """Bent smoothly to where its anchors are now. That takes out drift in scale, tilt, and a lens's dome."""
        _, then, now = np.intersect1d(self.keypoints, keypoints, return_indices=True)
        if not len(then):
            return replace(self, depth=0 * self.depth, confidence=0 * self.confidence)
        usual, ratios = np.float32(np.median(self.anchor_depths)), depths[now] / self.anchor_depths[then]
        design = np.column_stack([*_quadratic(*(self.places[then].T - 0.5)), self.anchor_depths[then] / usual - 1])
        errors = ratios - np.median(ratios)
        for _ in range(5):
            weighted = design.T / (1 + (errors / (3 * np.median(np.abs(errors)) + 1e-9)) ** 2)
            terms = np.linalg.solve(weighted @ design + np.diag(_STIFFNESS), weighted @ ratios)
            errors = ratios - design @ terms
        across, down = ((np.arange(side, dtype=np.float32) + 0.5) / side - 0.5 for side in self.depth.shape[::-1])
        *smooth, by_depth = terms.astype(np.float32)
        factor = sum(term * each for term, each in zip(smooth, _quadratic(across, down[:, None]), strict=True))
        depth = (self.depth * (factor + by_depth * (self.depth / usual - 1))).clip(0)
        return FrameDepth(depth, self.confidence, keypoints[now], self.places[then], depths[now])

    def write(self, path: Path) -> None:
        with writing(path) as file:
            file.update(vars(self) | dict(zip(("depth", "step"), self.levels, strict=True)))

    @classmethod
    def read(cls, path: Path) -> "FrameDepth":
        with reading(path) as file:
            arrays = {name: values[()] for name, values in file.items()}
            arrays["depth"] = arrays["depth"] * np.float32(arrays.pop("step"))
        return cls(**arrays)


def disagreement(pairs: list[tuple[FrameDepth, FrameDepth]]) -> float | None:
    """The median difference between two measurements of the same frames."""
    differences = [np.abs(a.depth - b.depth)[(a.depth > 0) & (b.depth > 0)] for a, b in pairs]
    return float(np.median(np.concatenate(differences))) if sum(map(len, differences)) else None


def _quadratic(x: Array, y: Array) -> list[Array]:
    return [np.ones_like(x), x, x * x, y, y * y, x * y]
