"""Writes as much of a scene as each splat format can hold."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.splats.files import write_splats
from scenewright.core.formats.splats.sequences import write_times
from scenewright.core.formats.splats.suffixes import FRAME_NUMBER, MOVING, SPLAT_SUFFIXES, TREE, frame_files, suffix_of
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.scene.framing import typical_view
from scenewright.core.scene.sound import Sound
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats

_DOME_REACH = 3.0  # times the distance of the farthest splat


def write_scene(
    out: Path,
    scene: SplatScene,
    reporter: Reporter = SILENT,
    time_s: float | None = None,
    look: float | None = None,
    sound: Sound | None = None,
) -> list[Path]:
    """A 4D file takes it all, `%04d` in the name asks for a file per frame, and any other gets one time and look."""
    _check_moment(out, scene, time_s, look)
    if suffix_of(out) == MOVING:
        from scenewright.core.formats.splats.moving_file import write_moving_file

        write_moving_file(out, scene, sound)
        return [out]
    if scene.looks and look is None and suffix_of(out) != TREE:
        reporter.notice(f"{out.name} holds one look, {scene.looks.names[0]}; --look picks another.")
    if scene.motion and FRAME_NUMBER.search(out.name):
        times_s, dome = scene.motion.times_s, _dome(scene, look)
        return write_sequence(out, times_s, lambda frame: _flat(scene, times_s[frame], look, dome), reporter)
    if scene.motion and time_s is None:
        reporter.notice(f"{out.name} holds the first frame only; --time picks another, and a {MOVING} file holds all.")
    if suffix_of(out) == TREE:
        from scenewright.core.formats.splats.tree.writer import write_tree

        write_tree(out, _still(scene, time_s, look), reporter)
    else:
        write_splats(out, _flat(scene, time_s, look, _dome(scene, look)), reporter)
    return [out]


def write_sequence(out: Path, times_s: Array, frame: Callable[[int], SplatScene], reporter: Reporter) -> list[Path]:
    if suffix_of(out) not in SPLAT_SUFFIXES:
        raise InputError(f"{out}: the files of a sequence end in one of {', '.join(SPLAT_SUFFIXES)}")
    before, digits, after = FRAME_NUMBER.split(out.name, 1)
    files = [out.with_name(f"{before}{number:{digits or ''}}{after}") for number in range(len(times_s))]
    if stale := set(frame_files(out.parent)).difference(files):
        raise InputError(f"{min(stale)}: belongs to another sequence, and would play with this; choose an empty folder")
    files[-1].unlink(missing_ok=True)
    times = write_times(out.parent, times_s)  # first, so that too few frames are not taken for a sequence
    for number in reporter.track("Writing frames", range(len(files)), len(files)):
        write_splats(files[number], frame(number), SILENT if number else reporter)
    return [*files, times]


def check_time(out: Path, times_s: Array, time_s: float) -> None:
    if not times_s[0] - 1e-3 <= time_s <= times_s[-1] + 1e-3:
        raise InputError(f"{out}: the time must be from {times_s[0]:.3f} to {times_s[-1]:.3f} s")


def _check_moment(out: Path, scene: SplatScene, time_s: float | None, look: float | None) -> None:
    if time_s is not None:
        if not scene.motion:
            raise InputError(f"{out}: this scene does not move, so no time can be picked")
        if suffix_of(out) == MOVING or FRAME_NUMBER.search(out.name):
            raise InputError(f"{out}: takes every frame; a time can be picked only for a single plain file")
        check_time(out, scene.motion.times_s, time_s)
    if look is not None:
        if not scene.looks:
            raise InputError(f"{out}: this scene has no looks to pick from")
        if suffix_of(out) == MOVING:
            raise InputError(f"{out}: takes every look; one can be picked only for a plain file")
        if not 0 <= look <= len(scene.looks.names) - 1:
            listed = ", ".join(f"{number} {name}" for number, name in enumerate(scene.looks.names))
            raise InputError(f"{out}: the look must be one of these, or a fraction between two: {listed}")


def _dome(scene: SplatScene, look: float | None) -> Splats | None:
    if not scene.sky:
        return None
    from scenewright.core.rendering.sky import dome

    centre = typical_view(scene.views).centre if scene.views else np.median(scene.splats.positions, axis=0)
    places = np.vstack([scene.splats.positions, *(view.centre for view in scene.views)])
    radius = _DOME_REACH * float(np.linalg.norm(places - centre, axis=1).max()) or 1.0
    return dome(scene.sky.in_look(look), centre, radius, scene.splats.degree)


def _still(scene: SplatScene, time_s: float | None, look: float | None) -> SplatScene:
    """Without its motion, and without its looks if one is picked."""
    if not scene.motion and (look is None or not scene.looks):
        return scene
    from scenewright.core.rendering.motion import ABSENT_LOGIT
    from scenewright.core.rendering.posing import splats_at

    splats = splats_at(replace(scene, looks=None) if look is None else scene, time_s, look)
    still = replace(scene, splats=splats, motion=None)
    if look is not None:
        still = replace(still, looks=None, sky=scene.sky and scene.sky.in_look(look))
    return still.rows(splats.logit_opacities != ABSENT_LOGIT)


def _flat(scene: SplatScene, time_s: float | None, look: float | None, dome: Splats | None) -> SplatScene:
    splats = _still(scene, time_s, look or 0.0).splats
    return SplatScene(Splats(np.concatenate([splats.table, dome.table])) if dome else splats, scene.up)
