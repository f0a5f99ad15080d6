"""Tells splat files by their names, without loading any library."""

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


def suffix_of(path: Path) -> str | None:
    """The key of `FORMAT_NAMES` that a file's name ends in. An unzipped SOG goes by its index."""
    name = path.name.lower()
    return ".sog" if name == SOG_INDEX else max(filter(name.endswith, SPLAT_SUFFIXES), key=len, default=None)


def is_for_viewers(path: Path) -> bool:
    """Plain PLY is what trainers exchange. The other formats are made to be looked at."""
    return suffix_of(path) != ".ply"


def is_splat_source(path: Path) -> bool:
    """Whether `path` is named like a splat file, or is the folder of an unzipped SOG."""
    if path.is_dir():
        return (path / SOG_INDEX).is_file() and any(path.glob("*.webp"))
    return suffix_of(path) is not None
