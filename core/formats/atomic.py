"""Writes that are whole or not there at all, whenever the program dies."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PARTIAL = ".partial"


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose contents replace `path` once the block ends without error."""
    aside = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL}")
    try:
        if not path.parent.exists():  # if it is a file, opening says so better
            path.parent.mkdir(parents=True, exist_ok=True)
        with aside.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        aside.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        if aside.exists():
            aside.unlink()


def write_atomically(path: Path, contents: bytes | memoryview) -> None:
    with replacing(path) as stream:
        stream.write(contents)
