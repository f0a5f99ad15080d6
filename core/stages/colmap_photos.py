"""Finds the photos that a COLMAP model or database names."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from scenewright.core.capture.catalogue import Catalogue
from scenewright.core.capture.photos import find_photos
from scenewright.core.errors import InputError
from scenewright.core.formats.colmap_layout import photo_folders
from scenewright.core.formats.images import turned_size
from scenewright.core.progress import Reporter
from scenewright.core.scene.photo import Photo


def add_colmap_photos(
    sizes: Mapping[str, tuple[int, int]], origin: Path, images: Path | None, catalogue: Catalogue, reporter: Reporter
) -> dict[str, Photo]:
    """`sizes` are those of the cameras, by the image names in `origin`. Returns the photos found, by those names."""
    files = {name: name.replace("\\", "/") for name in sorted(sizes)}
    if outside := [file for file in files.values() if Path(file).anchor or ".." in Path(file).parts]:
        raise InputError(f"{origin}: the image name {outside[0]} points outside the data set")
    nearby = photo_folders(origin if origin.is_dir() else origin.parent)
    places = (
        [images] if images else [*(place for place in nearby if place.name == "images"), *nearby, *catalogue.folders]
    )
    sample = list(files.values())[:: 1 + len(files) // 50]
    home = max(places, key=lambda place: sum((place / file).is_file() for file in sample))
    missing = [name for name, file in files.items() if not (home / file).is_file()]
    spare = defaultdict(list)
    if missing and (images or home.name == "images" or len(missing) < len(files)):
        for file in sorted(set(find_photos(home)) - set(files.values())):
            spare[_stem(file)].append(file)
    for name in missing:
        file = files.pop(name)
        if len(spare.get(_stem(file), ())) == 1 and _same_folder_or_flat(file, spare[_stem(file)][0]):
            files[name] = spare.pop(_stem(file))[0]
            reporter.notice(f"Took {home / files[name]} for {name}, which {origin} names")
    found = catalogue.add(home, list(files.values()), reporter, keep_copies=True)
    if not found:
        where = f"in {home}" if images or files else "in an `images` folder beside it"
        raise InputError(f"{origin}: none of its photos, such as {min(sizes)}, can be read {where}; see --images")
    hint = f" (was it renamed? {min(spare.values())[0]} is there unused)" if spare else ""
    catalogue.skip(
        f"{home / name}: is missing, so its pose and matches are left out{hint}"
        for name in missing
        if name not in files
    )
    photos = {name: _as_posed(found[file], sizes[name], home) for name, file in files.items() if file in found}
    catalogue.by_name.update((photo.name, photo) for photo in photos.values())
    return photos


def _stem(file: str) -> str:
    return PurePosixPath(file).stem.casefold()


def _same_folder_or_flat(first: str, second: str) -> bool:
    """Rigs use one file name in every camera's folder."""
    folders = {file.rpartition("/")[0].casefold() for file in (first, second)}
    return len(folders) == 1 or "" in folders


def _as_posed(photo: Photo, size: tuple[int, int], home: Path) -> Photo:
    """COLMAP poses the pixels as stored, so the EXIF orientation counts only if the camera's shape demands it."""
    width, height = turned_size((photo.width, photo.height), photo.orientation)
    for candidate in replace(photo, width=width, height=height, orientation=1), photo:
        if abs(candidate.width * size[1] - candidate.height * size[0]) < 0.01 * candidate.height * size[0]:
            return candidate
    raise InputError(f"{home / photo.file}: is {width}x{height}, but its camera is {size[0]}x{size[1]}")
