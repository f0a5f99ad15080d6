"""Reads and writes any splat file, by its name."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.splats.packing import MAX_LOG
from scenewright.core.formats.splats.suffixes import FORMAT_NAMES, MOVING, TREE, frame_files, suffix_of
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.scene.sound import Sound
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats

_LARGEST = 1e15  # its square still fits a float32


class Format(NamedTuple):
    """`reader` and `writer` name functions in this package, so that only the one in use loads its libraries."""

    reader: str
    writer: str
    records_up: bool = True
    has_harmonics: bool = True


_FORMATS = {
    ".ply": Format("ply:read_ply", "ply:write_ply"),
    ".compressed.ply": Format("ply:read_ply", "compressed_ply:write_compressed_ply"),
    ".splat": Format("dot_splat:read_dot_splat", "dot_splat:write_dot_splat", records_up=False, has_harmonics=False),
    ".spz": Format("spz:read_spz", "spz:write_spz", records_up=False),
    ".sog": Format("sog_reader:read_sog", "sog_writer:write_sog"),
    MOVING: Format("moving_file:read_moving_file", "moving_file:write_moving_file"),
    TREE: Format("tree.reader:read_tree", "tree.writer:write_tree"),
}


def format_of(path: Path) -> Format:
    if suffix := suffix_of(path):
        return _FORMATS[suffix]
    raise InputError(f"{path}: the name of a splat file ends in one of {', '.join(FORMAT_NAMES)}")


@contextmanager
def refusing(path: Path) -> Iterator[None]:
    """Turns what readers raise into a message that names the file."""
    try:
        with np.errstate(all="ignore"):
            yield
    except (ValueError, SyntaxError, EOFError, OSError, zlib.error) as error:
        if isinstance(error, OSError) and error.filename:
            raise
        kind = FORMAT_NAMES[suffix_of(path) or ".sog"]
        raise InputError(f"{path}: cannot be read as {kind}: {' '.join(str(error).split())[:200]}") from None
    except MemoryError:
        raise InputError(f"{path}: too large for this computer's memory") from None


def read_splats(path: Path, reporter: Reporter = SILENT) -> SplatScene:
    """A folder is an unzipped SOG, or a sequence's first frame. Splats whose values are not finite are left out."""
    path.stat()
    path = (frame_files(path) or [path])[0]
    reader = resolve_name(f"{__package__}.{(_FORMATS['.sog'] if path.is_dir() else format_of(path)).reader}")
    with refusing(path):
        scene: SplatScene = reader(path)
        kept = finite(scene.splats)
    if isinstance(kept, slice):
        return scene
    if not kept.any():
        raise InputError(f"{path}: none of its splats has finite values")
    if not kept.all():
        reporter.notice(f"{path}: left out {(~kept).sum():,} splats whose values are not finite")
    return scene.rows(kept)


def read_sound(path: Path) -> Sound | None:
    """Only a 4D file can have any."""
    if suffix_of(path) != MOVING:
        return None
    from scenewright.core.formats.splats.moving_file import read_moving_sound

    with refusing(path):
        return read_moving_sound(path)


def finite(splats: Splats) -> Array | slice:
    """The rows that hold only numbers, once the infinities that tools write for opaque and flat splats are mended."""
    if splats.table.min() > -_LARGEST and splats.table.max() < _LARGEST:
        return slice(None)
    splats.logit_opacities[:] = splats.logit_opacities.clip(-MAX_LOG, MAX_LOG)
    splats.log_scales[:] = splats.log_scales.clip(-MAX_LOG)
    return np.asarray((np.abs(splats.table) < _LARGEST).all(axis=1))


def write_splats(path: Path, scene: SplatScene, reporter: Reporter = SILENT) -> None:
    """The table as it is, for a format that has no place for motion, looks or a sky."""
    chosen = format_of(path)
    if scene.splats.degree and not chosen.has_harmonics:
        reporter.notice(f"{path.name}: this format has no view-dependent colour, so that is left out")
    try:
        resolve_name(f"{__package__}.{chosen.writer}")(path, scene)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
