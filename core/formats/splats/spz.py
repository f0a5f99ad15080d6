"""Niantic's SPZ. Versions 2 and 3 are one gzip stream; version 4, which we write, has a zstd stream per attribute."""

import gzip
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import zstandard

from scenewright.core.arrays import Array
from scenewright.core.formats.atomic import replacing
from scenewright.core.formats.splats import packing
from scenewright.core.formats.splats.limits import check_count
from scenewright.core.formats.splats.stray_axes import hangs_from_its_floor
from scenewright.core.scene.model import DEFAULT_UP
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splat_transform import transformed
from scenewright.core.scene.splats import HARMONICS, MAX_DEGREE, Splats, column_count

_MAGIC, _GZIP_MAGIC = b"NGSP", b"\x1f\x8b"
_HEADER, _CONTENTS_AT, _ENTRY, _EXTENSION = map(struct.Struct, ("<4sIIBBBB", "<I12x", "<QQ", "<II"))
_HEADER_4_BYTES = _HEADER.size + _CONTENTS_AT.size
_HAS_EXTENSIONS, _AXES_EXTENSION, _MAX_EXTENSION_BYTES = 0x2, 0xADBE0003, 1 << 24
_AXES_BY_CODE = dict(enumerate("LDB RDB LUB RUB LDF RDF LUF RUF LFD RFD LFU RFU LBD RBD LBU RBU".split(), 1))  # noqa: SIM905
_USUAL_AXES = "RUB"
_ROTATION_BITS = (2, 10, 10, 10)
_COLOUR_STEPS = 0.15 * 255
_HARMONIC_STEP = 4  # six bits of each byte, which nearly halves the file
_FRACTION_BITS, _MAX_FIXED = 12, (1 << 23) - 1


class _Header(NamedTuple):
    magic: bytes
    version: int
    splats: int
    degree: int
    fraction_bits: int
    flags: int
    streams: int

    @property
    def stream_bytes(self) -> list[int]:
        """Of positions, opacities, colours, scales, rotations and any higher harmonics."""
        widths = 9, 1, 3, 3, 3 if self.version == 2 else 4, 3 * ((self.degree + 1) ** 2 - 1)
        return [self.splats * width for width in widths if width]


def _ply_from(axes: str) -> Array:
    """`axes` say where x, y and z point. The PLY's point right, down and forward."""
    directions = dict(zip("RDFLUB", np.vstack([np.eye(3), -np.eye(3)]), strict=True))
    return np.column_stack([directions[letter] for letter in axes])


def read_spz(path: Path) -> SplatScene:
    size = path.stat().st_size
    with path.open("rb") as file:
        try:
            gzipped = file.peek(2).startswith(_GZIP_MAGIC)
            header, streams, extensions = _read_gzip(file, size) if gzipped else _read_zstd(file, size)
        except zstandard.ZstdError as error:
            raise ValueError(error) from None
    splats = _unpacked(header, [np.frombuffer(stream, np.uint8).reshape(header.splats, -1) for stream in streams])
    splats = transformed(splats, _ply_from(_axes(extensions)))
    upside_down = header.version == 2 and hangs_from_its_floor(splats.positions)
    return SplatScene(splats, -DEFAULT_UP if upside_down else DEFAULT_UP)


def _exactly(stream: BinaryIO | gzip.GzipFile, size: int) -> bytes:
    contents = stream.read(size)
    if len(contents) < size:
        raise ValueError("its header promises more than the file holds")
    return contents


def _read_header(stream: BinaryIO | gzip.GzipFile, size: int, versions: tuple[int, ...]) -> _Header:
    header = _Header(*_HEADER.unpack(_exactly(stream, _HEADER.size)))
    if header.magic != _MAGIC:
        raise ValueError("it has no SPZ header")
    if header.version not in versions:
        raise ValueError(f"it claims version {header.version}; versions 2 and 3 (gzip) and 4 (zstd) can be read")
    if header.degree > MAX_DEGREE + 1 or header.fraction_bits > 24:
        raise ValueError("its header is damaged")
    check_count(header.splats, size)
    return header


def _read_gzip(file: BinaryIO, size: int) -> tuple[_Header, list[bytes], bytes]:
    with gzip.GzipFile(fileobj=file) as stream:
        header = _read_header(stream, size, (2, 3))
        streams = [_exactly(stream, length) for length in header.stream_bytes]
        tail = stream.read(_MAX_EXTENSION_BYTES)  # reaching the end checks the CRC
    if len(tail) == _MAX_EXTENSION_BYTES:
        raise ValueError("it unpacks to far more than its header says")
    return header, streams, tail if header.flags & _HAS_EXTENSIONS else b""


def _read_zstd(file: BinaryIO, size: int) -> tuple[_Header, list[bytes], bytes]:
    header = _read_header(file, size, (4,))
    (contents_at,) = _CONTENTS_AT.unpack(_exactly(file, _CONTENTS_AT.size))
    if not _HEADER_4_BYTES <= contents_at < size:
        raise ValueError("its table of contents lies outside the file")
    extensions = file.read(contents_at - _HEADER_4_BYTES)
    entries = list(_ENTRY.iter_unpack(_exactly(file, header.streams * _ENTRY.size)))
    if [length for _, length in entries] != header.stream_bytes or sum(packed for packed, _ in entries) > size:
        raise ValueError("its table of contents promises what the file does not hold")
    streams = [
        _exactly(zstandard.ZstdDecompressor().stream_reader(_exactly(file, packed)), length)
        for packed, length in entries
    ]
    return header, streams, extensions if header.flags & _HAS_EXTENSIONS else b""


def _axes(extensions: bytes) -> str:
    at = 0
    while at + _EXTENSION.size <= len(extensions):
        kind, length = _EXTENSION.unpack_from(extensions, at)
        at += _EXTENSION.size + length
        if kind == _AXES_EXTENSION:
            return _AXES_BY_CODE.get(int.from_bytes(extensions[at - length : at], "little"), _USUAL_AXES)
    return _USUAL_AXES


def _unpacked(header: _Header, streams: list[Array]) -> Splats:
    positions, opacities, colours, scales, rotations, *rest = streams
    splats = Splats(np.empty((header.splats, column_count(min(header.degree, MAX_DEGREE))), np.float32))
    widened = np.zeros((header.splats, 3, 4), np.uint8)
    widened[..., 1:] = positions.reshape(-1, 3, 3)
    splats.positions[:] = (widened.view("<i4")[..., 0] >> 8) / (1 << header.fraction_bits)
    splats.logit_opacities[:] = packing.LOGIT_OF_BYTE[opacities[:, 0]]
    splats.harmonics[:, 0] = (colours - 127.5) / _COLOUR_STEPS
    splats.log_scales[:] = scales / 16 - 10
    if header.version == 2:
        xyz = rotations / 127.5 - 1
        xyzw = np.column_stack([xyz, np.sqrt(np.maximum(0, 1 - np.square(xyz).sum(axis=1)))])
    else:
        fields = packing.unpack_bits(rotations.view("<u4")[:, 0], _ROTATION_BITS)
        xyzw = packing.restore_largest(fields[:, 0], (fields[:, 1:] & 511) / np.where(fields[:, 1:] >> 9, -511, 511))
    splats.quaternions[:] = np.roll(xyzw, 1, axis=1)
    if rest:
        higher = splats.table[:, HARMONICS + 3 :]
        higher[:] = rest[0][:, : higher.shape[1]] / np.float32(128) - 1
    return splats


def write_spz(path: Path, scene: SplatScene) -> None:
    splats = transformed(scene.splats, _ply_from(_USUAL_AXES).T)
    reach = max(float(np.abs(splats.positions).max()), 1.0)
    fraction_bits = min(_FRACTION_BITS, int(np.floor(np.log2(_MAX_FIXED / reach))))
    if fraction_bits < 0:
        raise ValueError(f"SPZ cannot hold a splat {reach:.3g} from the origin")
    compressor = zstandard.ZstdCompressor(level=6, threads=-1, write_checksum=True)
    streams = [compressor.compress(stream.tobytes()) for stream in _packed(splats, fraction_bits)]
    header = _Header(_MAGIC, 4, len(splats), splats.degree, fraction_bits, 0, len(streams))
    with replacing(path) as file:
        file.write(_HEADER.pack(*header) + _CONTENTS_AT.pack(_HEADER_4_BYTES))
        file.writelines([*map(_ENTRY.pack, map(len, streams), header.stream_bytes), *streams])


def _packed(splats: Splats, fraction_bits: int) -> Iterator[Array]:
    fixed = np.rint(splats.positions * (1 << fraction_bits)).astype("<i4", order="C")
    yield fixed.view(np.uint8).reshape(-1, 4)[:, :3]
    yield packing.opacity_bytes(splats.logit_opacities)
    yield packing.to_bytes(splats.harmonics[:, 0] * _COLOUR_STEPS + 127.5)
    yield packing.to_bytes((splats.log_scales + 10) * 16)
    largest, others = packing.drop_largest(np.roll(packing.unit_quaternions(splats.quaternions), -1, axis=1))
    fields = np.column_stack([largest, np.rint(np.abs(others) * 511) + 512 * (others < 0)])
    yield packing.pack_bits(fields, _ROTATION_BITS)
    if splats.degree:
        yield packing.to_bytes(np.rint((splats.harmonics[:, 1:] + 1) * (128 / _HARMONIC_STEP)) * _HARMONIC_STEP)
