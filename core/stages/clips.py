"""A project as an event: one clip for each camera, on one clock. The window may import this."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from scenewright.core.capture.media import Media
from scenewright.core.dynamic.clips import FOLDER_RATE_HZ, Clip, find_clips
from scenewright.core.errors import InputError
from scenewright.core.project.decisions import Topic
from scenewright.core.project.project import Project
from scenewright.core.project.slots import Slot
from scenewright.core.scene.camera import View
from scenewright.core.scene.sound import Sound

MAX_CLIPS = 64
EVENT, EVENT_KEY = Topic("calibration/event", bool), "all"
"""The project's clips show one event, so every frame counts and what moves must not steer the calibration."""
RATE = Topic("calibration/clip-rate", float)
"""Frames a second of a folder of frames, by the clip's key."""
OFFSET = Topic("training/clip-offset", float)
"""Seconds, by the clip's key. It outranks the offset that was found."""


def is_event(project: Project) -> bool:
    return project.decisions.of(EVENT).get(EVENT_KEY, False)


def sync_slot(project: Project) -> Slot:
    return Slot(project.results / "synced")


def own_clips(project: Project) -> list[Clip]:
    """Each on its own clock. One whose frames are all excluded is left out."""
    rates, excluded = project.decisions.of(RATE), project.excluded_names()
    return [
        replace(clip, own_times_s=clip.own_times_s * FOLDER_RATE_HZ / rates[clip.key])
        if clip.key in rates and not clip.is_video
        else clip
        for clip in find_clips(project.photos, project.folders)
        if not excluded.issuperset(photo.name for photo in clip.frames)
    ]


def required_clips(project: Project) -> list[Clip]:
    if not (clips := own_clips(project)):
        raise InputError(f"{project.path}: has no clips; import a video or a folder of numbered frames for each camera")
    if len(clips) > MAX_CLIPS:
        raise InputError(f"{project.path}: has {len(clips):,} clips, and an event is limited to {MAX_CLIPS}")
    return clips


def clips_of(project: Project) -> list[Clip]:
    """On the event's clock: each offset is as a person set it, else as it was last found, else 0."""
    receipt = sync_slot(project).receipt()
    offsets = {each["key"]: each["offset_s"] for each in receipt.summary["clips"]} if receipt else {}
    offsets |= project.decisions.of(OFFSET)
    return [replace(clip, offset_s=offsets.get(clip.key, 0.0)) for clip in own_clips(project)]


def timed(project: Project, views: Iterable[View]) -> list[View]:
    """With their times on the event's clock. A view of a photo that is in no clip stays as it is."""
    times_s = {
        photo.name: time_s
        for clip in clips_of(project)
        for photo, time_s in zip(clip.frames, clip.times_s.tolist(), strict=True)
    }
    return [replace(view, time_s=times_s.get(view.name, view.time_s)) for view in views]


def video_of(project: Project, clip: Clip) -> Path | None:
    """The file that it was cut from, if that is still there."""
    media = Media(project)
    cut = media.cut_in(folder) if (folder := media.folder_of(clip.frames[0])) else None
    return path if cut and (path := media.locate(cut.origin)).is_file() else None


def sound_of(project: Project, clip: Clip, rate_hz: int = 44100) -> Sound | None:
    """Its sound, for as long as its frames last. None if it has none, or if its video has gone."""
    if not (video := video_of(project, clip)):
        return None
    from scenewright.core.formats.sound import read_sound  # loads FFmpeg

    if not (track := read_sound(video, rate_hz)):
        return None
    samples, start_s = track
    first, end = (max(0, round((time_s - start_s) * rate_hz)) for time_s in clip.own_times_s[[0, -1]])
    samples = samples[first : end + round(rate_hz / clip.rate_hz)]
    return Sound(samples, rate_hz, start_s + first / rate_hz + clip.offset_s) if len(samples) else None
