"""Tie points for poses that came without any. The matches owe nothing to the poses, which are held."""

from collections.abc import Mapping

import numpy as np
import pycolmap
from scipy.spatial.distance import cdist

from scenewright.core.arrays import Array
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.geometry.components import component_labels
from scenewright.core.geometry.poses import unit
from scenewright.core.scene.matches import Pair
from scenewright.core.verification.bundle import Bundle, grouped
from scenewright.core.verification.parts import spread_over

_RUNS, _RUN_PHOTOS, _NEIGHBOURS = 3, 48, 5
_STILL = 1e-4  # of the cameras' spread: a shorter baseline gives no depth
_MIN_ANGLE = np.radians(1)
_STRAY, _STRAY_PX = 3, 2.0  # times the median error in its photo, and at least
_ROUNDS = 5


def pairs_to_match(bundle: Bundle) -> list[Pair]:
    """Each photo with its nearest by place and direction, and with the next by name. Of a large model, a few parts."""
    step = _STILL * np.linalg.norm(bundle.centres.std(axis=0)) or 1.0
    forwards, places = bundle.rotations[:, 2], (bundle.centres - bundle.centres[0]) / step
    # One frame stands for all those of a camera that does not move.
    distinct = np.sort(np.unique(np.hstack([places, 100 * forwards]).round(), axis=0, return_index=True)[1])
    pairs, along = set[Pair](), distinct[np.argsort(places[distinct, places.std(axis=0).argmax()], kind="stable")]
    for seed in along[spread_over(len(distinct), 2 * _RUNS + 1)[1::2]]:
        near = np.argsort(np.linalg.norm(places[distinct] - places[seed], axis=1), kind="stable")
        photos = np.sort(distinct[near[: _RUN_PHOTOS if len(distinct) > _RUNS * _RUN_PHOTOS else None]])
        distances = cdist(places[photos], places[photos])
        distances[distances < 1] = np.inf
        costs = distances * np.exp(2 * np.arccos((forwards[photos] @ forwards[photos].T).clip(-1, 1)))
        for a, nearest in enumerate(np.argsort(costs, axis=1)[:, :_NEIGHBOURS].tolist()):
            others = (b for b in (*nearest, min(a + 1, len(photos) - 1)) if np.isfinite(costs[a, b]))
            pairs.update((int(photos[min(a, b)]), int(photos[max(a, b)])) for b in others)
    return sorted(pairs)


def add_points(
    model: Reconstruction, bundle: Bundle, keypoints: Mapping[int, Array], matches: Mapping[Pair, Array]
) -> None:
    """Photos go by their place in `bundle`. Strays are judged within each photo, so a wrong pose keeps its errors."""
    firsts = dict(zip(keypoints, np.cumsum([0, *map(len, keypoints.values())]).tolist(), strict=False))
    photo = np.repeat(list(keypoints), list(map(len, keypoints.values())))
    cameras = {index: bundle.cameras[bundle.camera_of[index]] for index in keypoints}
    rays = np.vstack(
        [cameras[at].cam_ray_from_img(own).reshape(-1, 3) @ bundle.rotations[at] for at, own in keypoints.items()]
    )
    edges = np.vstack([each.astype(np.int64) + np.array([firsts[a], firsts[b]]) for (a, b), each in matches.items()])
    track = component_labels(len(photo), edges).astype(np.int64)
    places, counts = np.unique(track * len(bundle.names) + photo, return_counts=True)
    rows = np.flatnonzero(np.isfinite(rays).all(axis=1) & ~np.isin(track, places[counts > 1] // len(bundle.names)))
    for last in False, True:
        rows = rows[_is_wide(track[rows], rays[rows])]
        point = np.unique(track[rows], return_inverse=True)[1]
        positions, angles = _triangulated(point, bundle.centres[photo[rows]], rays[rows])
        if not last:
            errors, kept = angles * bundle.focals[photo[rows]], np.zeros(len(rows), bool)
            for own in filter(len, grouped(photo[rows], len(bundle.names))):
                kept[own] = errors[own] <= max(_STRAY * np.median(errors[own]), _STRAY_PX * bundle.pixel_scale)
            rows = rows[kept]

    model.delete_all_points2D_and_points3D()
    for index, own in keypoints.items():
        model.image(bundle.image_ids[index]).points2D = pycolmap.Point2DList(list(map(pycolmap.Point2D, own)))
    elements = [
        pycolmap.TrackElement(bundle.image_ids[index], row - firsts[index])
        for row, index in zip(rows.tolist(), photo[rows].tolist(), strict=True)
    ]
    for position, own in zip(positions, grouped(point, len(positions)), strict=True):
        model.add_point3D(position, pycolmap.Track([elements[row] for row in own.tolist()]))


def _sums(point: Array, values: Array) -> Array:
    sums = np.zeros((point.max(initial=-1) + 1, *values.shape[1:]))
    np.add.at(sums, point, values)
    return sums


def _is_wide(track: Array, rays: Array) -> Array:
    """By observation, whether its track's rays differ enough to meet anywhere."""
    offsets = np.linalg.norm(rays - unit(_sums(track, rays))[track], axis=1)
    return np.isin(track, track[offsets > _MIN_ANGLE / 2])


def _triangulated(point: Array, centres: Array, rays: Array) -> tuple[Array, Array]:
    """The points nearest to their rays by angle, robustly, and by observation the angle that is left."""
    across, weights = np.eye(3) - rays[:, :, None] * rays[:, None], np.ones(len(rays))
    for _ in range(_ROUNDS):
        weighted = across * weights[:, None, None]
        positions = np.linalg.solve(_sums(point, weighted), _sums(point, weighted @ centres[..., None]))[..., 0]
        offsets = positions[point] - centres
        angles = np.linalg.norm(unit(offsets) - rays, axis=1)
        weights = 1 / np.square(offsets).sum(axis=1).clip(1e-12) / np.maximum(angles, 1e-3)
        weights = (weights / _sums(point, weights)[point]).clip(1e-6)
    return positions, angles
