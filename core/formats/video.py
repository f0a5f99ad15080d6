"""Video files, decoded through PyAV into upright sRGB frames with their true times."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import Colorspace, VideoReformatter

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.hdr import HLG, PQ, tone_mapped
from scenewright.core.formats.unindexed import is_mp4, rescued

MAX_FRAME_PIXELS = 16384 * 8192
# A playlist in a video's clothing must not make FFmpeg open other files or addresses.
_ONLY_VIDEO_FILES = {"format_whitelist": "mov,matroska,avi,mpegts,mpeg", "protocol_whitelist": "file"}
_UNSPECIFIED, _HD_LINES = 2, 720
_WHOLE_SPHERE = 0
_SIDE_BY_SIDE, _TOP_AND_BOTTOM = 1, 2


@dataclass(frozen=True, eq=False)
class Frame:
    number: int
    time_s: float
    """From the first frame."""
    decoded: av.VideoFrame


@contextmanager
def open_video(path: Path) -> Iterator["Video"]:
    with open_container(path) as (container, problems):
        yield Video(path, container, problems)


@contextmanager
def open_container(path: Path) -> Iterator[tuple[Any, list[str]]]:
    """PyAV's container, and what had to be mended to open it."""
    try:
        container, problems = _opened(path)
        with container:
            yield container, problems
    except av.FFmpegError as error:
        raise InputError(f"{path}: not a video, or damaged ({error.strerror})") from None


def _opened(path: Path) -> tuple[Any, list[str]]:
    try:
        return av.open(f"file:{path}", container_options=_ONLY_VIDEO_FILES, metadata_errors="replace"), []
    except av.FFmpegError:
        if not is_mp4(path):
            raise
    if container := rescued(path, _ONLY_VIDEO_FILES):
        return container, ["is cut off before its index; its frames were rescued, but not their true times or rotation"]
    raise InputError(
        f"{path}: is cut off before its index, or damaged; "
        "to rescue its frames, put a whole video from the same camera and mode in its folder"
    )


class Video:
    """Ask for its `frames` once. `subtitles` and `problems` are complete after the last."""

    def __init__(self, path: Path, container: Any, problems: list[str]) -> None:
        self.path, self._container, self._stream = path, container, container.streams.best("video")
        if self._stream is None or self._stream.codec_context is None:
            raise InputError(f"{path}: holds no video that can be decoded")
        if self._stream.width * self._stream.height > MAX_FRAME_PIXELS:
            size = f"{self._stream.width}x{self._stream.height}"
            raise InputError(f"{path}: {size} is over the limit of {MAX_FRAME_PIXELS:,} pixels a frame")
        self._stream.thread_type = "AUTO"
        self._stream.codec_context.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
        self._tags = {key.lower().rpartition(".")[2]: value for key, value in container.metadata.items()}
        self._to_grey, self._pixel_aspect = VideoReformatter(), min(4, self._stream.sample_aspect_ratio or 1)
        self.subtitles: list[tuple[float, str]] = []
        self.problems = problems
        self._damaged = 0
        self._read_s = 0.0

    @property
    def duration_s(self) -> float:
        """As its header promises, or 0."""
        own = self._stream.duration
        return float(own * self._stream.time_base if own else (self._container.duration or 0) / av.time_base)

    @property
    def device(self) -> str:
        return " ".join(filter(None, (self._tags.get("make"), self._tags.get("model"))))

    @property
    def started(self) -> datetime | None:
        """By the camera's clock where the file gives that, else in UTC."""
        for tag in "creationdate", "date", "creation_time":
            with suppress(KeyError, ValueError):
                if 1970 < (time := datetime.fromisoformat(self._tags[tag])).year < 9000:
                    return time.replace(tzinfo=None)
        return None

    def frames(self) -> Iterator[Frame]:
        first_s, time_s, step_s = None, 0.0, 1 / float(self._stream.guessed_rate or 30)
        for number, decoded in enumerate(self._decoded()):
            if first_s is None:
                first_s = decoded.time or 0.0
            else:
                stamp_s = (decoded.time or 0.0) - first_s
                time_s = stamp_s if stamp_s > time_s else time_s + step_s
            yield Frame(number, time_s, decoded)
        if first_s is None:
            raise InputError(f"{self.path}: no frame can be decoded; it is damaged or cut off")
        if self.duration_s - self._read_s > max(0.25, step_s / 2):
            self.problems.append(f"is cut off after {time_s:.1f} of its {self.duration_s:.1f} s")
        elif self._damaged:
            self.problems.append(f"is damaged or cut off: {self._damaged:,} of its frames could not be decoded")

    def _decoded(self) -> Iterator[av.VideoFrame]:
        for packet in self._packets():
            try:
                for decoded in self._stream.decode(packet):
                    if decoded.is_corrupt:
                        self._damaged += 1
                    else:
                        yield decoded
            except av.FFmpegError:
                self._damaged += 1

    def _packets(self) -> Iterator[Any]:
        """The video's, and then None to drain the decoder. Sound is read only to see how far the file goes."""
        start = self._stream.start_time or 0
        start_s, own_length = float(start * self._stream.time_base), bool(self._stream.duration)
        try:
            for packet in self._container.demux():
                is_video = packet.stream_index == self._stream.index
                if (stamp := packet.pts if packet.pts is not None else packet.dts) is not None:
                    tick_s = float(packet.time_base)
                    if is_video or not own_length:
                        self._read_s = max(self._read_s, (stamp + (packet.duration or 0)) * tick_s - start_s)
                    if not is_video and packet.stream.type == "subtitle":
                        text = bytes(packet)[2 * self._container.format.name.startswith("mov") :]  # after its length
                        self.subtitles.append((stamp * tick_s - start_s, text.decode("ascii", "ignore")))
                if is_video and packet.is_corrupt:
                    self._damaged += 1
                elif is_video and packet.size:
                    yield packet
        except (av.FFmpegError, IndexError):  # PyAV raises IndexError for a stream that the header did not announce
            self._damaged += 1
        yield None

    def luma(self, frame: Frame) -> Array:
        """Brightness as stored, not turned: bytes, or 10 bits in 16. For the usual formats it is no copy."""
        decoded, kind = frame.decoded, frame.decoded.format.name
        deep = kind.endswith("p10le")
        if not (kind.startswith("yuv") and (deep or kind.endswith("p"))):
            decoded, deep = self._to_grey.reformat(decoded, format="gray"), False
        plane = decoded.planes[0]
        rows = np.frombuffer(memoryview(plane), np.uint16 if deep else np.uint8).reshape(plane.height, -1)
        return rows[:, : plane.width]

    def pixels(self, frame: Frame) -> Array:
        """As a player shows it: sRGB bytes, upright, with square pixels. Of a stereo video, the left eye's.

        Any thread may call this.
        """
        decoded = frame.decoded
        is_hdr = decoded.color_trc in (HLG, PQ)
        untagged_hd = decoded.colorspace == _UNSPECIFIED and min(decoded.width, decoded.height) >= _HD_LINES
        pixels: Array = (
            VideoReformatter()
            .reformat(
                decoded,
                width=round(decoded.width * self._pixel_aspect),
                format="rgb48le" if is_hdr else "rgb24",
                src_colorspace=Colorspace.ITU709 if untagged_hd else None,
                src_color_range=decoded.color_range,
                threads=1,
            )
            .to_ndarray()
        )
        if is_hdr:
            pixels = tone_mapped(pixels, decoded.color_trc)
        (packing,) = _side_data(decoded, "STEREO3D", "i") or (0,)
        height, width = pixels.shape[:2]
        pixels = pixels[: height >> (packing == _TOP_AND_BOTTOM), : width >> (packing == _SIDE_BY_SIDE)]
        return _as_displayed(pixels, _side_data(decoded, "DISPLAYMATRIX", "5i"))

    def is_spherical(self, frame: Frame) -> bool:
        mapping = _side_data(frame.decoded, "SPHERICAL", "i")
        if mapping and mapping[0] != _WHOLE_SPHERE:
            raise InputError(f"{self.path}: is a 360 or 180 video in another projection; export it as equirectangular")
        return bool(mapping)


def _side_data(decoded: av.VideoFrame, name: str, layout: str) -> tuple[int, ...]:
    # Not `decoded.side_data`: that ties the frame into a cycle, which keeps its pixels until the collector runs.
    found = SideDataContainer(decoded).get(name)  # type: ignore[call-arg]
    return struct.unpack_from(layout, bytes(found)) if found else ()


def _as_displayed(pixels: Array, matrix: tuple[int, ...]) -> Array:
    """Quarter turns and mirrorings. The matrix sends (x, y) to (a x + c y, b x + d y)."""
    a, b, _, c, d = matrix or (1, 0, 0, 0, 1)
    if abs(b) > abs(a):
        pixels, a, d = cv2.transpose(pixels), c, b
    return cv2.flip(pixels, -1 if a < 0 and d < 0 else int(a < 0)) if a < 0 or d < 0 else pixels
