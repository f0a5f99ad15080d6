"""Decisions in and out. These read the project for themselves, so they run off the UI thread or as a job."""

from dataclasses import dataclass
from pathlib import Path

from scenewright.core.progress import Reporter
from scenewright.core.project.merging import Conflict
from scenewright.core.stages.curated_export import export_cautions, export_curation
from scenewright.core.stages.decision_lists import apply_list
from scenewright.core.stages.reconcile import contradictions, is_log, merge_decisions
from scenewright.core.stages.review import Curation
from scenewright.core.stages.summaries import Written


@dataclass(frozen=True)
class TakenIn:
    curation: Curation
    messages: list[str]
    conflicts: list[Conflict]


def take_in(project: Path, source: Path) -> TakenIn:
    """Merge a project or a log, or apply a table."""
    curation = Curation.open(project)
    if not is_log(source):
        applied = apply_list(curation, source)
        return TakenIn(curation, [*contradictions(curation), f"Decisions applied from {source.name}: {applied:,}."], [])
    merged = merge_decisions(curation, source)
    words = f"Decisions adopted from {source.name}: {merged.adopted:,}. Conflicts: {len(merged.conflicts):,}."
    return TakenIn(curation, [*contradictions(curation), " ".join([words, *merged.warnings])], merged.conflicts)


def export(project: Path, folder: Path, reporter: Reporter) -> Written:
    written = export_curation(curation := Curation.open(project), folder)
    names = ", ".join(Path(file).name for file in written.files)
    reporter.notice(" ".join([f"Wrote {names} in {folder}.", *export_cautions(curation)]))
    return written
