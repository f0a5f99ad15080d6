"""Reads a document's files. This runs off the UI thread."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from scenewright.core.cleanup.cleaner import Cleaner
from scenewright.core.errors import InputError
from scenewright.core.formats.splats.files import read_splats
from scenewright.core.formats.splats.sequences import SplatSequence
from scenewright.core.formats.splats.suffixes import frame_files, is_splat_source
from scenewright.core.geometry.ordering import morton_order
from scenewright.core.progress import hearing_warnings
from scenewright.core.project.decisions import Decisions
from scenewright.core.project.layout import MANIFEST, RESULTS, is_project
from scenewright.core.project.project import Project
from scenewright.core.project.rounds import current_scene_folder
from scenewright.core.project.slots import POINTER, Receipt
from scenewright.core.scene.model import Calibration
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.stages.cleaning import after_clean_up, cleaner_for
from scenewright.core.stages.detail import Detail, file_detail, project_detail, whole_file_detail
from scenewright.core.stages.loading import load_calibration, load_scene, splats_may_leak
from scenewright.core.stages.sequences import Labels
from scenewright.core.stages.studio import file_decisions


@dataclass(frozen=True)
class Loaded:
    project: Project | None = None
    calibration: Calibration | None = None
    scene: SplatScene | None = None
    receipts: tuple[Receipt | None, Receipt | None] = (None, None)
    problems: list[str] = field(default_factory=list)
    """Results that could not be read. The rest of the project still opens."""
    decisions: Decisions | None = None
    cleaner: Cleaner | None = None
    """None for a scene that is not held whole."""
    origin: Path | None = None
    """The folder of a project's scene."""
    detail: Detail | None = None
    sequence: SplatSequence | None = None
    stamp: frozenset[tuple[Path, int]] = frozenset()


def load(path: Path, before: Loaded | None) -> Loaded:
    warnings: list[str] = []
    with hearing_warnings(lambda notice: warnings.append(notice.text)):
        loaded = _load(path, before)
    return replace(loaded, problems=list(dict.fromkeys([*warnings, *loaded.problems])))


def _load(path: Path, before: Loaded | None) -> Loaded:
    if is_splat_source(path):
        loaded, decisions = before or _load_file(path), file_decisions(path)
        scene = after_clean_up(loaded.cleaner, decisions, None) if loaded.cleaner else loaded.scene
        return replace(loaded, scene=scene, decisions=decisions, problems=[])
    if not is_project(path):
        return Loaded()
    stamp, project, before = stamp_of(path), Project.open(path), before or Loaded()
    # Each is kept once it has been worked out, which should not be on the UI thread.
    _ = project.calibration_inputs(), project.photos_by_name, project.folders, Labels(project).bucket_sets
    solved, trained = (project.calibration() or [None])[0], project.trained.receipt()
    loaded = Loaded(project, receipts=(solved, trained), decisions=project.decisions, stamp=stamp)
    try:
        if solved:
            unchanged = before.calibration if solved == before.receipts[0] else None
            loaded = replace(loaded, calibration=unchanged or load_calibration(project))
        if solved and trained and not splats_may_leak(project):
            origin = current_scene_folder(project)
            same = before.cleaner if origin == before.origin and loaded.receipts == before.receipts else None
            cleaner = same or cleaner_for(load_scene(path, clean=False), project)
            scene = after_clean_up(cleaner, project.decisions, project)
            detail = before.detail if scene is before.scene else project_detail(scene, project)
            loaded = replace(loaded, scene=scene, cleaner=cleaner, detail=detail, origin=origin)
    except InputError as error:
        loaded.problems.append(str(error))
    return loaded


def stamp_of(project: Path) -> frozenset[tuple[Path, int]]:
    """Changes with the photo list and with any result."""
    files = [*project.glob(MANIFEST), *project.glob(f"{RESULTS}/*/{POINTER}")]
    return frozenset((file, file.stat().st_mtime_ns) for file in files)


def _load_file(path: Path) -> Loaded:
    if frame_files(path):
        sequence = SplatSequence(path)
        return Loaded(scene=sequence.first, sequence=sequence)
    if detail := file_detail(path):
        return Loaded(scene=detail.outline, detail=detail)
    scene = read_splats(path)
    if detail := whole_file_detail(scene, path):
        return Loaded(scene=scene, detail=detail)
    # Neighbours in memory make the rasteriser much faster, and training keeps them so; other tools do not.
    return Loaded(cleaner=cleaner_for(scene.rows(morton_order(scene.splats.positions)), None))
