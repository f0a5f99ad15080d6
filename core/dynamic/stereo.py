"""Dense matching between a few cameras that stand far apart, helped by where each one sees that a point cannot be."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.depth.frames import pixel_transfer
from scenewright.core.dynamic.sweep import UNSEEN, add_costs, add_path_costs
from scenewright.core.masking.shapes import grown, resized
from scenewright.core.scene.camera import View

TOLERANCE = 0.03
"""The share by which two depths of one surface may differ."""
_MIN_DEPTHS, _MAX_DEPTHS, _DEPTH_STEP_PX = 32, 300, 1.4
_MARGIN = 1.15  # around the depths of an earlier pass
_NEAREST, _KNEE = 0.15, 2.0  # times the viewing distance: depths are spaced by ratio up to the knee, then by inverse
_COLOUR_LEVELS = 60.0  # summed over the channels, at which two colours are wholly unlike
_NOISE_LEVELS = 3.0
_OUTSIDE_COST = 1.5
_JUMP_COST, _EDGE_LEVELS = 4.0, 25.0
_ANCHOR_COST = 4.0
_DIRECTIONS = ((1, 0), (0, 1), (1, 1), (1, -1))


@dataclass(frozen=True, eq=False)
class Sheet:
    """A picture, the pixels of it that are to be matched, and their depths, which are 0 where unknown."""

    view: View
    image: Array
    region: Array
    empty: Array
    """Pixels that are known to look past whatever is being matched."""
    depth: Array

    @cached_property
    def features(self) -> Array:
        """(H, W, 4): colour, and local contrast, which a change of exposure leaves alone."""
        image = self.image.astype(np.float32)
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        detail = cv2.GaussianBlur(grey, (0, 0), 0.6) - cv2.GaussianBlur(grey, (0, 0), 2.5)
        contrast = detail / np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 2.5) + _NOISE_LEVELS**2)
        return np.dstack([image / _COLOUR_LEVELS, 1.5 * contrast])

    def scaled(self, factor: float) -> "Sheet":
        camera = self.view.camera.scaled(factor)
        size = camera.width, camera.height
        region, empty = resized(self.region, size) > 0.5, resized(self.empty, size) > 0.9
        image = cv2.resize(self.image, size, interpolation=cv2.INTER_AREA)
        return Sheet(replace(self.view, camera=camera), image, region, empty, self.depth).with_depth(self.depth)

    def with_depth(self, depth: Array) -> "Sheet":
        """`depth` may be of any size."""
        size = self.region.shape[::-1]
        return replace(self, depth=cv2.resize(depth, size, interpolation=cv2.INTER_NEAREST_EXACT) * self.region)

    def points(self, where: Array) -> Array:
        return self.view.unproject(np.argwhere(where)[:, ::-1] + 0.5, self.depth[where])

    def look_up(self, points: Array, *maps: Array) -> list[Array]:
        """The points' depths, then what each map holds where they fall: zero if that is outside the picture."""
        pixels, depths = self.view.project(points)
        inside = self.view.contains(pixels, depths)
        columns, rows = (pixels * inside[:, None]).astype(int).T
        return [depths, *((each[rows, columns].T * inside).T for each in maps)]


def verdicts(points: Array, sheets: list[Sheet]) -> tuple[Array, Array]:
    """(N, C): which sheets see a surface at each point, and how strongly each objects that it would be in the way."""
    agreed, objections = np.zeros((len(points), len(sheets)), bool), np.zeros((len(points), len(sheets)))
    for index, sheet in enumerate(sheets):
        depths, seen, empty = sheet.look_up(points, sheet.depth, sheet.empty)
        agreed[:, index] = np.abs(depths - seen) < TOLERANCE * seen
        objections[:, index] = empty + 0.5 * ((depths > 0) & (depths < seen * (1 - 3 * TOLERANCE)))
    return agreed, objections


def swept(sheet: Sheet, witnesses: list[Sheet], distance: float, anchors: Array | None = None) -> Sheet:
    """The sheet with a depth for each pixel of its region. Witnesses that have depths also tell what they cannot see.

    If it has depths already, only their range is searched, and more finely.
    `distance` is roughly how far the cameras are from their subject. `anchors` (N, 3) are points known to be on show.
    """
    pixels = np.ascontiguousarray(np.argwhere(sheet.region)[:, ::-1])
    if not len(pixels):
        return sheet
    depths = _depths_to_try(sheet, distance)
    costs, features = np.zeros((len(pixels), len(depths)), np.float32), sheet.features[sheet.region]
    for witness in witnesses:
        fixed = np.where(witness.empty, _OUTSIDE_COST, UNSEEN * ~grown(witness.region, 1))
        maps = np.dstack([witness.features, fixed.astype(np.float32), witness.depth])
        add_costs(costs, pixels, features, pixel_transfer(sheet.view, witness.view), depths, maps, TOLERANCE)
    index = np.full(sheet.region.shape, -1)
    index[sheet.region] = np.arange(len(pixels))
    if anchors is not None:
        anchor_depths, items = sheet.look_up(anchors, index + 1)
        apart = np.abs(np.log(depths / anchor_depths[items > 0, None])) > TOLERANCE / 2
        costs[items[items > 0] - 1] += _ANCHOR_COST * apart
    depth = np.zeros(sheet.region.shape, np.float32)
    labels = _lowest(_smoothed(costs, pixels, index, features, len(witnesses)))
    depth[sheet.region] = np.interp(labels, np.arange(len(depths)), depths)
    return replace(sheet, depth=depth)


def _depths_to_try(sheet: Sheet, distance: float) -> Array:
    span = np.array([_NEAREST, 100]) * distance
    if sheet.depth.any():
        span = np.quantile(sheet.depth[sheet.depth > 0], [0.005, 0.995]) * (1 / _MARGIN, _MARGIN)
    near, far = span / (span + _KNEE * distance)
    count = np.clip(np.log(far / near) * sheet.view.camera.fx / _DEPTH_STEP_PX, _MIN_DEPTHS, _MAX_DEPTHS)
    shares = np.geomspace(near, far, int(count))
    depths: Array = (_KNEE * distance * shares / (1 - shares)).astype(np.float32)
    return depths


def _smoothed(costs: Array, pixels: Array, index: Array, features: Array, witnesses: int) -> Array:
    totals, padded = np.zeros_like(costs), np.pad(index, 1, constant_values=-1)
    for direction in np.array(_DIRECTIONS):
        order = np.lexsort([pixels @ direction, pixels @ (direction[::-1] * (1, -1))])
        for sign in (1, -1):
            previous = padded[tuple((pixels - sign * direction + 1).T[::-1])]
            edge = np.abs(features[:, :3] - features[previous, :3]).sum(axis=1) * (_COLOUR_LEVELS / 3 / _EDGE_LEVELS)
            jumps = (_JUMP_COST / (1 + edge)).astype(np.float32)
            add_path_costs(costs, previous, order[::sign].copy(), jumps, float(witnesses), totals)
    return totals


def _lowest(totals: Array) -> Array:
    """Fractional labels, by a parabola through the best and its neighbours."""
    best = totals.argmin(axis=1).clip(1, totals.shape[1] - 2)
    before, middle, after = np.take_along_axis(totals, best[:, None] + np.arange(-1, 2), axis=1).T
    labels: Array = best + np.clip((before - after) / np.maximum(2 * (before + after - 2 * middle), 1e-6), -0.5, 0.5)
    return labels
