"""Carries the gradients of a block's ellipses back to its splats and to the camera's pose."""

from scenewright.core.arrays import Array
from scenewright.core.kernels.jit import inlined
from scenewright.core.kernels.simd import (
    LANES,
    Mask,
    Vec,
    full,
    load,
    lowest_bit,
    sqrt,
    store,
    totals,
    transpose,
    where,
)
from scenewright.core.kernels.triples import Triple, add, cross, dot, rotate, times
from scenewright.core.rendering.cpu.blending import ABS_U, ABS_V, D_DEPTH, D_LOG_ALPHA, D_RED, D_U, D_UU, D_V
from scenewright.core.rendering.cpu.harmonics import basis, colour_of, direction_gradient, load_triple
from scenewright.core.rendering.cpu.projection import (
    LOG2_E,
    Projector,
    axes_in_cam,
    on_screen,
    opacity_of,
    point_in_cam,
    sight_line,
    tiles_reached,
)
from scenewright.core.scene.splats import HARMONICS, LOG_SCALE, LOGIT_OPACITY, POSITION, QUATERNION

_UNSCALE = 2 / LOG2_E  # an ellipse's conic is the inverse covariance divided by this


@inlined
def sum_entries(block: int, lanes: int, ellipses: Array, slots: Array, d_entries: Array, d_ellipses: Array) -> None:
    """Add up the entries of each splat in `lanes`, into `d_ellipses` (field, lane)."""
    for lane in range(LANES):
        store(d_ellipses, lane * LANES, 0)
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        splat = block * LANES + lane
        first_x, end_x, first_y, end_y = tiles_reached(ellipses, splat)
        total = full(0)
        for slot in range(slots[splat], slots[splat] + (end_x - first_x) * (end_y - first_y)):
            total += load(d_entries, slot * LANES)
        store(d_ellipses, lane * LANES, total)
    transpose(d_ellipses)


@inlined
def screen_pull(d_ellipses: Array) -> Vec:
    """How hard the pixels pull at a splat's centre, without opposite pulls cancelling. Zero if no pixel shows it."""
    u, v = load(d_ellipses, ABS_U * LANES), load(d_ellipses, ABS_V * LANES)
    return _UNSCALE * sqrt(u * u + v * v)


@inlined
def _store_triple(gradient: Array, column: int, value: Triple) -> None:
    store(gradient, column * LANES, value[0])
    store(gradient, (column + 1) * LANES, value[1])
    store(gradient, (column + 2) * LANES, value[2])


@inlined
def _colour_backward(
    blocks: Array, at: int, coefficients: int, direction: Triple, d_colour: Triple, d_basis: Array, gradient: Array
) -> Triple:
    """Write the harmonics' gradients and return the direction's."""
    weights = basis(direction)
    red, green, blue = colour_of(blocks, at, weights, coefficients)
    d_colour = where(red > 0, d_colour[0], 0), where(green > 0, d_colour[1], 0), where(blue > 0, d_colour[2], 0)
    for index in range(coefficients):
        store(d_basis, index * LANES, dot(d_colour, load_triple(blocks, at, HARMONICS + 3 * index)))
        _store_triple(gradient, HARMONICS + 3 * index, times(d_colour, weights[index]))
    for index in range(coefficients, LANES):
        store(d_basis, index * LANES, 0)
    d_direction = direction_gradient(direction, d_basis)
    return add(d_direction, times(direction, -dot(d_direction, direction)))


@inlined
def _quaternion_backward(blocks: Array, at: int, torque: Triple, gradient: Array) -> None:
    w, axis = load(blocks, at + QUATERNION * LANES), load_triple(blocks, at, QUATERNION + 1)
    torque = times(torque, 2 / (w * w + dot(axis, axis)))
    store(gradient, QUATERNION * LANES, -dot(torque, axis))
    _store_triple(gradient, QUATERNION + 1, add(times(torque, w), cross(torque, axis)))


@inlined
def project_backward(
    blocks: Array, at: int, coefficients: int, view: Projector, d_ellipses: Array, seen: Mask, gradient: Array
) -> Vec:
    """Write `gradient` (column, lane), which holds only in the lanes `seen`, and return their sum for the pose.

    The pose's gradient is for a small turn (lanes 0 to 2) and shift (3 to 5) of the world in the camera's frame.
    `d_ellipses` is used up.
    """
    point, axes = point_in_cam(blocks, at, view), axes_in_cam(blocks, at, view)
    u, slope_x = on_screen(axes, point, 0, (view.fx, view.cx, view.width))
    v, slope_y = on_screen(axes, point, 1, (view.fy, view.cy, view.height))
    d_xx, d_xy, d_yy = times(load_triple(d_ellipses, 0, D_UU), _UNSCALE * _UNSCALE)
    d_u, d_v = add(times(u, d_xx), times(v, d_xy)), add(times(u, d_xy), times(v, d_yy))
    d_log_scales = d_u[0] * u[0] + d_v[0] * v[0], d_u[1] * u[1] + d_v[1] * v[1], d_u[2] * u[2] + d_v[2] * v[2]
    _store_triple(gradient, LOG_SCALE, d_log_scales)
    store(gradient, LOGIT_OPACITY * LANES, load(d_ellipses, D_LOG_ALPHA * LANES) * (1 - opacity_of(blocks, at)))

    # Turning a splat turns its three axes, so its rotation's gradient is the torque on them.
    inverse_z = 1 / point[2]
    d_xs, d_ys = times(d_u, view.fx * inverse_z), times(d_v, view.fy * inverse_z)
    torque = full(0), full(0), full(0)
    for k in range(3):
        torque = add(torque, cross(axes[k], (d_xs[k], d_ys[k], -(slope_x * d_xs[k] + slope_y * d_ys[k]))))
    _quaternion_backward(blocks, at, rotate(view.world_from_cam, torque), gradient)

    x, y, axes_z = point[0] / point[2], point[1] / point[2], (axes[0][2], axes[1][2], axes[2][2])
    d_x = view.fx * _UNSCALE * load(d_ellipses, D_U * LANES) - where(abs(x - slope_x) < 1e-5, dot(d_xs, axes_z), 0)
    d_y = view.fy * _UNSCALE * load(d_ellipses, D_V * LANES) - where(abs(y - slope_y) < 1e-5, dot(d_ys, axes_z), 0)
    d_z = -(d_x * x + d_y * y + d_log_scales[0] + d_log_scales[1] + d_log_scales[2]) * inverse_z
    d_point = d_x * inverse_z, d_y * inverse_z, d_z + load(d_ellipses, D_DEPTH * LANES)
    turn = add(torque, cross(point, d_point))

    direction, inverse_distance = sight_line(point, view)
    d_colour = load_triple(d_ellipses, 0, D_RED)
    d_direction = _colour_backward(blocks, at, coefficients, direction, d_colour, d_ellipses, gradient)
    d_position = add(rotate(view.world_from_cam, d_point), times(d_direction, inverse_distance))
    _store_triple(gradient, POSITION, d_position)
    return totals(_only(seen, turn) + _only(seen, rotate(view.cam_from_world, d_position)))


@inlined
def _only(lanes: Mask, value: Triple) -> Triple:
    return where(lanes, value[0], 0), where(lanes, value[1], 0), where(lanes, value[2], 0)
