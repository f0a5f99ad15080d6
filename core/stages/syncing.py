"""The heavy half of `sync`: offsets by sound, else by motion, and then by motion and poses."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.dynamic.clips import Clip, listed
from scenewright.core.dynamic.corners import FOLLOWED_PX
from scenewright.core.dynamic.epipolar_sync import PosedClip, match_agreement, stroke_agreement
from scenewright.core.dynamic.offsets import Agreement, Estimate, Signal, correlate, place
from scenewright.core.dynamic.signals import SOUND_RATE_HZ, motion_signal, sound_signal
from scenewright.core.dynamic.viewpoints import MIN_PARALLAX_DEG, parallax_deg, share_a_view
from scenewright.core.progress import Reporter
from scenewright.core.project.project import Project
from scenewright.core.scene.camera import View
from scenewright.core.scene.photo import is_named_by
from scenewright.core.stages.clips import OFFSET, required_clips, sound_of
from scenewright.core.stages.frames import working_image
from scenewright.core.stages.loading import load_model
from scenewright.core.stages.movers import corners_of, gestures_of, movers_of
from scenewright.core.stages.sync import (
    DISTRUST_NUMBERS,
    SURE,
    ClipReport,
    Source,
    SyncSummary,
    sync_report,
)

_MAX_RATE_HZ = 60.0
_SHAKEN = 0.5  # without its poses, a camera's own motion cannot be told from the subject's well enough to be sure
_INSTANTS = 3
_ALIKE_DEG = 30.0
_ALONE = (
    "One camera alone cannot tell how far away moving things are, nor see their backs: their depth is a guess, and "
    "views far from its own will be wrong."
)


def find_offsets(
    project: Project, is_posed: bool, held_out: Sequence[str], reporter: Reporter
) -> tuple[SyncSummary, dict[str, Array]]:
    """And each clip's trace, by its key."""
    clips = required_clips(project)
    views = {view.name: view for view in load_model(project, 0).views} if is_posed else {}
    finder = _Finder(project, clips, reporter)
    is_numbered = project.imported.receipt() and not any(clip.is_video for clip in clips)
    if is_numbered and not project.decisions.of(DISTRUST_NUMBERS):
        finder.found = {at: (Estimate(0.0, 1.0), Source.NUMBERS) for at in range(len(clips))}
    elif len(clips) > 1:
        finder.by_sound()
        if len(heard := finder.offsets_s()) < len(clips):
            finder.by_motion()
            finder.by_poses(views, heard)
    reports = finder.reports()
    timed = [replace(clip, offset_s=each.offset_s) for clip, each in zip(clips, reports, strict=True)]
    apart, close = _unhelpful(project, timed, views, held_out, reporter) if views and len(clips) > 1 else ([], [])
    problems = [_ALONE] * (len(clips) == 1) + [f"{name} shares no view with the others." for name in apart]
    problems += (f"{listed(pair)} are too close together to triangulate what moves." for pair in close)
    return SyncSummary(reports, problems, apart), finder.traces


class _Finder:
    def __init__(self, project: Project, clips: list[Clip], reporter: Reporter) -> None:
        self._project, self._clips, self._reporter = project, clips, reporter
        self._rate_hz = min(_MAX_RATE_HZ, max(clip.rate_hz for clip in clips))
        self.found: dict[int, tuple[Estimate, Source]] = {}
        self.traces: dict[str, Array] = {}

    def offsets_s(self) -> dict[int, float]:
        return {at: estimate.offset_s for at, (estimate, _) in self.found.items()}

    def by_sound(self) -> None:
        sounds = (sound_of(self._project, clip, SOUND_RATE_HZ) for clip in self._clips)
        heard = self._reporter.track("Listening", sounds, len(self._clips))
        agreements = self._correlated(
            [sound_signal(sound.samples, sound.start_s) if sound else None for sound in heard]
        )
        self._keep(place(agreements, {}, SURE), Source.SOUND)

    def by_motion(self) -> None:
        gestures = ((gestures_of(self._project, clip, self._reporter), clip) for clip in self._clips)
        signals = [motion_signal(each, clip.own_times_s, self._rate_hz) for each, clip in gestures]
        found = place(self._correlated(signals), self.offsets_s())
        trust = 1.0 if all(corners_of(self._project, clip).camera_is_fixed for clip in self._clips) else _SHAKEN
        self._keep({at: Estimate(offset_s, trust * sure) for at, (offset_s, sure) in found.items()}, Source.MOTION)

    def by_poses(self, views: Mapping[str, View], known: dict[int, float]) -> None:
        posed = {at: each for at, clip in enumerate(self._clips) if (each := self._posed(clip, views))}
        close = self._refined(posed, stroke_agreement, known)
        by_motion = {at for at, (estimate, _) in self.found.items() if estimate.confidence >= SURE}
        self._keep(
            {at: each for at, each in close.items() if each.confidence >= SURE or at not in by_motion}, Source.GEOMETRY
        )
        sure = {at: posed[at] for at in posed if at in known or (at in close and close[at].confidence >= SURE)}
        exact = self._refined(sure, match_agreement, known)
        self._keep({at: close[at]._replace(offset_s=each.offset_s) for at, each in exact.items()}, Source.GEOMETRY)

    def _refined(
        self,
        seen: Mapping[int, PosedClip],
        agreement: Callable[[PosedClip, PosedClip, float], Agreement | None],
        known: dict[int, float],
    ) -> dict[int, Estimate]:
        """Near the offsets found so far, and on their clock."""
        so_far = dict.fromkeys(seen, 0.0) | self.offsets_s()
        agreements = self._compared(list(seen), lambda a, b: agreement(seen[a], seen[b], so_far[b] - so_far[a]))
        better = place(agreements, known)
        shift_s = 0.0 if known or not better else np.median([so_far[at] - each.offset_s for at, each in better.items()])
        return {at: each._replace(offset_s=float(each.offset_s + shift_s)) for at, each in better.items()}

    def reports(self) -> list[ClipReport]:
        """The first of the surest sets the clock. Once people have set offsets on that clock, it goes on doing so."""
        is_in_use = bool(self._project.decisions.of(OFFSET))
        before = {each.key for each in sync_report(self._project).clips if each.source is Source.REFERENCE}

        def demerit(at: int) -> tuple[bool, bool, bool, int]:
            estimate, source = self.found[at]
            return (
                not (is_in_use and self._clips[at].key in before),
                estimate.confidence < SURE,
                source is Source.MOTION,
                at,
            )

        origin = min(self.found, key=demerit, default=0)
        origin_s, reports = self.offsets_s().get(origin, 0.0), []
        for at, clip in enumerate(self._clips):
            (offset_s, confidence), source = self.found.get(at, (Estimate(origin_s, 0.0), Source.NONE))
            source = Source.REFERENCE if at == origin and source is not Source.NUMBERS else source
            measured = round(confidence, 2) if source in (Source.SOUND, Source.MOTION, Source.GEOMETRY) else None
            found = round(offset_s - origin_s, 6), source, measured
            reports.append(ClipReport(clip.name, clip.key, len(clip.frames), clip.rate_hz, *found))
        return reports

    def _keep(self, estimates: Mapping[int, Estimate], source: Source) -> None:
        self.found |= {at: (estimate, source) for at, estimate in estimates.items()}

    def _correlated(self, signals: list[Signal | None]) -> dict[tuple[int, int], Agreement]:
        usable = {at: signal for at, signal in enumerate(signals) if signal}
        self.traces |= {self._clips[at].key: signal.trace() for at, signal in usable.items() if at not in self.found}
        return self._compared(list(usable), lambda a, b: correlate(usable[a], usable[b]))

    def _compared(
        self, among: list[int], agreement: Callable[[int, int], Agreement | None]
    ) -> dict[tuple[int, int], Agreement]:
        pairs = list(combinations(among, 2))
        compared = self._reporter.map("Comparing clips", lambda pair: agreement(*pair), pairs)
        return {pair: each for pair, each in zip(pairs, compared, strict=True) if each}

    def _posed(self, clip: Clip, views: Mapping[str, View]) -> PosedClip | None:
        def picture_of(frame: int) -> Array:
            return working_image(self._project, clip.frames[frame], FOLLOWED_PX)

        size, own = (clip.frames[0].width, clip.frames[0].height), (views.get(photo.name) for photo in clip.frames)
        if not any(posed := [view and replace(view, camera=view.camera.resized(*size)) for view in own]):
            return None
        corners, movers = corners_of(self._project, clip), movers_of(self._project, clip, self._reporter)
        return PosedClip(corners, posed, clip.own_times_s, self._rate_hz, picture_of, movers.mask)


def _unhelpful(
    project: Project, clips: list[Clip], views: Mapping[str, View], held_out: Sequence[str], reporter: Reporter
) -> tuple[list[str], list[tuple[str, str]]]:
    """The clips that share no view with any other, and the pairs that are too close together."""
    seeing, close = set[str](), list[tuple[str, str]]()
    unread = {
        clip for clip in clips if any(is_named_by(photo.name, glob) for photo in clip.frames for glob in held_out)
    }
    for first, second in combinations(clips, 2):
        moments = _moments(first, second, views)
        if any(share_a_view(*pair) for _, pair in moments):
            seeing |= {first.name, second.name}
        if moments and unread.isdisjoint((first, second)) and all(_may_be_close(*pair) for _, pair in moments):
            angles_deg = [_parallax_deg(project, (first, second), *moment, reporter) for moment in moments]
            if (known := [each for each in angles_deg if each is not None]) and max(known) < MIN_PARALLAX_DEG:
                close.append((first.name, second.name))
    return [clip.name for clip in clips if clip.name not in seeing], close


def _moments(first: Clip, second: Clip, views: Mapping[str, View]) -> list[tuple[tuple[int, int], tuple[View, View]]]:
    """A few posed frames of one, each with the posed frame of the other that is nearest in time."""
    ours, theirs = (np.flatnonzero([photo.name in views for photo in clip.frames]) for clip in (first, second))
    if not (len(ours) and len(theirs)):
        return []
    start_s, end_s = max(first.times_s[0], second.times_s[0]), min(first.times_s[-1], second.times_s[-1])
    moments = []
    for time_s in np.linspace(start_s, end_s, _INSTANTS + 2)[1:-1]:
        a, b = (int(at[np.abs(clip.times_s[at] - time_s).argmin()]) for clip, at in ((first, ours), (second, theirs)))
        moments.append(((a, b), (views[first.frames[a].name], views[second.frames[b].name])))
    return moments


def _may_be_close(first: View, second: View) -> bool:
    return bool(first.rotation[2] @ second.rotation[2] > np.cos(np.radians(_ALIKE_DEG)))


def _parallax_deg(
    project: Project, clips: tuple[Clip, Clip], frames: tuple[int, int], views: tuple[View, View], reporter: Reporter
) -> float | None:
    pictures = [working_image(project, clip.frames[at]) for clip, at in zip(clips, frames, strict=True)]
    masks = [movers_of(project, clip, reporter).mask(at) for clip, at in zip(clips, frames, strict=True)]
    return parallax_deg(views, pictures, masks)
