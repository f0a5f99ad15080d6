"""A project's list of photos, as imports add to it."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from pathlib import Path

from scenewright.core.capture.photos import inspect_photo
from scenewright.core.errors import InputError
from scenewright.core.progress import Reporter
from scenewright.core.scene.photo import Photo


class Catalogue:
    def __init__(self, folders: list[Path], photos: list[Photo]) -> None:
        self.folders = list(folders)
        self.by_name = {photo.name: photo for photo in photos}
        self.skipped: list[str] = []
        self._inspected: dict[tuple[int, str], Photo | str] = {}

    def inspect(self, folder: Path, files: list[str], reporter: Reporter) -> list[Photo]:
        """Read files without adding them, each only once. What cannot be used is listed in `skipped`."""
        source = self._source(folder)

        def inspect(file: str) -> Photo | str:
            try:
                return inspect_photo(folder, file, source)
            except InputError as error:
                return str(error)

        unread = [file for file in files if (source, file) not in self._inspected]
        for file, result in zip(unread, reporter.map("Reading photos", inspect, unread), strict=True):
            self._inspected[source, file] = result
        inspected = [self._inspected[source, file] for file in files]
        self.skip(problem for problem in inspected if isinstance(problem, str))
        return [photo for photo in inspected if isinstance(photo, Photo)]

    def add(self, folder: Path, files: list[str], reporter: Reporter, keep_copies: bool = False) -> dict[str, Photo]:
        """Add, update or relink photos, and return them by file."""
        inspected = self.inspect(folder, files, reporter)
        by_path = {self.path_of(photo): photo for photo in self.by_name.values()}
        by_content = {(photo.digest, photo.file): photo for photo in self.by_name.values()}
        by_digest = {photo.digest: photo for photo in self.by_name.values()}
        added, new = {}, []
        for photo in inspected:
            twin = by_digest.setdefault(photo.digest, photo)
            known = by_path.get(self.path_of(photo)) or by_content.get((photo.digest, photo.file))
            if known or (twin is not photo and not self.path_of(twin).exists()):
                known = known or twin
                added[photo.file] = self.by_name[known.name] = _in_place_of(known, photo)
            elif twin is photo or keep_copies:
                new.append(photo)
            else:
                self.skipped.append(f"{self.path_of(photo)}: the same picture as {twin.name}")
        prefix = self._free_prefix(folder, new)
        for photo in new:
            added[photo.file] = self.by_name[prefix + photo.name] = replace(photo, name=prefix + photo.name)
        return added

    def put(self, folder: Path, photos: list[Photo]) -> None:
        """Photos that the project made itself, under the names that they have."""
        source = self._source(folder)
        self.by_name.update({photo.name: replace(photo, source=source) for photo in photos})

    def remove(self, photos: list[Photo]) -> None:
        """Forget whatever has the content or the path of one of these."""
        if photos:
            gone = {key for photo in photos for key in (photo.digest, self.path_of(photo))}
            kept = (photo for photo in self.by_name.values() if gone.isdisjoint((photo.digest, self.path_of(photo))))
            self.by_name = {photo.name: photo for photo in kept}

    def skip(self, problems: Iterable[str]) -> None:
        self.skipped = list(dict.fromkeys([*self.skipped, *problems]))

    def drop_missing(self, folder: Path) -> list[str]:
        """Forget the photos that were deleted from a folder, and return their names."""
        inside = (photo for photo in self.by_name.values() if self.folders[photo.source] == folder)
        return [self.by_name.pop(photo.name).name for photo in list(inside) if not self.path_of(photo).exists()]

    def path_of(self, photo: Photo) -> Path:
        return self.folders[photo.source] / photo.file

    def _source(self, folder: Path) -> int:
        if folder not in self.folders:
            self.folders.append(folder)
        return self.folders.index(folder)

    def _free_prefix(self, folder: Path, photos: list[Photo]) -> str:
        """Nothing, unless names would clash with another folder's: then the folder's own name."""
        prefixes = (
            "" if tries == 0 else f"{folder.name}/" if tries == 1 else f"{folder.name}-{tries}/" for tries in count()
        )
        return next(prefix for prefix in prefixes if not any(prefix + photo.name in self.by_name for photo in photos))


def _in_place_of(known: Photo, photo: Photo) -> Photo:
    """An unchanged file keeps what an imported model settled, such as which way up it was posed."""
    if photo.digest == known.digest:
        return replace(known, source=photo.source, file=photo.file)
    return replace(photo, id=known.id, name=known.name)
