"""Checksums that tell a damaged file from a whole one. Files that were stored without any are taken as they are."""

import hashlib
import json
import os
import re
import zlib
from functools import lru_cache
from pathlib import Path

from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import write_atomically
from scenewright.core.project.layout import IMPORTED_RESULTS, VISIBLE, result_kind

SEAL_BYTES = 512
"""The user block of an HDF5 file, which HDF5 itself passes over."""
CHECKSUMS = "checksums.json"
_HDF5_SIGNATURE, _HDF5_LENGTH = b"\x89HDF\r\n\x1a\n\0", slice(40, 48)  # how 0.2.0 and earlier began a file
_CHECK = re.compile(rb',"check":"([0-9a-f]{8})"}\s*\Z')
_BLOCK_BYTES = 1 << 20
_REMEMBERED_BYTES = 8 << 20
_COMMANDS = {"solved": "calibrate", "aligned": "align", "block": "align", "trained": "train", "rounds": "repair"}
_COMMANDS |= {"survey": "survey", "surveying": "survey", "synced": "sync", "tracks": "train --dynamic"}


class Damaged(InputError):
    """A result that is not as it was stored."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.path = path

    def __str__(self) -> str:
        kind = result_kind(self.path)
        command = f"`scenewright {_COMMANDS[kind]}`" if kind in _COMMANDS else "the job again"
        remedy = "import its source again" if kind in IMPORTED_RESULTS else f"run {command} to compute it anew"
        return f"{self.path}: damaged or missing; {remedy}"


def sealed(document: bytes) -> bytes:
    """A JSON object with a last member, `check`, for the rest of it."""
    body = document.rstrip()[:-1]
    return b'%b,"check":"%08x"}' % (body, _text_checksum(body))


def is_intact(document: bytes) -> bool:
    check = _CHECK.search(document, max(0, len(document) - 32))
    return not check or int(check[1], 16) == _text_checksum(document[: check.start()])


def read_sealed(path: Path) -> bytes:
    if not is_intact(document := path.read_bytes()):
        raise Damaged(path)
    return document


def set_aside(spare: Path, contents: bytes) -> Path:
    """Keep, beside a spare copy, a version of its file that is about to be overwritten."""
    write_atomically(kept := spare.with_stem(f"{spare.stem}-{zlib.crc32(contents):08x}"), contents)
    return kept


def has_digest(path: Path, digest: str) -> bool:
    """For pictures, which are known by the start of their SHA-256."""
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest().startswith(digest)


def hdf5_seal(checksum: int) -> bytes:
    """For the checksum of all that follows it."""
    return (b"scenewright crc32 %08x\n" % checksum).ljust(SEAL_BYTES, b"\0")


def require_sealed(path: Path) -> None:
    """HDF5 checks nothing itself: it reads wrong numbers from a damaged file, or crashes."""
    try:
        with path.open("rb") as stream:
            head = stream.read(SEAL_BYTES)
    except FileNotFoundError:
        raise Damaged(path) from None
    if head.startswith(_HDF5_SIGNATURE):
        is_whole = int.from_bytes(head[_HDF5_LENGTH], "little") <= path.stat().st_size
    else:
        is_whole = head == hdf5_seal(_checksum(path, SEAL_BYTES))
    if not is_whole:
        raise Damaged(path)


def list_checksums(folder: Path) -> None:
    """Of a finished result's files, which also reach the disk here, whatever wrote them. HDF5 files hold their own."""
    (folder / CHECKSUMS).unlink(missing_ok=True)  # that of a result which it was copied from
    listed: dict[str, int | None] = {}
    for path in sorted(filter(Path.is_file, folder.rglob(VISIBLE))):
        with path.open("ab") as stream:
            os.fsync(stream.fileno())
        listed[path.relative_to(folder).as_posix()] = None if path.suffix == ".h5" else _checksum(path)
    write_atomically(folder / CHECKSUMS, sealed(json.dumps({"files": listed}).encode()))


def require_listed(folder: Path, with_hdf5: bool = False) -> None:
    """Every file that a result was stored with. HDF5 files are otherwise checked when they are read."""
    try:
        listed = dict(json.loads(read_sealed(folder / CHECKSUMS))["files"])
    except FileNotFoundError:
        listed = {}
    except (ValueError, KeyError, TypeError):
        raise Damaged(folder / CHECKSUMS) from None
    for name, checksum in listed.items():
        if not (path := folder / name).is_file() or (checksum is not None and checksum != _checksum(path)):
            raise Damaged(path)
    if with_hdf5:
        for path in {*folder.glob(f"{VISIBLE}.h5"), *(folder / name for name in listed if name.endswith(".h5"))}:
            require_sealed(path)


def _text_checksum(text: bytes) -> int:
    return zlib.crc32(text.replace(b"\r", b""))  # version control may change the line ends


def _checksum(path: Path, start: int = 0) -> int:
    """A large file is read once for as long as it stays the same."""
    if path.suffix == ".json":
        return _text_checksum(path.read_bytes())
    stat = path.stat()
    read = _remembered if stat.st_size > _REMEMBERED_BYTES else _remembered.__wrapped__
    return read(path, start, (stat.st_ino, stat.st_size, stat.st_mtime_ns))


@lru_cache(maxsize=256)
def _remembered(path: Path, start: int, stamp: object) -> int:
    checksum = 0
    with path.open("rb") as stream:
        stream.seek(start)
        while block := stream.read(_BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum
