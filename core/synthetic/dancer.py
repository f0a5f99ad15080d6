"""A dancer with a swinging skirt and a ball: one mesh whose quads keep their order, posed at any time."""

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from scenewright.core.arrays import Array
from scenewright.core.synthetic import palette
from scenewright.core.synthetic.mesh import UP, Material, Mesh, Model, Span, Triple, joined

_SKIN = (222, 168, 132)
_HAIR = (92, 58, 40)
_TEAL = (40, 140, 150)
_QUAD_M = 0.022
_JOINTS = 20
_HIP_M = 0.97
_THIGH_M, _SHIN_M, _UPPER_ARM_M = 0.45, 0.44, 0.3
_SKIRT_M = 0.42

Placement = tuple[Array, Array]
"""A part's rotation and origin."""


class Dancer:
    """She stays within a metre of the origin, faces about -y, and never repeats herself."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rates_hz = rng.uniform((0.3, 0.65), (0.55, 0.95), (_JOINTS, 2))
        self._phases = rng.uniform(0, 2 * np.pi, (_JOINTS, 2))
        torso = [(0.15, -0.05), (0.125, 0.14), (0.165, 0.38), (0.15, 0.47), (0.05, 0.53), (0.045, 0.6)]
        skirt = [(0.33, -_SKIRT_M), (0.22, -0.12), (0.14, 0.08)]
        self._parts = [
            _solid(rng, skirt, palette.CRIMSON, palette.GOLD),
            _solid(rng, torso, _TEAL, palette.IVORY),
            _head(rng),
            _solid(rng, _sphere(0.15), palette.OCHRE, palette.NAVY),
        ]
        for _ in range(2):
            self._parts += [
                _solid(rng, _limb(_UPPER_ARM_M, 0.058, 0.048), _TEAL, palette.IVORY),
                _solid(rng, _limb(0.34, 0.048, 0.042), _SKIN, palette.TERRACOTTA),
                _solid(rng, _limb(_THIGH_M, 0.085, 0.065), palette.NAVY, palette.WATER),
                _solid(rng, _limb(_SHIN_M, 0.065, 0.048), palette.NAVY, palette.WATER),
                _solid(rng, _limb(0.15, 0.048, 0.04), palette.CRIMSON, palette.IVORY),
            ]

    def mesh(self, time_s: float) -> Mesh:
        parts = [self._swinging_skirt(time_s), *self._parts[1:]]
        return joined(
            [
                part._replace(corners=part.corners @ turn.T + origin, normals=part.normals @ turn.T)
                for part, (turn, origin) in zip(parts, self._placements(time_s), strict=True)
            ]
        )

    def position(self, time_s: float) -> Array:
        """Of her hips."""
        slow, swing = self._swings(0.35 * time_s), self._swings(time_s)
        return np.array([0.6 * slow[0], 0.4 * slow[1], _HIP_M + 0.04 * swing[2]])

    def _swings(self, time_s: float) -> Array:
        """One smooth value from -1 to 1 for each joint."""
        swings: Array = np.sin(2 * np.pi * self._rates_hz * time_s + self._phases) @ (0.7, 0.3)
        return swings

    def _placements(self, time_s: float) -> list[Placement]:
        swing, hips = self._swings(time_s), self.position(time_s)
        pelvis = _turn(z=55 * self._swings(0.5 * time_s)[3])
        chest = pelvis @ _turn(10 * swing[4], 14 * swing[5], 20 * swing[6])
        head = chest @ _turn(10 * swing[7], 0, 25 * swing[8]), hips + chest @ (0, 0, 0.68)
        bounce = np.array([0.75 + 0.15 * swing[9], -0.35, 0.85 + 0.5 * np.sin(4.1 * time_s)])
        ball = _turn(70 * time_s, 40 * time_s), hips * (1, 1, 0) + bounce
        placements = [(pelvis, hips), (chest, hips), head, ball]
        for side, (out, forward, elbow, stride, spread) in (-1, swing[10:15]), (1, swing[15:20]):
            arm = chest @ _turn(-20 - 35 * forward, -side * (70 + 48 * out)), hips + chest @ (0.19 * side, 0, 0.43)
            lift = (1 + stride) ** 2 / 4
            thigh = pelvis @ _turn(-30 * lift, -side * (8 + 6 * spread)), hips + pelvis @ (0.085 * side, 0, -0.02)
            shin = _below(thigh, _THIGH_M, 65 * lift)
            placements += [arm, _below(arm, _UPPER_ARM_M, -45 - 40 * elbow), thigh, shin, _below(shin, _SHIN_M, -80)]
        return placements

    def _swinging_skirt(self, time_s: float) -> Mesh:
        skirt, swing = self._parts[0], self._swings(time_s - 0.15)
        x, y, z = np.moveaxis(skirt.corners, -1, 0)
        looseness = np.clip(-z / _SKIRT_M, 0, 1)[..., None]
        flare = 0.2 + 0.15 * swing[6] + 0.13 * np.sin(5 * np.arctan2(y, x) - 4.3 * time_s)[..., None]
        sway = 0.07 * swing[[5, 4, 2]]
        return skirt._replace(corners=skirt.corners + looseness * (flare * skirt.corners * (1, 1, 0) + sway))


def _turn(x: float = 0, y: float = 0, z: float = 0) -> Array:
    matrix: Array = Rotation.from_euler("xyz", (x, y, z), degrees=True).as_matrix()
    return matrix


def _below(limb: Placement, length_m: float, bend_deg: float) -> Placement:
    return limb[0] @ _turn(bend_deg), limb[1] - length_m * limb[0] @ UP


def _sphere(radius: float) -> list[Span]:
    return [(radius * np.sin(angle), -radius * np.cos(angle)) for angle in np.linspace(0, np.pi, 13)]


def _limb(length: float, top: float, bottom: float) -> list[Span]:
    """It hangs from its joint, and is round at both ends."""
    return [*((radius, z - length) for radius, z in _sphere(bottom)[:7]), *_sphere(top)[6:]]


def _head(rng: np.random.Generator) -> Mesh:
    head = _solid(rng, _sphere(0.115), _SKIN, _SKIN)
    x, y, z = head.corners.mean(axis=1).T
    head.colours[z + 0.9 * y > -0.02] *= np.divide(_HAIR, _SKIN)
    head.colours[(np.hypot(abs(x) - 0.04, z - 0.01) < 0.018) & (y < 0)] = palette.IRON
    head.colours[(np.hypot(x / 2, z + 0.05) < 0.016) & (y < 0)] = palette.CRIMSON
    return head


def _solid(rng: np.random.Generator, profile: list[Span], cloth: Triple, dye: Triple) -> Mesh:
    """A solid of revolution in small quads, whose colours make a blotchy print."""
    outline = np.array(profile)
    along = np.cumsum([0, *np.linalg.norm(np.diff(outline, axis=0), axis=1)])
    rings = np.linspace(0, along[-1], round(along[-1] / _QUAD_M) + 1)
    sides = max(12, round(2 * np.pi * outline[:, 0].max() / _QUAD_M))
    model = Model(rng)
    radii, heights = (np.interp(rings, along, column).tolist() for column in outline.T)
    model.lathe((0, 0, 0), list(zip(radii, heights, strict=True)), cloth, Material.PLAIN, sides)
    mesh = model.mesh()
    blots, weave = (gaussian_filter(rng.standard_normal((len(rings) - 1, sides)), s, mode="wrap") for s in (1.6, 0.9))
    dyed = 0.4 + 0.4 * np.tanh(2 * blots / blots.std() - 0.8).reshape(-1, 1)
    colours = (mesh.colours + dyed * np.subtract(dye, cloth)) * (1 + 0.06 * weave / weave.std()).reshape(-1, 1)
    return mesh._replace(colours=colours)
