"""Cuts a large scene into chunks. A chunk is a group of cameras, and owns what is nearer to them than to any other."""

import numpy as np
from scipy.spatial import KDTree

from scenewright.core.arrays import Array
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.scene.camera import View
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.training.parts import Part
from scenewright.core.training.seeding import distance_to_cameras

_VIEWS_PER_CHUNK = 400
_MIN_LENGTH = 5.0  # in viewing distances; a shorter chunk would need most of its neighbours' photos too
_STREET_M = 10.0  # the viewing distance of a model with no points, which is a drive's
_THUMBNAIL_PX = 48
_MIN_SHARE = 0.08  # of a photo that a chunk must fill to train on it
_NEIGHBOURS_PULL = 0.3


def group_cameras(views: list[View], points: Array, count: int | None, at_least: int = 1) -> Array:
    """Each view's chunk. Without a `count`, there is one unless the cameras range far beyond what each of them sees."""
    centres = np.array([view.centre for view in views])
    wanted = count or max(at_least, len(views) // _VIEWS_PER_CHUNK)
    min_length = 0.0
    if not count and at_least == 1 and wanted > 1:
        min_length = _MIN_LENGTH * (np.median(distance_to_cameras(points, views)) if len(points) else _STREET_M)
    groups = np.zeros(len(views), np.int64)
    for number, members in enumerate(_halved(centres, np.arange(len(views)), min(wanted, len(views)), min_length)):
        groups[members] = number
    return groups


def _halved(centres: Array, members: Array, count: int, min_length: float) -> list[Array]:
    offsets = centres[members] - centres[members].mean(axis=0)
    along = offsets @ np.linalg.eigh(offsets.T @ offsets)[1][:, -1]
    count = min(count, int(np.ptp(along) / min_length)) if min_length else count
    if count <= 1:
        return [members]
    first, second = np.split(members[np.argsort(along, kind="stable")], [len(members) * (count // 2) // count])
    return _halved(centres, first, count // 2, min_length) + _halved(centres, second, count - count // 2, min_length)


def divide(scene: SplatScene, views: list[View], groups: Array, gsplat: bool) -> tuple[Array, Array]:
    """The chunk of each splat of a coarse scene, and a mask (chunk, view) of the views that each chunk trains on.

    Chunks overlap: a view serves its own, and every other that fills enough of it.
    """
    cameras, renderer = KDTree([view.centre for view in views]), Renderer(scene.splats, gsplat)
    serves = np.zeros((groups.max() + 1, len(views)), bool)
    for index, view in enumerate(views):
        camera = view.camera.scaled(_THUMBNAIL_PX / max(view.camera.width, view.camera.height))
        small = View(camera, view.cam_from_world)
        picture = renderer.render(small)
        solid = picture.alpha > 0.5
        points = small.unproject(np.argwhere(solid)[:, ::-1] + 0.5, picture.depth[solid])
        serves[:, index] = (
            np.bincount(groups[cameras.query(points)[1]], minlength=len(serves)) > _MIN_SHARE * solid.size
        )
    serves[groups, np.arange(len(views))] = True
    return groups[cameras.query(scene.splats.positions, workers=-1)[1]], serves


class Ownership(Part):
    """Tells a chunk's own splats from its neighbours', which it needs to explain its photos but will not keep.

    A splat belongs where its coarse ancestor did, wherever it drifts, so the joined scene has no gap and no double.
    """

    name = "chunks"

    def __init__(self, owned: Array) -> None:
        self.owned = owned

    def weigh(self, geometry: Array, statistics: Array) -> None:
        statistics[~self.owned, 0] *= _NEIGHBOURS_PULL

    def follow(self, parents: Array, geometry: Array) -> None:
        self.owned = self.owned[parents]

    def state(self) -> dict[str, Array]:
        return {"owned": self.owned}

    def restore(self, state: dict[str, Array]) -> None:
        self.owned = state["owned"]
