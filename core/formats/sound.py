"""The sound track of a video."""

from pathlib import Path

import av
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.formats.video import open_container


def read_sound(path: Path, rate_hz: int) -> tuple[Array, float] | None:
    """Mono float32 samples, and the first one's time from the video's first frame. None if there are none."""
    with open_container(path) as (container, _):
        stream, video = container.streams.best("audio"), container.streams.best("video")
        if stream is None or stream.codec_context is None:
            return None
        resampler, pieces, first_s, count = av.AudioResampler("flt", "mono", rate_hz), [], None, 0
        try:
            for decoded in container.decode(stream):
                first_s = (decoded.time or 0.0) if first_s is None else first_s
                # A gap in the track must stay one, or all that follows would come early.
                if (
                    rate_hz / 20
                    < (missing := round(((decoded.time or 0.0) - first_s) * rate_hz) - count)
                    < 60 * rate_hz
                ):
                    pieces.append(np.zeros(missing, np.float32))
                    count += missing
                for converted in resampler.resample(decoded):
                    pieces.append(converted.to_ndarray()[0])
                    count += converted.samples
        except (av.FFmpegError, ValueError):
            pass  # what came before the damage is still of use
        video_s = float((video.start_time or 0) * video.time_base) if video else 0.0
        return (np.concatenate(pieces), (first_s or 0.0) - video_s) if pieces else None
