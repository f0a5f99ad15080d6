"""A project's results in other tools' formats."""

from dataclasses import replace
from pathlib import Path

from scenewright.core.errors import InputError
from scenewright.core.formats.splats.files import format_of
from scenewright.core.formats.splats.suffixes import MOVING, TREE, is_for_viewers, suffix_of
from scenewright.core.geometry.similarity import Similarity
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.layout import is_project
from scenewright.core.project.project import Project, Status
from scenewright.core.scene.model import DEFAULT_UP
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splat_transform import is_upright, uprighting
from scenewright.core.stages.export_cameras import CameraExport
from scenewright.core.stages.loading import load_scene
from scenewright.core.stages.soundtrack import soundtrack
from scenewright.core.stages.splat_output import write_scene
from scenewright.core.stages.summaries import Written


def export(
    project: Path | str,
    *,
    colmap: Path | str | None = None,
    dataset: Path | str | None = None,
    splats: Path | str | None = None,
    model: int = 0,
    text: bool = False,
    upright: bool | None = None,
    metadata: bool = False,
    time_s: float | None = None,
    look: float | None = None,
    sound: str | None = None,
    reporter: Reporter = SILENT,
) -> Written:
    """Write a COLMAP model into the folder `colmap`, a data set to train on into `dataset`, and a `splats` file.

    All that one call writes shares a frame. It is the project's own, or with `upright` one turned so that -y is up;
    that is the default if the splats are in a format made for viewers. `text` picks COLMAP's text files.
    `metadata` keeps the EXIF of exported photos, with their GPS and serial numbers. A splat format without motion or
    looks gets the scene at `time_s` and in `look`. A 4D file gets the `sound` of that camera.
    """
    if not (colmap or dataset or splats):
        raise InputError("say what to export: --colmap DIR, --dataset DIR or --splats FILE")
    if splats:
        format_of(Path(splats))
    if own := [folder for folder in (colmap, dataset) if folder and is_project(Path(folder))]:
        raise InputError(f"{own[0]}: is a project; export to another folder")
    if upright is None:
        upright = splats is not None and is_for_viewers(Path(splats))
    opened, files = Project.open(Path(project)), []
    if splats:
        scene = load_scene(project)
        if (colmap or dataset) and scene.model != model:
            raise InputError(
                f"{project}: the splats do not fit the cameras of model {model}; run `scenewright train` again"
            )
        heard = soundtrack(opened, sound) if scene.motion and suffix_of(Path(splats)) == MOVING else None
        files += write_scene(
            Path(splats), _framed(scene, Path(splats), upright, reporter), reporter, time_s, look, heard
        )
    cameras = CameraExport(opened, model, text, upright, metadata, reporter)
    if colmap:
        files += cameras.colmap(Path(colmap))
    if dataset:
        files += cameras.data_set(Path(dataset))
    if (splats and opened.training_status() is Status.STALE) or opened.calibration_status() is Status.STALE:
        reporter.notice("What was exported is older than the project's latest changes.")
    return Written(list(map(str, files)))


def _framed(scene: SplatScene, out: Path, upright: bool, reporter: Reporter) -> SplatScene:
    if is_upright(scene.up) or (not upright and suffix_of(out) in (MOVING, TREE)):  # only Scenewright reads those
        return scene
    if not upright:
        reporter.notice("The splats keep the project's frame, which other viewers show tilted; --upright levels it.")
        return scene
    reporter.notice("The splats are turned upright. Cameras match them if exported with them, or with --upright.")
    return replace(scene.moved(Similarity(rotation=uprighting(scene.up))), up=DEFAULT_UP)
