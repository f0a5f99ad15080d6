"""Cuts a large scene into chunks. A chunk is a group of cameras, and owns what is nearer to them than to any other."""

from collections.abc import Container, Mapping

import numpy as np
from scipy.spatial import KDTree

from scenewright.core.arrays import Array
from scenewright.core.geometry.ordering import morton_order
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.scene.camera import View
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats
from scenewright.core.training.parts import Part

_VIEWS_PER_CHUNK = 400
_MIN_LENGTH = 5.0  # in viewing distances; a shorter chunk would need most of its neighbours' photos too
_THUMBNAIL_PX = 48
_MIN_SHARE = 0.08  # of a photo that a chunk must fill to train on it
_NEIGHBOURS_PULL = 0.3


def group_cameras(views: list[View], distance: float, count: int | None, at_least: int = 1) -> Array:
    """Each view's chunk. Without a `count`, there is one unless the cameras range far beyond what they see."""
    centres = np.array([view.centre for view in views])
    wanted = count or max(at_least, len(views) // _VIEWS_PER_CHUNK)
    min_length = _MIN_LENGTH * distance if not count and at_least == 1 else 0.0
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
    """The chunk of each splat of a coarse scene, and how often (chunk, view) each chunk trains on each view, up to 1.

    Chunks overlap: a view serves its own, and every other that fills enough of it, the more often the more it fills.
    """
    cameras, renderer = KDTree([view.centre for view in views]), Renderer(scene.splats, gsplat)
    shares = np.zeros((groups.max() + 1, len(views)), np.float32)
    for index, view in enumerate(views):
        camera = view.camera.scaled(_THUMBNAIL_PX / max(view.camera.width, view.camera.height))
        small = View(camera, view.cam_from_world)
        picture = renderer.render(small)
        solid = picture.alpha > 0.5
        points = small.unproject(np.argwhere(solid)[:, ::-1] + 0.5, picture.depth[solid])
        shares[:, index] = np.bincount(groups[cameras.query(points)[1]], minlength=len(shares)) / solid.size
    shares[groups, np.arange(len(views))] = shares[groups, np.arange(len(views))].clip(_MIN_SHARE)
    shares[shares < np.float32(_MIN_SHARE)] = 0
    return groups[cameras.query(scene.splats.positions, workers=-1)[1]], shares / shares.max(axis=0)


def nearest_to(points: Array, names: Container[str], views: list[View]) -> Array:
    """Which points have one of those views as their nearest."""
    is_named = np.array([view.name in names for view in views])
    nearest: Array = is_named[KDTree([view.centre for view in views]).query(points, workers=-1)[1]]
    return nearest


def with_seeds(coarse: Splats, seeds: Splats) -> tuple[Array, Splats]:
    """Both together, and each one's parent among the coarse splats: itself, or the nearest."""
    parents = np.append(np.arange(len(coarse)), KDTree(coarse.positions).query(seeds.positions, workers=-1)[1])
    table = np.concatenate([coarse.table, seeds.table])
    order = morton_order(Splats(table).positions)
    return parents[order], Splats(table[order])


class Ownership(Part):
    """Tells a chunk's own splats from its neighbours', which it needs to explain its photos but will not keep.

    A splat belongs where its coarse ancestor did, wherever it drifts, so the joined scene has no gap and no double.
    """

    name = "chunks"

    def __init__(self, owned: Array, shares: Mapping[str, float]) -> None:
        """`shares` says how often to train on each view, by name."""
        self.owned, self._shares = owned, shares

    def order(self, indices: list[int], views: list[View], progress: float) -> list[int]:
        lots = np.random.default_rng(round(progress * 1e6)).random(len(indices)) * max(self._shares.values())
        return [index for index, lot in zip(indices, lots, strict=True) if lot < self._shares[views[index].name]]

    def weigh(self, geometry: Array, statistics: Array) -> None:
        statistics[~self.owned, 0] *= _NEIGHBOURS_PULL

    def follow(self, parents: Array, geometry: Array) -> None:
        self.owned = self.owned[parents]

    def state(self) -> dict[str, Array]:
        return {"owned": self.owned}

    def restore(self, state: dict[str, Array]) -> None:
        self.owned = state["owned"]
