"""Reads a large file a piece at a time, in the formats that allow it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scenewright.core.formats.ply_container import read_elements
from scenewright.core.formats.splats.files import finite, refusing
from scenewright.core.formats.splats.limits import check_count
from scenewright.core.formats.splats.ply import gaussians, has_gaussians
from scenewright.core.formats.splats.recorded_up import up_from
from scenewright.core.formats.splats.suffixes import TREE, suffix_of
from scenewright.core.formats.splats.tree.reader import SplatTree
from scenewright.core.formats.splats.tree.writer import PIECE, Pieces
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats

SAMPLE = 200_000
_RUN = 8  # neighbours in the file that are sampled together, to save on reads
_HEADER_BYTES = 256


@dataclass(frozen=True)
class Streamed:
    count: int
    outline: SplatScene
    """A rough likeness with few splats."""
    pieces: Pieces


def open_streamed(path: Path, more_than: int = 0) -> Streamed | None:
    """None unless it is a tree, or a plain binary PLY of more than so many splats."""
    if suffix_of(path) == TREE:
        with refusing(path):
            tree = SplatTree(path)
        return Streamed(tree.count, tree.outline, lambda: map(tree.scene_of, tree.tables()))
    if suffix_of(path) != ".ply" or path.is_dir():
        return None
    with refusing(path):
        with path.open("rb") as stream:
            if b"format binary" not in stream.read(_HEADER_BYTES):
                return None
        elements, comments = read_elements(path)  # mapped, not read
        vertices = elements["vertex"]
        if len(vertices) <= more_than or not isinstance(vertices, np.memmap) or not has_gaussians(vertices):
            return None
        count, offset, kind, up = len(vertices), vertices.offset, vertices.dtype, up_from(comments)
        check_count(count, path.stat().st_size)

    def read(starts: range, length: int) -> Splats:
        parts = []
        with refusing(path), path.open("rb", buffering=0) as stream:
            for start in starts:
                stream.seek(offset + start * kind.itemsize)
                parts.append(stream.read(min(length, count - start) * kind.itemsize))
            splats = gaussians(np.frombuffer(b"".join(parts), kind))
            return Splats(splats.table[finite(splats)])

    def pieces() -> Iterator[SplatScene]:
        parts = (read(range(start, start + 1), PIECE) for start in range(0, count, PIECE))
        return (SplatScene(splats, up) for splats in parts if splats)

    sample = read(range(0, count, _RUN * -(-count // SAMPLE)), _RUN)
    return Streamed(count, swollen(SplatScene(sample, up), count), pieces) if sample else None


def swollen(sample: SplatScene, count: int) -> SplatScene:
    """With its small splats enlarged, so that a sample of `count` covers about as much as they all do."""
    splats = Splats(sample.splats.table.copy())
    growth, sizes = 0.5 * np.log(count / len(splats)), splats.log_scales.max(axis=1, keepdims=True)
    splats.log_scales[:] += (np.quantile(sizes, 0.8) + growth - sizes).clip(0, growth)
    return replace(sample, splats=splats)
