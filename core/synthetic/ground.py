"""The ground: the plane z = 0, painted with lawns, paths, paving and flower beds."""

from collections.abc import Sequence

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.synthetic import palette
from scenewright.core.synthetic.mesh import Material, Mesh, Model, Triple, joined, polar, rectangle
from scenewright.core.synthetic.textures import NEUTRAL, Texture, mottle

WALK_M = (28.0, 35.0)  # inner and outer radius of the paved ring around the hall
TERRACE_M = (19.0, 13.0)  # half the width and depth of the paving that the hall stands on
_SIDE_M = 144.0
_SIZE = 4096
_MEADOW_SIZE = 1024
_WORLD_M = 3000.0
_SUBPIXEL_BITS = 4


def ground_mesh(rng: np.random.Generator) -> Mesh:
    """The painted square, and meadow from its edges to the horizon."""
    inner = rectangle((-_SIDE_M / 2, _SIDE_M / 2), (-_SIDE_M / 2, _SIDE_M / 2), 0)
    grounds, meadow = Model(rng), Model(rng)
    grounds.quads(inner, (NEUTRAL,) * 3, Material.GROUNDS)
    meadow.loft([inner * 2 * _WORLD_M / _SIDE_M, inner], (NEUTRAL,) * 3, Material.MEADOW)
    mesh = joined([grounds.mesh(), meadow.mesh()])
    mesh.texture_offsets[:] = _SIDE_M / 2
    return mesh


def ground_textures(
    rng: np.random.Generator, path_angles_deg: Sequence[float], beds: Sequence[tuple[Array, float]]
) -> dict[Material, Texture]:
    """Paths run outwards from the ring at the given angles; each bed is a centre and a radius."""
    shade = mottle(rng, _MEADOW_SIZE, {8: 0.03, 32: 0.03, 128: 0.025, 512: 0.03})[..., None]
    dryness = mottle(rng, _MEADOW_SIZE, {16: 0.8, 64: 0.5, 256: 0.4})[..., None]
    meadow = cv2.convertScaleAbs((1 + shade) * palette.LAWN + dryness * (7, 3, 1))
    canvas = cv2.resize(meadow, (_SIZE, _SIZE), interpolation=cv2.INTER_LINEAR)
    for position in rng.uniform(-45, 45, (9000, 2)):
        _disc(canvas, position, rng.uniform(0.05, 0.16), np.multiply(palette.LAWN, rng.uniform(0.78, 1.2)))
    for angle in path_angles_deg:
        _pave(canvas, rng, (WALK_M[1] - 0.5, 46), (-1.8, 1.8), angle)
    for angle in 0, 90, 180, 270:
        _pave(canvas, rng, (12, WALK_M[0] + 0.8), (-3.6, 3.6), angle)
    _pave(canvas, rng, (-TERRACE_M[0], TERRACE_M[0]), (-TERRACE_M[1], TERRACE_M[1]), 0)
    _pave_ring(canvas, rng)
    for centre, radius in beds:
        _flower_bed(canvas, rng, centre[:2], radius)
    wear = cv2.convertScaleAbs(128 * (1 + mottle(rng, _SIZE // 2, {64: 0.015, 256: 0.018, 1024: 0.022})))
    wear = cv2.cvtColor(cv2.resize(wear, (_SIZE, _SIZE)), cv2.COLOR_GRAY2RGB)
    canvas = cv2.multiply(canvas, wear, scale=1 / 128)
    return {Material.MEADOW: Texture(meadow, _SIDE_M), Material.GROUNDS: Texture(canvas, _SIDE_M)}


def _fixed_point(points: Array) -> Array:
    texels: Array = np.rint(((points / _SIDE_M + 0.5) * _SIZE - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
    return texels


def _disc(canvas: Array, centre: Array, radius: float, colour: Triple) -> None:
    size = round(radius / _SIDE_M * _SIZE * 2**_SUBPIXEL_BITS)
    cv2.circle(canvas, _fixed_point(centre).tolist(), size, list(map(float, colour)), -1, cv2.LINE_AA, _SUBPIXEL_BITS)


def _slab(canvas: Array, rng: np.random.Generator, corners: Array, colour: Triple) -> None:
    outline = _fixed_point(corners)
    shade = np.multiply(colour, rng.normal(1, 0.05)) + rng.normal() * np.array([3, 0, -4])
    if rng.random() < 0.07:
        shade *= (0.88, 0.8, 0.76)
    cv2.fillConvexPoly(canvas, outline, shade.tolist(), cv2.LINE_8, _SUBPIXEL_BITS)
    cv2.polylines(canvas, [outline], True, np.multiply(colour, 0.76).tolist(), 1, cv2.LINE_AA, _SUBPIXEL_BITS)


def _joints(rng: np.random.Generator, start: float, end: float, spacing: float) -> Array:
    """(from, to) pairs of uneven length that fill a course."""
    ends = np.cumsum([0, *rng.uniform(0.6, 1.4, round((end - start) / spacing))])
    return np.lib.stride_tricks.sliding_window_view(start + ends * (end - start) / ends[-1], 2)


def _pave(
    canvas: Array, rng: np.random.Generator, x: tuple[float, float], y: tuple[float, float], angle_deg: float
) -> None:
    turn = np.array([polar(1, angle_deg)[:2], polar(1, angle_deg + 90)[:2]])
    courses = _joints(rng, *y, 0.7)
    for index, (near, far) in enumerate(courses):
        colour = palette.KERB if index in (0, len(courses) - 1) else palette.PAVING
        for left, right in _joints(rng, *x, 1.0):
            _slab(canvas, rng, rectangle((left, right), (near, far), 0)[:, :2] @ turn, colour)


def _pave_ring(canvas: Array, rng: np.random.Generator) -> None:
    radii = np.linspace(*WALK_M, 13)
    for index in range(12):
        colour = palette.KERB if index in (0, 11) else palette.PAVING
        for angles in _joints(rng, 0, 2 * np.pi, 0.85 / radii[index]):
            rays = np.column_stack([np.cos(angles), np.sin(angles)])
            _slab(canvas, rng, np.concatenate([radii[index + 1] * rays, radii[index] * rays[::-1]]), colour)


def _flower_bed(canvas: Array, rng: np.random.Generator, centre: Array, radius: float) -> None:
    _disc(canvas, centre, radius + 0.25, palette.LIMESTONE)
    _disc(canvas, centre, radius, palette.SOIL)
    colours = np.array([palette.HEDGE, palette.LAWN, *rng.choice(palette.FLOWERS, 2, replace=False)])
    for share, angle in rng.random((round(110 * radius**2), 2)):
        offset = polar((radius - 0.1) * np.sqrt(share), 360 * angle)[:2]
        _disc(canvas, centre + offset, rng.uniform(0.05, 0.12), colours[rng.integers(4)])
