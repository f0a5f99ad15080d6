"""HDF5 files, written whole with a checksum, and read with errors that name them."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import h5py
import numpy as np

from scenewright.core.formats.atomic import write_atomically
from scenewright.core.project.integrity import SEAL_BYTES, Damaged, hdf5_seal, require_sealed

Record = TypeVar("Record")


@contextmanager
def writing(path: Path, sealed: bool = True) -> Iterator[Any]:
    # Built in memory: HDF5 cannot close a file on a full disk, and takes the process down trying.
    memory = io.BytesIO()
    with h5py.File(memory, "w", userblock_size=SEAL_BYTES * sealed) as file:
        yield file
    contents = memory.getbuffer()
    if sealed:
        contents[:SEAL_BYTES] = hdf5_seal(zlib.crc32(contents[SEAL_BYTES:]))
    write_atomically(path, contents)


@contextmanager
def reading(path: Path) -> Iterator[Any]:
    require_sealed(path)
    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise Damaged(path) from error


def write_record(group: Any, record: object) -> None:
    """A dataclass of arrays, numbers and tuples of strings, field by field."""
    for name, value in vars(record).items():
        group.create_dataset(name, data=value, dtype=h5py.string_dtype() if isinstance(value, tuple) else None)


def read_record(group: Any, kind: type[Record]) -> Record:
    def value_of(dataset: Any) -> object:
        if h5py.check_string_dtype(dataset.dtype):
            return tuple(dataset.asstr()[()])
        return dataset[()] if dataset.ndim else np.asarray(dataset).item()

    return kind(**{name: value_of(dataset) for name, dataset in group.items()})
