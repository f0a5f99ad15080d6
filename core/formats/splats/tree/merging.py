"""Halves the splats of two pages, by merging the neighbours whose loss would show least.

A merged splat has the mean and covariance of its parts, weighted by opacity times area (Kerbl et al. 2024).
"""

import math

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.formats.splats.tree.pages import PAGE
from scenewright.core.kernels.jit import inlined, kernel
from scenewright.core.scene.splats import CONSTANT_HARMONIC, HARMONICS, LOG_SCALE, LOGIT_OPACITY, QUATERNION

_NEIGHBOURS = 24  # rows after each that may be its partner
_PLAIN_CONTRAST = 0.01  # squared: what merging costs even when the colours agree
_OWN_SIZE = 0.2  # the share of their variances that counts as a gap between two splats
_BLUR = 0.2  # the renderers' dilation, over the squared gap between two splats, at about the size that they are merged
_SWELLING = 0.3
_MOST_OPAQUE = 0.99
_JACOBI_STEPS = 9

_Six = tuple[float, float, float, float, float, float]


def halved(tables: Array) -> tuple[Array, Array]:
    """(pages, 2 PAGE, columns), which are overwritten, to (pages, PAGE, columns), and what each page's merges cost."""
    counts, spent = np.full(len(tables), 2 * PAGE), np.zeros(len(tables))
    costs, partners = np.empty(tables.shape[:2], np.float32), np.empty(tables.shape[:2], np.int32)
    while counts.max() > PAGE:
        _find_partners(tables, counts, costs, partners)
        _merge_cheapest(tables, counts, costs, partners, np.argsort(costs, axis=1), spent)
    return np.ascontiguousarray(tables[:, :PAGE]), spent


@inlined
def _variances(row: Array) -> tuple[float, float, float]:
    return math.exp(2.0 * row[LOG_SCALE]), math.exp(2.0 * row[LOG_SCALE + 1]), math.exp(2.0 * row[LOG_SCALE + 2])


@inlined
def _area(variances: tuple[float, float, float], blur: float) -> float:
    a, b, c = variances[0] + blur, variances[1] + blur, variances[2] + blur
    return math.sqrt(a * b + b * c + c * a)


@inlined
def _opacity(row: Array) -> float:
    return 1 / (1 + math.exp(-1.0 * row[LOGIT_OPACITY]))


@kernel
def _find_partners(tables: Array, counts: Array, costs: Array, partners: Array) -> None:
    traits = np.empty((8, 2 * PAGE), np.float32)
    x, y, z, red, green, blue = traits[0], traits[1], traits[2], traits[3], traits[4], traits[5]
    lightness, size = traits[6], traits[7]
    for page in range(len(tables)):
        count = counts[page]
        if count == PAGE:
            continue
        cost, partner = costs[page], partners[page]
        for item in range(2 * PAGE):
            cost[item], partner[item] = np.inf, item + 1
        for item in range(count):
            row = tables[page, item]
            for axis in range(3):
                traits[axis, item], traits[3 + axis, item] = row[axis], CONSTANT_HARMONIC * row[HARMONICS + axis]
            variances = _variances(row)
            lightness[item] = 1 / (_opacity(row) * _area(variances, 0.0) + 1e-30)
            size[item] = _OWN_SIZE * (variances[0] + variances[1] + variances[2])
        for ahead in range(1, _NEIGHBOURS + 1):
            for first in range(count - ahead):
                a, b = np.uint64(first), np.uint64(first + ahead)  # unsigned, so that the loop is vectorised
                gap = (x[a] - x[b]) ** 2 + (y[a] - y[b]) ** 2 + (z[a] - z[b]) ** 2 + size[a] + size[b]
                contrast = (red[a] - red[b]) ** 2 + (green[a] - green[b]) ** 2 + (blue[a] - blue[b]) ** 2
                this = gap * (contrast + np.float32(_PLAIN_CONTRAST)) / (lightness[a] + lightness[b])
                partner[a] = np.int32(b) if this < cost[a] else partner[a]
                cost[a] = this if this < cost[a] else cost[a]


@kernel
def _merge_cheapest(tables: Array, counts: Array, costs: Array, partners: Array, ranked: Array, spent: Array) -> None:
    """Only from the cheap end of the list, so that a small splat may be merged again before a large one is."""
    free, grown, gone = 0, 1, 2
    states = np.empty(2 * PAGE, np.uint8)
    for page in range(len(tables)):
        table, count, wanted = tables[page], counts[page], counts[page] - PAGE
        if not wanted:
            continue
        states[:] = free
        for rank in range(min(wanted + wanted // 2 + 32, count)):
            first = ranked[page, rank]
            second = partners[page, first]
            if wanted and second < count and states[first] == free and states[second] == free:
                _merge(table[first], table[second])
                states[first], states[second], wanted = grown, gone, wanted - 1
                spent[page] += costs[page, first]
        counts[page] = 0
        for item in range(count):
            if states[item] != gone:
                source, target = table[item], table[counts[page]]
                for column in range(len(source)):
                    target[column] = source[column]
                counts[page] += 1


@inlined
def _covariance(row: Array, variances: tuple[float, float, float]) -> _Six:
    """xx, yy, zz, xy, yz, zx."""
    w, x, y, z = 1.0 * row[QUATERNION], 1.0 * row[QUATERNION + 1], 1.0 * row[QUATERNION + 2], 1.0 * row[QUATERNION + 3]
    s = 2 / (w * w + x * x + y * y + z * z)
    xs = 1 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y)
    ys = s * (x * y + w * z), 1 - s * (x * x + z * z), s * (y * z - w * x)
    zs = s * (x * z - w * y), s * (y * z + w * x), 1 - s * (x * x + y * y)
    xx = yy = zz = xy = yz = zx = 0.0
    for axis in range(3):
        a, b, c, variance = xs[axis], ys[axis], zs[axis], variances[axis]
        xx, yy, zz = xx + variance * a * a, yy + variance * b * b, zz + variance * c * c
        xy, yz, zx = xy + variance * a * b, yz + variance * b * c, zx + variance * c * a
    return xx, yy, zz, xy, yz, zx


@inlined
def _principal_axes(covariance: _Six, row: Array) -> tuple[float, float, float]:
    """Write the quaternion and return the variances. Each Jacobi step turns about z, then renames the axes in turn."""
    xx, yy, zz, xy, yz, zx = covariance
    w, x, y, z = 1.0, 0.0, 0.0, 0.0
    for _ in range(_JACOBI_STEPS):
        difference = xx - yy
        tangent = 2 * xy / math.copysign(abs(difference) + math.sqrt(difference**2 + 4 * xy * xy) + 1e-200, difference)
        cosine = 1 / math.sqrt(1 + tangent * tangent)
        sine = tangent * cosine
        xx, yy, zz = yy - tangent * xy, zz, xx + tangent * xy
        xy, yz, zx = cosine * yz - sine * zx, cosine * zx + sine * yz, 0.0
        half = sine / (1 + cosine)
        w, x, y, z = w - z * half, y - x * half, z + w * half, x + y * half
    norm = 1 / math.sqrt(w * w + x * x + y * y + z * z)
    row[QUATERNION], row[QUATERNION + 1] = w * norm, x * norm
    row[QUATERNION + 2], row[QUATERNION + 3] = y * norm, z * norm
    least = 1e-8 * (xx + yy + zz)
    return max(xx, least), max(yy, least), max(zz, least)


@inlined
def _merge(row: Array, other: Array) -> None:
    dx, dy, dz = 1.0 * other[0] - row[0], 1.0 * other[1] - row[1], 1.0 * other[2] - row[2]
    blur, mine, theirs = _BLUR * (dx * dx + dy * dy + dz * dz), _variances(row), _variances(other)
    added = _opacity(other) * _area(theirs, blur)
    mass = _opacity(row) * _area(mine, blur) + added
    share, a, b = added / mass, _covariance(row, mine), _covariance(other, theirs)
    weight = np.float32(share)
    for column in range(len(row)):
        row[column] += weight * (other[column] - row[column])
    kept = 1 - share
    covariance = (
        kept * a[0] + share * (b[0] + kept * dx * dx),
        kept * a[1] + share * (b[1] + kept * dy * dy),
        kept * a[2] + share * (b[2] + kept * dz * dz),
        kept * a[3] + share * (b[3] + kept * dx * dy),
        kept * a[4] + share * (b[4] + kept * dy * dz),
        kept * a[5] + share * (b[5] + kept * dz * dx),
    )
    variances = _principal_axes(covariance, row)
    opacity = mass / _area(variances, blur)
    # What does not fit in the opacity makes the splat larger, or solid surfaces would turn thin.
    swelling = _SWELLING * math.log(opacity) if opacity > 1 else 0.0
    for axis in range(3):
        row[LOG_SCALE + axis] = 0.5 * math.log(variances[axis]) + swelling
    opacity = min(max(opacity, 1e-13), _MOST_OPAQUE)
    row[LOGIT_OPACITY] = math.log(opacity / (1 - opacity))
