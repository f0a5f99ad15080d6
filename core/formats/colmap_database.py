"""COLMAP databases of any age, through SQLite alone: pycolmap would lock and migrate the file that it opens."""

import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.colmap_sizes import MAX_IMAGES
from scenewright.core.scene.matches import Matches

_MAX_IMAGE_ID = 2**31 - 1
_WATERMARK = 7


@dataclass(frozen=True)
class DatabaseImage:
    id: int
    name: str
    size: tuple[int, int]
    focal_px: float | None
    """If it is known rather than guessed."""


@contextmanager
def untouched(path: Path) -> Iterator[sqlite3.Connection]:
    """Read with no lock and no side files. Commits that still wait in a journal are replayed on a copy."""
    journals = [each for suffix in ("-wal", "-journal") if (each := Path(f"{path}{suffix}")).is_file()]
    try:
        with tempfile.TemporaryDirectory() as scratch:
            # SQLite takes a network share only as part of the path.
            address = re.sub("^file://(?!/)", "file:////", path.resolve().as_uri()) + "?immutable=1"
            if any(journal.stat().st_size for journal in journals):
                for file in path, *journals:
                    shutil.copyfile(file, Path(scratch, file.name))
                address = Path(scratch, path.name).as_uri()
            with closing(sqlite3.connect(address, uri=True)) as database:
                if database.execute("SELECT COUNT(*) FROM images").fetchone()[0] > MAX_IMAGES:
                    raise InputError(f"{path}: holds more than the limit of {MAX_IMAGES:,} images")
                yield database
    except (sqlite3.Error, ValueError, TypeError) as error:
        raise InputError(f"{path}: not a COLMAP database, or damaged ({error})") from None


def read_images(database: sqlite3.Connection) -> list[DatabaseImage]:
    rows = database.execute(
        "SELECT image_id, name, width, height, params, prior_focal_length FROM images JOIN cameras USING (camera_id)"
    )
    return [
        DatabaseImage(image_id, name, (width, height), float(np.frombuffer(params)[0]) if known else None)
        for image_id, name, width, height, params, known in rows
    ]


def read_keypoints(database: sqlite3.Connection) -> dict[int, Array]:
    rows = database.execute("SELECT image_id, rows, cols, data FROM keypoints WHERE rows > 0")
    return {
        image_id: np.frombuffer(data, np.float32).reshape(count, columns)[:, :2].copy()
        for image_id, count, columns, data in rows
    }


def read_matches(database: sqlite3.Connection) -> Iterator[tuple[int, int, Matches]]:
    """By image ids, the lower first. The fundamental matrix is zero where the database has none."""
    table = _geometry_table(database)
    has_matrix = database.execute("SELECT 1 FROM pragma_table_info(?) WHERE name = 'F'", [table]).fetchone()
    rows = database.execute(
        f"SELECT pair_id, m.data, g.data, g.config, {'g.F' if has_matrix else 'NULL'} "
        f"FROM {table} g LEFT JOIN matches m USING (pair_id) WHERE g.rows > 0 OR m.rows > 0"
    )
    for pair_id, tried, verified, config, matrix in rows:
        # Two 32-bit indices read as one number. Guided matching adds inliers that are not among the first matches.
        inliers = np.frombuffer(verified or b"", np.uint64)
        outliers = np.setdiff1d(np.frombuffer(tried or b"", np.uint64), inliers, assume_unique=True)
        indices = np.concatenate([inliers, outliers]).view(np.uint32).reshape(-1, 2)
        is_inlier = np.arange(len(indices)) < (0 if config == _WATERMARK else len(inliers))
        fundamental = np.frombuffer(matrix).reshape(3, 3) if matrix else np.zeros((3, 3))
        yield pair_id // _MAX_IMAGE_ID, pair_id % _MAX_IMAGE_ID, Matches(indices, is_inlier, fundamental)


def copy_keeping(source: Path, target: Path, image_ids: set[int], kept: Iterable[tuple[int, int]]) -> None:
    """Other pairs among `image_ids` stay as tried and failed, so that COLMAP's matchers do not bring them back."""
    kept_ids = {min(pair) * _MAX_IMAGE_ID + max(pair) for pair in kept}
    with untouched(source) as original, closing(sqlite3.connect(target)) as copy:
        original.backup(copy)
        table = _geometry_table(copy)
        others = {pair_id for (pair_id,) in copy.execute(f"SELECT pair_id FROM {table} WHERE rows > 0")} - kept_ids
        dropped = [(pair_id,) for pair_id in others if image_ids.issuperset(divmod(pair_id, _MAX_IMAGE_ID))]
        with copy:
            copy.executemany(f"UPDATE {table} SET rows = 0, data = x'', config = 0 WHERE pair_id = ?", dropped)


def _geometry_table(database: sqlite3.Connection) -> str:
    current = database.execute("SELECT 1 FROM sqlite_master WHERE name = 'two_view_geometries'").fetchone()
    return "two_view_geometries" if current else "inlier_matches"
