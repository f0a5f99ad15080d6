"""Coordinates in a decision hold for one frame. The poses of a few photos, stored with them, find that frame again."""

import numpy as np
from pydantic import FiniteFloat

from scenewright.core.geometry.similarity import Similarity
from scenewright.core.project.project import Project
from scenewright.core.scene.following import after_from_before
from scenewright.core.scene.splat_scene import SplatScene

Anchor = dict[str, tuple[tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat], ...]]
"""By photo id, the three rows of `cam_from_world`. Empty for a splat file, whose frame never changes."""

_PHOTOS = 8
_DECIMALS = 7
_MIN_AGREEING = 0.7


def anchor_of(project: Project | None, scene: SplatScene) -> Anchor:
    """Photos that are far apart."""
    photos = project.photos_by_name if project else {}
    if not (views := [view for view in scene.views if view.name in photos]):
        return {}
    centres, gaps, anchor = np.array([view.centre for view in views]), np.full(len(views), np.inf), {}
    for _ in range(_PHOTOS):
        view = views[gaps.argmax()]
        anchor[photos[view.name].id] = tuple(map(tuple, view.cam_from_world[:3].round(_DECIMALS).tolist()))
        gaps = np.minimum(gaps, np.linalg.norm(centres - view.centre, axis=1))
    return anchor


def present_from_stored(anchor: Anchor, project: Project | None, scene: SplatScene) -> Similarity | None:
    """None if the photos are gone or have moved among themselves, as when a fold is undone."""
    if not anchor or not project:
        return Similarity()
    names = {photo.name: photo.id for photo in project.photos if photo.id in anchor}
    views = [view for view in scene.views if view.name in names]
    before, after = [np.array(anchor[names[view.name]]) for view in views], [view.cam_from_world[:3] for view in views]
    if any(len(pose) != 3 for pose in before):
        return None
    if views and np.allclose(before, after, rtol=0, atol=10**-_DECIMALS):
        return Similarity()
    return after_from_before(before, after, _MIN_AGREEING)
