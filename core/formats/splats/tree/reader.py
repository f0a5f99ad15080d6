"""Reads a tree's pages as they are needed."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array, aligned_zeros
from scenewright.core.errors import InputError
from scenewright.core.formats.splats.limits import check_count
from scenewright.core.formats.splats.own_files import opened, read_setting
from scenewright.core.formats.splats.tree.pages import (
    FORMAT,
    NODE_COLUMNS,
    PAGE,
    PAGE_BLOCKS,
    children_of,
    level_starts,
    page_type,
    unpack,
)
from scenewright.core.kernels.jit import on_all_cores
from scenewright.core.kernels.simd import LANES
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import MAX_DEGREE, Splats, column_count

_BATCH = 128  # pages read at once, which stay in the processor's cache until they are unpacked
_OUTLINE_PAGES = 512


class SplatTree:
    """Raises `ValueError` with the cause if the file is not a sound tree."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with opened(path, FORMAT) as file:
            self.count, pages = int(file.attrs["splats"]), file["pages"]
            check_count(self.count, path.stat().st_size)
            self._starts, self._type, self._offset = level_starts(self.count), pages.dtype, pages.id.get_offset()
            degrees = [each for each in range(MAX_DEGREE + 1) if page_type(column_count(each)) == self._type]
            shapes = (self._starts[-1],), (self._starts[-1], NODE_COLUMNS)
            if not degrees or self._offset is None or (pages.shape, file["nodes"].shape) != shapes:
                raise ValueError("its pages are not laid out as a tree")
            self.degree, self.nodes, self.children = (
                degrees[0],
                file["nodes"][()].astype(np.float32),
                children_of(self.count),
            )
            level = next(depth for depth, size in enumerate(np.diff(self._starts)) if size <= _OUTLINE_PAGES)
            self.outline = read_setting(file, self._splats(np.arange(*self._starts[level : level + 2])))
            """The scene at a coarse level."""

    def read(self, pages: Array, slots: Array, blocks: Array) -> None:
        """Put each page into its slot of `blocks`, which are in the rasteriser's layout."""
        words = np.empty((min(len(pages), _BATCH), self._type.itemsize // 4), np.float32)
        with self.path.open("rb", buffering=0) as stream:
            for start in range(0, len(pages), _BATCH):
                batch = pages[start : start + _BATCH].tolist()
                for page, record in zip(batch, words, strict=False):
                    stream.seek(self._offset + page * record.nbytes)
                    if stream.readinto(record.data) != record.nbytes:
                        raise InputError(f"{self.path}: has been cut short")
                on_all_cores(unpack, words[: len(batch)], slots[start : start + _BATCH], blocks)

    def pieces(self) -> Iterator[Splats]:
        """The splats that the tree was built from."""
        for start in range(0, self._starts[1], _OUTLINE_PAGES):
            pages = np.arange(start, min(start + _OUTLINE_PAGES, self._starts[1]))
            yield Splats(self._splats(pages).table[: self.count - start * PAGE])

    def _splats(self, pages: Array) -> Splats:
        blocks = aligned_zeros(len(pages) * PAGE_BLOCKS, column_count(self.degree), LANES)
        self.read(pages, np.arange(len(pages)), blocks)
        return Splats(blocks.transpose(0, 2, 1).reshape(len(pages) * PAGE, -1))


def read_tree(path: Path) -> SplatScene:
    """All of its splats at once."""
    tree = SplatTree(path)
    table, done = np.empty((tree.count, column_count(tree.degree)), np.float32), 0
    for piece in tree.pieces():
        table[done : (done := done + len(piece))] = piece.table
    return replace(tree.outline, splats=Splats(table))
