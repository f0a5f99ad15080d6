"""A sky for each look."""

from dataclasses import replace

import numpy as np
from torch import Tensor

from scenewright.core.arrays import Array
from scenewright.core.scene.sky import Sky
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.training.parts import LossPart, Shot
from scenewright.core.training.sky import SkyPart
from scenewright.core.training.steering import Attributes, Drawing


class Skies(LossPart):
    name = SkyPart.name

    def __init__(self, sky: SkyPart, photos_by_look: list[set[str]], start: Sky | None) -> None:
        """It takes the place of `sky`."""
        self._parts = [sky.of_photos(names, start and start.in_look(look)) for look, names in enumerate(photos_by_look)]

    def finish(self, drawing: Drawing, shot: Shot) -> Tensor:
        return self._of(shot).finish(drawing, shot)

    def penalty(self, splats: Attributes, drawing: Drawing, shot: Shot) -> Tensor:
        return self._of(shot).penalty(splats, drawing, shot)

    def update(self, shot: Shot, d_pose: Array) -> None:
        self._of(shot).update(shot, d_pose)

    def state(self) -> dict[str, Array]:
        states = [part.state() for part in self._parts]
        return {name: np.array([state[name] for state in states]) for name in states[0]}

    def restore(self, state: dict[str, Array]) -> None:
        for look, part in enumerate(self._parts):
            part.restore({name: values[look] for name, values in state.items()})

    def attach(self, scene: SplatScene) -> SplatScene:
        return replace(scene, sky=Sky.joined([sky for part in self._parts if (sky := part.attach(scene).sky)]))

    def _of(self, shot: Shot) -> SkyPart:
        return self._parts[round(min(max(shot.view.look or 0, 0), len(self._parts) - 1))]
