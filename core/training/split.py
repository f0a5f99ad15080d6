"""Which photos train, and which are kept back to score the result."""

from collections.abc import Set

from scenewright.core.errors import InputError
from scenewright.core.options import TrainingOptions
from scenewright.core.scene.camera import View
from scenewright.core.scene.photo import is_named_by


def split_views(
    views: list[View], options: TrainingOptions, left_out: Set[str] = frozenset()
) -> tuple[list[View], list[View]]:
    """Training and held-out views. `views` is in order of name; excluded ones are in neither list."""
    names = [view.name for view in views]
    held_out = _matching(names, options.holdout) | set(names[:: options.holdout_every] if options.holdout_every else ())
    excluded = _matching(names, options.exclude) | left_out
    training = [view for view in views if view.name not in held_out and view.name not in excluded]
    if not training:
        raise InputError(f"all {len(views)} posed photos are held out or excluded, which leaves none to train on")
    return training, [view for view in views if view.name in held_out and view.name not in excluded]


def _matching(names: list[str], globs: tuple[str, ...]) -> set[str]:
    matched: set[str] = set()
    for glob in globs:
        found = {name for name in names if is_named_by(name, glob)}
        if not found:
            raise InputError(f"{glob} matches no posed photo; names look like {names[0]}")
        matched |= found
    return matched
