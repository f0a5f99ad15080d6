"""What every renderer agrees on, and what it returns."""

from dataclasses import dataclass

import numpy as np

from scenewright.core.arrays import Array

# The conventions of 3DGS as gsplat implements them, so that a scene looks the same in other viewers.
NEAR = 0.01
DILATION_PX2 = 0.3
MIN_ALPHA = 1 / 255
MAX_ALPHA = 0.999
FRUSTUM_MARGIN = 0.15
"""How far outside the picture, as a share of its size, the perspective Jacobian stops growing."""
MAX_SLOPE = 3.0
"""Splats whose centres are further off the axis than this are not drawn. Beside the camera the linearised projection
fails, and they would veil the whole picture. Web viewers cull them too; gsplat does not, so it is told to."""

_NEAR_TO_FAR = np.array([[255, 250, 220], [255, 200, 90], [235, 100, 80], [140, 50, 140], [40, 40, 110], [8, 12, 40]])
DEPTH_COLOURS = np.column_stack(
    [np.interp(np.linspace(0, 1, 1024), [0.15, 0.35, 0.47, 0.58, 0.72, 1], channel) for channel in _NEAR_TO_FAR.T / 255]
).astype(np.float32)
"""RGB for depth / (depth + unit) from 0 to 1, where the unit is the distance to what is being looked at."""


@dataclass(frozen=True, eq=False)
class Picture:
    """Float32 planes (5, H, W): red, green, blue and depth, each blended over zero, then alpha."""

    planes: Array

    @property
    def rgb(self) -> Array:
        """(H, W, 3) bytes."""
        import cv2  # the window reads this module's constants before it is up

        rgb: Array = cv2.merge([cv2.convertScaleAbs(np.maximum(plane, 0), alpha=255) for plane in self.planes[:3]])
        return rgb

    @property
    def alpha(self) -> Array:
        alpha: Array = self.planes[4]
        return alpha

    @property
    def depth(self) -> Array:
        """Mean depth along the camera's axis of what covers each pixel, and 0 where nothing does."""
        depth: Array = self.planes[3] / np.maximum(self.alpha, 1e-6)
        return depth
