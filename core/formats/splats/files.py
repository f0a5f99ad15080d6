"""Reads and writes any splat file, by its name."""

import zlib
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np

from scenewright.core.errors import InputError
from scenewright.core.formats.splats.packing import MAX_LOG
from scenewright.core.formats.splats.suffixes import FORMAT_NAMES, SPLAT_SUFFIXES, suffix_of
from scenewright.core.progress import SILENT, Reporter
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
}


def format_of(path: Path) -> Format:
    if suffix := suffix_of(path):
        return _FORMATS[suffix]
    raise InputError(f"{path}: the name of a splat file ends in one of {', '.join(SPLAT_SUFFIXES)}")


def read_splats(path: Path, reporter: Reporter = SILENT) -> SplatScene:
    """A folder is read as an unzipped SOG. Splats with values that are not numbers are left out."""
    path.stat()
    reader = resolve_name(f"{__package__}.{(_FORMATS['.sog'] if path.is_dir() else format_of(path)).reader}")
    try:
        with np.errstate(all="ignore"):
            scene: SplatScene = reader(path)
    except (ValueError, SyntaxError, EOFError, OSError, zlib.error) as error:
        if isinstance(error, OSError) and error.filename:
            raise
        kind = FORMAT_NAMES[suffix_of(path) or ".sog"]
        raise InputError(f"{path}: cannot be read as {kind}: {' '.join(str(error).split())[:200]}") from None
    except MemoryError:
        raise InputError(f"{path}: too large for this computer's memory") from None
    return replace(scene, splats=_sound(scene.splats, path, reporter))


def _sound(splats: Splats, path: Path, reporter: Reporter) -> Splats:
    if splats.table.min() > -_LARGEST and splats.table.max() < _LARGEST:
        return splats
    # Tools write infinities for fully opaque and for flat splats.
    splats.logit_opacities[:] = splats.logit_opacities.clip(-MAX_LOG, MAX_LOG)
    splats.log_scales[:] = splats.log_scales.clip(-MAX_LOG)
    sound = (np.abs(splats.table) < _LARGEST).all(axis=1)
    if not sound.any():
        raise InputError(f"{path}: none of its splats has finite values")
    if not sound.all():
        reporter.notice(f"{path}: left out {(~sound).sum():,} splats whose values are not finite")
    return Splats(splats.table[sound])


def write_splats(path: Path, scene: SplatScene, reporter: Reporter = SILENT) -> None:
    chosen = format_of(path)
    if scene.splats.degree and not chosen.has_harmonics:
        reporter.notice(f"{path.name}: this format has no view-dependent colour, so that is left out")
    try:
        resolve_name(f"{__package__}.{chosen.writer}")(path, scene)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
