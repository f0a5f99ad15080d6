"""capture: what was imported, and the decisions about it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from scenewright.app.commands.option_groups import CUTTING, Given, taking
from scenewright.app.commands.reconstruct import ProjectPath
from scenewright.app.terminal import AsJson, run
from scenewright.core.progress import Reporter

if TYPE_CHECKING:
    from scenewright.core.graph.sequences import Sequence
    from scenewright.core.stages.capture import FrameReport, SequenceReport
    from scenewright.core.stages.review import Curation


@dataclass(frozen=True)
class _Listing:
    sequences: "list[SequenceReport]"
    frames: "dict[str, list[FrameReport]]"
    tracks: dict[str, list[list[float]]]
    """Telemetry without a video."""

    def __str__(self) -> str:
        lines = []
        for sequence in self.sequences:
            lines += [f"{sequence.name}: {', '.join(sequence.facts)}", *(f"  {note}" for note in sequence.notes)]
            for frame in self.frames.get(sequence.name, ()):
                time = "" if frame.time_s is None else f"{frame.time_s:9.3f} s"
                figures = "unreadable"
                if frame.sharpness is not None:
                    figures = f"sharpness {frame.sharpness:5.1f}  exposure {frame.brightness:4.0%}"
                lines.append(f"{time}  {figures}  {frame.fate:10}  {frame.name}".rstrip())
        lines += (f"{name}: a track of {len(points):,} positions" for name, points in self.tracks.items())
        return "\n".join(lines)


@taking(cutting=CUTTING)
def capture(
    project: ProjectPath,
    *,
    names: Annotated[
        list[str] | None, Argument(metavar="[SEQUENCE]...", help="By name, or by a glob of photos.  [default: all]")
    ] = None,
    frames: Annotated[bool, Option("--frames", help="List every frame, with its sharpness and its fate.")] = False,
    time: Annotated[str | None, Option(help="When they were captured: 2024-06-21 14:30. '' resets it.")] = None,
    appearance: Annotated[str | None, Option(metavar="LABEL", help="Such as 'winter night'. '' clears it.")] = None,
    exclude: Annotated[list[str] | None, Option(metavar="GLOB", help="Leave these photos out of everything.")] = None,
    include: Annotated[list[str] | None, Option(metavar="GLOB", help="Take these photos back.")] = None,
    cutting: Given,
    as_json: AsJson = False,
) -> None:
    """List sequences and dropped frames; label and exclude; pick frames and split panoramas anew."""
    from scenewright.core.stages.capture import Capture, cut_again
    from scenewright.core.stages.review import Curation

    def job(reporter: Reporter) -> _Listing:
        curation = Curation.open(project)
        if cutting:
            photos = [curation.name_of(at) for each in _chosen(curation, names) for at in each.photos.tolist()]
            cut_again(project, photos, reporter=reporter, **cutting)
            curation = Curation.open(project)
        captured, changes = Capture(curation.labels), {}
        sequences, left_out, back = _chosen(curation, names), *(curation.matching(g or ()) for g in (exclude, include))
        if time is not None:
            changes["Set capture time"] = captured.time_changes(sequences, time)
        if appearance is not None:
            changes["Set appearance"] = captured.appearance_changes(sequences, appearance)
        for label, edit in changes.items():
            curation.decisions.record(label, edit)
        for places, excluded in (left_out, True), (back, False):
            if places:
                curation.exclude(places, excluded)
        sequences = _chosen(curation, names)
        return _Listing(
            [captured.report(each) for each in sequences],
            {each.name: captured.frames(each, reporter) for each in sequences if frames},
            {name: gps.tolist() for name, gps in captured.media.tracks().items() if not names},
        )

    run(job, as_json)


def _chosen(curation: "Curation", names: list[str] | None) -> "list[Sequence]":
    by_name = {sequence.name: sequence for sequence in curation.labels.sequences}
    found = (
        [by_name[name]] if name in by_name else map(curation.labels.sequence_of, curation.matching([name]))
        for name in names or by_name
    )
    return list(dict.fromkeys(sequence for sequences in found for sequence in sequences))
