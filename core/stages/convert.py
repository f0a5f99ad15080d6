"""One splat file to another."""

from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.splats.files import format_of, read_splats, write_splats
from scenewright.core.formats.splats.suffixes import SOG_INDEX
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.layout import is_project
from scenewright.core.scene.model import DEFAULT_UP
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splat_transform import is_upright, transformed, uprighting
from scenewright.core.scene.splats import MAX_DEGREE, Splats, column_count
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
    reporter: Reporter = SILENT,
) -> Written:
    """Write the splats in the format that `out` is named for, with harmonics up to `degree`.

    In the PLY's axes, they are first turned `upright`, then scaled, rotated about x, y and z in turn, and translated.
    """
    source, out = Path(source), Path(out)
    if is_project(source):
        raise InputError(f"{source}: is a project; `scenewright export --splats` writes its splats")
    records_up = format_of(out).records_up
    if not 1 / _MAX_FACTOR <= scale <= _MAX_FACTOR or not (np.abs([*rotate_deg, *translate]) <= _MAX_FACTOR).all():
        raise InputError(f"the scale must be positive, and it, the angles and the shifts within {_MAX_FACTOR:g}")
    if not 0 <= degree <= MAX_DEGREE:
        raise InputError(f"the degree must be from 0 to {MAX_DEGREE}")
    if out.exists() and out.samefile(source / SOG_INDEX if source.is_dir() else source):
        raise InputError(f"{out}: is the file being read; choose another name")
    reporter.progress("Converting", 0.0)
    scene = read_splats(source, reporter)
    reporter.progress("Converting", 0.3)
    splats, up = Splats(scene.splats.table[:, : column_count(degree)]), scene.up
    turn = uprighting(up) if upright else np.eye(3)
    if any(rotate_deg):
        turn = _rotation(rotate_deg) @ turn
    if upright or any(rotate_deg):  # whoever turns a scene has chosen its up
        up = DEFAULT_UP
    if scale != 1 or any(translate) or not np.array_equal(turn, np.eye(3)):
        splats = transformed(splats, scale * turn, np.array(translate))
    if not records_up and not is_upright(up):
        reporter.notice(f"{out.name} cannot record which way is up, and will open tilted; --upright levels it")
    write_splats(out, SplatScene(splats, up), reporter)
    return Written([str(out)])


def _rotation(angles_deg: Triple) -> Array:
    from scipy.spatial.transform import Rotation

    return np.array(Rotation.from_euler("xyz", angles_deg, degrees=True).as_matrix())
