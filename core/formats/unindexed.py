"""Rescues the frames of an MP4 or MOV that was cut off before its index, which most cameras write last.

The index holds the frames' sizes and times, and the parameter sets without which none can be decoded. The sizes also
precede each unit in the data. Parameter sets are tried from wherever they may be had until the first frame decodes.
"""

import io
import mmap
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from typing import Any

import av

_START = b"\0\0\0\1"
# The first bytes of a unit: of any, and of a frame's first slice, which is rare enough to be found among the sound.
_ANY_UNIT = {
    "h264": re.compile(rb"\x00...[\x01\x21\x41\x61\x25\x45\x65\x06\x27\x67\x28\x68\x09]", re.S),
    "hevc": re.compile(rb"\x00...[\x00\x02\x04\x10\x12\x26\x28\x2a\x40\x42\x44\x46\x4e\x50\x7c][\x01-\x07]", re.S),
}
_FIRST_SLICE = {
    "h264": re.compile(rb"\x00[\x00-\x3f]..(?:[\x25\x45\x65][\x88\xb8]|[\x01\x21\x41\x61][\x9a-\x9f\xe0-\xe3])", re.S),
    "hevc": re.compile(rb"\x00[\x00-\x3f]..[\x00\x02\x10\x12\x26\x28\x2a]\x01[\x80-\xff]", re.S),
}
_MAX_SIBLINGS, _MAX_BOXES, _TRIED_UNITS = 8, 16, 12
_USUAL_SIZES = (1920, 1080), (1280, 720), (3840, 2160), (2560, 1440), (2704, 1520), (1440, 1080), (960, 540), (640, 360)
_X264_HEADER_OPTIONS = "cabac", "ref", "8x8dct", "bframes", "b_pyramid", "weightb", "weightp", "chroma_qp_offset"
_X264_RATE_OPTIONS = "crf", "bitrate", "qp"


def is_mp4(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(8)[4:] == b"ftyp"


def rescued(path: Path, options: dict[str, str]) -> Any | None:
    """An open container of the bare video stream, if it can be decoded. `options` are for opening other videos."""
    with path.open("rb") as stream:
        data = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    start = _data_start(data)
    heads = {codec: list(islice(_units(data, start, codec), _TRIED_UNITS)) for codec in _ANY_UNIT}
    guesses = chain(
        ((codec, b"") for codec in heads), _of_siblings(path, options), _of_x264(data[start : start + 2000])
    )
    for codec, parameters in guesses:
        if _decodes(codec, parameters + b"".join(heads[codec])):
            return av.open(io.BufferedReader(_Joined(chain([parameters], _units(data, start, codec)))), format=codec)
    return None


def _data_start(data: mmap.mmap) -> int:
    at = 0
    with suppress(struct.error):
        for _ in range(_MAX_BOXES):
            size, kind = struct.unpack_from(">I4s", data, at)
            if kind == b"mdat":
                return at + (16 if size == 1 else 8)
            at += size
    return len(data)


def _units(data: mmap.mmap, at: int, codec: str) -> Iterator[bytes]:
    while found := _ANY_UNIT[codec].match(data, at) or _FIRST_SLICE[codec].search(data, at):
        start = found.start() + 4
        end = start + int.from_bytes(data[start - 4 : start])
        if start + 1 < end <= len(data) and data.find(b"\0\0\0", start, end) < 0:  # no unit holds three zeros running
            yield _START + data[start:end]
            at = end
        else:
            at = start - 3


def _of_siblings(path: Path, options: dict[str, str]) -> Iterator[tuple[str, bytes]]:
    """A camera writes the same parameter sets for all its videos in one mode."""
    for sibling in islice((each for each in path.parent.glob(f"*{path.suffix}") if each != path), _MAX_SIBLINGS):
        with suppress(av.FFmpegError, IndexError), av.open(f"file:{sibling}", container_options=options) as container:
            stream = container.streams.video[0]
            if stream.codec_context and (codec := stream.codec_context.name) in _ANY_UNIT:
                converter = av.BitStreamFilterContext(f"{codec}_mp4toannexb", stream)
                units = bytes(converter.filter(next(container.demux(stream)))[0]).split(_START[1:])
                kinds = {"h264": (0x1F, (7, 8)), "hevc": (0x7E, (64, 66, 68))}[codec]
                yield codec, b"".join(_START + unit for unit in units if unit and unit[0] & kinds[0] in kinds[1])


def _of_x264(head: bytes) -> Iterator[tuple[str, bytes]]:
    """x264 lists its settings in the first frame, all but the size. Given them, it writes the same sets again."""
    listed = dict(re.findall(r" (\w+)=([-\d.]{1,6})", head.decode("ascii", "ignore"))) if b"x264" in head else {}
    settings = [f"{name}={listed[name]}" for name in _X264_HEADER_OPTIONS + _X264_RATE_OPTIONS if name in listed]
    shortest_group = listed.get("keyint_min", "")  # by default the frame rate, if that is under 25
    rate = int(shortest_group) if shortest_group.isdigit() and 0 < int(shortest_group) < 25 else 30
    for size in (turned for usual in _USUAL_SIZES for turned in (usual, usual[::-1])) if settings else ():
        encoder = av.CodecContext.create("libx264", "w")
        encoder.width, encoder.height = size
        encoder.pix_fmt, encoder.framerate, encoder.thread_count = "yuv420p", Fraction(rate), 1
        encoder.options = {"x264-params": ":".join([*settings, "psy=0"]), "flags": "+global_header"}
        with suppress(av.FFmpegError):
            encoder.open()
            yield "h264", encoder.extradata or b""


def _decodes(codec: str, stream: bytes) -> bool:
    decoder: Any = av.CodecContext.create(codec, "r")
    decoder.options, decoder.thread_count = {"err_detect": "explode"}, 1
    try:
        packets = [*decoder.parse(stream), *decoder.parse()][:1]
        frames = [frame for packet in (*packets, None) for frame in decoder.decode(packet)]
    except av.FFmpegError:
        return False
    return bool(frames) and not frames[0].is_corrupt


class _Joined(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._rest = filter(None, pieces), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._pieces, b""))
        count = min(len(buffer), len(rest))
        buffer[:count], self._rest = rest[:count], rest[count:]
        return count
