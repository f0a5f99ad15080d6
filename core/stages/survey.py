"""Photos of a flight to a point cloud, a surface model and an orthophoto."""

import shutil
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import replacing
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.holding import is_read_only, require_writable
from scenewright.core.project.integrity import require_listed
from scenewright.core.project.layout import is_project
from scenewright.core.project.project import Project
from scenewright.core.survey.options import IDLE_S, SurveyOptions
from scenewright.core.survey.records import CLOUD, CLOUD_PLY, DEPTH, NO_SCALE, ORTHOPHOTO, SURFACE, SurveySummary
from scenewright.core.survey.store import SurveyStore


def survey(
    project: Path | str,
    output: Path | str | None = None,
    inputs: Sequence[Path | str] = (),
    options: SurveyOptions | None = None,
    *,
    watch: bool = False,
    idle_s: float = IDLE_S,
    redo: bool = False,
    reporter: Reporter = SILENT,
) -> SurveySummary:
    """Map a project's photos, by default with the options last used, and copy the products to the folder `output`.

    `inputs` are imported first. With `watch` they, or else the project's own folders, are mapped as they fill, until
    no photo has come for `idle_s`. A stopped survey resumes, and one that has gained photos grows.
    """
    project, output, paths = Path(project), Path(output) if output else None, [Path(each).resolve() for each in inputs]
    if not idle_s > 0:
        raise InputError(f"idle must be more than 0 seconds, not {idle_s:g}")
    if output:
        if output.is_file():
            raise InputError(f"{output}: is a file; name a folder for the products")
        _refuse_among_photos(output, paths)
    if paths and not watch:
        from scenewright.core.stages.importing import import_inputs

        import_inputs(project, paths, reporter=reporter)
    if watch and (stray := [path for path in paths if not path.is_dir()]):
        raise InputError(f"{stray[0]}: is not a folder, so it cannot be watched")
    only_reads = is_project(project) and is_read_only(project)
    with nullcontext(Project.open(project)) if only_reads else Project.writing(project, create=bool(paths)) as opened:
        watched = (paths or opened.folders) if watch else []
        if output:
            _refuse_among_photos(output, watched)
        store = SurveyStore(opened)
        options, receipt = options or store.options(), store.slot.receipt()
        if receipt and receipt.inputs == store.inputs(options) and options == store.options() and not (redo or watch):
            summary = SurveySummary(**receipt.summary)
        else:
            require_writable(project)
            summary = _run(opened, options, watched, idle_s, redo, reporter)
        if summary.unit != "m":
            reporter.notice(NO_SCALE)
        if output and (receipt := store.slot.receipt()):
            _copy_products(store.slot.path_of(receipt), output, reporter)
        return replace(summary, output=str(output or ""))


def _run(
    project: Project, options: SurveyOptions, watched: list[Path], idle_s: float, redo: bool, reporter: Reporter
) -> SurveySummary:
    from scenewright.core.stages.match import one_opencv_thread
    from scenewright.core.stages.survey_closing import close_survey
    from scenewright.core.stages.surveying import Surveyor
    from scenewright.core.stages.watching import arrivals

    with one_opencv_thread():
        surveyor = Surveyor(project, options, redo, reporter)
        for grown in arrivals(project, watched, idle_s, reporter) if watched else ():
            surveyor.advance(project := grown, complete=False)
        surveyor.advance(project, complete=True)
        return close_survey(surveyor)


def _refuse_among_photos(output: Path, folders: list[Path]) -> None:
    if around := [folder for folder in folders if output.resolve().is_relative_to(folder)]:
        raise InputError(f"{output}: is among the photos in {around[0]}, where its rasters would be taken for more")


def _copy_products(folder: Path, output: Path, reporter: Reporter) -> None:
    require_listed(folder)
    products = CLOUD, CLOUD_PLY, SURFACE, ORTHOPHOTO
    for name in products:  # a stopped copy must not leave a new surface beside an old orthophoto
        (output / name).unlink(missing_ok=True)
    files = [*(folder / name for name in products), *(folder / DEPTH).rglob("*.tif")]
    for path in reporter.track("Writing", files, len(files)):
        with path.open("rb") as source, replacing(output / path.relative_to(folder)) as target:
            shutil.copyfileobj(source, target)
