"""What a re-solve changed: the earlier model in the frame of the later one, and the cameras that moved."""

from dataclasses import dataclass, replace

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import pose_at
from scenewright.core.scene.model import Model

_STILL_DEG, _STILL_SHARE = 5.0, 0.05
_TRIES = 64


@dataclass(frozen=True, eq=False)
class Movement:
    before: Model
    moved: list[str]
    paths: Array
    """(moved, 2, 3): from where to where."""
    gained: int
    lost: int

    def __str__(self) -> str:
        counts = {"moved": len(self.moved), "joined": self.gained, "dropped out": self.lost}
        told = [f"{count:,} camera{'s' * (count != 1)} {what}" for what, count in counts.items() if count]
        return ", ".join(told) or "no camera moved"


def movement_between(before: Model, after: Model) -> Movement | None:
    """The two are aligned on the most cameras that kept their places. None if they share fewer than two."""
    earlier = {view.name: view for view in before.views}
    shared = [(earlier[view.name], view) for view in after.views if view.name in earlier]
    if len(shared) < 2:
        return None
    old, new = np.array([[a.centre, b.centre] for a, b in shared]).transpose(1, 0, 2)
    turns = np.array([b.rotation.T @ a.rotation for a, b in shared])
    reach = max(_STILL_SHARE * np.linalg.norm(np.ptp(new, axis=0)), 1e-12)

    def fit(first: int, second: int) -> tuple[Array, float, Array, Array]:
        scale = float(np.linalg.norm(new[first] - new[second]) / max(np.linalg.norm(old[first] - old[second]), 1e-12))
        shift = new[first] - scale * turns[first] @ old[first]
        misses = np.linalg.norm(scale * old @ turns[first].T + shift - new, axis=1) / reach
        angles = np.degrees(np.arccos((((turns * turns[first]).sum(axis=(1, 2)) - 1) / 2).clip(-1, 1)))
        return np.maximum(misses, angles / _STILL_DEG), scale, turns[first], shift

    random = np.random.default_rng(0)
    fits = (fit(*random.choice(len(shared), 2, replace=False)) for _ in range(_TRIES))
    errors, scale, turn, shift = min(fits, key=lambda each: each[0].clip(0, 1).sum())

    def carried(points: Array) -> Array:
        moved: Array = scale * points @ turn.T + shift
        return moved

    views = [
        replace(view, cam_from_world=pose_at(carried(view.centre), view.rotation @ turn.T)) for view in before.views
    ]
    return Movement(
        replace(before, views=views, points=carried(before.points), up=after.up),
        [shared[index][1].name for index in np.flatnonzero(errors > 1)],
        np.stack([carried(old), new], axis=1)[errors > 1],
        len(after.views) - len(shared),
        len(before.views) - len(shared),
    )
