"""How much brighter or warmer each photo shows the scene than the others do."""

import cv2
import numpy as np
from scipy.sparse import coo_array, csr_array, eye_array
from scipy.sparse.linalg import lsqr, matrix_power
from scipy.spatial import KDTree

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import unit
from scenewright.core.training.sightings import sighted, thinned
from scenewright.core.training.training_set import TrainingSet

_THUMBNAIL_PX = 64
_POINTS_PER_PHOTO, _MIN_SHARED = 200, 15
_NEAR_RANKS, _FAR_RANKS = (2, 3), (5, 9, 17, 33)  # the far ones keep small errors from adding up along a path
_MIN_COSINE = 0.7
_DAMPING, _SPREAD_STEPS, _REAL_DRIFT = 0.3, 5, 3.0
_DEVIATION_PER_MEDIAN = 1.4826 / 2**0.5  # of one photo, from the differences between two
_BLACK = 8.0  # levels, added before the logarithm


class LightMeter:
    """Compares photos taken from about the same side, at the sparse points that both show."""

    def __init__(self, data: TrainingSet, points: Array) -> None:
        self._views, self._points = data.views, thinned(points)
        self._thumbnails = np.array([_thumbnail(photo) for photo in data.photos])
        self._seen, self._places = [], np.zeros((len(data.views), 6))
        distances = np.ones(len(data.views))
        for index, view in enumerate(data.views):
            rows, depths = sighted(view, self._points)
            self._seen.append(rows[:: 1 + len(rows) // _POINTS_PER_PHOTO])
            distances[index] = np.median(depths) if len(rows) else 1.0
            self._places[index] = *(view.centre + distances[index] * view.rotation[2]), *unit(view.rotation[2])
        self._places[:, :3] /= np.median(distances)

    def log_gains(self, groups: Array) -> Array:
        """(photos, 3). Photos are compared only within their group, whose mean is zero."""
        pairs, ratios = self._compared(groups, _NEAR_RANKS + _FAR_RANKS)
        if not pairs:
            return np.zeros((len(groups), 3))
        at = np.repeat(np.arange(len(pairs)), 2), np.ravel(pairs)
        matrix = coo_array((np.tile([1.0, -1.0], len(pairs)), at), shape=(len(pairs), len(groups))).tocsr()
        return np.column_stack([lsqr(matrix, channel, damp=_DAMPING)[0] for channel in np.transpose(ratios)])

    def surroundings(self, groups: Array) -> csr_array:
        """(photos, photos): it averages over the photos around each. One that compares with none has none."""
        pairs = np.reshape(self._compared(groups, _NEAR_RANKS)[0], (-1, 2)).astype(int)
        links = np.vstack([pairs, pairs[:, ::-1], pairs[:, [0, 0]], pairs[:, [1, 1]]]).T
        weights = 1 / np.bincount(links[0])[links[0]]
        return matrix_power(csr_array((weights, tuple(links)), shape=(len(groups),) * 2), _SPREAD_STEPS)

    def unevenness(self, groups: Array) -> float:
        """The usual log gain between neighbouring photos. A slow drift, which splats can show, counts less."""
        ratios = self._compared(groups, _NEAR_RANKS)[1]
        return _DEVIATION_PER_MEDIAN * float(np.median(np.abs(ratios))) if ratios else 0.0

    def backdrops(self) -> Array:
        """(photos, 3) from 0 to 1: the usual colour of each photo's upper third, which outdoors is the sky's."""
        upper = self._thumbnails[:, : _THUMBNAIL_PX // 3, :, :3]
        return np.asarray(np.median(upper.reshape(len(upper), -1, 3), axis=1) / 255)

    def _compared(self, groups: Array, ranks: tuple[int, ...]) -> tuple[list[tuple[int, int]], list[Array]]:
        """Each photo paired with its neighbours of those ranks, and the median log ratio of each pair's colours."""
        pairs, ratios = [], []
        for members in (np.flatnonzero(groups == group) for group in np.unique(groups)):
            if not (within := [rank for rank in ranks if rank <= len(members)]):
                continue
            neighbours = members[KDTree(self._places[members]).query(self._places[members], within)[1]]
            for index, others in zip(members.tolist(), neighbours, strict=True):
                points = self._points[self._seen[index]]
                own = self._log_colours(index, points)
                for other in others[self._places[others, 3:] @ self._places[index, 3:] > _MIN_COSINE]:
                    differences = own - self._log_colours(other, points)
                    if len(shared := differences[np.isfinite(differences[:, 0])]) >= _MIN_SHARED:
                        pairs.append((index, other))
                        ratios.append(np.sort(shared, axis=0)[len(shared) // 2])
        return pairs, ratios

    def _log_colours(self, index: int, points: Array) -> Array:
        """NaN where the photo does not show a point."""
        view = self._views[index]
        pixels, depths = view.project(points)
        inside = view.contains(pixels, depths)
        columns, rows = (
            (pixels * inside[:, None] * _THUMBNAIL_PX / (view.camera.width, view.camera.height)).astype(int).T
        )
        rgba = self._thumbnails[index, rows, columns]
        return np.where((inside & (rgba[:, 3] == 255))[:, None], np.log(rgba[:, :3] + _BLACK), np.nan)


def drifts(log_gains: Array, surroundings: csr_array) -> bool:
    """Whether the gains' local means vary by more than their jitter alone would make them."""
    means, own = surroundings @ log_gains, eye_array(len(log_gains)) - surroundings
    by_chance = np.var(own @ log_gains) * surroundings.power(2).sum() / own.power(2).sum()
    return bool(np.var(means) > _REAL_DRIFT * by_chance)


def _thumbnail(rgba: Array) -> Array:
    coarse = cv2.resize(rgba, (4 * _THUMBNAIL_PX,) * 2, interpolation=cv2.INTER_NEAREST)
    return cv2.resize(coarse, (_THUMBNAIL_PX,) * 2, interpolation=cv2.INTER_AREA)
