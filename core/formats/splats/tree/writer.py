"""Builds a tree from splats that need not fit in memory: they are dealt into buckets on disk, each built alone."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

import h5py
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import replacing
from scenewright.core.formats.splats.own_files import write_setting
from scenewright.core.formats.splats.packing import MAX_LOG
from scenewright.core.formats.splats.tree.merging import halved
from scenewright.core.formats.splats.tree.pages import (
    ERROR,
    FORMAT,
    HIGH,
    LOW,
    NODE_COLUMNS,
    PAGE,
    REACH,
    level_starts,
    packed,
    page_type,
)
from scenewright.core.formats.splats.tree.splitting import kd_order
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.hdf5 import write_record
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import LOG_SCALE, LOGIT_OPACITY, QUATERNION, Splats

Pieces = Callable[[], Iterable[SplatScene]]
"""A scene's splats and their looks a piece at a time, the same each time that it is called."""

PIECE = 1 << 17
_BUCKET_LEVELS = 7
_BUCKET = PAGE << _BUCKET_LEVELS
_FINEST_GROUP = 8
_REACH_SIGMAS = 3


class _Level(NamedTuple):
    tables: Array
    """(pages, PAGE, columns)"""
    nodes: Array


def pieces_of(scene: SplatScene) -> Iterator[SplatScene]:
    count = len(scene.splats)
    return (scene.rows(np.arange(start, min(start + PIECE, count))) for start in range(0, count, PIECE))


def _table(scene: SplatScene) -> Array:
    """The looks' features ride along as further columns, and are averaged as the colours are."""
    table = scene.splats.table
    return np.hstack([table, scene.looks.features.reshape(len(table), -1)], dtype=np.float32) if scene.looks else table


def write_tree(path: Path, scene: SplatScene, reporter: Reporter = SILENT, pieces: Pieces | None = None) -> None:
    """`pieces` stand in for the scene's splats, which then only show what columns there are."""
    pieces, columns = pieces or partial(pieces_of, scene), _table(scene.rows(np.arange(1))).shape[1]
    bucket_of = _buckets(pieces, reporter)
    count, starts = len(bucket_of), level_starts(len(bucket_of))
    with replacing(path) as stream, tempfile.TemporaryFile(dir=path.parent) as dealt:
        # HDF5 does not survive a full disk.
        if (needed := starts[-1] * page_type(columns).itemsize + 4 * count * columns) > shutil.disk_usage(
            path.parent
        ).free:
            raise InputError(f"{path}: building it needs {needed / 1e9:.1f} GB of free disk space")
        _deal(pieces, bucket_of, dealt, reporter)
        with h5py.File(stream.name, "w", locking=False) as file:
            write_setting(file, FORMAT, scene)
            file.attrs["splats"] = count
            if scene.looks:
                write_record(file.create_group("looks"), scene.looks.rows(np.arange(0)))
            pages = file.create_dataset("pages", (starts[-1],), page_type(columns))
            nodes = np.empty((starts[-1], NODE_COLUMNS), np.float32)
            places = starts[:-1]

            def append(levels: list[_Level], first_depth: int) -> None:
                for depth, level in enumerate(levels, first_depth):
                    span = slice(places[depth], places[depth] + len(level.nodes))
                    pages[span], nodes[span], places[depth] = level.tables, level.nodes, span.stop

            def build(start: int) -> tuple[list[_Level], _Level]:
                rows = np.memmap(dealt, np.float32, "r", 4 * start * columns, (min(_BUCKET, count - start), columns))
                return _grown(_leaves(np.asarray(rows)), min(_BUCKET_LEVELS, len(places) - 1))

            tops = []
            for levels, top in reporter.map("Building levels of detail", build, range(0, count, _BUCKET)):
                append(levels, 0)
                tops.append(top)
            joined = _Level(*map(np.concatenate, zip(*tops, strict=True)))
            append(_grown(joined, max(0, len(places) - 1 - _BUCKET_LEVELS))[0][1:], _BUCKET_LEVELS + 1)
            file["nodes"] = nodes


def _buckets(pieces: Pieces, reporter: Reporter) -> Array:
    found = []
    for piece in pieces():
        reporter.progress("Reading splats", 0.0)
        found.append(piece.splats.positions.copy())
    positions = np.concatenate(found)
    found.clear()
    order = kd_order(positions, _BUCKET)
    bucket_of = np.empty(len(order), np.uint16)
    for bucket, start in enumerate(range(0, len(order), _BUCKET)):
        bucket_of[order[start : start + _BUCKET]] = bucket
    return bucket_of


def _deal(pieces: Pieces, bucket_of: Array, dealt: IO[bytes], reporter: Reporter) -> None:
    done, places = 0, np.arange(0, len(bucket_of), _BUCKET)
    for piece in pieces():
        buckets = bucket_of[done : done + len(piece.splats)]
        rows, sizes = _table(piece).take(np.argsort(buckets, kind="stable"), axis=0), np.bincount(buckets)
        ends = np.cumsum(sizes)
        for bucket in np.flatnonzero(sizes):
            dealt.seek(places[bucket] * rows[0].nbytes)
            dealt.write(rows[ends[bucket] - sizes[bucket] : ends[bucket]].data)
        places[: len(sizes)] += sizes
        done += len(buckets)
        reporter.progress("Sorting splats", done / len(bucket_of))
    dealt.flush()


def _leaves(rows: Array) -> _Level:
    order = kd_order(rows[:, :3].copy(), _FINEST_GROUP)
    splats = Splats(rows.take(np.pad(order, (0, -len(order) % PAGE), "edge"), axis=0))
    np.clip(splats.log_scales, -MAX_LOG, MAX_LOG / 2, out=splats.log_scales)
    np.clip(splats.logit_opacities, -MAX_LOG, MAX_LOG, out=splats.logit_opacities)
    lengths = np.sqrt(np.einsum("ij,ij->i", splats.quaternions, splats.quaternions))
    splats.quaternions[:] /= np.maximum(lengths, 1e-30)[:, None]
    splats.logit_opacities[len(rows) :] = -MAX_LOG
    splats.table[lengths == 0, QUATERNION : LOGIT_OPACITY + 1] = 1, 0, 0, 0, -MAX_LOG
    tables = splats.table.reshape(-1, PAGE, rows.shape[1])
    nodes, centres = np.zeros((len(tables), NODE_COLUMNS), np.float32), tables[..., :3].transpose(0, 2, 1).copy()
    nodes[:, LOW:HIGH], nodes[:, HIGH:REACH], nodes[:, REACH] = centres.min(axis=2), centres.max(axis=2), _reach(tables)
    return _Level(tables, nodes)


def _reach(tables: Array) -> Array:
    reach: Array = _REACH_SIGMAS * np.exp(tables[..., LOG_SCALE:QUATERNION].reshape(len(tables), -1).max(axis=1))
    return reach


def _grown(level: _Level, steps: int) -> tuple[list[_Level], _Level]:
    """The level and those above it, packed, and the top one as it is."""
    levels = [_Level(packed(level.tables), level.nodes)]
    for _ in range(steps):
        level = _parents(*level)
        levels.append(_Level(packed(level.tables), level.nodes))
    return levels, level


def _parents(tables: Array, nodes: Array) -> _Level:
    if len(tables) % 2:
        tables, nodes = np.concatenate([tables, tables[-1:]]), np.concatenate([nodes, nodes[-1:]])
        tables[-1, :, LOGIT_OPACITY], nodes[-1, ERROR] = -MAX_LOG, 0
    merged, spent = halved(tables.reshape(-1, 2 * PAGE, tables.shape[2]))
    pairs = nodes.reshape(-1, 2, NODE_COLUMNS)
    parents = pairs.max(axis=1)
    parents[:, LOW:HIGH] = pairs[..., LOW:HIGH].min(axis=1)
    parents[:, REACH] = np.maximum(parents[:, REACH], _reach(merged))
    parents[:, ERROR] = (spent + (pairs[..., ERROR].astype(float) ** 4).sum(axis=1)) ** 0.25
    return _Level(merged, parents)
