"""Applies clean-up steps to a scene."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.cleanup.selecting import selected
from scenewright.core.cleanup.steps import Delete, Level, Move, RemoveFloaters, Step, Strength
from scenewright.core.geometry.poses import unit
from scenewright.core.geometry.similarity import Similarity
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splat_transform import transformed
from scenewright.core.scene.splats import Splats

_REMEMBERED = 3


class _State(NamedTuple):
    """Deleting only clears `kept`, so the table is copied once at the end, not once a step."""

    scene: SplatScene
    kept: Array


class Cleaner:
    """It remembers its last few results, so that one more step, or one fewer, costs only that step."""

    def __init__(self, stored: SplatScene, floaters: Callable[[Strength], Array]) -> None:
        self.stored, self._floaters = stored, cache(floaters)
        self._states: list[tuple[tuple[Step, ...], _State]] = []
        self._last: tuple[tuple[Step, ...], SplatScene] = (), stored

    def scene_after(self, steps: Sequence[Step]) -> SplatScene:
        """The same object for as long as the steps stay the same."""
        last = self._last
        if last[0] != tuple(steps):
            scene, kept = self._state_after(tuple(steps))
            last = self._last = tuple(steps), scene if kept.all() else scene.rows(np.flatnonzero(kept))
        return last[1]

    def floaters_after(self, steps: Sequence[Step], strength: Strength) -> Array:
        """A mask over `scene_after(steps)`."""
        floaters: Array = self._floaters(strength)[self._state_after(tuple(steps)).kept]
        return floaters

    def _state_after(self, steps: tuple[Step, ...]) -> _State:
        start = (), _State(self.stored, np.ones(len(self.stored.splats), bool))
        known = [each for each in self._states if each[0] == steps[: len(each[0])]]
        done, state = max([start, *known], key=lambda each: len(each[0]))
        for count in range(len(done), len(steps)):
            state = self._advanced(state, steps[count])
            self._states = [*self._states, (steps[: count + 1], state)][-_REMEMBERED:]
        return state

    def _advanced(self, state: _State, step: Step) -> _State:
        scene, kept = state
        match step:
            case Delete(selection):
                kept = kept & ~selected(selection, scene)
            case RemoveFloaters(strength):
                kept = kept & ~self._floaters(strength)
            case Level(up):
                scene = replace(scene, up=unit(np.array(up)))
            case Move(selection) if selection:
                scene = with_rows_moved(scene, selected(selection, scene), step.similarity)
            case Move():
                scene = replace(scene.moved(step.similarity), up=scene.up)  # or the view would turn with it
        return _State(scene, kept) if kept.any() else state


def with_rows_moved(scene: SplatScene, mask: Array, similarity: Similarity) -> SplatScene:
    """Splats that move stay as they are, since their scaffold does."""
    rows = np.setdiff1d(np.flatnonzero(mask), scene.motion.moving if scene.motion else [], assume_unique=True)
    table = scene.splats.table.copy()
    table[rows] = transformed(Splats(table[rows]), similarity.matrix[:, :3], similarity.translation).table
    return replace(scene, splats=Splats(table))
