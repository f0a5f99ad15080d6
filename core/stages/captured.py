"""Which of a scene's views it was trained on, and what its lengths are in."""

from pathlib import Path

from scenewright.core.project.layout import is_project
from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import read_georeference
from scenewright.core.scene.camera import View
from scenewright.core.scene.photo import is_named_by
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.stages.setup import setup_of

METRES, SCENE_UNITS = "m", "scene units"


def project_at(source: Path | str) -> Project | None:
    """None for a splat file."""
    return Project.open(Path(source)) if is_project(Path(source)) else None


def training_views(project: Project, scene: SplatScene) -> list[View]:
    unused, globs = scene.held_out | project.excluded_names(), project.training_options().exclude
    return [
        view
        for view in scene.views
        if view.name not in unused and not any(is_named_by(view.name, glob) for glob in globs)
    ]


def length_unit(project: Project | None, scene: SplatScene) -> str:
    """Metres if GPS, a survey, a scale bar or a measured rig gave the scale."""
    if not project or scene.model is None or not (calibration := project.calibration()):
        return SCENE_UNITS
    is_metric = read_georeference(calibration[1] / str(scene.model)) or setup_of(project).is_metric
    return METRES if is_metric else SCENE_UNITS
