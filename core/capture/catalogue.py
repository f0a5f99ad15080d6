"""A project's list of photos, as imports add to it."""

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

    def add(self, folder: Path, files: list[str], reporter: Reporter, keep_copies: bool = False) -> dict[str, Photo]:
        """Add, update or relink photos, and return them by file. What cannot be used is listed in `skipped`."""
        if folder not in self.folders:
            self.folders.append(folder)
        source = self.folders.index(folder)

        def inspect(file: str) -> Photo | str:
            try:
                return inspect_photo(folder, file, source)
            except InputError as error:
                return str(error)

        inspected = list(reporter.map("Reading photos", inspect, files))
        self.skipped += (problem for problem in inspected if isinstance(problem, str))
        by_path = {self._path(photo): photo for photo in self.by_name.values()}
        by_content = {(photo.digest, photo.file): photo for photo in self.by_name.values()}
        by_digest = {photo.digest: photo for photo in self.by_name.values()}
        added, new = {}, []
        for photo in (photo for photo in inspected if isinstance(photo, Photo)):
            twin = by_digest.setdefault(photo.digest, photo)
            known = by_path.get(self._path(photo)) or by_content.get((photo.digest, photo.file))
            if known or (twin is not photo and not self._path(twin).exists()):
                known = known or twin
                added[photo.file] = self.by_name[known.name] = replace(photo, id=known.id, name=known.name)
            elif twin is photo or keep_copies:
                new.append(photo)
            else:
                self.skipped.append(f"{self._path(photo)}: the same picture as {twin.name}")
        prefix = self._free_prefix(folder, new)
        for photo in new:
            added[photo.file] = self.by_name[prefix + photo.name] = replace(photo, name=prefix + photo.name)
        return added

    def drop_missing(self, folder: Path) -> list[str]:
        """Forget the photos that were deleted from a folder, and return their names."""
        inside = (photo for photo in self.by_name.values() if self.folders[photo.source] == folder)
        return [self.by_name.pop(photo.name).name for photo in list(inside) if not self._path(photo).exists()]

    def _path(self, photo: Photo) -> Path:
        return self.folders[photo.source] / photo.file

    def _free_prefix(self, folder: Path, photos: list[Photo]) -> str:
        """Nothing, unless names would clash with another folder's: then the folder's own name."""
        prefixes = (
            "" if tries == 0 else f"{folder.name}/" if tries == 1 else f"{folder.name}-{tries}/" for tries in count()
        )
        return next(prefix for prefix in prefixes if not any(prefix + photo.name in self.by_name for photo in photos))
