"""Writes that are whole or not there at all, whenever the program dies."""

import errno
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PARTIAL = ".partial"


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """The system's errors name no file when a write fails, or else only the one that is written aside."""
    try:
        yield
    except OSError as error:
        if error.filename and PARTIAL not in str(error.filename):
            raise
        if not error.errno:  # numpy's and GDAL's
            raise OSError(f"{path}: could not be written; is the disk full? ({error})") from error
        raise OSError(error.errno, error.strerror, str(path)) from error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose contents replace `path` once the block ends without error. Of two writers, the later one wins."""
    aside, own = path.with_name(f".{path.name}{PARTIAL}"), None

    def is_own() -> bool:
        return own is not None and aside.exists() and os.path.samestat(own, aside.stat())

    with naming(path):
        if not path.parent.exists():  # if it is a file, opening says so better
            path.parent.mkdir(parents=True, exist_ok=True)
        aside.unlink(missing_ok=True)  # what a killed writer left
        try:
            with aside.open("xb") as stream:
                own = os.fstat(stream.fileno())
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
                if not is_own():
                    own = None
                    raise OSError(errno.EBUSY, os.strerror(errno.EBUSY))
            _move(aside, path)
        except BaseException:
            if is_own():
                aside.unlink()
            raise


def write_atomically(path: Path, contents: bytes | memoryview) -> None:
    with replacing(path) as stream:
        stream.write(contents)


@contextmanager
def replacing_files(folder: Path, *keys: str) -> Iterator[Path]:
    """A folder to fill with files that belong together, which then move into `folder`.

    `keys` are missing while old and new are mixed. The last should be one without which no reader takes the rest.
    """
    aside = folder / f".scenewright{PARTIAL}"
    with naming(folder):
        shutil.rmtree(aside, ignore_errors=True)
        aside.mkdir(parents=True)
        try:
            yield aside
            for key in reversed(keys):
                (folder / key).unlink(missing_ok=True)
            for file in sorted(aside.iterdir(), key=lambda file: keys.index(file.name) if file.name in keys else -1):
                with file.open("ab") as stream:
                    os.fsync(stream.fileno())
                _move(file, folder / file.name)
        finally:
            shutil.rmtree(aside, ignore_errors=True)


def _move(aside: Path, path: Path) -> None:
    """Windows refuses while a reader has the file open, which lasts moments."""
    for _ in range(40 if os.name == "nt" else 0):
        with suppress(PermissionError):
            aside.replace(path)
            return
        time.sleep(0.05)
    aside.replace(path)
