"""HDF5 files, written whole and read with errors that name them."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py

from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import write_atomically


@contextmanager
def writing(path: Path) -> Iterator[Any]:
    # Built in memory: HDF5 cannot close a file on a full disk, and takes the process down trying.
    memory = io.BytesIO()
    with h5py.File(memory, "w") as file:
        yield file
    write_atomically(path, memory.getbuffer())


@contextmanager
def reading(path: Path) -> Iterator[Any]:
    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{path}: damaged or missing ({cause}); delete its folder to compute it again") from None
