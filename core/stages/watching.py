"""Imports photos from folders that are still filling."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from scenewright.core.capture.catalogue import Catalogue
from scenewright.core.capture.photos import companion_folders, find_photos, inspect_photo
from scenewright.core.errors import InputError
from scenewright.core.progress import Reporter
from scenewright.core.project.project import Project

_POLL_S = 0.5
_PATIENCE = 0.25  # of the idle time: how long a file that has stopped half-way holds back those after it


class _Folder:
    def __init__(self, path: Path, project: Project) -> None:
        self.path, self.changed_s = path, time.monotonic()
        self.problems: dict[str, str] = {}
        self._taken = {photo.file for photo in project.photos if project.folders[photo.source] == path}
        self._seen: dict[str, tuple[tuple[int, int], float]] = {}

    def take(self, patience_s: float) -> list[str]:
        """The new files that are whole, up to the first that is still being written."""
        files, now, ready, blocked = find_photos(self.path), time.monotonic(), [], False
        companions = tuple(f"{each}/" for each in companion_folders(files))
        for file in (file for file in files if file not in self._taken and not file.startswith(companions)):
            with suppress(FileNotFoundError):  # a temporary name
                status = (self.path / file).stat()
                stamp, (before, since_s) = (status.st_size, status.st_mtime_ns), self._seen.get(file, (None, now))
                if stamp != before:
                    self._seen[file], self.changed_s, blocked = (stamp, now), now, True
                    self.problems.pop(file, None)
                elif not blocked and self._is_whole(file):
                    ready.append(file)
                else:
                    blocked |= now - since_s < patience_s
        self._taken.update(ready)
        return ready

    def _is_whole(self, file: str) -> bool:
        try:
            return file not in self.problems and bool(inspect_photo(self.path, file, 0))
        except InputError as error:
            self.problems[file] = str(error)
            return False


def arrivals(project: Project, paths: list[Path], idle_s: float, reporter: Reporter) -> Iterator[Project]:
    """The project, each time that it has gained photos. It ends when no file has changed for `idle_s`."""
    folders, is_first = [_Folder(path, project) for path in paths], True
    while True:
        catalogue, gained = Catalogue(project.folders, project.photos), False
        for folder in folders:
            if files := folder.take(_PATIENCE * idle_s):
                gained |= bool(catalogue.add(folder.path, files, reporter))
        for problem in catalogue.skipped:
            reporter.notice(f"Skipped {problem}")
        if gained or is_first:
            project, is_first = project.save(catalogue.folders, list(catalogue.by_name.values())), False
            yield project
        elif (quiet_s := time.monotonic() - max(folder.changed_s for folder in folders)) > idle_s:
            break
        else:
            reporter.progress("Waiting for photos", quiet_s / idle_s, f"{len(project.photos):,} so far")
        time.sleep(_POLL_S)
    for problem in (problem for folder in folders for problem in folder.problems.values()):
        reporter.notice(f"Skipped {problem}")
