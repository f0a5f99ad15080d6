"""Where to stand for a first look at a scene."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import look_at, unit
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.model import Model
from scenewright.core.scene.splats import Splats

_FEWEST = 30  # points, on a dome and under it
_ROUNDNESS = 1e-3  # of the radius: files round positions by less, and training leaves nothing as round
_AHEAD_COS = 0.87
_SAMPLE = 20_000
_SURROUNDINGS = 0.75  # the share of the splats' area that lies outside their bulk
_BULK, _CLOSE = 1.6, 2.6  # in median distances from the middle


def bounding_sphere(points: Array) -> tuple[Array, float]:
    """Around the bulk of the points, since splat scenes have strays far out."""
    if not len(sample := _sample(points)):
        return np.zeros(3), 1.0
    centre = np.quantile(sample, [0.1, 0.9], axis=0).mean(axis=0)
    return centre, float(np.quantile(np.linalg.norm(sample - centre, axis=1), 0.85)) or 1.0


def overview(points: Array, up: Array, camera: Camera) -> View:
    """From outside the bulk of the points, unless they lie under a sky's dome."""
    centre, radius = bounding_sphere(points)
    distance = 1.55 * radius * 2 * camera.fy / min(camera.height, camera.width)
    return _under_dome(_sample(points), up, camera) or _looking_at(centre, distance, up, camera)


def first_look(splats: Splats, up: Array, camera: Camera) -> View:
    """For splats without cameras: an object from outside, and a place from among its surroundings."""
    sample = Splats(splats.table[:: 1 + len(splats) // _SAMPLE])
    centre = bounding_sphere(sample.positions)[0]
    distances = np.linalg.norm(sample.positions - centre, axis=1)
    # What was far from the cameras is made of a few large splats, which from outside hide the rest.
    areas = np.exp(
        np.sort(sample.log_scales.astype(float))[:, 1:].sum(axis=1) - np.logaddexp(0, -sample.logit_opacities)
    )
    typical = float(np.nanmedian(distances))
    if np.nansum(areas[distances > _BULK * typical]) <= _SURROUNDINGS * np.nansum(areas):
        return overview(splats.positions, up, camera)
    view = _under_dome(_sample(splats.positions), up, camera)
    return view or _looking_at(centre, _CLOSE * typical, up, camera)


def _looking_at(centre: Array, distance: float, up: Array, camera: Camera) -> View:
    ahead = np.eye(3)[2 if abs(up[2]) < 0.7 else 1]
    return View(camera, look_at(centre + distance * (0.35 * up - ahead), centre, up), "overview")


def _under_dome(points: Array, up: Array, camera: Camera) -> View | None:
    """An exported sky is centred on a camera, so a file without cameras is seen from there, towards most of it."""
    if len(points) < 2 * _FEWEST:
        return None
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    distances = np.linalg.norm(points - middle, axis=1)
    is_far = distances > 0.6 * distances.max()
    if not _FEWEST <= is_far.sum() <= len(points) - _FEWEST:
        return None
    shell = points[is_far] - middle
    centre = np.linalg.lstsq(np.column_stack([2 * shell, np.ones(len(shell))]), np.square(shell).sum(axis=1))[0][:3]
    radii = np.linalg.norm(shell - centre, axis=1)
    if radii.std() > _ROUNDNESS * radii.mean():
        return None
    centre, rays = centre + middle, unit(points[~is_far] - middle - centre)
    rays = rays[:: 1 + len(rays) // 1000]
    together = rays @ rays.T > _AHEAD_COS
    ahead = rays[together[together.sum(axis=1).argmax()]].mean(axis=0)
    return View(camera, look_at(centre, centre + ahead, up), "overview")


def _sample(points: Array) -> Array:
    sample = points[:: 1 + len(points) // _SAMPLE].astype(float)
    finite: Array = sample[np.isfinite(sample).all(axis=1)]
    return finite


def site_view(model: Model, centres: Array, points: Array, camera: Camera) -> View:
    """From above and behind the cameras, with them and most of what they see in the picture."""
    middle, radius = bounding_sphere(points if len(points) else centres)
    middle = (middle + bounding_sphere(centres)[0]) / 2
    most, nearly_all = np.quantile(np.linalg.norm(centres - middle, axis=1), [0.75, 0.98])
    radius = max(0.7 * radius, min(nearly_all, 1.8 * most))  # a few far cameras would shrink the rest to a dot
    first = model.views[len(model.views) // 2]
    ahead = unit(np.cross(model.up, first.rotation[0]))
    distance = 1.2 * radius * 2 * camera.fy / min(camera.height, camera.width)
    return View(camera, look_at(middle + distance * (0.6 * model.up - 0.8 * ahead), middle, model.up))


def typical_view(views: list[View]) -> View:
    """The photo's viewpoint that is most central among them, where splats are at their best."""
    views = views[:: 1 + len(views) // 500]
    centres = np.array([view.centre for view in views])
    places = np.hstack([centres / bounding_sphere(centres)[1], [view.rotation[2] for view in views]])
    return views[int(np.linalg.norm(places[:, None] - places, axis=2).sum(axis=1).argmin())]
