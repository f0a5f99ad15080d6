"""Where to stand for a first look at a scene."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import look_at, unit
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.model import Model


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
    distance = 1.55 * radius * 2 * camera.fy / min(camera.height, camera.width)
    return View(camera, look_at(centre + distance * (0.35 * up - ahead), centre, up), "overview")


def site_view(model: Model, centres: Array, points: Array, camera: Camera) -> View:
    """From above and behind the cameras, with them and most of what they see in the picture."""
    middle, radius = bounding_sphere(points if len(points) else centres)
    middle = (middle + bounding_sphere(centres)[0]) / 2
    radius = max(0.7 * radius, float(np.quantile(np.linalg.norm(centres - middle, axis=1), 0.98)))
    first = model.views[len(model.views) // 2]
    ahead = unit(np.cross(model.up, first.rotation[0]))
    distance = 1.2 * radius * 2 * camera.fy / min(camera.height, camera.width)
    return View(camera, look_at(middle + distance * (0.6 * model.up - 0.8 * ahead), middle, model.up))


def typical_view(model: Model) -> View:
    """The photo's viewpoint that is most central among them, where splats are at their best."""
    views = model.views[:: 1 + len(model.views) // 500]
    centres = np.array([view.centre for view in views])
    places = np.hstack([centres / bounding_sphere(centres)[1], [view.rotation[2] for view in views]])
    return views[int(np.linalg.norm(places[:, None] - places, axis=2).sum(axis=1).argmin())]
