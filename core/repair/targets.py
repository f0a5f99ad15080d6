"""Which views to repair, and the way out to them from the real cameras."""

from dataclasses import replace

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import interpolate, look_at
from scenewright.core.repair.drawing import Drawer, shrunk
from scenewright.core.repair.witnesses import Witnesses, remoteness, support_of, viewing_distance
from scenewright.core.scene.camera import View
from scenewright.core.scene.splat_scene import SplatScene

SURVEY_PIXELS = 6000
_STARTS = 14
_OFFSETS = np.array([[0, 0.3], [0.3, 0.12], [-0.3, 0.12]])  # to the right and up, in viewing distances
_MIN_SUPPORT = 0.15  # with less, a repair would be all invention


def spread(views: list[View], count: int, distance: float, worth: Array | None = None) -> list[int]:
    """Views that are worth much and are unlike each other, the best first."""
    worth, gaps = np.ones(len(views)) if worth is None else worth, np.full(len(views), 1.0)
    chosen: list[int] = []
    while len(chosen) < count and (worth * gaps).max(initial=0) > 1e-9:
        chosen.append(int((worth * gaps).argmax()))
        gaps = np.minimum(gaps, remoteness(views[chosen[-1]], views, distance))
    return chosen


def usual_distance(views: list[View], draw: Drawer) -> float:
    """From the cameras to what they look at."""
    distances = [viewing_distance(draw(shrunk(view, SURVEY_PIXELS))) for view in views[:: 1 + len(views) // 5]]
    return float(np.median([each for each in distances if each] or [1.0]))


def suggestions(scene: SplatScene, real: list[View], count: int, time_s: float | None) -> list[tuple[View, float]]:
    """Views a little off the path of which photos bear out least, each with its mean support. `real` are pinholes."""
    draw = Drawer(scene, SURVEY_PIXELS)
    witnesses, usual = Witnesses(real, draw, SURVEY_PIXELS), usual_distance(real, draw)
    starts = at_moment(real, time_s)
    views, supports = [], []
    for start in (starts[index] for index in spread(starts, _STARTS, usual)):
        distance = min(viewing_distance(draw(shrunk(start, SURVEY_PIXELS))) or usual, 2 * usual)
        for right, up in _OFFSETS * distance:
            centre = start.centre + right * start.rotation[0] + up * scene.up
            pose = look_at(centre, start.centre + distance * start.rotation[2], -start.rotation[1])
            view = replace(start, cam_from_world=pose, name="", time_s=time_s)
            small = shrunk(view, SURVEY_PIXELS)
            picture = draw(small)
            if (viewing_distance(picture) or 0) > distance / 2:  # else it is inside something
                views.append(view)
                supports.append(float(support_of(witnesses.sightings(small, picture)).mean()))
    support = np.array(supports)
    worth = np.where(support > _MIN_SUPPORT, np.square(1 - support), 1e-3)
    return [(views[index], supports[index]) for index in spread(views, count, usual, worth)]


def at_moment(views: list[View], time_s: float | None) -> list[View]:
    """Of a moving scene's photos, each clip's nearest in time."""
    if time_s is None:
        return views
    by_lateness = sorted(views, key=lambda view: -abs((view.time_s or 0) - time_s))
    return list({view.name.rpartition("/")[0]: view for view in by_lateness}.values())


def on_the_way(target: View, real: list[View], distance: float, reach: float) -> View:
    """That share of the way to the target from the nearest real camera."""
    start = real[int(remoteness(target, real, distance).argmin())]
    return replace(target, cam_from_world=interpolate(start.cam_from_world, target.cam_from_world, reach))
