"""A scene at one time and in one look, as plain splats."""

from scenewright.core.rendering.looks import colours_in
from scenewright.core.rendering.motion import carried
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats


def splats_at(scene: SplatScene, time_s: float | None, look: float | None) -> Splats:
    """The same rows, without the sky. By default, at the first time and in the first look."""
    splats = scene.splats
    if scene.motion:
        splats = carried(splats, scene.motion, scene.motion.times_s[0] if time_s is None else time_s)
    if scene.looks:
        splats = splats if scene.motion else Splats(splats.table.copy())
        splats.harmonics[:, 0] = colours_in(splats, scene.looks, look or 0.0)
    return splats
