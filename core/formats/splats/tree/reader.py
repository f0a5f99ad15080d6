"""Reads a tree's pages as they are needed."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array, aligned_zeros
from scenewright.core.errors import InputError
from scenewright.core.formats.splats.limits import check_count
from scenewright.core.formats.splats.own_files import opened, read_looks, read_setting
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
            self.looks = read_looks(file, 0)
            """Their names and codes. Their features follow the harmonics, as further columns of the pages."""
            self.columns = 3 + self._type["low"].shape[0]
            plain = self.columns - (3 * self.looks.codes.shape[1] if self.looks else 0)
            degrees = [each for each in range(MAX_DEGREE + 1) if column_count(each) == plain]
            shapes = (self._starts[-1],), (self._starts[-1], NODE_COLUMNS)
            sound = degrees and self._type == page_type(self.columns) and self._offset is not None
            if not sound or (pages.shape, file["nodes"].shape) != shapes:
                raise ValueError("its pages are not laid out as a tree")
            self.degree, self.children = degrees[0], children_of(self.count)
            self.nodes = file["nodes"][()].astype(np.float32)
            self._setting = read_setting(file, Splats(np.zeros((0, plain), np.float32)))
        level = next(depth for depth, size in enumerate(np.diff(self._starts)) if size <= _OUTLINE_PAGES)
        self.outline = self.scene_of(self._table(np.arange(*self._starts[level : level + 2])))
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

    def tables(self) -> Iterator[Array]:
        """The rows that the tree was built from, some at a time."""
        for start in range(0, self._starts[1], _OUTLINE_PAGES):
            pages = np.arange(start, min(start + _OUTLINE_PAGES, self._starts[1]))
            yield self._table(pages)[: self.count - start * PAGE]

    def scene_of(self, table: Array) -> SplatScene:
        plain, features = np.split(table, [column_count(self.degree)], axis=1)
        looks = self.looks and replace(self.looks, features=features.reshape(len(table), -1, 3).copy())
        return replace(self._setting, splats=Splats(np.ascontiguousarray(plain)), looks=looks)

    def _table(self, pages: Array) -> Array:
        blocks = aligned_zeros(len(pages) * PAGE_BLOCKS, self.columns, LANES)
        self.read(pages, np.arange(len(pages)), blocks)
        return blocks.transpose(0, 2, 1).reshape(len(pages) * PAGE, -1)


def read_tree(path: Path) -> SplatScene:
    """All of its splats at once."""
    tree = SplatTree(path)
    whole, done = np.empty((tree.count, tree.columns), np.float32), 0
    for table in tree.tables():
        whole[done : (done := done + len(table))] = table
    return tree.scene_of(whole)
