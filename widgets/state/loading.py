"""Reads a document's files. This runs off the UI thread."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from scenewright.core.errors import InputError
from scenewright.core.formats.splats.suffixes import is_splat_source
from scenewright.core.geometry.ordering import morton_order
from scenewright.core.project.layout import is_project
from scenewright.core.project.project import Project
from scenewright.core.project.slots import Receipt
from scenewright.core.scene.model import Calibration
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats
from scenewright.core.stages.loading import load_calibration, load_scene, splats_may_leak


@dataclass(frozen=True)
class Loaded:
    project: Project | None = None
    calibration: Calibration | None = None
    scene: SplatScene | None = None
    receipts: tuple[Receipt | None, Receipt | None] = (None, None)
    problems: list[str] = field(default_factory=list)
    """Results that could not be read. The rest of the project still opens."""


def load(path: Path, before: Loaded | None) -> Loaded:
    if is_splat_source(path):
        if before:
            return before
        scene = load_scene(path)
        # Neighbours in memory make the rasteriser much faster, and training keeps them so; other tools do not.
        ordered = Splats(scene.splats.table.take(morton_order(scene.splats.positions), axis=0))
        return Loaded(scene=replace(scene, splats=ordered))
    if not is_project(path):
        return Loaded()
    project, before = Project.open(path), before or Loaded()
    project.calibration_inputs()  # reads the decisions and hashes the photo list here, not on the UI thread
    solved, trained = (project.calibration() or [None])[0], project.trained.receipt()
    loaded = Loaded(project, receipts=(solved, trained))
    try:
        if solved:
            unchanged = before.calibration if solved == before.receipts[0] else None
            loaded = replace(loaded, calibration=unchanged or load_calibration(project))
        if solved and trained and not splats_may_leak(project):
            same = before.scene if loaded.receipts == before.receipts else None
            loaded = replace(loaded, scene=same or load_scene(path))
    except InputError as error:
        loaded.problems.append(str(error))
    return loaded
