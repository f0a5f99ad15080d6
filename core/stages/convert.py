"""One splat file to another."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.splats.files import format_of, read_sound, read_splats
from scenewright.core.formats.splats.sequences import SplatSequence
from scenewright.core.formats.splats.suffixes import FRAME_NUMBER, SOG_INDEX, TREE, frame_files, suffix_of
from scenewright.core.geometry.similarity import Similarity
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.layout import is_project
from scenewright.core.scene.model import DEFAULT_UP
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splat_transform import is_upright, uprighting
from scenewright.core.scene.splats import MAX_DEGREE, Splats, column_count
from scenewright.core.stages.splat_output import check_time, write_scene, write_sequence
from scenewright.core.stages.summaries import Written

Triple = tuple[float, float, float]

_MAX_FACTOR = 1e9


def convert(
    source: Path | str,
    out: Path | str,
    *,
    upright: bool = False,
    scale: float = 1.0,
    rotate_deg: Triple = (0.0, 0.0, 0.0),
    translate: Triple = (0.0, 0.0, 0.0),
    degree: int = MAX_DEGREE,
    time_s: float | None = None,
    look: float | None = None,
    edited: bool = False,
    reporter: Reporter = SILENT,
) -> Written:
    """Write the splats in the format that `out` is named for, with harmonics up to `degree`.

    In the PLY's axes, they are first turned `upright`, then scaled, rotated about x, y and z in turn, and translated.
    A format without motion or looks gets those of `time_s` and `look`, or with `%04d` in the name every frame.
    `edited` first applies the clean-up that the window has recorded for the file.
    """
    source, out = Path(source), Path(out)
    if is_project(source):
        raise InputError(f"{source}: is a project; `scenewright export --splats` writes its splats")
    records_up = format_of(out).records_up
    if not 1 / _MAX_FACTOR <= scale <= _MAX_FACTOR or not (np.abs([*rotate_deg, *translate]) <= _MAX_FACTOR).all():
        raise InputError(f"the scale must be positive, and it, the angles and the shifts within {_MAX_FACTOR:g}")
    if not 0 <= degree <= MAX_DEGREE:
        raise InputError(f"the degree must be from 0 to {MAX_DEGREE}")
    if out.exists() and any(
        each.exists() and out.samefile(each) for each in (source, source / SOG_INDEX, *frame_files(source))
    ):
        raise InputError(f"{out}: is the file being read; choose another name")
    if FRAME_NUMBER.search(out.name) and out.parent.exists() and out.parent.samefile(source):
        raise InputError(f"{out}: is in the folder being read; choose another")

    def placed(scene: SplatScene) -> SplatScene:
        scene = replace(scene, splats=Splats(scene.splats.table[:, : column_count(degree)]))
        turn = uprighting(scene.up) if upright else np.eye(3)
        if any(rotate_deg):
            turn = _rotation(rotate_deg) @ turn
        if scale != 1 or any(translate) or not np.array_equal(turn, np.eye(3)):
            scene = scene.moved(Similarity(scale, turn, np.array(translate, float)))
        return replace(scene, up=DEFAULT_UP) if upright or any(rotate_deg) else scene  # who turns it has chosen its up

    reporter.progress("Converting", 0.0)
    if frame_files(source):
        sequence = SplatSequence(source)
        if FRAME_NUMBER.search(out.name) and time_s is None and look is None:
            files = write_sequence(out, sequence.times_s, lambda frame: placed(sequence.frame(frame)), reporter)
            return Written(list(map(str, files)))
        source, time_s = _frame_at(sequence, time_s, out), None
    if (
        suffix_of(out) == TREE
        and (time_s, look, edited) == (None, None, False)
        and _streamed_to_tree(source, out, placed, reporter)
    ):
        return Written([str(out)])
    scene = read_splats(source, reporter)
    if edited:
        from scenewright.core.stages.cleaning import as_edited

        scene = as_edited(source, scene)
    scene = placed(scene)
    reporter.progress("Converting", 0.3)
    if not records_up and not is_upright(scene.up):
        reporter.notice(f"{out.name} cannot record which way is up, and will open tilted; --upright levels it")
    return Written(list(map(str, write_scene(out, scene, reporter, time_s, look, read_sound(source)))))


def _frame_at(sequence: SplatSequence, time_s: float | None, out: Path) -> Path:
    if time_s is None or FRAME_NUMBER.search(out.name):
        raise InputError(
            f"{sequence.files[0].parent}: is a sequence, whose frames share no splats; "
            "either pick one with --time, or put %04d in the name to convert each"
        )
    check_time(out, sequence.times_s, time_s)
    return sequence.files[int(np.abs(sequence.times_s - time_s).argmin())]


def _streamed_to_tree(source: Path, out: Path, placed: Callable[[SplatScene], SplatScene], reporter: Reporter) -> bool:
    """False if the source can only be read whole."""
    from scenewright.core.formats.splats.streamed import open_streamed
    from scenewright.core.formats.splats.tree.writer import write_tree

    if not (streamed := open_streamed(source)):
        return False
    write_tree(out, placed(streamed.outline), reporter, lambda: map(placed, streamed.pieces()))
    return True


def _rotation(angles_deg: Triple) -> Array:
    from scipy.spatial.transform import Rotation

    return np.array(Rotation.from_euler("xyz", angles_deg, degrees=True).as_matrix())
