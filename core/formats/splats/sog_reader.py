"""Reads PlayCanvas's SOG, versions 2 and 3: an index and pictures with a pixel a splat, zipped or in a folder."""

import io
import json
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL.PngImagePlugin import PngImageFile
from PIL.WebPImagePlugin import WebPImageFile

from scenewright.core.arrays import Array
from scenewright.core.formats.splats import packing
from scenewright.core.formats.splats.limits import check_count
from scenewright.core.formats.splats.recorded_up import up_from
from scenewright.core.formats.splats.suffixes import SOG_INDEX
from scenewright.core.machine import CORES
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import HARMONICS, MAX_DEGREE, Splats, column_count

VERSION = 2
"""The one that is written, which all viewers read."""
MAX_PALETTE, PALETTE_COLUMNS = 1 << 16, 64
FIRST_ROTATION_TAG = 252
_SLACK = 1 << 20  # bytes or pixels beyond what the splats need
_BLOCK = 8192
_USUAL_PALETTE = 1 << 18  # in version 3, a larger one may have an entry for each splat
_LOGIT_OF_ROOT_BYTE = packing.logits_of(np.square(np.arange(256) / 204))

Member = Callable[[str, int], bytes]
"""The contents of a file of the bundle, by its name and the most bytes that it may have."""


def read_sog(path: Path) -> SplatScene:
    try:
        if path.is_dir() or path.name.lower() == SOG_INDEX:
            index = path / SOG_INDEX if path.is_dir() else path
            size = sum(file.stat().st_size for file in index.parent.iterdir() if file.suffix in (".webp", ".png"))
            return _read(partial(_from_folder, index.parent), index.name, size)
        with zipfile.ZipFile(path) as archive:
            return _read(partial(_from_archive, archive), SOG_INDEX, path.stat().st_size)
    except (zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:
        raise ValueError(error) from None
    except (KeyError, IndexError, TypeError, AttributeError, OverflowError) as error:
        raise ValueError(f"its {SOG_INDEX} is incomplete: {error}") from None


def _from_folder(folder: Path, name: str, limit: int) -> bytes:
    if Path(name).name != name or not (folder / name).is_file():
        raise ValueError(f"{name} is not in its folder")
    _check_size(name, (folder / name).stat().st_size, limit)
    return (folder / name).read_bytes()


def _from_archive(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    if name not in archive.namelist():
        raise ValueError(f"it has no {name}")
    entry = archive.getinfo(name)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile unpacks others without bound
        raise ValueError(f"{name} is neither stored nor deflated")
    _check_size(name, entry.file_size, limit)
    with archive.open(entry) as stream:
        return stream.read(entry.file_size)


def _check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise ValueError(f"{name} has {size:,} bytes, far more than its splats need")


def _pixels(member: Member, name: str, needed: int, most: int) -> Array:
    """RGBA rows."""
    contents = member(name, 5 * most + _SLACK)
    # The decoder allocates its canvas on opening, but touches none of it until it is asked for pixels.
    with (PngImageFile if contents.startswith(b"\x89PNG") else WebPImageFile)(io.BytesIO(contents)) as picture:
        if not needed <= picture.width * picture.height <= 4 * most + _SLACK:
            raise ValueError(f"{name} is {picture.width}x{picture.height}, but should have about {needed:,} pixels")
        raw = picture.tobytes("raw", "RGBA" if picture.mode == "RGBA" else "RGBX")  # the padding is 255
    return np.frombuffer(raw, np.uint8).reshape(-1, 4)[:needed]


def _codebook(section: Any) -> Array:
    values = np.array(section["codebook"], np.float32)
    if values.ndim != 1:
        raise ValueError("a codebook is not a list of numbers")
    return np.pad(values[:256], (0, max(0, 256 - len(values))), constant_values=np.nan)


def _read(member: Member, index: str, size: int) -> SplatScene:
    meta = json.loads(member(index, _SLACK))
    if (version := meta.get("version", 1)) not in (2, 3):
        raise ValueError(f"it is SOG version {version}, and only versions 2 and 3 can be read")
    count, higher = int(meta["count"]), meta.get("shN")
    check_count(count, size)
    degree = int(higher["bands"]) if higher else 0
    if not 0 <= degree <= MAX_DEGREE + 1:
        raise ValueError(f"it claims {degree} bands of harmonics")
    names = [meta["means"]["files"][1], *(meta[part]["files"][0] for part in ("means", "quats", "scales", "sh0"))]
    with ThreadPoolExecutor(CORES) as pool:
        palette = pool.submit(_palette, member, higher, degree, max(count, _USUAL_PALETTE)) if degree else None
        names += [higher["files"][1]] if degree else []
        pictures = list(pool.map(lambda name: _pixels(member, name, count, count), names))
        decoder = _Decoder(meta, pictures, palette.result() if palette else None)
        table = np.empty((count, column_count(min(degree, MAX_DEGREE))), np.float32)
        list(pool.map(partial(decoder.fill, table), range(0, count, _BLOCK)))
    return SplatScene(Splats(table), up_from(meta.get("asset", {}).get("comments", [])))


def _palette(member: Member, section: Any, degree: int, most: int) -> Array:
    """Whole rows of the table, with only the higher harmonics filled in. Labels past its end find zeros."""
    entries, width = int(section["count"]), (degree + 1) ** 2 - 1
    if not 0 < entries <= most:
        raise ValueError(f"it claims a palette of {entries:,} entries")
    pixels = _pixels(member, section["files"][0], entries * width, max(entries, MAX_PALETTE) * width)
    rows = np.zeros((entries + 1, column_count(min(degree, MAX_DEGREE))), np.float32)
    higher = rows[:-1, HARMONICS + 3 :]
    higher[:] = _codebook(section).take(pixels[:, :3]).reshape(entries, -1)[:, : higher.shape[1]]
    return rows


class _Decoder:
    """Works in blocks that stay in the cache."""

    def __init__(self, meta: Any, pictures: list[Array], palette: Array | None) -> None:
        self._pictures, self._palette, self._is_second = pictures, palette, meta["version"] == 2
        self._scales, self._colours = _codebook(meta["scales"]), _codebook(meta["sh0"])
        low, high = np.array([meta["means"]["mins"], meta["means"]["maxs"]], float).reshape(2, 3)
        logs = np.linspace(low, high, 1 << 16, axis=1)
        self._coordinates = (np.sign(logs) * np.expm1(np.abs(logs))).astype(np.float32)

    def fill(self, table: Array, start: int) -> None:
        span = slice(start, start + _BLOCK)
        high, low, rotations, scales, colours, *labels = (picture[span] for picture in self._pictures)
        splats = Splats(table[span])
        if self._palette is not None:
            entries = labels[0].view("<u4")[:, 0] & (0xFFFF if self._is_second else 0xFFFFFF)
            self._palette.take(entries, axis=0, out=splats.table, mode="clip")
        steps = high.astype(np.uint16) << 8 | low
        for axis in range(3):
            splats.positions[:, axis] = self._coordinates[axis].take(steps[:, axis])
            splats.log_scales[:, axis] = self._scales.take(scales[:, axis])
            splats.table[:, HARMONICS + axis] = self._colours.take(colours[:, axis])
        if self._is_second:
            splats.logit_opacities[:] = packing.LOGIT_OF_BYTE.take(colours[:, 3])
            others = rotations / np.float32(127.5) - 1
            splats.quaternions[:] = packing.restore_largest(rotations[:, 3] & 3, others[:, :3])
        else:
            splats.logit_opacities[:] = _LOGIT_OF_ROOT_BYTE.take(colours[:, 3])
            half_turns = (rotations[:, :3] - np.float32(128)) / 127
            lengths = np.linalg.norm(half_turns, axis=1)
            splats.quaternions[:, 0] = np.cos(np.pi / 2 * lengths)
            splats.quaternions[:, 1:] = half_turns * (np.pi / 2 * np.sinc(lengths / 2))[:, None]
