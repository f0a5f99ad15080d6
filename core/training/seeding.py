"""The splats that training starts from."""

import numpy as np
from scipy.spatial import KDTree

from scenewright.core.arrays import Array
from scenewright.core.geometry.ordering import morton_order
from scenewright.core.scene.camera import View
from scenewright.core.scene.splats import Splats

_OPACITY = 0.3
_RADIUS = 0.7
_CELLS_ACROSS = 24
_MAX_FILLED_VIEWS = 200


def seed_splats(
    points: Array, colours: Array, views: list[View], photos: list[Array], limit: int, degree: int
) -> Splats:
    """One round splat per sparse point, and more wherever a photo shows something that has none, such as the sky."""
    random = np.random.default_rng(0)
    kept = random.permutation(len(points))[:limit]
    points, colours = points[kept], colours[kept]
    sparse, fallback_depth = points, _viewing_distance(views)
    for index in random.permutation(len(views))[:_MAX_FILLED_VIEWS]:
        more_points, more_colours = _fill_gaps(views[index], photos[index], points, sparse, fallback_depth, random)
        points, colours = np.concatenate([points, more_points]), np.concatenate([colours, more_colours])
    kept = random.permutation(len(points))[:limit]
    kept = kept[morton_order(points[kept])]
    points, colours = points[kept], colours[kept]

    spacing = KDTree(points).query(points, k=[2, 3, 4], workers=-1)[0].mean(axis=1)
    distance = distance_to_cameras(points, views)
    return Splats.spheres(
        points, (_RADIUS * spacing).clip(1e-3 * distance, 0.05 * distance), colours / 255, _OPACITY, degree
    )


def distance_to_cameras(points: Array, views: list[View]) -> Array:
    distance: Array = KDTree([view.centre for view in views]).query(points, workers=-1)[0]
    return distance + 1e-9


def _viewing_distance(views: list[View]) -> float:
    """How far away the cameras' axes come closest to meeting: the depth to assume where no point says better."""
    centres, axes = np.array([view.centre for view in views]), np.array([view.rotation[2] for view in views])
    across = np.eye(3) - axes[:, :, None] * axes[:, None]
    target = np.linalg.lstsq(across.sum(axis=0), np.einsum("nij,nj->i", across, centres), rcond=1e-2)[0]
    return (
        max(float(np.median(((target - centres) * axes).sum(axis=1))), float(np.linalg.norm(centres.std(axis=0))))
        or 1.0
    )


def _fill_gaps(
    view: View, rgba: Array, points: Array, sparse: Array, fallback_depth: float, random: np.random.Generator
) -> tuple[Array, Array]:
    size = np.array([view.camera.width, view.camera.height])
    cells = np.ceil(size / size.max() * _CELLS_ACROSS).astype(int)
    pixels, depths = view.project(points)
    inside = view.contains(pixels, depths)
    empty = np.ones(cells, bool)
    empty[tuple((pixels[inside] / size * cells).astype(int).T)] = False
    gaps = (np.argwhere(empty) + random.uniform(0.2, 0.8, (empty.sum(), 2))) / cells * size
    samples = rgba[gaps[:, 1].astype(int), gaps[:, 0].astype(int)]
    gaps, samples = gaps[samples[:, 3] > 0], samples[samples[:, 3] > 0]

    known = np.flatnonzero(inside[: len(sparse)])
    if len(known) < 8:
        return view.unproject(gaps, fallback_depth * 2 ** random.uniform(-0.7, 1, len(gaps))), samples[:, :3]
    # Too far is the safer guess: such a splat hides behind the true surface, while a near one floats in front of it.
    apart_px, nearest = KDTree(pixels[known]).query(gaps, k=8)
    gap_depths = depths[known][nearest].max(axis=1) * (1 + _PUSH * apart_px[:, 0] / size.max())
    return view.unproject(gaps, gap_depths), samples[:, :3]


_PUSH = 4
