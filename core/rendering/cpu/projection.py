"""Projects splats to ellipses on the screen, a block of sixteen at a time."""

import math
from typing import NamedTuple

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.kernels.jit import claimed, inlined, kernel
from scenewright.core.kernels.simd import (
    LANES,
    Vec,
    bits,
    exp2,
    floor,
    full,
    lane_numbers,
    load,
    log2,
    lowest_bit,
    maximum,
    minimum,
    sqrt,
    store,
    transpose,
)
from scenewright.core.kernels.triples import Rows, Triple, add, cross, dot, rotate, times
from scenewright.core.rendering.cpu.harmonics import basis, colour_of, load_triple
from scenewright.core.rendering.picture import DILATION_PX2, FRUSTUM_MARGIN, MAX_SLOPE, MIN_ALPHA, NEAR
from scenewright.core.scene.camera import View
from scenewright.core.scene.splats import LOG_SCALE, LOGIT_OPACITY, POSITION, QUATERNION

PATCH = 4
"""Side in pixels of the square that one vector holds."""
TILE_PATCHES = 8
"""Side in patches of a tile, whose 64 patches are the bits of one integer."""
TILE = PATCH * TILE_PATCHES

# Fields of an ellipse, which fills one cache line. Its alpha at offset d is exp2(LOG_OPACITY - d' CONIC d),
# and LEFT to BOTTOM are the first and last patches that it reaches.
X, Y, CONIC_XX, CONIC_XY, CONIC_YY, LOG_OPACITY, RED, GREEN, BLUE, DEPTH, LEFT, RIGHT, TOP, BOTTOM = range(14)

LOG2_E = math.log2(math.e)
LOG_MIN_ALPHA = math.log2(MIN_ALPHA)


class Projector(NamedTuple):
    """A view in the form that kernels take."""

    cam_from_world: Rows
    world_from_cam: Rows
    translation: tuple[float, float, float]
    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int
    dilation_px2: float
    smoothing_px2: float
    """A further blur that, unlike the dilation, keeps each splat's total alpha."""
    thinning: float
    """A splat fainter than this is dropped or raised to it, by a lot that keeps the mean."""

    @classmethod
    def of(cls, view: View) -> "Projector":
        camera, pose = view.camera, view.cam_from_world.astype(float)
        frames = tuple(map(tuple, pose[:3, :3].tolist())), tuple(map(tuple, pose[:3, :3].T.tolist()))
        lens = map(float, (camera.fx, camera.fy, camera.cx, camera.cy))
        size = int(camera.width), int(camera.height)
        return cls._make((*frames, tuple(pose[:3, 3].tolist()), *lens, *size, DILATION_PX2, 0.0, MIN_ALPHA))


@inlined
def exp(x: Vec) -> Vec:
    return exp2(minimum(maximum(x * LOG2_E, -60), 60))


@inlined
def opacity_of(blocks: Array, at: int) -> Vec:
    return 1 / (1 + exp(-load(blocks, at + LOGIT_OPACITY * LANES)))


@inlined
def point_in_cam(blocks: Array, at: int, view: Projector) -> Triple:
    return add(rotate(view.cam_from_world, load_triple(blocks, at, POSITION)), view.translation)


@inlined
def sight_line(point: Triple, view: Projector) -> tuple[Triple, Vec]:
    """The unit direction from the camera in the world's frame, and one over the distance."""
    inverse_distance = 1 / sqrt(dot(point, point))
    return times(rotate(view.world_from_cam, point), inverse_distance), inverse_distance


@inlined
def axes_in_cam(blocks: Array, at: int, view: Projector) -> tuple[Triple, Triple, Triple]:
    """The three principal axes, each one standard deviation long."""
    w, (x, y, z) = load(blocks, at + QUATERNION * LANES), load_triple(blocks, at, QUATERNION + 1)
    s = 2 / (w * w + x * x + y * y + z * z)
    first = 1 - s * (y * y + z * z), s * (x * y + w * z), s * (x * z - w * y)
    second = s * (x * y - w * z), 1 - s * (x * x + z * z), s * (y * z + w * x)
    third = s * (x * z + w * y), s * (y * z - w * x), 1 - s * (x * x + y * y)
    log_scales = load_triple(blocks, at, LOG_SCALE)
    return (
        times(rotate(view.cam_from_world, first), exp(log_scales[0])),
        times(rotate(view.cam_from_world, second), exp(log_scales[1])),
        times(rotate(view.cam_from_world, third), exp(log_scales[2])),
    )


@inlined
def on_screen(
    axes: tuple[Triple, Triple, Triple], point: Triple, k: int, lens: tuple[float, float, int]
) -> tuple[Triple, Vec]:
    """The three axes' extents in pixels along screen axis `k`, and the clamped slope that they were projected at."""
    focal, centre, size = lens
    slope = maximum(point[k] / point[2], (-FRUSTUM_MARGIN * size - centre) / focal)
    slope = minimum(slope, ((1 + FRUSTUM_MARGIN) * size - centre) / focal)
    a, b, c = axes
    return times((a[k] - slope * a[2], b[k] - slope * b[2], c[k] - slope * c[2]), focal / point[2]), slope


@inlined
def tiles_reached(ellipses: Array, splat: int) -> tuple[int, int, int, int]:
    """Left, right, top and bottom, as half-open ranges."""
    return (
        int(ellipses[splat, LEFT]) // TILE_PATCHES,
        int(ellipses[splat, RIGHT]) // TILE_PATCHES + 1,
        int(ellipses[splat, TOP]) // TILE_PATCHES,
        int(ellipses[splat, BOTTOM]) // TILE_PATCHES + 1,
    )


@inlined
def chunk_blocks(chunk: int, chunks: int, blocks: int) -> range:
    return range(chunk * blocks // chunks, (chunk + 1) * blocks // chunks)


@kernel
def project(
    ticket: Array, blocks: Array, coefficients: int, view: Projector, ellipses: Array, visible: Array, counts: Array
) -> None:
    """Write the visible splats' `ellipses`, a bit for each in `visible`, and `counts` of them per chunk and tile."""
    fields = np.empty((LANES, LANES), np.float32)
    lots = lane_numbers() * 0.618034
    for chunk in claimed(ticket, len(counts)):
        for block in chunk_blocks(chunk, len(counts), len(blocks)):
            at = block * blocks.shape[1] * LANES
            point = point_in_cam(blocks, at, view)
            axes = axes_in_cam(blocks, at, view)
            u, _ = on_screen(axes, point, 0, (view.fx, view.cx, view.width))
            v, _ = on_screen(axes, point, 1, (view.fy, view.cy, view.height))
            xx, xy, yy, normal = dot(u, u), dot(u, v), dot(v, v), cross(u, v)
            # Expanded this way the determinant has no subtraction, which needle-like splats would not survive.
            blur = view.dilation_px2 + view.smoothing_px2
            determinant = dot(normal, normal) + blur * (xx + yy + blur)
            unsmoothed = dot(normal, normal) + view.dilation_px2 * (xx + yy + view.dilation_px2)
            xx, yy = xx + blur, yy + blur

            opacity = opacity_of(blocks, at) * sqrt(unsmoothed / determinant)
            lot = lots + block * 0.7548776662 % 1
            drawn = opacity > maximum(view.thinning * (lot - floor(lot)), MIN_ALPHA * (view.thinning <= MIN_ALPHA))
            log_opacity = log2(maximum(opacity, view.thinning))
            reach = (log_opacity - LOG_MIN_ALPHA) * (2 / LOG2_E)
            x, half_width = view.fx * point[0] / point[2] + view.cx, sqrt(reach * xx)
            y, half_height = view.fy * point[1] / point[2] + view.cy, sqrt(reach * yy)
            left, right = maximum(floor(x - half_width + 0.5), 0), minimum(floor(x + half_width - 0.5), view.width - 1)
            top, bottom = (
                maximum(floor(y - half_height + 0.5), 0),
                minimum(floor(y + half_height - 0.5), view.height - 1),
            )
            finite = determinant + abs(x) + abs(y) < 1e36
            ahead = (point[2] > NEAR) & (maximum(abs(point[0]), abs(point[1])) < MAX_SLOPE * point[2])
            lanes = bits(drawn & finite & ahead & (left <= right) & (top <= bottom))
            visible[block] = lanes
            if not lanes:
                continue

            red, green, blue = colour_of(blocks, at, basis(sight_line(point, view)[0]), coefficients)
            conic = 0.5 * LOG2_E / determinant
            shape = x, y, yy * conic, -xy * conic, xx * conic, log_opacity
            values = maximum(red, 0), maximum(green, 0), maximum(blue, 0), point[2]
            bounds = floor(left / PATCH), floor(right / PATCH), floor(top / PATCH), floor(bottom / PATCH)
            for field, value in enumerate(shape + values + bounds + (full(0), full(0))):
                store(fields, field * LANES, value)
            transpose(fields)
            while lanes:
                lane = lowest_bit(lanes)
                lanes &= lanes - 1
                store(ellipses, (block * LANES + lane) * LANES, load(fields, lane * LANES))
                first_x, end_x, first_y, end_y = tiles_reached(fields, lane)
                # Marking corners costs the same for any size of splat; running sums turn the marks into counts.
                counts[chunk, first_y, first_x] += 1
                counts[chunk, first_y, end_x] -= 1
                counts[chunk, end_y, first_x] -= 1
                counts[chunk, end_y, end_x] += 1
