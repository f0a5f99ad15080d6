"""No splat format has a field for which way is up. A tilted scene's goes in a comment, which other tools skip."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import unit
from scenewright.core.scene.model import DEFAULT_UP

_PREFIX = "scenewright up "


def up_comments(up: Array) -> list[str]:
    return [] if np.allclose(up, DEFAULT_UP, atol=1e-6) else [_PREFIX + " ".join(f"{value:.8f}" for value in up)]


def up_from(comments: Iterable[str]) -> Array:
    for comment in comments:
        with suppress(ValueError):
            up = np.array(comment.removeprefix(_PREFIX).split(), float)
            if comment.startswith(_PREFIX) and up.shape == (3,) and 0.9 < np.linalg.norm(up) < 1.1:
                return unit(up)
    return DEFAULT_UP
