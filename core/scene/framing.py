"""A first look at a scene that comes without cameras."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import look_at
from scenewright.core.scene.camera import Camera, View


def bounding_sphere(points: Array) -> tuple[Array, float]:
    """Around the bulk of the points, since splat scenes have strays far out."""
    sample = points[:: 1 + len(points) // 20_000].astype(float)
    sample = sample[np.isfinite(sample).all(axis=1)]
    if not len(sample):
        return np.zeros(3), 1.0
    centre = np.quantile(sample, [0.1, 0.9], axis=0).mean(axis=0)
    return centre, float(np.quantile(np.linalg.norm(sample - centre, axis=1), 0.85)) or 1.0


def overview(points: Array, up: Array, camera: Camera) -> View:
    centre, radius = bounding_sphere(points)
    ahead = np.eye(3)[2 if abs(up[2]) < 0.7 else 1]
    distance = 1.25 * radius * 2 * camera.fy / camera.height
    return View(camera, look_at(centre + distance * (0.35 * up - ahead), centre, up), "overview")
