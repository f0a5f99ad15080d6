"""Sky, ground and painted things, from a few sure pixels and the colours around them."""

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.masking.flow import pixel_grid
from scenewright.core.masking.shapes import grown, parts_touching, shrunk, texture
from scenewright.core.rendering.lens import slopes_of
from scenewright.core.scene.camera import View
from scenewright.core.scene.model import Model

_MIN_SEEDS = 20  # pixels
_SMOOTH_LEVELS = 1.5
_HORIZON_SLACK = 0.05  # the sine of an angle: a model is only roughly level
_CELL_PX = 12
_GROUND_SLACK = 0.03  # of a point's distance


def spread(image: Array, inside: Array, outside: Array) -> Array:
    """All that is joined to `inside`, and is coloured more like it than like `outside` (GrabCut)."""
    outside = outside & ~inside
    if min(inside.sum(), outside.sum()) < _MIN_SEEDS:
        return inside
    labels = np.select([inside, outside], [cv2.GC_FGD, cv2.GC_BGD], cv2.GC_PR_BGD).astype(np.uint8)
    labels[_nearer_in_colour(image, inside, outside) & ~inside & ~outside] = cv2.GC_PR_FGD
    cv2.setRNGSeed(0)
    cv2.grabCut(image, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 1, cv2.GC_INIT_WITH_MASK)
    return parts_touching(np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD)), inside)


def grow_strokes(image: Array, painted: Array, spared: Array) -> Array:
    """With nothing spared to learn from, what is far from the strokes stands in."""
    distances = cv2.distanceTransform((~painted).astype(np.uint8), cv2.DIST_L2, 3)
    return spread(image, painted, spared if spared.any() else distances > 0.4 * distances.max())


def sky_coloured(image: Array) -> Array:
    red, green, blue = np.moveaxis(image.astype(int), 2, 0)
    bright: Array = (blue > 110) & (blue >= red - 8) & (blue >= green - 8) & ((blue > red + 15) | (blue > 190))
    return bright


def sky_seeds(image: Array, below: Array, margin_px: int = 3) -> Array:
    """Smooth, blue or white, open to the top of the photo, and not `below` the horizon."""
    smooth = sky_coloured(image) & ~below & (texture(image) < _SMOOTH_LEVELS)
    return parts_touching(shrunk(smooth, margin_px), _rows(image) < 0.03)


def propose_sky(image: Array, posed: tuple[Model, View] | None) -> Array:
    below = _elevations(image, *posed) < -_HORIZON_SLACK if posed else np.zeros(image.shape[:2], bool)
    return spread(image, sky_seeds(image, below), below | shrunk(~sky_coloured(image), 2))


def propose_ground(image: Array, posed: tuple[Model, View] | None) -> Array:
    """From the sparse points at ground level, or without them from the bottom of the photo."""
    if not posed or len(posed[0].points) < 10 * _MIN_SEEDS:
        return spread(image, _rows(image) > 0.92, _rows(image) < 0.4)
    model, view = posed
    view = View(view.camera.resized(*image.shape[1::-1]), view.cam_from_world)
    pixels, depths = view.project(model.points)
    seen = np.flatnonzero(view.contains(pixels, depths))
    seen = seen[np.argsort(depths[seen])]
    nearest = seen[np.unique(pixels[seen] // _CELL_PX, axis=0, return_index=True)[1]]  # the rest may be hidden
    rise = (model.points[nearest] @ model.up - _ground_level(model, view)) / depths[nearest]
    low, high = np.zeros((2, *image.shape[:2]), bool)
    for marks, chosen in (low, rise < _GROUND_SLACK / 3), (high, rise > _GROUND_SLACK):
        marks[tuple(pixels[nearest[chosen]].astype(int).T[::-1])] = True
    above = _elevations(image, model, view) > 0
    underfoot = (_rows(image) > 0.92) & ~grown(high, 3 * _CELL_PX)  # bare ground has few points
    return spread(image, (grown(low, 1) | underfoot) & ~above, grown(high, 1) | above)


def _ground_level(model: Model, view: View) -> float:
    """The commonest height among the lower points."""
    heights = model.points @ model.up
    lowest, highest = np.quantile(heights, [0.005, 0.5]).tolist()
    counts, edges = np.histogram(heights, 20, (lowest, max(lowest, min(highest, float(view.centre @ model.up)))))
    return float(edges[counts.argmax() : counts.argmax() + 2].mean())


def _elevations(image: Array, model: Model, view: View) -> Array:
    """The sine of each pixel's angle above the horizon."""
    coarse = pixel_grid(image[::8, ::8])
    slopes = slopes_of(view.camera.resized(*coarse.shape[1::-1]), coarse.reshape(-1, 2).astype(float) + 0.5)
    rays = np.column_stack([slopes, np.ones(len(slopes))])
    sines = rays @ (view.rotation @ model.up) / np.linalg.norm(rays, axis=1)
    full: Array = cv2.resize(sines.reshape(coarse.shape[:2]), image.shape[1::-1])
    return full


def _rows(image: Array) -> Array:
    """From 0 at the top to 1."""
    return np.broadcast_to(np.linspace(0, 1, len(image))[:, None], image.shape[:2])


def _nearer_in_colour(image: Array, inside: Array, outside: Array) -> Array:
    bins, shares = tuple(np.moveaxis(image // 16, 2, 0)), []
    for part in inside, outside:
        counts = np.histogramdd(image[part], 16, [(0, 256)] * 3)[0]
        shares.append(counts[bins] / part.sum())
    nearer: Array = shares[0] > shares[1]
    return nearer
