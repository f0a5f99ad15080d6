"""Writes H.264 video, with AAC sound, as every player reads it."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, Interpolation, VideoReformatter

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import replacing

SOUND_RATE_HZ = 44100
_ENCODER = {"crf": "18", "preset": "veryfast"}
_COLOURS = {"dst_colorspace": Colorspace.ITU709, "dst_color_range": ColorRange.MPEG}


def write_mp4(path: Path, pictures: Iterable[Array], size: tuple[int, int], fps: float, sound: Array | None) -> None:
    """`pictures` are RGB bytes of an even `size`. `sound` is mono float32, and starts with the first picture."""
    rate = Fraction(fps).limit_denominator(1001)
    try:
        # By name, since moving the index to the front opens the file a second time.
        with (
            replacing(path) as aside,
            av.open(f"file:{aside.name}", "w", "mp4", {"movflags": "faststart"}) as container,
        ):
            video = container.add_stream("libx264", rate, _ENCODER)
            codec, reformatter = video.codec_context, VideoReformatter()
            codec.width, codec.height, codec.pix_fmt, codec.thread_type = *size, "yuv420p", "FRAME"
            codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
            codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
            audio = None if sound is None else container.add_stream("aac", SOUND_RATE_HZ, layout="mono")
            for number, picture in enumerate(pictures):
                frame = av.VideoFrame.from_ndarray(picture, "rgb24")
                frame = reformatter.reformat(frame, format="yuv420p", interpolation=Interpolation.BICUBIC, **_COLOURS)
                frame.pts, frame.time_base = number, 1 / rate
                container.mux(video.encode(frame))
                first, end = (round(each * SOUND_RATE_HZ / rate) for each in (number, number + 1))
                if audio and sound is not None and first < len(sound):
                    samples = av.AudioFrame.from_ndarray(np.ascontiguousarray(sound[None, first:end]), "flt", "mono")
                    samples.sample_rate, samples.pts = SOUND_RATE_HZ, first
                    container.mux(audio.encode(samples))
            container.mux([*video.encode(), *(audio.encode() if audio else ())])
    except av.FFmpegError as error:
        raise InputError(f"{path}: the video could not be written ({error.strerror})") from None
