"""What was captured: sequences with their times, looks, frames and tracks, to read and to adjust."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.capture.frame_log import Fate, FrameLog
from scenewright.core.capture.media import Cut, Media, Origin
from scenewright.core.capture.options import CaptureOptions
from scenewright.core.errors import InputError
from scenewright.core.formats.images import read_image
from scenewright.core.graph.sequences import Role, Sequence, parse_time
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.curation_topics import EXCLUDED
from scenewright.core.project.decisions import Changes
from scenewright.core.project.project import Project
from scenewright.core.stages.sequences import APPEARANCE, CAPTURED, Labels
from scenewright.core.stages.summaries import ImportSummary

_MEASURED_PX = 960
_MAX_LABEL = 60


@dataclass(frozen=True)
class FrameReport:
    name: str
    """Empty for a frame that was dropped."""
    time_s: float | None
    sharpness: float | None
    brightness: float | None
    fate: str


@dataclass(frozen=True)
class SequenceReport:
    name: str
    photos: int
    panoramas: int
    excluded: int
    with_gps: int
    role: Role | None
    captured: str | None
    appearance: str
    dropped: dict[str, int]
    """Frames of its videos, by reason."""
    problems: list[str]
    options: CaptureOptions | None
    """If its photos were cut from videos or panoramas."""

    @property
    def counts(self) -> list[str]:
        counts = [(self.panoramas, "panoramas"), (self.excluded, "excluded"), (self.with_gps, "with GPS")]
        return [f"{self.photos:,} photo{'s' * (self.photos != 1)}", *(f"{n:,} {kind}" for n, kind in counts if n)]

    @property
    def facts(self) -> list[str]:
        return [*self.counts, *filter(None, (self.role, self.captured, self.appearance))]

    @property
    def notes(self) -> list[str]:
        dropped = ", ".join(f"{count:,} {reason}" for reason, count in self.dropped.items())
        return [*self.problems, *([f"Dropped frames: {dropped}"] if dropped else [])]


def cut_again(
    project: Path | str, names: Iterable[str] | None = None, *, reporter: Reporter = SILENT, **options: Any
) -> ImportSummary:
    """Pick frames and split panoramas anew, with these fields of `CaptureOptions` changed.

    `names` are photos, whose videos and panoramas are meant; by default all are.
    """
    from scenewright.core.stages.importing import import_inputs

    capture = Capture(Labels(opened := Project.open(Path(project))))
    chosen = None if names is None else set(names)
    origins = capture.origins(at for at, photo in enumerate(opened.photos) if chosen is None or photo.name in chosen)
    if not origins and any(map(capture.media.folder_of, opened.photos)) and not capture.media.cuts():
        raise InputError(f"{project}: its cut pictures were deleted; import its videos or panoramas again")
    if not origins:
        raise InputError(f"{project}: none of these photos was cut from a video or a panorama")
    paths = [capture.media.locate(origin) for origin in origins]
    if missing := [path for path in paths if not path.is_file()]:
        raise InputError(f"{missing[0]}: is missing; if it has moved, import it again")
    return import_inputs(project, paths, reporter=reporter, **options)


class Capture:
    """Photos are places in the project's photo list. Edits are returned as changes, for the caller to record."""

    def __init__(self, labels: Labels) -> None:
        self.labels, self.project, self.media = labels, labels.project, Media(labels.project)
        self._logs: dict[str, FrameLog] = {}

    @cached_property
    def _cut_of(self) -> list[Cut | None]:
        cuts = self.media.cuts()
        return [cuts.get(self.media.folder_of(photo)) for photo in self.project.photos]

    def origins(self, photos: Iterable[int]) -> list[Origin]:
        return [cut.origin for cut in self._cuts(photos)]

    def frame_log(self, origin: Origin) -> FrameLog:
        if origin.id not in self._logs:
            self._logs[origin.id] = self.media.frame_log(origin)
        return self._logs[origin.id]

    def captured(self, sequence: Sequence) -> datetime | None:
        """When it starts: as a person set it, else as its first photo says."""
        return sequence.captured or parse_time(self.project.photos[sequence.photos[0]].taken)

    def report(self, sequence: Sequence) -> SequenceReport:
        photos = [self.project.photos[at] for at in sequence.photos.tolist()]
        cuts, excluded = self._cuts(sequence.photos.tolist()), self.project.decisions.of(EXCLUDED)
        dropped: dict[str, int] = {}
        for log in (self.frame_log(cut.origin) for cut in cuts if cut.origin.is_video):
            dropped |= {reason: dropped.get(reason, 0) + count for reason, count in log.dropped.items()}
        captured = self.captured(sequence)
        notes = [f"{Path(cut.origin.path).name} {problem}" for cut in cuts for problem in cut.problems]
        if not cuts and self.media.folder_of(photos[0]):
            notes.append("Its pictures were deleted from the project; import its video or panoramas again")
        return SequenceReport(
            sequence.name,
            len(photos),
            len({photo.rig_slot.frame for photo in photos if photo.rig_slot}),
            sum(excluded.get(photo.id, False) for photo in photos),
            sum(photo.gps is not None for photo in photos),
            sequence.role,
            captured.isoformat(" ", "seconds") if captured else None,
            sequence.appearance,
            dropped,
            notes,
            cuts[0].origin.options if cuts else None,
        )

    def frames(self, sequence: Sequence, reporter: Reporter = SILENT) -> list[FrameReport]:
        """Its photos, and for a video the dropped frames too, in order."""
        places, excluded = sequence.photos.tolist(), self.project.decisions.of(EXCLUDED)
        frames = []
        for at, (sharpness, brightness) in zip(places, reporter.map("Measuring", self.measure, places), strict=True):
            photo = self.project.photos[at]
            state = "excluded" if excluded.get(photo.id) else Fate.KEPT.words
            frames.append(FrameReport(photo.name, photo.time_s, sharpness, brightness, state))
        if video := self.video_of(sequence):
            rows = zip(*(column.tolist() for column in vars(self.frame_log(video)).values()), strict=True)
            frames += (
                FrameReport("", time, sharp, bright, Fate(fate).words) for time, sharp, bright, fate in rows if fate
            )
            frames.sort(key=lambda frame: frame.time_s or 0)
        return frames

    def video_of(self, sequence: Sequence) -> Origin | None:
        """The one video that all its photos come from, if there is one."""
        first = self._cut_of[sequence.photos[0]]
        alone = all(self._cut_of[photo] is first for photo in sequence.photos.tolist())
        return first.origin if first and alone and first.origin.is_video else None

    def measure(self, at: int) -> tuple[float, float] | tuple[None, None]:
        """A photo's sharpness and brightness, if it can be read."""
        photo, cut = self.project.photos[at], self._cut_of[at]
        if cut and photo.time_s is not None:
            log = self.frame_log(cut.origin)
            number = np.searchsorted(log.time_s, photo.time_s)
            return float(log.sharpness[number]), float(log.brightness[number])
        from scenewright.core.capture.quality import sharpness_and_brightness  # loads OpenCV

        scale = min(1, _MEASURED_PX / max(photo.width, photo.height))
        size = max(2, round(photo.width * scale)), max(2, round(photo.height * scale))
        try:
            return sharpness_and_brightness(read_image(self.project.path_of(photo), photo.orientation, size)[..., 1])
        except InputError:
            return None, None

    def track(self, sequence: Sequence) -> tuple[Array, Array]:
        """The positions (N, 3) of its photos that have one, and those photos."""
        placed = {at: gps for at in sequence.photos.tolist() if (gps := self.project.photos[at].gps)}
        return np.array(list(placed.values())), np.array(list(placed), np.int64)

    def time_changes(self, sequences: Iterable[Sequence], typed: str) -> Changes:
        """No text goes back to what the files say."""
        time = parse_time(typed)
        if typed.strip() and not time:
            raise InputError(f"{typed[:40]!r}: write a time with the year first, as in 2024-06-21 or 2024-06-21 14:30")
        return self.labels.sequence_changes(CAPTURED, dict.fromkeys(sequences, time))

    def appearance_changes(self, sequences: Iterable[Sequence], typed: str) -> Changes:
        if len(label := " ".join(typed.split()).casefold()) > _MAX_LABEL:
            raise InputError(f"{label[:20]!r}...: an appearance label has at most {_MAX_LABEL} characters")
        return self.labels.sequence_changes(APPEARANCE, dict.fromkeys(sequences, label or None))

    def exclusion_changes(self, photos: Iterable[int], excluded: bool) -> Changes:
        return EXCLUDED.changes({self.labels.ids[photo]: excluded or None for photo in photos})

    def _cuts(self, photos: Iterable[int]) -> list[Cut]:
        return list({cut.origin.id: cut for photo in photos if (cut := self._cut_of[photo])}.values())
