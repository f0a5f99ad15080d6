"""Arrows, rings and a scale lever for moving something by hand."""

from dataclasses import dataclass

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import unit
from scenewright.core.geometry.similarity import Similarity
from scenewright.widgets.state.overlays import Drag, Marks

_COLOURS = "#f4756c", "#4cc38a", "#6fb1ff"
_RING, _LEVER = 0.7, unit(np.array([-1.0, -1.0, -1.0]))


@dataclass(frozen=True, eq=False)
class Gizmo:
    centre: Array
    size: float

    @property
    def handles(self) -> dict[str, Array]:
        turn, axes = np.linspace(0, 2 * np.pi, 49)[:, None], np.eye(3)
        paths = {"scale": np.array([0.2 * _LEVER, _LEVER])}
        for axis in range(3):
            paths[f"move {axis}"] = np.array([0.15 * axes[axis], 1.2 * axes[axis]])
            paths[f"turn {axis}"] = _RING * (np.cos(turn) * axes[axis - 2] + np.sin(turn) * axes[axis - 1])
        return {name: self.centre + self.size * np.stack([path[:-1], path[1:]], axis=1) for name, path in paths.items()}

    def marks(self) -> list[Marks]:
        handles, axes = self.handles, np.eye(3)
        marks = [
            Marks("#ffffff", handles["scale"], width_px=2),
            Marks("#ffffff", points=handles["scale"][:, 1], width_px=9),
        ]
        for axis, colour in enumerate(_COLOURS):
            shaft = handles[f"move {axis}"]
            sides = np.concatenate([axes[[axis - 1, axis - 2]], -axes[[axis - 1, axis - 2]]])
            barbs = shaft[0, 1] + self.size * (0.05 * sides - 0.15 * axes[axis])
            head = np.stack([barbs, np.broadcast_to(shaft[0, 1], barbs.shape)], axis=1)
            marks += [Marks(colour, np.concatenate([shaft, head]), width_px=2), Marks(colour, handles[f"turn {axis}"])]
        return marks

    def move(self, drag: Drag) -> Similarity:
        if drag.handle == "scale":
            return Similarity.about(self.centre, np.zeros(3), float(np.exp(np.clip(drag.distance / self.size, -5, 5))))
        kind, axis = drag.handle.split()
        along = drag.distance * np.eye(3)[int(axis)]
        return (
            Similarity(translation=along)
            if kind == "move"
            else Similarity.about(self.centre, along / _RING / self.size)
        )
