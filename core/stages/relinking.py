"""Finds a data set's photos after their folder has been renamed."""

from collections.abc import Sequence
from pathlib import Path

from scenewright.core.formats.images import PHOTO_SUFFIXES
from scenewright.core.progress import Reporter

_NOT_PHOTOS = ("mask", "depth", "normal", "seg")
_SUFFIXES = sorted(PHOTO_SUFFIXES, key=lambda suffix: (suffix != ".png", suffix))


def with_suffix_found(folder: Path, name: str) -> str | None:
    """The file in `folder` that `name` stands for. NeRF data sets leave out the suffix."""
    spellings = [name, *(name + case(suffix) for suffix in _SUFFIXES for case in (str.lower, str.upper))]
    return next((file for file in spellings if (folder / file).is_file()), None)


def share_found(folder: Path, names: Sequence[str]) -> float:
    sample = names[:: 1 + len(names) // 50]
    return sum(with_suffix_found(folder, name) is not None for name in sample) / len(sample)


def renamed_folder(root: Path, names: Sequence[str], origin: Path, reporter: Reporter) -> Path | None:
    """The folder in `root` that has most of the photos that `origin` names. Of `images` and `images_2`, the first."""
    inside = (path for path in root.iterdir() if path.is_dir())
    places = [root, *sorted(path for path in inside if not any(word in path.name.lower() for word in _NOT_PHOTOS))]
    best = max(places, key=lambda place: share_found(place, names))
    if not share_found(best, names):
        return None
    reporter.notice(f"The photos are not where {origin} expects them; took those in {best}")
    return best
