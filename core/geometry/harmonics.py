"""Turns real spherical harmonics, with the signs and order of 3DGS."""

import math

import numpy as np
from numpy.polynomial import Legendre

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import unit

_DIRECTIONS = unit(np.sin(np.arange(1, 65)[:, None] * np.sqrt([2, 3, 5]) * 10))


def _band(degree: int, directions: Array) -> Array:
    x, y, z = directions.T
    columns = []
    for order in range(-degree, degree + 1):
        m = abs(order)
        weight = (-1) ** m * math.sqrt((2 if m else 1) * math.factorial(degree - m) / math.factorial(degree + m))
        around = (x + 1j * y) ** m
        columns.append(weight * Legendre.basis(degree).deriv(m)(z) * (around.imag if order < 0 else around.real))
    return np.column_stack(columns)


def harmonic_rotation(new_from_old: Array, degree: int) -> Array:
    """The matrix that takes coefficients along with a rotation or reflection. Bands never mix, so each fit is exact."""
    matrix = np.eye((degree + 1) ** 2)
    for band in range(1, degree + 1):
        span = slice(band**2, (band + 1) ** 2)
        matrix[span, span] = np.linalg.lstsq(_band(band, _DIRECTIONS @ new_from_old.T), _band(band, _DIRECTIONS))[0]
    return matrix
