"""Checks that a binary COLMAP model's files hold what they promise.

COLMAP reads on past the end of a file that is cut off: it makes up numbers, or fills the memory.
"""

import mmap
import struct
from pathlib import Path

from scenewright.core.errors import InputError
from scenewright.core.formats.colmap_layout import MODEL_PARTS

MAX_IMAGES, MAX_POINTS, MAX_FILE_BYTES = 200_000, 100_000_000, 32e9
_LONG, _INT = struct.Struct("<Q").unpack_from, struct.Struct("<I").unpack_from
_POSE_BYTES = 56


def _image_end(data: mmap.mmap, at: int) -> int:
    at = data.find(b"\0", at + 8 + _POSE_BYTES) + 1 or len(data)
    return at + 8 + 24 * int(_LONG(data, at)[0])


def _point_end(data: mmap.mmap, at: int) -> int:
    return at + 51 + 8 * int(_LONG(data, at + 43)[0])


def _frame_end(data: mmap.mmap, at: int) -> int:
    return at + 12 + _POSE_BYTES + 16 * int(_INT(data, at + 8 + _POSE_BYTES)[0])


def _rig_end(data: mmap.mmap, at: int) -> int:
    (sensors,) = _INT(data, at + 4)
    at += 16 if sensors else 8
    for _ in range(sensors - 1):
        at += 9 + _POSE_BYTES * bool(data[at + 8])
    return at


_RECORDS = {
    "images": (_image_end, MAX_IMAGES),
    "points3D": (_point_end, MAX_POINTS),
    "frames": (_frame_end, MAX_IMAGES),
    "rigs": (_rig_end, MAX_IMAGES),
}


def binary_files(folder: Path) -> dict[str, Path]:
    """By part. None, if COLMAP would read the text files."""
    files = {part: path for part in MODEL_PARTS if (path := folder / f"{part}.bin").is_file()}
    return files if files.keys() >= set(MODEL_PARTS[:3]) else {}


def text_files(folder: Path) -> list[Path]:
    """None, if COLMAP would read the binary files."""
    return [] if binary_files(folder) else [path for part in MODEL_PARTS if (path := folder / f"{part}.txt").is_file()]


def check_sizes(folder: Path) -> None:
    """Of all but the cameras, whose records are as long as their lenses need."""
    files = binary_files(folder)
    for path in *files.values(), *text_files(folder):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: is over the limit of {MAX_FILE_BYTES / 1e9:.0f} GB")
    for part in files.keys() & _RECORDS.keys():
        end_of, limit = _RECORDS[part]
        try:
            with files[part].open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
                (count,), at = _LONG(data), 8
                if count > limit:
                    raise InputError(f"{files[part]}: promises {count:,} records, over the limit of {limit:,}")
                for _ in range(count):
                    at = end_of(data, at)
                if at > len(data):
                    raise cut_off(files[part])
        except (struct.error, IndexError, ValueError, OverflowError):
            raise cut_off(files[part]) from None


def cut_off(path: Path) -> InputError:
    return InputError(f"{path}: the COLMAP model is damaged (this file is cut off, or promises more than it holds)")
