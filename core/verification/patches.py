"""Groups of neighbouring photos, for the checks that cost too much to run on a large model at once."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.verification.bundle import Bundle
from scenewright.core.verification.parts import spread_over


def patches(bundle: Bundle, size: int, most: int) -> list[Array]:
    """At most `most` groups of at most `size` photos: those that hold the largest errors, and others from all over."""
    groups = _halved(bundle.centres, np.arange(len(bundle.names)), size)
    errors = np.nan_to_num(bundle.mean_by_photo(bundle.errors))
    groups_by_error = sorted(range(len(groups)), key=lambda group: -errors[groups[group]].max())
    worst, rest = groups_by_error[: most // 2], sorted(groups_by_error[most // 2 :])
    return [groups[group] for group in worst + [rest[index] for index in spread_over(len(rest), most - len(worst))]]


def _halved(centres: Array, photos: Array, size: int) -> list[Array]:
    if len(photos) <= size:
        return [photos]
    along = centres[photos, centres[photos].std(axis=0).argmax()]
    return [part for half in np.array_split(photos[np.argsort(along)], 2) for part in _halved(centres, half, size)]
