"""Tells splat files by their names, without loading any library."""

import re
from collections import defaultdict
from pathlib import Path

SOG_INDEX = "meta.json"

FORMAT_NAMES = {
    ".ply": "3DGS PLY",
    ".compressed.ply": "Compressed PLY",
    ".splat": "Splat",
    ".spz": "SPZ",
    ".sog": "SOG",
}
SPLAT_SUFFIXES = tuple(FORMAT_NAMES)
"""The formats that other tools have too."""
MOVING, TREE = ".4d.h5", ".lod.h5"
FORMAT_NAMES |= {MOVING: "Scenewright 4D", TREE: "Scenewright level-of-detail tree"}

FRAME_NUMBER = re.compile(r"%(0\d)?d")
"""In the name of a file to write, it asks for one file for each frame."""
_DIGITS = re.compile(r"[0-9]+")


def suffix_of(path: Path) -> str | None:
    """The key of `FORMAT_NAMES` that a file's name ends in. An unzipped SOG goes by its index."""
    name = path.name.lower()
    return ".sog" if name == SOG_INDEX else max(filter(name.endswith, FORMAT_NAMES), key=len, default=None)


def is_for_viewers(path: Path) -> bool:
    """Plain PLY is what trainers exchange. The formats of other viewers cannot all say which way is up."""
    return suffix_of(path) not in (".ply", MOVING, TREE)


def frame_files(folder: Path) -> list[Path]:
    """The splat files of a folder that holds little else, if their names differ only in numbers, in that order."""
    entries = [path for path in folder.iterdir() if not path.name.startswith(".")] if folder.is_dir() else []
    alike = defaultdict(list)
    for path in entries:
        if suffix_of(path) in SPLAT_SUFFIXES:
            alike[_DIGITS.sub("#", path.name.lower())].append(path)
    frames = max(alike.values(), key=len, default=[])
    if len(frames) < 2 or 2 * len(frames) <= len(entries) or any(map(Path.is_dir, entries)):
        return []
    return sorted(frames, key=lambda path: (list(map(int, _DIGITS.findall(path.name))), path.name))


def is_splat_source(path: Path) -> bool:
    """Whether `path` is named like a splat file, or is the folder of an unzipped SOG or of a sequence."""
    if path.is_dir():
        return ((path / SOG_INDEX).is_file() and any(path.glob("*.webp"))) or bool(frame_files(path))
    return suffix_of(path) is not None
