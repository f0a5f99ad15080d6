"""Real spherical harmonics to degree 3, with the signs and order of 3DGS."""

from scenewright.core.arrays import Array
from scenewright.core.kernels.jit import inlined
from scenewright.core.kernels.simd import LANES, Vec, full, load
from scenewright.core.kernels.triples import Triple, add, times
from scenewright.core.scene.splats import CONSTANT_HARMONIC, HARMONICS

_A = 0.4886025119029199
_B0, _B1, _B2 = 1.0925484305920792, 0.31539156525252005, 0.5462742152960396
_C0, _C1, _C2, _C3, _C4 = (
    0.5900435899266435,
    2.890611442640554,
    0.4570457994644658,
    0.3731763325901154,
    1.445305721320277,
)


@inlined
def basis(direction: Triple) -> tuple[Vec, ...]:
    x, y, z = direction
    xx, yy, zz = x * x, y * y, z * z
    return (
        full(CONSTANT_HARMONIC),
        -_A * y,
        _A * z,
        -_A * x,
        _B0 * x * y,
        -_B0 * y * z,
        _B1 * (3 * zz - 1),
        -_B0 * x * z,
        _B2 * (xx - yy),
        -_C0 * y * (3 * xx - yy),
        _C1 * x * y * z,
        -_C2 * y * (5 * zz - 1),
        _C3 * z * (5 * zz - 3),
        -_C2 * x * (5 * zz - 1),
        _C4 * z * (xx - yy),
        -_C0 * x * (xx - 3 * yy),
    )


@inlined
def direction_gradient(direction: Triple, d_basis: Array) -> Triple:
    """Pull gradients (16, lane) of `basis` back to the direction. The part along the direction is arbitrary."""
    x, y, z = direction
    xy, difference, polar = x * y, x * x - y * y, 5 * z * z - 1
    d1, d2, d3 = -_A * load(d_basis, LANES), _A * load(d_basis, 2 * LANES), -_A * load(d_basis, 3 * LANES)
    d4, d5, d6 = _B0 * load(d_basis, 4 * LANES), -_B0 * load(d_basis, 5 * LANES), _B1 * load(d_basis, 6 * LANES)
    d7, d8, d9 = -_B0 * load(d_basis, 7 * LANES), _B2 * load(d_basis, 8 * LANES), -_C0 * load(d_basis, 9 * LANES)
    d10, d11, d12 = _C1 * load(d_basis, 10 * LANES), -_C2 * load(d_basis, 11 * LANES), _C3 * load(d_basis, 12 * LANES)
    d13, d14, d15 = -_C2 * load(d_basis, 13 * LANES), _C4 * load(d_basis, 14 * LANES), -_C0 * load(d_basis, 15 * LANES)
    sectoral = 2 * (d8 + d14 * z)
    return (
        d3 + d4 * y + d7 * z + sectoral * x + 6 * d9 * xy + d10 * y * z + d13 * polar + 3 * d15 * difference,
        d1 + d4 * x + d5 * z - sectoral * y + 3 * d9 * difference + d10 * x * z + d11 * polar - 6 * d15 * xy,
        d2 + d5 * y + d7 * x + d10 * xy + (6 * d6 + 10 * (d11 * y + d13 * x)) * z + 3 * d12 * polar + d14 * difference,
    )


@inlined
def load_triple(blocks: Array, block_at: int, column: int) -> Triple:
    at = block_at + column * LANES
    return load(blocks, at), load(blocks, at + LANES), load(blocks, at + 2 * LANES)


@inlined
def colour_of(blocks: Array, block_at: int, weights: tuple[Vec, ...], coefficients: int) -> Triple:
    """RGB before it is clamped at zero."""
    colour = full(0.5), full(0.5), full(0.5)
    for index in range(coefficients):
        colour = add(colour, times(load_triple(blocks, block_at, HARMONICS + 3 * index), weights[index]))
    return colour
