"""A made-up campus around a hall whose front (-y) and back (+y) look alike. Units are metres; the ground is z = 0."""

from copy import copy

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.camera import View
from scenewright.core.synthetic.ground import ground_textures
from scenewright.core.synthetic.layout import FLOWER_BEDS, PATH_ANGLES_DEG, campus_mesh
from scenewright.core.synthetic.lighting import bake_lighting, relit
from scenewright.core.synthetic.mesh import UP, polar
from scenewright.core.synthetic.seasons import Occasion
from scenewright.core.synthetic.shading import Surfaces, draw
from scenewright.core.synthetic.sky import Sky
from scenewright.core.synthetic.textures import Atlas, building_textures

__all__ = ["UP", "Campus"]

# Mostly along the hall, so that its front is not much brighter than its back.
_TO_SUN = polar(np.cos(np.radians(38)), -38, np.sin(np.radians(38)))


class Campus:
    """The seed varies weathering, windows, plants and clouds; the plan stays the same."""

    def __init__(self, seed: int = 0) -> None:
        for_mesh, for_walls, for_ground, for_sky = np.random.default_rng(seed).spawn(4)
        self._seed, self._mesh = seed, campus_mesh(for_mesh)
        self._surfaces = Surfaces.of(self._mesh)
        self._textures = building_textures(for_walls) | ground_textures(for_ground, PATH_ANGLES_DEG, FLOWER_BEDS)
        self._atlas = Atlas.of(self._textures)
        self._lighting = bake_lighting(self._surfaces.corners, _TO_SUN)
        self._sky = Sky(for_sky)

    def on(self, occasion: Occasion) -> "Campus":
        """The same shapes in another season, under another sun and other clouds."""
        other = copy(self)
        other._surfaces = Surfaces.of(occasion.season.on_mesh(self._mesh))
        other._atlas = Atlas.of(occasion.season.on_textures(self._textures))
        other._lighting = relit(self._lighting, self._surfaces.corners, occasion.to_sun, occasion.daylight)
        other._sky = Sky(np.random.default_rng([self._seed, occasion.time.toordinal()]), occasion.daylight)
        return other

    def render(self, view: View) -> tuple[Array, Array]:
        """(H, W, 3) uint8 RGB, and (H, W) float32 depth along the camera's z axis at pixel centres, inf for sky."""
        if not view.camera.is_pinhole:
            raise ValueError("The campus can be rendered only with a pinhole camera.")
        image = self._sky.render(view)
        return image, draw(self._surfaces, self._atlas, self._lighting, view, image)
