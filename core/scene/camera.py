"""Cameras and views, in COLMAP's conventions: x right, y down, z forward, first pixel centre at (0.5, 0.5)."""

from dataclasses import dataclass, replace

import numpy as np

from scenewright.core.arrays import Array


@dataclass(frozen=True)
class Camera:
    """Intrinsics. `distortion` holds OpenCV's coefficients (k1 k2 p1 p2 k3 k4 k5 k6; fisheye: k1 to k4)."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    fisheye: bool = False

    @classmethod
    def from_fov(cls, width: int, height: int, vertical_fov_deg: float) -> "Camera":
        focal = float(height / 2 / np.tan(np.radians(vertical_fov_deg) / 2))
        return cls(width, height, focal, focal, width / 2, height / 2)

    @property
    def matrix(self) -> Array:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    @property
    def is_pinhole(self) -> bool:
        return not self.fisheye and not any(self.distortion)

    def resized(self, width: int, height: int) -> "Camera":
        x, y = width / self.width, height / self.height
        return replace(self, width=width, height=height, fx=self.fx * x, fy=self.fy * y, cx=self.cx * x, cy=self.cy * y)

    def scaled(self, factor: float) -> "Camera":
        return self.resized(max(1, round(self.width * factor)), max(1, round(self.height * factor)))


@dataclass(frozen=True, eq=False)
class View:
    """A camera at a pose. `cam_from_world` is a rigid 4x4 matrix; `name` is its photo's, if it has one."""

    camera: Camera
    cam_from_world: Array
    name: str = ""
    time_s: float | None = None
    """When it looks, on the clock of a scene that moves."""
    look: float | None = None
    """A position along the looks of a scene that has some. A fraction blends two."""

    @property
    def rotation(self) -> Array:
        return self.cam_from_world[:3, :3]

    @property
    def centre(self) -> Array:
        centre: Array = -self.rotation.T @ self.cam_from_world[:3, 3]
        return centre

    def to_cam(self, points_in_world: Array) -> Array:
        points_in_cam: Array = points_in_world @ self.rotation.T + self.cam_from_world[:3, 3]
        return points_in_cam

    def project(self, points_in_world: Array) -> tuple[Array, Array]:
        """Pixels (N, 2), lens distortion aside, and depths (N). A pixel means nothing unless its depth is positive."""
        scaled = self.to_cam(points_in_world) @ self.camera.matrix.T
        return scaled[:, :2] / np.maximum(scaled[:, 2:], 1e-9), scaled[:, 2]

    def unproject(self, pixels: Array, depths: Array) -> Array:
        """The inverse of `project`."""
        rays = np.column_stack([pixels, np.ones(len(pixels))]) @ np.linalg.inv(self.camera.matrix).T
        points_in_world: Array = (rays * depths[:, None]) @ self.rotation + self.centre
        return points_in_world

    def contains(self, pixels: Array, depths: Array) -> Array:
        """Which of the points that `project` returned lie in the picture."""
        inside: Array = (depths > 0) & ((pixels >= 0) & (pixels < (self.camera.width, self.camera.height))).all(axis=1)
        return inside
