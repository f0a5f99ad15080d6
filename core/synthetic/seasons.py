"""The campus's seasons and times of day. They change colours, shadows and the sky, and never a shape."""

from dataclasses import dataclass
from datetime import datetime

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.synthetic import palette
from scenewright.core.synthetic.lighting import Daylight
from scenewright.core.synthetic.mesh import Material, Mesh, Triple, polar
from scenewright.core.synthetic.textures import Texture

_SNOW = (236, 240, 248)
_GREEN_LEVELS = 6  # by which green exceeds red on a lawn
_LUMA = np.array([0.3, 0.6, 0.1])


@dataclass(frozen=True)
class Season:
    leaves: Triple = palette.FOLIAGE[0]
    lawn: Triple = palette.LAWN
    snowy: bool = False

    def on_mesh(self, mesh: Mesh) -> Mesh:
        red, green, blue = mesh.colours.T
        is_leaf = (mesh.materials == Material.PLAIN) & (green > red) & (green > 1.5 * blue)
        colours = np.where(is_leaf[:, None], mesh.colours * np.divide(self.leaves, palette.FOLIAGE[0]), mesh.colours)
        if self.snowy:
            colours[(mesh.materials == Material.TILES) | (is_leaf & (mesh.normals[:, 2] > 0.8))] = _SNOW
        return mesh._replace(colours=colours.clip(0, 255))

    def on_textures(self, textures: dict[Material, Texture]) -> dict[Material, Texture]:
        lawns = {material: textures[material] for material in (Material.MEADOW, Material.GROUNDS)}
        return textures | {
            material: each._replace(texels=self._on_lawn(each.texels)) for material, each in lawns.items()
        }

    def _on_lawn(self, texels: Array) -> Array:
        changed = cv2.transform(texels, np.outer(self.lawn, _LUMA) / (_LUMA @ palette.LAWN))
        is_lawn = cv2.compare(cv2.subtract(texels[..., 1], texels[..., 0]), _GREEN_LEVELS, cv2.CMP_GT)  # type: ignore[call-overload]
        return np.asarray(cv2.copyTo(changed, is_lawn, texels.copy()))


@dataclass(frozen=True, eq=False)
class Occasion:
    time: datetime
    season: Season
    to_sun: Array
    daylight: Daylight


def _sun(azimuth_deg: float, elevation_deg: float) -> Array:
    return polar(np.cos(np.radians(elevation_deg)), azimuth_deg, np.sin(np.radians(elevation_deg)))


SPRING = Season((140, 184, 84), (124, 168, 70))
SUMMER = Season()
AUTUMN = Season((196, 112, 48), (158, 138, 74))
WINTER = Season((112, 104, 92), (214, 220, 230), snowy=True)

MORNING = Daylight((0.70, 0.62, 0.48), (0.52, 0.60, 0.76), zenith=(112, 160, 220), horizon=(230, 230, 236))
NOON = Daylight()
SUNSET = Daylight(
    (0.80, 0.36, 0.12), (0.26, 0.27, 0.40), (0.22, 0.13, 0.08), (72, 96, 164), (244, 184, 140), (250, 186, 160)
)
OVERCAST = Daylight(
    (0.08, 0.08, 0.08), (0.66, 0.70, 0.78), (0.34, 0.36, 0.40), (168, 178, 196), (214, 218, 226), (206, 210, 218)
)

OCCASIONS = (
    Occasion(datetime(2024, 4, 12, 8, 30), SPRING, _sun(-15, 26), MORNING),
    Occasion(datetime(2024, 7, 6, 13, 0), SUMMER, _sun(-95, 58), NOON),
    Occasion(datetime(2024, 10, 19, 17, 45), AUTUMN, _sun(-165, 14), SUNSET),
    Occasion(datetime(2024, 12, 14, 11, 30), WINTER, _sun(-80, 20), OVERCAST),
)
