"""From videos or folders of frames to all that training a moving scene needs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scenewright.core.capture.media import Media, Origin
from scenewright.core.dynamic.clips import listed
from scenewright.core.errors import InputError
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.project import Project, Status
from scenewright.core.project.scene_files import read_calibration
from scenewright.core.stages.clips import EVENT, EVENT_KEY, clips_of, is_event, own_clips, required_clips
from scenewright.core.stages.summaries import ImportSummary


def import_event(
    project: Path | str, inputs: Sequence[Path | str], *, reporter: Reporter = SILENT, **options: Any
) -> ImportSummary:
    """`import_inputs` for a video or a folder of frames from each camera at one event. It keeps every frame."""
    from scenewright.core.stages.importing import import_inputs

    if options.get("change"):
        raise InputError("an event needs every frame, so change must be 0; shorten it with start and end")
    options["change"] = 0
    summary = import_inputs(project, inputs, reporter=reporter, **options)
    set_event(project, True, reporter)
    return summary


def set_event(project: Path | str, wanted: bool, reporter: Reporter = SILENT) -> None:
    """Say whether the clips show one event. If they do, videos of which only some frames were kept are cut again."""
    if wanted:
        cut_every_frame(project, reporter)
    opened = Project.open(Path(project))
    if wanted:
        required_clips(opened)
    if wanted != is_event(opened):
        label = "Treat the clips as one event" if wanted else "Treat the photos as a still scene"
        opened.decisions.record(label, EVENT.changes({EVENT_KEY: wanted or None}))


def cut_every_frame(project: Path | str, reporter: Reporter) -> None:
    if thinned := _thinned(opened := Project.open(Path(project))):
        from scenewright.core.stages.capture import cut_again

        reporter.notice(f"An event needs every frame, so cutting {listed([each.name for each in thinned])} again.")
        ids = tuple(each.id for each in thinned)
        cut_again(
            project, [photo.name for photo in opened.photos if photo.id.startswith(ids)], reporter=reporter, change=0
        )


def prepare_event(project: Path | str, reporter: Reporter = SILENT, held_out: Sequence[str] = ()) -> None:
    """Cut, calibrate and sync whatever is not current, and tell what is amiss with the clips."""
    from scenewright.core.stages.calibrate import calibrate
    from scenewright.core.stages.sync import alone_in_time, sync_report, synchronise

    if _thinned(opened := Project.open(Path(project))) or not _is_wholly_posed(opened):
        calibrate(project, dynamic=True, reporter=reporter)
    with Project.writing(Path(project)) as opened:
        synchronise(opened, reporter, held_out=held_out)
    summary, clips = sync_report(opened), clips_of(opened)
    names = listed([clip.name for clip in clips])
    if len(clips) > 1 and len(alone_in_time(clips)) == len(clips):
        raise InputError(f"{project}: {names} share no time; see and correct their offsets with `scenewright sync`")
    if len(clips) > 1 and len(summary.apart) == len(clips):
        raise InputError(f"{project}: {names} share no view, so they cannot show one event")
    for problem in summary.problems:
        reporter.notice(problem)


def _thinned(project: Project) -> list[Origin]:
    return [cut.origin for cut in Media(project).cuts().values() if cut.origin.is_video and cut.origin.options.change]


def _is_wholly_posed(project: Project) -> bool:
    """Imported poses are taken as they are. So are solved ones that leave no frame out."""
    if project.calibration_status() is not Status.CURRENT or not (calibration := project.calibration()):
        return False
    if is_event(project) or not project.solved.receipt():
        return True
    posed = {view.name for view in read_calibration(calibration[1]).models[0].views} | project.excluded_names()
    return all(photo.name in posed for clip in own_clips(project) for photo in clip.frames)
