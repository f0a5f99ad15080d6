"""Finds floaters: splats that hang in the air by themselves, or that only a photo or two show.

Either makes a splat a suspect. It is a floater if the training views see past it, and their photos do not miss it.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from scenewright.core.arrays import Array
from scenewright.core.cleanup.steps import Strength
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.rendering.cpu.blending import D_RED
from scenewright.core.rendering.cpu.blocks import to_blocks
from scenewright.core.rendering.cpu.projection import Projector
from scenewright.core.rendering.cpu.rasteriser import Rasteriser
from scenewright.core.rendering.lens import pinhole_for, undistort
from scenewright.core.rendering.picture import DILATION_PX2, Picture
from scenewright.core.rendering.posing import splats_at
from scenewright.core.rendering.sky import sky_colours
from scenewright.core.scene.camera import View
from scenewright.core.scene.framing import bounding_sphere
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats

PhotoOf = Callable[[View], Array | None]
"""A view's photo at its camera's size, as RGB or RGBA bytes, if it can be had."""


class _Limits(NamedTuple):
    cells: int
    """Across the scene's radius. A gap of one cell sets a cluster apart."""
    cluster_share: float
    """Of all splats: a cluster with more is a thing in its own right."""
    witnesses: float
    """A splat that fewer views share is a suspect."""
    depth_share: float
    """A view sees past a splat that is nearer than this share of the way to what is behind it."""
    loss: float
    """The squared error that the photos may gain where a splat showed, on average."""


_LIMITS = {
    Strength.GENTLE: _Limits(28, 0.001, 1.5, 0.65, -0.002),
    Strength.NORMAL: _Limits(40, 0.003, 2.5, 0.8, 0.0),
    Strength.STRONG: _Limits(48, 0.006, 4.0, 0.9, 0.002),
}
_REACH = 2  # in radii; beyond it lie the backdrop and the sky, which are sparse by nature
_PIXELS, _MAX_VIEWS = 32_000, 200
_MIN_VIEWS = 8  # with fewer, everything has few witnesses
_SOLID = 0.9


def find_floaters(
    scene: SplatScene, views: Sequence[View], photo_of: PhotoOf, strength: Strength, reporter: Reporter = SILENT
) -> Array:
    """A mask. `views` are those that were trained on. Splats that move are never floaters."""
    limits, still = _LIMITS[strength], np.ones(len(scene.splats), bool)
    if scene.motion:
        still[scene.motion.moving] = False
    if not views or not still.any():  # nothing can clear a suspect, so only the plainest cases count
        return _detached(scene.splats, limits.cells // 2, 1, limits.cluster_share) & still
    views = views[:: 1 + len(views) // _MAX_VIEWS]
    suspects = _detached(scene.splats, limits.cells, 2, limits.cluster_share)
    if len(views) >= _MIN_VIEWS:
        suspects |= _witnesses(scene, views, reporter) < limits.witnesses
    return _confirmed(scene, suspects & still, views, photo_of, limits, reporter)


def _detached(splats: Splats, cells_across: int, min_in_cell: int, cluster_share: float) -> Array:
    """Those outside the large clusters, and clear of them by more than their own size."""
    centre, radius = bounding_sphere(splats.positions)
    half = _REACH * cells_across
    places = (splats.positions - centre.astype(np.float32)) * np.float32(cells_across / radius)
    rows = np.flatnonzero(np.einsum("ij,ij->i", places, places) < (half - 1) ** 2)
    shape, detached = (2 * half,) * 3, np.zeros(len(splats), bool)
    cells = np.ravel_multi_index(tuple((places[rows] + half).astype(np.intp).T), shape)
    filled = np.bincount(cells, minlength=(2 * half) ** 3).reshape(shape) >= min_in_cell
    clusters = ndimage.label(filled, np.ones((3, 3, 3)))[0]
    is_large = np.bincount(clusters.flat[cells], minlength=1) > cluster_share * len(splats)
    is_large[0] = False
    if is_large.any():
        rows = rows[~is_large[clusters.flat[cells]]]
        clearances = KDTree(np.argwhere(is_large[clusters]) + 0.5 - half).query(places[rows])[0] - 1
        detached[rows] = clearances > 3 * np.exp(splats.log_scales[rows].max(axis=1)) * cells_across / radius
    return detached


class _Sketcher:
    """Draws a scene small, and shares out a picture's pixels among the splats that show in them."""

    def __init__(self, scene: SplatScene) -> None:
        self._scene, self._rasteriser = scene, Rasteriser()
        self._posed: tuple[object, Array] | None = None

    def draw(self, full_size: View) -> Picture:
        scene, small = self._scene, _small(full_size)
        view = replace(small, camera=pinhole_for(small.camera))
        moment = scene.motion and view.time_s, scene.looks and view.look
        if not self._posed or self._posed[0] != moment:
            self._posed = moment, to_blocks(splats_at(scene, view.time_s, view.look).table)
        # As in the full-size picture, or small splats would grow and all would seem to do harm.
        dilation_px2 = DILATION_PX2 * (small.camera.width / full_size.camera.width) ** 2
        projector = Projector.of(view)._replace(dilation_px2=dilation_px2, smoothing_px2=0.1)
        padded = self._rasteriser.forward(self._posed[1], scene.splats.degree, projector)
        self._d_planes, planes = np.zeros_like(padded[:3]), padded[:, : view.camera.height, : view.camera.width].copy()
        if scene.sky:
            planes[:3] += (1 - planes[4]) * sky_colours(scene.sky, view)
        return Picture(planes)

    def share_out(self, *maps: Array) -> tuple[Array, Array]:
        """The splats of the last picture, and for each its weighted sum of each map: the gradient of its colour."""
        self._d_planes[: len(maps), : maps[0].shape[0], : maps[0].shape[1]] = maps
        rows = np.flatnonzero(np.unpackbits(self._rasteriser.visible.astype("<u2").view(np.uint8), bitorder="little"))
        entries = self._rasteriser.backward(self._d_planes)[:, D_RED : D_RED + len(maps)]
        return rows, np.add.reduceat(entries, self._rasteriser.slots[rows].astype(np.intp)).T


def _small(view: View) -> View:
    return replace(view, camera=view.camera.scaled(min(1.0, (_PIXELS / view.camera.width / view.camera.height) ** 0.5)))


def _witnesses(scene: SplatScene, views: Sequence[View], reporter: Reporter) -> Array:
    """How many views each splat's showing is spread over: the square of its sum, over the sum of its squares."""
    sketcher, (sums, squares) = _Sketcher(scene), np.zeros((2, len(scene.splats)))
    for view in reporter.track("Counting each splat's photos", views, len(views)):
        rows, (areas,) = sketcher.share_out(np.ones_like(sketcher.draw(view).alpha))
        sums[rows] += areas
        squares[rows] += np.square(areas)
    witnesses: Array = np.square(sums) / squares.clip(1e-30)
    return witnesses


def _confirmed(
    scene: SplatScene, suspects: Array, views: Sequence[View], photo_of: PhotoOf, limits: _Limits, reporter: Reporter
) -> Array:
    whole, cleared = _Sketcher(scene), _Sketcher(scene.rows(~suspects))
    points, seen_past = scene.splats.positions[suspects], np.zeros(suspects.sum(), bool)
    areas, losses = totals = np.zeros((2, len(suspects)))
    for view in reporter.track("Checking suspects against the photos", views, len(views)):
        if (photo := photo_of(small := _small(view))) is not None:
            without = cleared.draw(view)
            seen_past |= _sees_past(
                replace(small, camera=pinhole_for(small.camera)), without, points, limits.depth_share
            )
            rgba = undistort(photo, small.camera).transpose(2, 0, 1) / np.float32(255)
            before, after = (
                np.square(each.planes[:3].clip(0, 1) - rgba[:3]).mean(axis=0) for each in (whole.draw(view), without)
            )
            rows, sums = whole.share_out(rgba[3], rgba[3] * (after - before))
            totals[:, rows] += sums
    floaters = suspects.copy()
    floaters[suspects] = seen_past & (losses <= limits.loss * areas)[suspects]
    return floaters


def _sees_past(view: View, picture: Picture, points: Array, depth_share: float) -> Array:
    pixels, depths = view.project(points)
    past = view.contains(pixels, depths)
    x, y = pixels[past].astype(np.intp).T
    nearest = cv2.erode(picture.depth, np.ones((3, 3)))
    past[past] = (depths[past] < depth_share * nearest[y, x]) | (picture.alpha[y, x] < _SOLID)
    return past
