"""What goes into dense depth, and what comes out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.depth.fitting import Fit
from scenewright.core.scene.camera import View


@dataclass(frozen=True, eq=False)
class Frame:
    view: View
    """A pinhole of the picture's size. Depth comes out at that size too."""
    image: Array
    """RGB or RGBA bytes. Transparent pixels get no depth, and give none to other frames."""
    anchors: Array
    """Sparse points (N, 3) in the world. Those that fall in the picture bound the search and scale a prediction."""

    def anchors_in_view(self) -> tuple[Array, Array]:
        """Pixels and depths."""
        pixels, depths = self.view.project(self.anchors)
        inside = self.view.contains(pixels, depths)
        return pixels[inside], depths[inside]

    @cached_property
    def opaque(self) -> Array:
        return self.image[..., 3] > 127 if self.image.shape[2] == 4 else np.ones(self.image.shape[:2], bool)


@dataclass(frozen=True, eq=False)
class DepthMap:
    view: View
    depth: Array
    """Float32 (H, W), along the camera's z axis, and 0 where it is unknown."""
    confidence: Array
    """Float32 (H, W) from 0 to 1, and 0 just where the depth is."""
    fit: Fit | None = None
    """Of the pretrained model's prediction, if there was one."""

    def points(self, stride: int = 1) -> tuple[Array, tuple[Array, Array]]:
        """The known pixels of a grid, in the world, and their rows and columns."""
        rows, columns = (each * stride for each in np.nonzero(self.depth[::stride, ::stride]))
        return self.view.unproject(np.column_stack([columns, rows]) + 0.5, self.depth[rows, columns]), (rows, columns)


def pixel_transfer(view: View, other: View) -> Array:
    """(3, 4): (column, row, 1, 1 / depth) in `view` to (column, row, 1) in `other`, times the ratio of depths."""
    own, others = (each.camera.matrix - [[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]] for each in (view, other))
    relative = others @ (other.cam_from_world @ np.linalg.inv(view.cam_from_world))[:3]
    return np.column_stack([relative[:, :3] @ np.linalg.inv(own), relative[:, 3]]).astype(np.float32)


def values_at(picture: Array, pixels: Array) -> Array:
    values: Array = picture[pixels[:, 1].astype(int), pixels[:, 0].astype(int)]
    return values
