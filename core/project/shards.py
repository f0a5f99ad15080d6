"""A store of many small results that grows by whole files, so a job that dies keeps all but its last moments."""

import mmap
import time
import uuid
from contextlib import suppress
from pathlib import Path
from types import TracebackType

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.progress import warn
from scenewright.core.project.hdf5 import reading, writing
from scenewright.core.project.holding import hold_over
from scenewright.core.project.integrity import Damaged
from scenewright.core.project.layout import VISIBLE

Record = dict[str, Array]

_FLUSH_BYTES = 256e6
_FLUSH_EVERY_S = 30.0


class ShardStore:
    """Maps a key, which must name all that went into a result, to named arrays. Leaving `with` saves the last ones."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stored: dict[str, tuple[dict[str, tuple[Array, Array]], int]] = {}
        self._pending: dict[str, Record] = {}
        self._pending_bytes, self._flushed_s = 0, time.monotonic()
        for path in sorted(folder.glob(f"{VISIBLE}.h5")):
            try:
                self._map(path)
            except Damaged:
                warn(f"{path}: damaged, so what it held must be computed again")
                if hold_over(path):
                    with suppress(OSError):  # Windows refuses while it is mapped
                        path.unlink()

    def __contains__(self, key: str) -> bool:
        return key in self._stored or key in self._pending

    def __getitem__(self, key: str) -> Record:
        if key in self._pending:
            return self._pending[key]
        fields, row = self._stored[key]
        return {name: values[starts[row] : starts[row + 1]] for name, (values, starts) in fields.items()}

    def __setitem__(self, key: str, record: Record) -> None:
        self._pending[key] = record
        self._pending_bytes += sum(array.nbytes for array in record.values())
        if self._pending_bytes > _FLUSH_BYTES or time.monotonic() - self._flushed_s > _FLUSH_EVERY_S:
            self.flush()

    def __enter__(self) -> "ShardStore":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.flush()

    def flush(self) -> None:
        if self._pending:
            path, records = self._folder / f"{uuid.uuid4().hex}.h5", list(self._pending.values())
            with writing(path) as file:
                file["keys"] = np.array(list(self._pending), "S")
                for name in records[0]:
                    file[f"values/{name}"] = np.concatenate([record[name] for record in records])
                    file[f"starts/{name}"] = np.cumsum([0, *(len(record[name]) for record in records)])
            self._map(path)
        self._pending, self._pending_bytes, self._flushed_s = {}, 0, time.monotonic()

    def _map(self, path: Path) -> None:
        """Memory-map the arrays: reads then cost nothing, need no lock, and leave memory to the system to manage."""
        with reading(path) as file, path.open("rb") as stream:
            memory = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY)
            fields = {}
            for name, stored in file["values"].items():
                values = np.frombuffer(memory, stored.dtype, stored.size, stored.id.get_offset() or 0)
                fields[name] = values.reshape(stored.shape), file["starts"][name][()]
            self._stored.update((key.decode(), (fields, row)) for row, key in enumerate(file["keys"][()].tolist()))
