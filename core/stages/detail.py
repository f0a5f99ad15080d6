"""Opens scenes that are too large to draw whole, through a level-of-detail tree that is built once and kept."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from scenewright.core.formats.atomic import PARTIAL
from scenewright.core.formats.splats.files import refusing
from scenewright.core.formats.splats.streamed import SAMPLE, open_streamed, swollen
from scenewright.core.formats.splats.suffixes import TREE, suffix_of
from scenewright.core.formats.splats.tree.reader import SplatTree
from scenewright.core.formats.splats.tree.writer import Pieces, pieces_of, write_tree
from scenewright.core.progress import Reporter
from scenewright.core.project.project import Project
from scenewright.core.project.rounds import current_scene_folder
from scenewright.core.project.slots import key_of
from scenewright.core.scene.splat_scene import SplatScene

LARGE = 3_000_000
"""A scene of more splats than this is drawn through a tree."""
_CACHED_BYTES = 20e9


@dataclass(frozen=True, eq=False)
class Detail:
    count: int
    outline: SplatScene
    """A rough likeness with few splats."""
    tree: SplatTree | None = None
    build: Callable[[Reporter], "Detail"] | None = None
    """Set until there is a tree."""


def file_detail(path: Path) -> Detail | None:
    """For a tree, a large file that has been opened before, or a large plain PLY. None of them is read whole."""
    if suffix_of(path) == TREE:
        with refusing(path):
            return _ready(path)
    if cached := _cached(_cache_for(path)):
        return cached
    if streamed := open_streamed(path, LARGE):
        build = partial(_build, _cache_for(path), streamed.outline, streamed.pieces, _CACHED_BYTES)
        return Detail(streamed.count, streamed.outline, build=build)
    return None


def whole_file_detail(scene: SplatScene, path: Path) -> Detail | None:
    """For a file that had to be read whole."""
    return _unbuilt(scene, _cache_for(path), _CACHED_BYTES) if _needs_tree(scene) else None


def project_detail(scene: SplatScene, project: Project) -> Detail | None:
    """For the project's present scene. It keeps only that one's tree, or if it is read-only the user's cache does."""
    if not _needs_tree(scene):
        return None
    folder, calibration = current_scene_folder(project), project.calibration()
    key = key_of(
        folder and folder.parts[-3:], calibration and calibration[0].folder, project.decisions.in_force("cleanup/step")
    )
    cache = project.results / "detail" / f"{key}{TREE}"
    if (cached := _cached(cache)) or os.access(project.path, os.W_OK):
        return cached or _unbuilt(scene, cache, 0)
    cache = _in_user_cache(key)
    return _cached(cache) or _unbuilt(scene, cache, _CACHED_BYTES)


def _needs_tree(scene: SplatScene) -> bool:
    """A tree holds one moment, so moving scenes are drawn whole."""
    return len(scene.splats) > LARGE and not scene.motion


def _unbuilt(scene: SplatScene, cache: Path, room_bytes: float) -> Detail:
    count = len(scene.splats)
    outline = swollen(scene.rows(np.arange(0, count, -(-count // SAMPLE))), count)
    return Detail(count, outline, build=partial(_build, cache, outline, partial(pieces_of, scene), room_bytes))


def _cache_for(path: Path) -> Path:
    stats = [each.stat() for each in (sorted(path.iterdir()) if path.is_dir() else [path])]
    return _in_user_cache(key_of(str(path.resolve()), [(each.st_size, each.st_mtime_ns) for each in stats]))


def _in_user_cache(key: str) -> Path:
    return user_cache_path("scenewright") / "detail" / f"{key}{TREE}"


def _ready(path: Path) -> Detail:
    tree = SplatTree(path)
    return Detail(tree.count, tree.outline, tree)


def _cached(cache: Path) -> Detail | None:
    with suppress(OSError, ValueError):  # missing or damaged, so it is built again
        detail = _ready(cache)
        with suppress(OSError):
            os.utime(cache)
        return detail
    return None


def _build(cache: Path, outline: SplatScene, pieces: Pieces, room_bytes: float, reporter: Reporter) -> Detail:
    """First the least recently used trees go, until the rest fit in `room_bytes`."""
    if cached := _cached(cache):
        return cached
    older = [*cache.parent.glob(f"*{TREE}"), *cache.parent.glob(f".*{PARTIAL}")]
    for path in sorted(older, key=lambda path: -path.stat().st_mtime):
        if (room_bytes := room_bytes - path.stat().st_size) < 0:
            with suppress(OSError):  # on Windows, while another window shows it
                path.unlink()
    write_tree(cache, outline, reporter, pieces)
    return _ready(cache)
