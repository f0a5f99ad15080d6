"""What a re-solve changed: the earlier model in the frame of the later one, and the cameras that moved."""

import math
from dataclasses import dataclass, replace

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import pose_at
from scenewright.core.geometry.similarity import Similarity, angles_between_deg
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
    reach = max(_STILL_SHARE * float(np.linalg.norm(np.ptp(new, axis=0))), 1e-12)

    def fit(first: int, second: int) -> tuple[Array, Similarity]:
        scale = math.dist(new[first], new[second]) / max(math.dist(old[first], old[second]), 1e-12)
        guess = Similarity(scale, turns[first], new[first] - scale * turns[first] @ old[first])
        misses = np.linalg.norm(guess.apply(old) - new, axis=1) / reach
        return np.maximum(misses, angles_between_deg(turns, turns[first]) / _STILL_DEG), guess

    # Not `robust_similarity`: undoing a fold can move most of the cameras.
    random = np.random.default_rng(0)
    fits = (fit(*random.choice(len(shared), 2, replace=False)) for _ in range(_TRIES))
    errors, onto = min(fits, key=lambda each: each[0].clip(0, 1).sum())
    views = [
        replace(view, cam_from_world=pose_at(onto.apply(view.centre), onto.turn(view.rotation)))
        for view in before.views
    ]
    return Movement(
        replace(before, views=views, points=onto.apply(before.points), up=after.up),
        [shared[index][1].name for index in np.flatnonzero(errors > 1)],
        np.stack([onto.apply(old), new], axis=1)[errors > 1],
        len(after.views) - len(shared),
        len(before.views) - len(shared),
    )
