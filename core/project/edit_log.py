"""The file of a decision log: checked lines that are only ever appended, and a spare copy that mends it."""

import os
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Generic, TypeVar

from filelock import FileLock

from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import naming, write_atomically
from scenewright.core.progress import warn
from scenewright.core.project.holding import is_read_only, require_writable
from scenewright.core.project.integrity import is_intact, sealed, set_aside

Entry = TypeVar("Entry")

_LINE_START = b'{"id":'
_IF_EDITED = "remove the `check` of a line that you change by hand"
_COMPARED_BYTES = 64  # before the end of what has been read, to know the file again


class EditLog(Generic[Entry]):
    """`parse` raises `ValueError` for a line that is no entry."""

    def __init__(self, path: Path, spare: Path | None, parse: Callable[[str], Entry]) -> None:
        self._path, self._spare, self._parse = path, spare, parse
        self._end, self._last_bytes = 0, b""
        """Of what has been read."""

    @property
    def is_cut_off(self) -> bool:
        return _size(self._path) > self._end

    def read(self) -> tuple[list[Entry], bool]:
        """The entries since the last call, or else all of them, since the file is another now; and whether it is."""
        known = self._last_bytes
        tail = _contents(self._path, self._end - len(known)) if known else b""
        if known and tail.startswith(known) and _size(self._spare) <= self._end + len(tail) - len(known):
            with suppress(InputError):
                return self._take(tail[len(known) :], self._end, known), False
        whole = self._mended()
        replaced = not whole.startswith(known, self._end - len(known))
        start = 0 if replaced else self._end
        try:
            return self._take(whole[start:], start, b"" if replaced else known), replaced
        except InputError:
            self._entries(whole)  # which counts the lines from the first
            raise

    @contextmanager
    def locked(self) -> Iterator[None]:
        if self._spare:
            require_writable(self._path.parent)
        with FileLock(self._path.with_name(f".{self._path.name}.lock"), is_singleton=True):
            yield

    def append(self, entry: bytes) -> None:
        """With the lock, and after `read`. It is on disk when this returns, and not there at all if this fails."""
        line = (b"\n" if self._last_bytes[-1:] not in b"\n" else b"") + sealed(entry) + b"\n"
        with naming(self._path), self._path.open("ab", buffering=0) as stream:
            try:
                stream.truncate(self._end)
                written = 0
                while written < len(line):
                    written += stream.write(line[written:])
                os.fsync(stream.fileno())
            except OSError:
                stream.truncate(self._end)
                raise
        if self._spare:
            with suppress(OSError):  # the next edit makes up for it
                self._extend_spare(self._spare, line)
        self._end, self._last_bytes = self._end + len(line), line[-_COMPARED_BYTES:]

    def _extend_spare(self, spare: Path, line: bytes) -> None:
        if self._end and _contents(spare, self._end - len(self._last_bytes)) == self._last_bytes:
            with spare.open("ab") as stream:
                stream.write(line)
        else:
            write_atomically(spare, self._path.read_bytes())

    def _take(self, text: bytes, start: int, before: bytes) -> list[Entry]:
        entries, size = self._entries(text)
        self._end, self._last_bytes = start + size, (before + text[:size])[-_COMPARED_BYTES:]
        return entries

    def _entries(self, text: bytes) -> tuple[list[Entry], int]:
        """Also the bytes that they take up. A last line that was cut off in writing was never reported as made."""
        entries, lines = [], text.split(b"\n")
        for number, line in enumerate(lines, 1):
            if (entry := self._entry(line)) is not None:
                entries.append(entry)
            elif number == len(lines) and _is_unfinished(line):
                return entries, len(text) - len(line)
            elif line.strip():
                raise InputError(f"{self._path}: line {number} is damaged; delete that line, or {_IF_EDITED}")
        return entries, len(text)

    def _entry(self, line: bytes) -> Entry | None:
        try:
            return self._parse(line.decode("utf-8-sig")) if line and is_intact(line) else None
        except ValueError:
            return None

    def _mended(self) -> bytes:
        """The log, restored if it is damaged or gone. A whole one stands, whatever its spare copy holds."""
        own, spare = _contents(self._path), self._spare
        if not spare or own.startswith(copy := _contents(spare)):
            return own
        if is_read_only(self._path.parent):
            if restored := self._restored(own, copy):
                warn(f"{self._path}: damaged or missing, so its spare copy is used")
            return restored or own
        with self.locked():  # another process may have been between the two files
            own, copy = _contents(self._path), _contents(spare)
            if restored := self._restored(own, copy):
                advice = "to start without decisions, delete that too"
                if own:
                    advice = f"{_IF_EDITED}. It is kept as {set_aside(spare, own)}"
                write_atomically(self._path, restored)
                warn(f"{self._path}: was damaged or missing, and has been restored from {spare}; {advice}")
            elif readable := self._readable(own):
                with suppress(OSError):  # a full disk must not keep the project shut
                    if lost := len(self._only_in(copy, own)):
                        kept = set_aside(spare, copy)
                        warn(f"{self._path}: {lost} of its lines are gone or changed; {kept} is the log as it was")
                    write_atomically(spare, readable)
            return restored or own

    def _restored(self, own: bytes, copy: bytes) -> bytes:
        """Nothing unless the log is not whole, and the copy is, and has all that can be read of the log."""
        if own and self._readable(own) == own:
            return b""
        copy = self._readable(copy)
        return b"" if len(copy) < len(own.rstrip(b"\0")) or self._only_in(own, copy) else copy

    def _readable(self, text: bytes) -> bytes:
        """Without a last line that was cut off in writing. Nothing if any other is damaged."""
        with suppress(InputError):
            return text[: self._entries(text)[1]]
        return b""

    def _only_in(self, text: bytes, other: bytes) -> list[bytes]:
        """The entries' lines."""
        differing = set(text.removeprefix(BOM_UTF8).splitlines()).difference(other.removeprefix(BOM_UTF8).splitlines())
        return [line for line in differing if self._entry(line) is not None]


def _is_unfinished(line: bytes) -> bool:
    """The start of a line, and no more than that."""
    begun = _LINE_START.startswith(line[: len(_LINE_START)])
    return begun and b"\0" not in line and b',"check":"' not in line[:-10]


def _size(path: Path | None) -> int:
    return path.stat().st_size if path and path.exists() else 0


def _contents(path: Path, start: int = 0) -> bytes:
    try:
        with path.open("rb") as stream:
            stream.seek(start)
            return stream.read()
    except FileNotFoundError:
        return b""
