"""A dance in a courtyard, with its music and the hand-held cameras that film it. Metres and seconds; z is up."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import look_at
from scenewright.core.scene.camera import Camera, View
from scenewright.core.synthetic.courtyard import courtyard_mesh
from scenewright.core.synthetic.dancer import Dancer
from scenewright.core.synthetic.lighting import bake_lighting
from scenewright.core.synthetic.mesh import UP, Material, polar
from scenewright.core.synthetic.raster import NO_FACE, rasterise
from scenewright.core.synthetic.shading import Surfaces, draw
from scenewright.core.synthetic.sky import Sky
from scenewright.core.synthetic.textures import Atlas, Texture, building_textures

_TO_SUN = polar(np.cos(np.radians(72)), -105, np.sin(np.radians(72)))
_TILE_M = 20.0
_CAMERA = Camera.from_fov(480, 270, 42)
_BEAT_S, _RING_S = 0.25, 1.0
_SCALE_HZ = 220 * 2 ** (np.array([0, 3, 5, 7, 10, 12, 15, 17]) / 12)


@dataclass(frozen=True)
class Operator:
    """Someone who films. The clip's frame `n` shows the event at `start_s + n / rate_hz`."""

    name: str
    angle_deg: float
    """Where they stand around the dancer, on average. -90 is in front of her."""
    camera: Camera = _CAMERA
    frames: int = 48
    rate_hz: float = 30.0
    start_s: float = 0.0
    restlessness: float = 1.0
    """0 is a tripod."""

    @property
    def times_s(self) -> Array:
        return self.start_s + np.arange(self.frames) / self.rate_hz


CREW = (Operator("cam0", -120), Operator("cam1", -90), Operator("cam2", -60), Operator("cam3", -75))
"""The last stands between two of the others, to be held out."""


class Sight(NamedTuple):
    image: Array  # (H, W, 3) uint8 RGB
    depth: Array  # (H, W) float32, along the camera's z axis at pixel centres
    moving: Array  # (H, W) bool


class Event:
    """The seed varies the dance, the music, the cloth and the cameras' sway. The dancer casts no shadow."""

    def __init__(self, seed: int = 0) -> None:
        for_court, for_walls, for_sky, for_dancer = np.random.default_rng(seed).spawn(4)
        self._seed, self._dancer, self._sky = seed, Dancer(for_dancer), Sky(for_sky)
        self._court = Surfaces.of(courtyard_mesh(for_court))
        textures = {name: Texture(each.texels, _TILE_M) for name, each in building_textures(for_walls).items()}
        self._atlas = Atlas.of(dict.fromkeys(Material, textures[Material.PLAIN]) | textures)
        self._lighting = bake_lighting(self._court.corners, _TO_SUN)

    def views(self, operator: Operator) -> list[View]:
        """One for each frame, named `<operator>/<number>.jpg`, with the event's time."""
        rng = np.random.default_rng([self._seed, *operator.name.encode()])
        walk_hz, shake_hz, phases = rng.uniform(0.12, 0.2, 3), rng.uniform(0.5, 1.6, (2, 6)), rng.uniform(0, 7, (2, 6))
        setting_out = rng.uniform((0, -1.1, 0), (7, -0.5, 7))  # all circle the same way at first, and so keep apart
        views = []
        for number, time_s in enumerate(operator.times_s.tolist()):
            walk = operator.restlessness * np.sin(2 * np.pi * walk_hz * time_s + setting_out)
            shake = operator.restlessness * np.sin(2 * np.pi * shake_hz * time_s + phases).mean(axis=0)
            centre = polar(3.7 + 0.25 * walk[0], operator.angle_deg + 7 * walk[1], 1.55 + 0.15 * walk[2])
            target = 0.95 * UP + 0.5 * operator.restlessness * self._dancer.position(time_s - 0.3) * (1, 1, 0)
            pose = look_at(centre + 0.015 * shake[:3], target + 0.04 * shake[3:], UP + 0.015 * shake[:3])
            views.append(View(operator.camera, pose, f"{operator.name}/{number:06}.jpg", time_s=time_s))
        return views

    def render(self, view: View) -> Sight:
        """At the view's time. The camera must be a pinhole."""
        dancer, image = Surfaces.of(self._dancer.mesh(view.time_s or 0.0)), self._sky.render(view)
        everything = Surfaces(*map(np.concatenate, zip(dancer, self._court, strict=True)))
        depth = draw(everything, self._atlas, self._lighting, view, image)
        with np.errstate(invalid="ignore"):
            return Sight(image, depth, np.abs(rasterise(dancer.corners, view)[1] * depth - 1) < 1e-3)

    def points(self, time_s: float) -> Array:
        """(N, 3) places on all that moves. Each row is the same bit of it at every time."""
        centres: Array = self._dancer.mesh(time_s).corners.mean(axis=1)
        return centres

    def follow(self, view: View, pixels: Array, times_s: Array) -> Array:
        """(T, N, 3): where the moving things on show at (N, 2) pixels are at each time. NaN where none is on show."""
        corners = self._dancer.mesh(view.time_s or 0.0).corners
        columns, rows = np.clip(pixels.astype(int), 0, (view.camera.width - 1, view.camera.height - 1)).T
        faces = rasterise(corners, view)[0][rows, columns]
        rays = view.unproject(pixels, np.ones(len(pixels))) - view.centre
        middles, diagonals = _frames_of(corners[faces])
        system = np.concatenate([diagonals, -rays[:, None]], axis=1).transpose(0, 2, 1)
        within = np.clip(np.linalg.pinv(system) @ (view.centre - middles)[..., None], -2, 2)[:, :2]
        within[faces == NO_FACE] = np.nan
        later = (_frames_of(self._dancer.mesh(time_s).corners[faces]) for time_s in times_s)
        return np.array([middle + (within * axes).sum(axis=1) for middle, axes in later])

    def sound(self, times_s: Array) -> Array:
        """Plucked notes, from -1 to 1, at ascending times. They lie below 4 kHz."""
        samples = np.zeros(len(times_s))
        for beat in range(int((times_s[0] - _RING_S) // _BEAT_S) - 1, int(times_s[-1] // _BEAT_S) + 1):
            rng = np.random.default_rng([self._seed, beat % 2**32])
            onset_s, pitch_hz = (beat + rng.uniform(0, 0.3)) * _BEAT_S, rng.choice(_SCALE_HZ)
            ringing = slice(*np.searchsorted(times_s, (onset_s, onset_s + _RING_S)))
            age_s = times_s[ringing, None] - onset_s
            tones = np.sin(2 * np.pi * age_s * pitch_hz * (1, 2, 3)) * np.exp(-7 * age_s) @ (0.25, 0.12, 0.06)
            click = np.sin(2 * np.pi * age_s * rng.uniform(300, 3800, 12)) * np.exp(-60 * age_s)
            samples[ringing] += rng.uniform(0.5, 1) * (tones + 0.035 * click.sum(axis=1))
        return samples


def _frames_of(quads: Array) -> tuple[Array, Array]:
    """Each quad's middle and its two diagonals."""
    return quads.mean(axis=1), quads[:, 2:] - quads[:, :2]
