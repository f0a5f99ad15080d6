"""The splats that training starts from."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import cv2
import numpy as np
from scipy.spatial import KDTree

from scenewright.core.arrays import Array
from scenewright.core.geometry.ordering import morton_order
from scenewright.core.scene.camera import View
from scenewright.core.scene.splats import Splats
from scenewright.core.training.training_set import TrainingSet

_OPACITY = 0.3
_RADIUS = 0.7  # of the spacing between points
_CELLS_ACROSS = 28
_MAX_FILLED_VIEWS, _WITNESSES = 200, 32
_THUMBNAIL_PX, _KEPT_THUMBNAILS = 96, 1000
# Depths to try, as multiples of the nearby points', and the grey levels that each must win by. Too far is the safer
# error: such a splat hides behind the true surface, while a near one floats in front of it.
_DEPTH_FACTORS = np.array([0.5, 0.7, 0.85, 1, 1.25, 1.7, 3, 6, 20])
_HANDICAPS = np.array([12, 9, 6, 3, 0, 2, 4, 4, 4])
_MAX_DIFFERENCE, _UNSEEN_DIFFERENCE = 40.0, 15.0  # grey levels


def seed_splats(
    points: Array,
    colours: Array,
    data: TrainingSet,
    limit: int,
    degree: int,
    unseeded: Sequence[Callable[[int], Array]] = (),
) -> Splats:
    """One round splat per sparse point, and more wherever a photo shows something that has none, such as the sky.

    Each of `unseeded` gives a mask for a view's index, of where to add none.
    """
    random, views = np.random.default_rng(0), data.views
    kept = random.permutation(len(points))[: limit * 3 // 4]
    points, colours = points[kept], colours[kept]
    filler = _GapFiller(points, views, data.photos, random)
    for index in random.permutation(len(views))[:_MAX_FILLED_VIEWS]:
        more_points, more_colours = filler.fill(index, points, [mask_of(index) for mask_of in unseeded])
        points, colours = np.concatenate([points, more_points]), np.concatenate([colours, more_colours])
    kept = random.permutation(len(points))[:limit]
    kept = kept[morton_order(points[kept])]
    points, colours = points[kept], colours[kept]

    distance = distance_to_cameras(points, views)
    radii = _RADIUS * KDTree(points).query(points, k=[2, 3, 4], workers=-1)[0].mean(axis=1)
    return Splats.spheres(points, radii.clip(1e-3 * distance, 0.05 * distance), colours / 255, _OPACITY, degree)


def distance_to_cameras(points: Array, views: list[View]) -> Array:
    distance: Array = KDTree([view.centre for view in views]).query(points, workers=-1)[0]
    return distance + 1e-9


class _GapFiller:
    def __init__(self, sparse: Array, views: list[View], photos: Sequence[Array], random: np.random.Generator) -> None:
        self._sparse_count, self._views, self._random = len(sparse), views, random
        size = _THUMBNAIL_PX, _THUMBNAIL_PX
        self._thumbnail = lru_cache(_KEPT_THUMBNAILS)(
            lambda at: cv2.resize(photos[at], size, interpolation=cv2.INTER_AREA)
        )
        self._centres = np.array([view.centre for view in views])
        self._to_thumbnails = np.array(
            [v.camera.resized(*size).matrix @ v.cam_from_world[:3] for v in views], np.float32
        )
        self._usual_depth = self._viewing_distance()

    def fill(self, index: int, points: Array, unseeded: list[Array]) -> tuple[Array, Array]:
        """Points and colours for the cells of a photo that none of `points`, the sparse ones first, falls in."""
        view = self._views[index]
        size = np.array([view.camera.width, view.camera.height])
        cells = np.ceil(size / size.max() * _CELLS_ACROSS).astype(int)
        pixels, depths = view.project(points)
        inside = view.contains(pixels, depths)
        empty = np.ones(cells, bool)
        empty[tuple((pixels[inside] / size * cells).astype(int).T)] = False
        places = (np.argwhere(empty) + self._random.uniform(0.2, 0.8, (empty.sum(), 2))) / cells
        rgba = self._thumbnail(int(index))[tuple((places[:, ::-1] * _THUMBNAIL_PX).astype(int).T)]
        wanted = rgba[:, 3] > 127
        for mask in unseeded:
            wanted &= mask[tuple((places[:, ::-1] * mask.shape).astype(int).T)] == 0
        gaps, colours = places[wanted] * size, rgba[wanted, :3]

        known = np.flatnonzero(inside[: self._sparse_count])
        guesses = self._usual_depth * self._random.uniform(0.9, 1.1, len(gaps))
        if len(known) >= 5:
            guesses = np.median(depths[known][KDTree(pixels[known]).query(gaps, k=5)[1]], axis=1)
        candidates = np.array([view.unproject(gaps, guesses * factor) for factor in _DEPTH_FACTORS])
        best = (self._disagreement(index, candidates, colours) + _HANDICAPS[:, None]).argmin(axis=0)
        return candidates[best, np.arange(len(gaps))], colours

    def _disagreement(self, index: int, candidates: Array, colours: Array) -> Array:
        """How far other photos' colours are from a point's. A piece of sky put too near fails this, and would float."""
        nearest = np.argsort(np.square(self._centres - self._centres[index]).sum(axis=1))[1 : 3 * _WITNESSES]
        others = self._random.permutation(nearest)[:_WITNESSES]
        flat, matrices = candidates.reshape(-1, 3).T.astype(np.float32), self._to_thumbnails[others]
        x, y, z = (matrices[..., :3] @ flat + matrices[..., 3:]).transpose(1, 0, 2)
        witness, point = np.nonzero((x > 0) & (y > 0) & (np.maximum(x, y) < (_THUMBNAIL_PX - 0.01) * z))
        rows, columns = ((each[witness, point] / z[witness, point]).astype(int) for each in (y, x))
        thumbnails = np.array([*map(self._thumbnail, [*others.tolist(), int(index)])])  # its own, so never none
        seen = thumbnails[witness, rows, columns, :3].astype(np.float32)
        differences = np.minimum(np.abs(seen - colours[point % max(len(colours), 1)]).mean(axis=1), _MAX_DIFFERENCE)
        sums, counts = (np.bincount(point, weights, flat.shape[1]) for weights in (differences, None))
        means: Array = (sums + _UNSEEN_DIFFERENCE) / (counts + 1)
        return means.reshape(candidates.shape[:2])

    def _viewing_distance(self) -> float:
        """How far away the cameras' axes come closest to meeting: the depth to assume where no point says better."""
        axes, offsets = np.array([view.rotation[2] for view in self._views]), self._centres - self._centres.mean(axis=0)
        across = np.eye(3) - axes[:, :, None] * axes[:, None]
        target = np.linalg.lstsq(across.sum(axis=0), np.einsum("nij,nj->i", across, offsets), rcond=1e-2)[0]
        spread = float(np.linalg.norm(offsets.std(axis=0)))
        return max(float(np.median(((target - offsets) * axes).sum(axis=1))), spread) or 1.0
