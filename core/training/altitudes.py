"""Shares the training between photos from near and from far, such as those from the ground and from the air."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.camera import View
from scenewright.core.training.parts import Part, Shot
from scenewright.core.training.sightings import sighted, thinned

_MIN_PHOTOS = 4
_MAX_REPEATS = 4
_SHRINK_EVERY, _SMALLEST_SCALE, _SMALLEST_PX = 7, 0.35, 32


class Levels(NamedTuple):
    is_far: dict[str, bool]
    """By name, for the views that show any points."""
    ratio: float
    """How many times wider a far view's pixel is on the scene than a near one's."""
    distinctness: float
    """The share of the variance in the widths' logarithms that the split explains. An even spread gives 0.75."""


def split_by_footprint(views: list[View], points: Array) -> Levels | None:
    """Otsu's split of the views by their pixels' width on the scene. None if they are too few, or all alike."""
    points = thinned(points)
    widths = {
        view.name: float(np.log(np.median(depths) / view.camera.fx))
        for view in views
        if len(depths := sighted(view, points)[1])
    }
    logs = np.sort(list(widths.values()))
    near = np.arange(_MIN_PHOTOS, len(logs) - _MIN_PHOTOS + 1)
    if not len(near) or not np.ptp(logs):
        return None
    sums = np.cumsum(logs)[near - 1]
    gaps = (logs.sum() - sums) / (len(logs) - near) - sums / near
    explained = gaps**2 * near * (len(logs) - near) / len(logs) ** 2 / logs.var()
    best = explained.argmax()
    is_far = {name: bool(width > logs[near[best] - 1]) for name, width in widths.items()}
    return Levels(is_far, float(np.exp(gaps[best])), float(explained[best]))


class Altitudes(Part):
    """Both levels get as many steps, and so as much say in which splats are split.

    Some steps draw a near photo smaller, as if from halfway up, so that fine splats do not thicken on the way there.
    """

    name = "altitudes"

    def __init__(self, levels: Levels) -> None:
        self._is_far = levels.is_far
        self._scale, self._near_steps = max(levels.ratio**-0.5, _SMALLEST_SCALE), 0

    def order(self, indices: list[int], views: list[View], progress: float) -> list[int]:
        levels = ([index for index in indices if self._is_far.get(views[index].name) is far] for far in (False, True))
        fewer, more = sorted(levels, key=len)
        repeats = (fewer * (_MAX_REPEATS - 1))[: len(more) - len(fewer)]
        places = np.concatenate([np.linspace(0, 1, len(each), endpoint=False) for each in (indices, repeats)])
        order: list[int] = np.array(indices + repeats)[np.argsort(places, kind="stable")].tolist()
        return order

    def place(self, view: View) -> View:
        is_due = self._is_far.get(view.name) is False and self._near_steps % _SHRINK_EVERY == _SHRINK_EVERY - 1
        if is_due and self._scale * min(view.camera.width, view.camera.height) >= _SMALLEST_PX:
            return replace(view, camera=view.camera.scaled(self._scale))
        return view

    def update(self, shot: Shot, d_pose: Array) -> None:
        self._near_steps += self._is_far.get(shot.view.name) is False

    def state(self) -> dict[str, Array]:
        return {"near_steps": np.array([self._near_steps])}

    def restore(self, state: dict[str, Array]) -> None:
        self._near_steps = int(state["near_steps"][0])
