"""What moves, at one instant, as points in space."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial import KDTree

from scenewright.core.arrays import Array
from scenewright.core.dynamic.stereo import TOLERANCE, Sheet, swept, verdicts
from scenewright.core.dynamic.streams import Frame
from scenewright.core.geometry.terrain import cell_keys
from scenewright.core.masking.shapes import shrunk

_COARSE_PX, _FINE_PIXELS = 200, 14_000
_MIN_CONFIRMED, _LARGE = 0.1, 0.03  # shares of a patch, and of the picture
_FOOT_POINTS, _IN_FRONT = 9, 0.9


@dataclass(frozen=True, eq=False)
class Surface:
    """Points (N, 3), their colours, the cameras (N, C) that see each, and the width of a pixel there."""

    points: Array
    colours: Array
    seen: Array
    pixel_size: float

    def thinned(self, spacing_px: float, limit: int) -> tuple["Surface", float]:
        """One point to a cell of that many pixels, or of as many more as keep to the limit; and the cells' size."""
        size = spacing_px * self.pixel_size
        while True:
            keys = cell_keys(self.points, size)
            _, cells, counts = np.unique(keys, return_inverse=True, return_counts=True)
            if len(counts) <= limit:
                break
            size *= max(1.05, (len(counts) / limit) ** 0.5)
        means = np.column_stack([np.bincount(cells, each) / counts for each in (*self.points.T, *self.colours.T)])
        # The one that most cameras see, and of those the most central.
        rank = np.linalg.norm(self.points - means[cells, :3], axis=1) / size - 0.3 * self.seen.sum(axis=1)
        best = np.lexsort([rank, cells])[np.cumsum(counts) - counts]
        return Surface(self.points[best], means[:, 3:], self.seen[best], self.pixel_size), size


def unmatched(frame: Frame, gain: Array) -> Sheet:
    """Its moving region, in the mean camera's colours, without the margin that masks have."""
    region, no_depth = shrunk(frame.moving, 1), np.zeros(frame.moving.shape, np.float32)
    return Sheet(frame.view, frame.image / gain, region, frame.still, no_depth)


def matched(
    sheets: list[Sheet], anchors: list[Array], distance: float, each: Callable[..., list[Sheet]]
) -> list[Sheet]:
    """Coarsely, then twice finely, each time knowing better what hides what. `each` is a `map` that gives a list."""
    coarse = [sheet.scaled(min(1.0, _COARSE_PX / max(sheet.region.shape))) for sheet in sheets]
    fine = [sheet.scaled(min(1.0, max(0.5, (_FINE_PIXELS / max(sheet.region.sum(), 1)) ** 0.5))) for sheet in sheets]

    def sweep_all(pictures: list[Sheet], earlier: list[Sheet]) -> list[Sheet]:
        known = [sheet.with_depth(other.depth) for sheet, other in zip(pictures, earlier, strict=True)]
        return each(lambda n: swept(known[n], known[:n] + known[n + 1 :], distance, anchors[n]), range(len(known)))

    found = sweep_all(fine, sweep_all(coarse, sweep_all(coarse, coarse)))
    return [_supported(sheet, found) for sheet in found]


def _supported(sheet: Sheet, sheets: list[Sheet]) -> Sheet:
    """Without the small patches that no other camera confirms. They are a mask's spill, and would float."""
    known, confirmed = sheet.depth > 0, np.zeros_like(sheet.region)
    confirmed[known] = verdicts(sheet.points(known), sheets)[0].sum(axis=1) > 1
    unbroken = known & (cv2.dilate(sheet.depth, np.ones((3, 3), np.uint8)) < sheet.depth * (1 + 2 * TOLERANCE))
    _, patches, statistics, _ = cv2.connectedComponentsWithStats(unbroken.astype(np.uint8), connectivity=4)
    areas = statistics[:, cv2.CC_STAT_AREA]
    kept = (np.bincount(patches.ravel(), confirmed.ravel()) > _MIN_CONFIRMED * areas) | (areas > _LARGE * known.size)
    return replace(sheet, depth=sheet.depth * (confirmed | np.take(kept, patches.astype(int)) & unbroken))


def standing_depth(frame: Frame, static_points: Array) -> Array:
    """A guess for a camera alone: each moving shape is flat, and stands on the static scene at its lowest pixel."""
    pixels, depths = frame.view.project(static_points)
    inside = frame.view.contains(pixels, depths)
    count, shapes, boxes, centres = cv2.connectedComponentsWithStats(frame.moving.astype(np.uint8))
    feet = np.column_stack([centres[:, 0], boxes[:, cv2.CC_STAT_TOP] + boxes[:, cv2.CC_STAT_HEIGHT]])
    if inside.sum() < _FOOT_POINTS or count == 1:
        return np.zeros(shapes.shape, np.float32)
    beneath = np.median(depths[inside][KDTree(pixels[inside]).query(np.nan_to_num(feet), _FOOT_POINTS)[1]], axis=1)
    depth: Array = (_IN_FRONT * beneath).astype(np.float32)[shapes]
    return depth


def surface_of(sheets: list[Sheet], checked: bool) -> Surface:
    """`checked` leaves out the points that more cameras object to than see."""
    known = [sheet.depth > 0 for sheet in sheets]
    points = np.concatenate([sheet.points(where) for sheet, where in zip(sheets, known, strict=True)])
    colours = np.concatenate([sheet.image[where] for sheet, where in zip(sheets, known, strict=True)])
    sizes = np.concatenate([sheet.depth[sheet.depth > 0] / sheet.view.camera.fx for sheet in sheets])
    seen, objections = verdicts(points, sheets)
    if checked:
        kept = objections.sum(axis=1) < seen.sum(axis=1)
        points, colours, seen = points[kept], colours[kept], seen[kept]
    else:
        seen = np.repeat(np.eye(len(sheets), dtype=bool), [where.sum() for where in known], axis=0)
    return Surface(points, colours, seen, float(np.median(sizes)) if len(sizes) else 1.0)
