"""One job at a time holds a project. It clears what a killed job left, and computes again what is damaged."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import PARTIAL
from scenewright.core.project.integrity import Damaged
from scenewright.core.project.layout import LOCK, RESULTS, result_kind

_WRITTEN_BY_VIEWERS = ("detail", "floaters")  # without a hold
_UNFINISHED_WORK = ("checkpoint", "surveying")  # whose files are of no use without each other


@dataclass
class Hold:
    importing: bool
    whole: set[Path] = field(default_factory=set)
    """The folders of the results that have been checked."""


_holds: dict[Path, Hold] = {}


def hold_over(path: Path) -> Hold | None:
    """This process's hold on the project that `path` is in."""
    return next((hold for project, hold in list(_holds.items()) if path.resolve().is_relative_to(project)), None)


def is_read_only(project: Path) -> bool:
    return project.is_dir() and not os.access(project, os.W_OK)


def require_writable(project: Path) -> None:
    if not project.is_dir():
        raise InputError(f"{project}: has been moved or deleted; open the project where it is now")
    if is_read_only(project):
        raise InputError(f"{project}: is read-only; to change it, copy it to a folder that you can write to")


@contextmanager
def holding(project: Path, importing: bool) -> Iterator[None]:
    """The system frees the lock if the process dies."""
    require_writable(project)
    try:
        lock = FileLock(project / LOCK).acquire(timeout=0.5)
    except Timeout:
        raise InputError(f"{project}: another job is working on this project") from None
    with lock:
        _holds[key := project.resolve()] = Hold(importing)
        try:
            yield
        except Damaged as damage:
            _discard(project / RESULTS, damage.path)
            raise
        finally:
            del _holds[key]


def remove_partial_files(results: Path) -> None:
    for folder, inner, files in os.walk(results):
        inner[:] = (name for name in inner if name not in _WRITTEN_BY_VIEWERS)
        for name in files:
            if name.endswith(PARTIAL):
                Path(folder, name).unlink()


def _discard(results: Path, damaged: Path) -> None:
    """Damage that came to light only when it was read must not stop the next run too."""
    if not damaged.resolve().is_relative_to(results.resolve()):
        return
    if (kind := result_kind(damaged)) in _UNFINISHED_WORK:
        shutil.rmtree(results / kind, ignore_errors=True)
    elif damaged.parent.name in (RESULTS, "rounds"):
        damaged.unlink(missing_ok=True)
