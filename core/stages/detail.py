"""Opens scenes that are too large to draw whole, through a level-of-detail tree that is built once and kept."""

import hashlib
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


def scene_detail(scene: SplatScene, source: Project | Path) -> Detail | None:
    """None if it is small, or if its splats change with time or look."""
    count = len(scene.splats)
    if count <= LARGE or scene.motion or scene.looks:
        return None
    sample = scene.rows(np.arange(0, count, -(-count // SAMPLE)))
    if isinstance(source, Path):
        cache, room = _cache_for(source), _CACHED_BYTES
    else:
        cache, room = source.results / "detail" / _named(count, sample.splats.table.tobytes()), 0.0
    if cached := _cached(cache):
        return cached
    outline = swollen(sample, count)
    return Detail(count, outline, build=partial(_build, cache, outline, partial(pieces_of, scene.splats), room))


def _named(*key: object) -> str:
    digest = hashlib.sha256(b"".join(part if isinstance(part, bytes) else ascii(part).encode() for part in key))
    return digest.hexdigest()[:20] + TREE


def _cache_for(path: Path) -> Path:
    stats = [each.stat() for each in (sorted(path.iterdir()) if path.is_dir() else [path])]
    name = _named(path.resolve(), [(each.st_size, each.st_mtime_ns) for each in stats])
    return user_cache_path("scenewright") / "detail" / name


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
    older = [*cache.parent.glob(f"*{TREE}"), *cache.parent.glob(f".*{PARTIAL}")]
    for path in sorted(older, key=lambda path: -path.stat().st_mtime):
        if (room_bytes := room_bytes - path.stat().st_size) < 0:
            path.unlink(missing_ok=True)
    write_tree(cache, outline, reporter, pieces)
    return _ready(cache)
