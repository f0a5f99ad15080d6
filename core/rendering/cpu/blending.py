"""Blends each tile's splats front to back, and sends gradients back the same way.

A tile is 8x8 patches and a patch is one vector, so a 64-bit mask says which patches a splat still has to visit:
those inside its bounds that are not yet opaque. The forward pass keeps the ones where it left a trace, and the
backward pass visits only those.
"""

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
    load_patch,
    lowest_bit,
    minimum,
    prefetch,
    stack_floats,
    store,
    store_patch,
    totals,
    where,
)
from scenewright.core.rendering.cpu.binning import SPLAT_BITS, sort_by_depth, sorting_space
from scenewright.core.rendering.cpu.projection import (
    BLUE,
    BOTTOM,
    CONIC_XX,
    CONIC_XY,
    CONIC_YY,
    DEPTH,
    GREEN,
    LEFT,
    LOG_MIN_ALPHA,
    LOG_OPACITY,
    PATCH,
    RED,
    RIGHT,
    TILE,
    TILE_PATCHES,
    TOP,
    X,
    Y,
    tiles_reached,
)
from scenewright.core.rendering.picture import MAX_ALPHA

_OPAQUE = 1e-3  # what shows through is then a quarter of an 8-bit step
_PATCHES = TILE_PATCHES * TILE_PATCHES
_OPACITY_CHECK_EVERY = 32
_LOOKAHEAD = 6

# What a tile keeps per patch, as offsets. Going backward, the four channels hold their gradients.
_RED, _GREEN, _BLUE, _DEPTH, _LIGHT, _BEHIND = (LANES * index for index in range(6))
_PATCH_STATE = 6 * LANES
_TILE_STATE = _PATCHES * _PATCH_STATE

_PATCH_X = np.tile(np.arange(0, TILE, PATCH, dtype=np.float32), TILE_PATCHES)
_PATCH_Y = np.repeat(np.arange(0, TILE, PATCH, dtype=np.float32), TILE_PATCHES)

# Lanes of an entry's gradient. With (u, v) = CONIC d and q the gradient of log alpha, they sum over pixels:
# q u, q v, q u u, q u v, q v v, q, the gradients of the four channels, |q u| and |q v|.
D_U, D_V, D_UU, D_UV, D_VV, D_LOG_ALPHA, D_RED, D_GREEN, D_BLUE, D_DEPTH, ABS_U, ABS_V = range(12)


@inlined
def _first_patch_centres(column: int, row: int) -> tuple[Vec, Vec]:
    y = floor(lane_numbers() / PATCH)
    return lane_numbers() - y * PATCH + (column * TILE + 0.5), y + (row * TILE + 0.5)


@inlined
def _patch_at(planes: Array, plane: int, column: int, row: int, patch: int) -> int:
    y, x = row * TILE + patch // TILE_PATCHES * PATCH, column * TILE + patch % TILE_PATCHES * PATCH
    at: int = (plane * planes.shape[1] + y) * planes.shape[2] + x
    return at


@inlined
def _patches_reached(ellipses: Array, splat: int, column: int, row: int) -> int:
    left = max(int(ellipses[splat, LEFT]) - column * TILE_PATCHES, 0)
    right = min(int(ellipses[splat, RIGHT]) - column * TILE_PATCHES, TILE_PATCHES - 1)
    top = max(int(ellipses[splat, TOP]) - row * TILE_PATCHES, 0)
    bottom = min(int(ellipses[splat, BOTTOM]) - row * TILE_PATCHES, TILE_PATCHES - 1)
    return ((2 << right) - (1 << left)) * (0x0101010101010101 >> 8 * (7 - bottom + top)) << 8 * top


@inlined
def _shape_of(ellipses: Array, splat: int, xs: Vec, ys: Vec) -> tuple[Vec, ...]:
    conic = full(ellipses[splat, CONIC_XX]), full(ellipses[splat, CONIC_XY]), full(ellipses[splat, CONIC_YY])
    return (xs - ellipses[splat, X], ys - ellipses[splat, Y], full(ellipses[splat, LOG_OPACITY])) + conic  # noqa: RUF005


@inlined
def _channels_of(ellipses: Array, splat: int) -> tuple[float, float, float, float]:
    return ellipses[splat, RED], ellipses[splat, GREEN], ellipses[splat, BLUE], ellipses[splat, DEPTH]


@inlined
def _alpha_in(patch: int, shape: tuple[Vec, ...]) -> tuple[Vec, Vec, Vec]:
    """Alpha, and CONIC d."""
    x, y, log_opacity, xx, xy, yy = shape
    dx, dy = x + _PATCH_X[patch & 63], y + _PATCH_Y[patch & 63]
    u, v = xx * dx + xy * dy, xy * dx + yy * dy
    power = log_opacity - dx * u - dy * v
    return where(power > LOG_MIN_ALPHA, minimum(exp2(power), MAX_ALPHA), 0), u, v


@kernel
def blend(ticket: Array, ellipses: Array, tile_starts: Array, entries: Array, traces: Array, planes: Array) -> None:
    """Sort each tile's `entries` in place, fill `planes`, and note the patches that each entry touched in `traces`."""
    state = stack_floats(_TILE_STATE)
    spare, histogram = sorting_space(tile_starts)
    for tile in claimed(ticket, len(tile_starts) - 1):
        row, column = divmod(tile, planes.shape[2] // TILE)
        first, end = tile_starts[tile], tile_starts[tile + 1]
        sort_by_depth(entries[first:end], spare, histogram)
        for patch in range(_PATCHES):
            for plane in range(5):
                store(state, patch * _PATCH_STATE + plane * LANES, plane * LANES == _LIGHT)
        xs, ys = _first_patch_centres(column, row)
        translucent = -1
        for entry in range(first, end):
            if (entry - first + 1) % _OPACITY_CHECK_EVERY == 0:
                translucent = 0
                for patch in range(_PATCHES):
                    translucent |= (bits(load(state, patch * _PATCH_STATE + _LIGHT) > _OPAQUE) != 0) << patch
                if not translucent:
                    traces[entry:end] = 0
                    break
            prefetch(ellipses, (entries[min(entry + _LOOKAHEAD, end - 1)] & SPLAT_BITS) * LANES)
            splat = entries[entry] & SPLAT_BITS
            pending, trace = _patches_reached(ellipses, splat, column, row) & translucent, 0
            shape = _shape_of(ellipses, splat, xs, ys)
            red, green, blue, depth = _channels_of(ellipses, splat)
            while pending:
                patch = lowest_bit(pending)
                pending &= pending - 1
                at = patch * _PATCH_STATE
                light = load(state, at + _LIGHT)
                weight = _alpha_in(patch, shape)[0] * light
                store(state, at + _LIGHT, light - weight)
                store(state, at + _RED, load(state, at + _RED) + weight * red)
                store(state, at + _GREEN, load(state, at + _GREEN) + weight * green)
                store(state, at + _BLUE, load(state, at + _BLUE) + weight * blue)
                store(state, at + _DEPTH, load(state, at + _DEPTH) + weight * depth)
                trace |= (bits(weight > 0) != 0) << patch
            traces[entry] = trace
        for patch in range(_PATCHES):
            for plane in range(5):
                value = load(state, patch * _PATCH_STATE + plane * LANES)
                at = _patch_at(planes, plane, column, row, patch)
                store_patch(planes, at, planes.shape[2], 1 - value if plane * LANES == _LIGHT else value)


@inlined
def _start_backward(state: Array, planes: Array, d_planes: Array, column: int, row: int) -> None:
    """Load a tile's gradients. `_BEHIND` is what all splats not yet passed add to the loss, to first order."""
    for patch in range(_PATCHES):
        behind = full(0)
        for plane in range(5):
            gradient = full(0)
            if plane < len(d_planes):
                at = _patch_at(planes, plane, column, row, patch)
                gradient = load_patch(d_planes, at, planes.shape[2])
                behind += gradient * (load_patch(planes, at, planes.shape[2]) - int(plane * LANES == _LIGHT))
            store(state, patch * _PATCH_STATE + plane * LANES, gradient)
        store(state, patch * _PATCH_STATE + _LIGHT, 1)
        store(state, patch * _PATCH_STATE + _BEHIND, behind)


@kernel
def blend_backward(
    ticket: Array,
    ellipses: Array,
    tile_starts: Array,
    entries: Array,
    traces: Array,
    slots: Array,
    planes: Array,
    d_planes: Array,
    d_entries: Array,
) -> None:
    """Write each entry's gradient to its own slot, so that threads share nothing and results repeat exactly.

    `d_planes` may stop after the colour planes.
    """
    state = stack_floats(_TILE_STATE)
    for tile in claimed(ticket, len(tile_starts) - 1):
        row, column = divmod(tile, planes.shape[2] // TILE)
        _start_backward(state, planes, d_planes, column, row)
        xs, ys = _first_patch_centres(column, row)
        end = tile_starts[tile + 1]
        for entry in range(tile_starts[tile], end):
            upcoming = entries[min(entry + _LOOKAHEAD, end - 1)] & SPLAT_BITS
            prefetch(ellipses, upcoming * LANES)
            prefetch(slots, upcoming)
            splat, pending = entries[entry] & SPLAT_BITS, traces[entry]
            shape = _shape_of(ellipses, splat, xs, ys)
            red, green, blue, depth = _channels_of(ellipses, splat)
            d_u = d_v = d_uu = d_uv = d_vv = d_log = d_red = d_green = d_blue = d_depth = abs_u = abs_v = full(0)
            while pending:
                patch = lowest_bit(pending)
                pending &= pending - 1
                at = patch * _PATCH_STATE
                alpha, u, v = _alpha_in(patch, shape)
                light = load(state, at + _LIGHT)
                weight = alpha * light
                store(state, at + _LIGHT, light - weight)
                r, g = weight * load(state, at + _RED), weight * load(state, at + _GREEN)
                b, z = weight * load(state, at + _BLUE), weight * load(state, at + _DEPTH)
                own = r * red + g * green + b * blue + z * depth
                behind = load(state, at + _BEHIND) - own
                store(state, at + _BEHIND, behind)
                q = where(alpha < MAX_ALPHA, own - behind * (alpha / (1 - alpha)), 0)
                qu, qv = q * u, q * v
                d_u, d_v, d_log = d_u + qu, d_v + qv, d_log + q
                d_uu, d_uv, d_vv = d_uu + qu * u, d_uv + qu * v, d_vv + qv * v
                d_red, d_green, d_blue, d_depth = d_red + r, d_green + g, d_blue + b, d_depth + z
                abs_u, abs_v = abs_u + abs(qu), abs_v + abs(qv)
            first_x, end_x, first_y, _ = tiles_reached(ellipses, splat)
            slot = slots[splat] + (row - first_y) * (end_x - first_x) + column - first_x
            sums = totals((d_u, d_v, d_uu, d_uv, d_vv, d_log, d_red, d_green, d_blue, d_depth, abs_u, abs_v))
            store(d_entries, slot * LANES, sums)
