"""Clips: what each camera filmed of one event, frame by frame."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.photo import Photo

FOLDER_RATE_HZ = 30.0
_NUMBERED = re.compile(r"(.*?)(\d{1,18})\D*\.\w+")


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    frames: list[Photo]
    """In order of time, and all of one size."""
    own_times_s: Array
    offset_s: float = 0.0
    """Added to its own times, it gives the event's."""

    @property
    def key(self) -> str:
        """Names it in decisions. A video's outlasts a new cut."""
        return self.frames[0].id.partition("-")[0]

    @property
    def is_video(self) -> bool:
        return self.frames[0].time_s is not None

    @property
    def times_s(self) -> Array:
        return self.own_times_s + self.offset_s

    @property
    def rate_hz(self) -> float:
        return float(1 / np.median(np.diff(self.own_times_s))) if len(self.frames) > 1 else FOLDER_RATE_HZ

    def frame_at(self, time_s: float) -> int | None:
        """The nearest, or None if the camera was not filming."""
        apart_s = np.abs(self.times_s - time_s)
        return int(apart_s.argmin()) if apart_s.min() <= 1 / self.rate_hz else None


def find_clips(photos: Sequence[Photo], folders: Sequence[Path]) -> list[Clip]:
    """Each video, and each run of pictures whose names differ only in their last number, in order of name.

    Frames of different folders that bear the same number get the same time.
    """
    runs: dict[tuple[str, str, int, int, int], dict[float, Photo]] = defaultdict(dict)
    for photo in photos:
        folder, _, file = photo.name.rpartition("/")
        if (numbered := _NUMBERED.fullmatch(file)) and not photo.rig_slot:
            stamp = int(numbered[2]) if photo.time_s is None else photo.time_s
            runs[folder, numbered[1], photo.source, photo.width, photo.height][stamp] = photo
    stamps = {run: sorted(frames) for run, frames in runs.items() if len(frames) > 1}
    numbers = [each for run, each in stamps.items() if runs[run][each[0]].time_s is None]
    first, step = min(map(min, numbers), default=0), min((np.median(np.diff(each)) for each in numbers), default=1)
    sharing, taken, clips = Counter(run[0] for run in stamps if run[0]), Counter[str](), []
    for run, own in stamps.items():
        (folder, stem, source, _, _), frames = run, [runs[run][stamp] for stamp in own]
        name = folder if sharing[folder] == 1 else f"{folder}/{stem}".strip("/_-. ") or folders[source].name
        taken[name] += 1
        times_s = (np.array(own) - first) / (step * FOLDER_RATE_HZ) if frames[0].time_s is None else np.array(own)
        clips.append(Clip(name if taken[name] == 1 else f"{name} ({taken[name]})", frames, times_s))
    return sorted(clips, key=lambda clip: clip.name)


def shared_span(clips: Sequence[Clip]) -> tuple[float, float]:
    """From when two cameras are first filming until two last are. Of a lone clip, all of it."""
    starts, ends = (sorted(float(clip.times_s[end]) for clip in clips) for end in (0, -1))
    return starts[min(1, len(clips) - 1)], ends[max(-2, -len(clips))]


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
