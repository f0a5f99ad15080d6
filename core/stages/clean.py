"""Clean-up from the command line and from Python."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scenewright.core.cleanup.cleaner import Cleaner
from scenewright.core.cleanup.levelling import level_by_ground
from scenewright.core.cleanup.selecting import selected
from scenewright.core.cleanup.steps import Delete, Move, RemoveFloaters, Step, Strength, floater_finding, title_of
from scenewright.core.errors import InputError
from scenewright.core.formats.splats.files import format_of, read_sound
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.project import Project
from scenewright.core.scene.camera_path import Vector, vector
from scenewright.core.stages.captured import project_at
from scenewright.core.stages.cleaning import cleaner_for
from scenewright.core.stages.loading import load_scene
from scenewright.core.stages.splat_output import write_scene
from scenewright.core.stages.studio import ADRIFT, STEPS, Studio, check_step


@dataclass(frozen=True)
class CleanSummary:
    stored: int
    splats: int
    """Before clean-up, and after."""
    steps: list[str]
    up: Vector
    saved: bool
    files: list[str]
    findings: list[str]
    """What each new search for floaters came to."""

    def __str__(self) -> str:
        lines = [f"{number}. {title}" for number, title in enumerate(self.steps, 1)] or ["No clean-up"]
        lines += self.findings
        lines.append(f"{self.splats:,} of {self.stored:,} splats are kept" + "; nothing was saved" * (not self.saved))
        return "\n".join([*lines, *(f"Wrote {file}" for file in self.files[:1])])


def clean(
    source: Path | str,
    steps: Sequence[Step] = (),
    out: Path | str | None = None,
    *,
    level: bool = False,
    take_back: int = 0,
    dry_run: bool = False,
    reporter: Reporter = SILENT,
) -> CleanSummary:
    """Add `steps` to a project's clean-up, or apply them to a splat file and write the result to `out`.

    Before them, a project's last `take_back` steps are withdrawn. After them, `level` takes up from the ground.
    """
    source = Path(source)
    project = project_at(source)
    _check_destination(source, Path(out) if out else None, project, saves=bool(steps or level) and not dry_run)
    for step in steps:
        check_step(step, project is not None)
    cleaner = cleaner_for(load_scene(source, clean=False), project, reporter)
    studio = Studio.of(project, cleaner.stored) if project else None
    withdrawn = sorted(project.decisions.of(STEPS), reverse=True)[:take_back] if project else []
    before = [step for key, step in studio.steps().items() if key not in withdrawn] if studio else []
    added, findings = list[Step](), list[str]()
    for step in steps:
        _check_effect(source, cleaner, [*before, *added], step)
        if isinstance(step, RemoveFloaters):
            found = cleaner.floaters_after([*before, *added], step.strength)
            findings.append(floater_finding(int(found.sum()), len(found), step.strength, removed=not dry_run))
        added.append(step)
    if level:
        added.append(level_by_ground(cleaner.scene_after([*before, *added])))
    scene, files = cleaner.scene_after([*before, *added]), []
    if studio and not dry_run:
        studio.remove_steps(withdrawn)
        for step in added:
            studio.add_step(step)
    if out and not dry_run:
        files = list(map(str, write_scene(Path(out), scene, reporter, sound=read_sound(source))))
    if studio and (count := studio.adrift()):
        reporter.notice(ADRIFT.format(count))
    titles = [title_of(step) for step in (*before, *added)]
    counts = len(cleaner.stored.splats), len(scene.splats)
    return CleanSummary(*counts, titles, vector(scene.up), not dry_run, files, findings)


def find_floaters(project: Path, strength: Strength, *, reporter: Reporter = SILENT) -> None:
    """As a job, so that the window finds them stored."""
    cleaner_for(load_scene(project, clean=False), Project.open(project), reporter).floaters_after([], strength)


def _check_destination(source: Path, out: Path | None, project: Project | None, saves: bool) -> None:
    if project and out:
        raise InputError(f"{source}: a project keeps its own clean-up; `scenewright export --splats` writes the result")
    if not project and not out and saves:
        raise InputError(f"{source}: is never changed; name a new splat file with -o")
    if out:
        format_of(out)
        if source.resolve() in (out.resolve(), out.resolve().parent) or (out.exists() and out.samefile(source)):
            raise InputError(f"{out}: is what is being read; choose another name")


def _check_effect(source: Path, cleaner: Cleaner, before: list[Step], step: Step) -> None:
    if isinstance(step, Delete | Move) and step.selection:
        mask = selected(step.selection, cleaner.scene_after(before))
        if isinstance(step, Delete) and mask.all():
            raise InputError(f"{source}: '{title_of(step)}' would leave no splats")
        if isinstance(step, Move) and not mask.any():
            raise InputError(f"{source}: the selection to transform holds no splats")
