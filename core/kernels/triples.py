"""Three-dimensional vector algebra on sixteen vectors at once."""

from scenewright.core.kernels.jit import inlined
from scenewright.core.kernels.simd import Lanes, Vec

Triple = tuple[Vec, Vec, Vec]
AnyTriple = tuple[Lanes, Lanes, Lanes]
Rows = tuple[AnyTriple, AnyTriple, AnyTriple]


@inlined
def dot(a: Triple, b: AnyTriple) -> Vec:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def add(a: Triple, b: AnyTriple) -> Triple:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inlined
def times(a: Triple, factor: Lanes) -> Triple:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inlined
def rotate(matrix: Rows, a: Triple) -> Triple:
    return dot(a, matrix[0]), dot(a, matrix[1]), dot(a, matrix[2])
