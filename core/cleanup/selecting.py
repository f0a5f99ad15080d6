"""Which splats a selection holds, and the shapes that it is made of."""

from dataclasses import replace

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.cleanup.steps import Box, Everything, Mode, Selection, Shape, Stroke, matrix
from scenewright.core.errors import InputError
from scenewright.core.rendering.motion import moving_geometry
from scenewright.core.scene.camera import View
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import LOG_SCALE, LOGIT_OPACITY, POSITION

_COMBINED = {
    Mode.ADD: np.logical_or,
    Mode.SUBTRACT: np.greater,
    Mode.INTERSECT: np.logical_and,
    Mode.INVERT: np.logical_xor,
}
_ABSENT_BELOW = -10.0
_TOLERANCE_PX = 1.0


def box_between(low: Array, high: Array, axes: Array | None = None) -> Box:
    """Its corners are measured along the rows of `axes`, by default the scene's own."""
    low, high = np.asarray(low, float), np.asarray(high, float)
    halves = np.abs(high - low) / 2
    if not (np.isfinite(halves) & (halves > 0)).all():
        raise InputError("a box needs two finite corners that differ along every axis")
    return Box(matrix(np.column_stack([np.eye(3) if axes is None else axes, -(low + high) / 2]) / halves[:, None]))


def stroke_in(view: View, pixels: Array, radius_px: int = 0, mode: Mode = Mode.ADD) -> Stroke:
    """A lasso through `pixels` (N, 2) of a pinhole view, or with a radius a brush stroke along them."""
    corners = cv2.approxPolyDP(np.floor(pixels).astype(np.int32), _TOLERANCE_PX, closed=False).reshape(-1, 2)
    projection, size = view.camera.matrix @ view.cam_from_world[:3], (view.camera.width, view.camera.height)
    return Stroke(matrix(projection), size, tuple((int(x), int(y)) for x, y in corners), radius_px, mode=mode)


def reaching(selection: Selection, max_depth: float | None) -> Selection:
    """With the depth of its last shape limited, if that is a stroke."""
    match selection.shapes:
        case (*others, Stroke() as last):
            return replace(selection, shapes=(*others, replace(last, max_depth=max_depth)))
    return selection


def selected(selection: Selection, scene: SplatScene) -> Array:
    """A mask. Moving splats count where they are at the selection's time, and not at all if they do not show then."""
    points, absent = scene.splats.positions, np.zeros(0, int)
    if scene.motion:
        time_s = scene.motion.times_s[0] if selection.time_s is None else selection.time_s
        geometry, points = moving_geometry(scene.splats, scene.motion, time_s), points.copy()
        points[scene.motion.moving] = geometry[:, POSITION:LOG_SCALE]
        absent = scene.motion.moving[geometry[:, LOGIT_OPACITY] < _ABSENT_BELOW]
    points, mask = np.ascontiguousarray(points), np.zeros(len(points), bool)
    for shape in selection.shapes:
        mask = _COMBINED[shape.mode](mask, _inside(shape, points))
    mask[absent] = False
    return mask


def _inside(shape: Shape, points: Array) -> Array:
    if isinstance(shape, Everything):
        return np.ones(len(points), bool)
    rows = np.array(shape.cube_from_world if isinstance(shape, Box) else shape.pixel_from_world, np.float32)
    mapped = rows[:, :3] @ points.T + rows[:, 3:]
    if isinstance(shape, Box):
        return np.asarray((np.abs(mapped) <= 1).all(axis=0))
    (x, y, depth), (width, height) = mapped, shape.size
    inside: Array = (
        (x >= 0) & (x < width * depth) & (y >= 0) & (y < height * depth) & (depth < (shape.max_depth or np.inf))
    )
    columns, lines = (mapped[:2, inside] / depth[inside]).astype(np.intp)
    inside[inside] = _painted(shape)[lines, columns]
    return inside


def _painted(stroke: Stroke) -> Array:
    """With a spare row and column, which rounding can reach."""
    canvas, corners = np.zeros((stroke.size[1] + 1, stroke.size[0] + 1), np.uint8), np.array(stroke.pixels, np.int32)
    if stroke.radius_px:
        cv2.polylines(canvas, [np.vstack([corners, corners[-1:]])], False, 1, 2 * stroke.radius_px)
    else:
        cv2.fillPoly(canvas, [corners], 1)
    return canvas.view(bool)
