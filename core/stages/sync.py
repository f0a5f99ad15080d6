"""The offsets that put an event's clips on one clock: to find, to show and to correct. The window may import this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from pydantic import TypeAdapter

from scenewright.core.arrays import Array
from scenewright.core.dynamic.clips import Clip, listed
from scenewright.core.errors import InputError
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.decisions import Changes, Topic
from scenewright.core.project.drives import drives_slot
from scenewright.core.project.hdf5 import reading, writing
from scenewright.core.project.project import Project, Status
from scenewright.core.project.slots import key_of
from scenewright.core.stages.clips import EVENT_KEY, OFFSET, RATE, clips_of, is_event, required_clips, sync_slot
from scenewright.core.stages.event import cut_every_frame

DISTRUST_NUMBERS = Topic("training/distrust-frame-numbers", bool)
"""Posed frames with equal numbers are not taken to be simultaneous."""
SURE = 0.6
MAX_OFFSET_S, RATES_HZ = 86_400, (0.1, 1000)
_TRACES = "traces.h5"


class Source(StrEnum):
    NONE = "not found"
    REFERENCE = "sets the clock"
    NUMBERS = "frame numbers"
    SOUND = "sound"
    MOTION = "motion"
    GEOMETRY = "motion and poses"
    PERSON = "set by hand"


@dataclass(frozen=True)
class ClipReport:
    name: str
    key: str
    frames: int
    rate_hz: float
    offset_s: float = 0.0
    """Where its own time 0 lies on the event's clock."""
    source: Source = Source.NONE
    confidence: float | None = None
    """From 0 to 1, for an offset that was measured."""

    @property
    def is_doubtful(self) -> bool:
        return self.source is Source.NONE or (self.confidence is not None and self.confidence < SURE)

    @property
    def basis(self) -> str:
        return self.source if self.confidence is None else f"{self.source}, confidence {self.confidence:.0%}"


@dataclass(frozen=True)
class SyncSummary:
    clips: list[ClipReport]
    problems: list[str]
    apart: list[str]
    """The clips that share no view with any other."""

    def __str__(self) -> str:
        width = max(len(clip.name) for clip in self.clips)
        rows = (
            f"{clip.name:{width}}  {clip.frames:6,} frames at {clip.rate_hz:6.2f} fps  offset {clip.offset_s:+8.3f} s "
            f"({clip.offset_s * clip.rate_hz:+7.2f} frames)  {clip.basis}"
            for clip in self.clips
        )
        return "\n".join([*rows, *self.problems])


def sync(
    project: Path | str,
    *,
    offsets_s: Mapping[str, float | None] | None = None,
    nudges: Mapping[str, float] | None = None,
    rates_hz: Mapping[str, float | None] | None = None,
    trust_numbers: bool | None = None,
    redo: bool = False,
    reporter: Reporter = SILENT,
) -> SyncSummary:
    """Find each clip's offset, unless that is current, and apply corrections, all by clip name.

    `nudges` move a clip later by some of its frames. `rates_hz` are for folders of frames. None withdraws a setting.
    """
    cut_every_frame(project, reporter)
    with Project.writing(Path(project)) as opened:
        if keeps_its_own_clock(opened):
            raise InputError(f"{opened.path}: is a drive, whose sensors share the clock of its log")
        clips = required_clips(opened)
        chosen = [(_named(clips, name), value) for name, value in (offsets_s or {}).items()]
        changes = rate_changes({_named(clips, name): value for name, value in (rates_hz or {}).items()})
        # Refuses a wrong name or number before anything is measured or saved.
        offset_changes(dict(chosen) | {_named(clips, name): by for name, by in (nudges or {}).items()})
        if rates_hz:
            opened.decisions.record("Set frame rates", changes)
        if trust_numbers is not None:
            opened.decisions.record(
                "Choose how to sync", DISTRUST_NUMBERS.changes({EVENT_KEY: not trust_numbers or None})
            )
        synchronise(opened, reporter, redo=redo)
        if chosen:
            opened.decisions.record("Set clip offsets", offset_changes(dict(chosen)))
        for name, frames in (nudges or {}).items():
            clip = _named(clips_of(opened), name)
            opened.decisions.record(f"Nudge {clip.name}", offset_changes({clip: nudged_s(clip, frames)}))
        return sync_report(opened)


def synchronise(
    project: Project, reporter: Reporter, *, redo: bool = False, use_poses: bool = True, held_out: Sequence[str] = ()
) -> None:
    """For a caller that holds the project. Clips that `held_out` globs name are read only to find their offsets."""
    slot, inputs = sync_slot(project), _inputs(project, use_poses)
    if redo or not (receipt := slot.receipt()) or receipt.inputs != inputs:
        from scenewright.core.stages.syncing import find_offsets  # loads OpenCV and scipy

        summary, traces = find_offsets(project, use_poses and _is_posed(project), held_out, reporter)
        with slot.publishing(inputs, None, summary) as folder, writing(folder / _TRACES) as file:
            file.update(traces)


def keeps_its_own_clock(project: Project) -> bool:
    """A drive's folders of numbered photos look like clips, and are not."""
    return bool(drives_slot(project).receipt()) and not is_event(project)


def sync_status(project: Project) -> Status:
    if not (receipt := sync_slot(project).receipt()):
        return Status.MISSING
    return Status.CURRENT if receipt.inputs == _inputs(project, True) else Status.STALE


def sync_report(project: Project) -> SyncSummary:
    """What was last found, with people's corrections."""
    receipt, clips, reports = sync_slot(project).receipt(), clips_of(project), []
    stored = TypeAdapter(SyncSummary).validate_python(receipt.summary) if receipt else SyncSummary([], [], [])
    for clip in clips:
        report = next((each for each in stored.clips if each.key == clip.key), ClipReport("", clip.key, 0, 0))
        report = replace(report, name=clip.name, frames=len(clip.frames), rate_hz=clip.rate_hz, offset_s=clip.offset_s)
        is_set = clip.key in project.decisions.of(OFFSET)
        reports.append(replace(report, source=Source.PERSON, confidence=None) if is_set else report)
    problems = list(stored.problems)
    for clip, report in zip(clips, reports, strict=True) if receipt and len(clips) > 1 else ():
        if report.is_doubtful and report.source is Source.MOTION and not _is_posed(project):
            problems.append(
                f"{clip.name}: its offset is a guess, as motion alone does not settle it. Calibrate, or set it."
            )
        elif report.is_doubtful:
            problems.append(
                f"{clip.name} may share no time with the others: no one moment of its sound or motion clearly fits "
                "theirs. Check its offset, or set it."
            )
        elif clip in alone_in_time(clips):
            start_s, end_s = clip.times_s[[0, -1]]
            problems.append(f"{clip.name} shares no time with the others: it runs from {start_s:.2f} to {end_s:.2f} s.")
    return SyncSummary(reports, problems, stored.apart)


def traces_of(project: Project) -> dict[str, Array]:
    """By clip key, rows of its own time and of how loud or lively it is then, from 0 to 1."""
    if not (receipt := sync_slot(project).receipt()):
        return {}
    with reading(sync_slot(project).path_of(receipt) / _TRACES) as file:
        return {key: stored[()] for key, stored in file.items()}


def alone_in_time(clips: Sequence[Clip]) -> list[Clip]:
    spans = {clip: clip.times_s[[0, -1]] for clip in clips}
    return [
        clip
        for clip, (start_s, end_s) in spans.items()
        if not any(other is not clip and start_s < end and start < end_s for other, (start, end) in spans.items())
    ]


def offset_changes(offsets_s: Mapping[Clip, float | None]) -> Changes:
    for clip, offset_s in offsets_s.items():
        if offset_s is not None and not abs(offset_s) <= MAX_OFFSET_S:
            raise InputError(f"{clip.name}: an offset must be within a day, not {offset_s:g}")
    return OFFSET.changes({clip.key: offset_s for clip, offset_s in offsets_s.items()})


def nudged_s(clip: Clip, frames: float) -> float:
    return round(clip.offset_s + frames / clip.rate_hz, 6)


def rate_changes(rates_hz: Mapping[Clip, float | None]) -> Changes:
    for clip, rate_hz in rates_hz.items():
        if clip.is_video:
            raise InputError(f"{clip.name}: is a video, whose frames have their own times")
        if rate_hz is not None and not RATES_HZ[0] <= rate_hz <= RATES_HZ[1]:
            raise InputError(
                f"{clip.name}: a frame rate must be from {RATES_HZ[0]} to {RATES_HZ[1]:,}, not {rate_hz:g}"
            )
    return RATE.changes({clip.key: rate_hz for clip, rate_hz in rates_hz.items()})


def _named(clips: list[Clip], name: str) -> Clip:
    if found := [clip for clip in clips if clip.name == name.rstrip("/")]:
        return found[0]
    raise InputError(f"{name}: no such clip; there are {listed([clip.name for clip in clips])}")


def _is_posed(project: Project) -> bool:
    return project.calibration_status() is Status.CURRENT


def _inputs(project: Project, use_poses: bool) -> str:
    poses = calibration[0].folder if use_poses and _is_posed(project) and (calibration := project.calibration()) else ""
    decided = [dict(project.decisions.of(RATE)), dict(project.decisions.of(DISTRUST_NUMBERS))]
    return key_of(project.photos_key, sorted(project.excluded_names()), poses, decided)
