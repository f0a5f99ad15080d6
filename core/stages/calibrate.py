"""Photos to posed cameras."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from scenewright.core.errors import InputError
from scenewright.core.options import CalibrationOptions, Matcher
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.project import Project, Status
from scenewright.core.stages.clips import is_event
from scenewright.core.stages.event import set_event
from scenewright.core.stages.summaries import CalibrationSummary, MatcherComparison

if TYPE_CHECKING:
    from scenewright.core.stages.solving import Solution

_MAX_ALL_PAIRS = 1500  # photos


def calibrate(
    project: Path | str,
    options: CalibrationOptions | None = None,
    *,
    dynamic: bool | None = None,
    redo: bool = False,
    reporter: Reporter = SILENT,
) -> CalibrationSummary:
    """Solve the cameras, by default with the options last used. After an edit, what still holds is built on.

    A current result is returned as it is, and so are imported poses until they are curated. `redo` solves afresh.
    GPS places a solved model on the earth, and an accepted alignment is applied again.
    `dynamic` says whether the clips show one event, of which every frame is placed and timed; by default, as before.
    """
    if dynamic is not None:
        set_event(project, dynamic, reporter)
    with Project.writing(Path(project)) as opened:
        options = options or opened.calibration_options()
        unchanged = options == opened.calibration_options()
        if opened.alignment_accepted and not opened.unaligned_calibration() and unchanged and not redo:
            return _with_warning(_aligned(opened, reporter), reporter)  # it is made of blocks alone
        summary = _unaligned(opened, options, unchanged, redo, reporter)
        summary = _aligned(opened, reporter) if opened.alignment_accepted else summary
        if is_event(opened):
            from scenewright.core.stages.sync import synchronise

            synchronise(opened, reporter)
        return _with_warning(summary, reporter)


def _unaligned(
    project: Project, options: CalibrationOptions, unchanged: bool, redo: bool, reporter: Reporter
) -> CalibrationSummary:
    solved, imported = project.solved.receipt(), project.imported.receipt()
    if not redo and solved and unchanged and project.unaligned_status() is Status.CURRENT:
        return CalibrationSummary(**solved.summary)
    _check(project, options)
    from scenewright.core.stages import solving

    if not redo and imported and not solved and not project.is_curated:
        reporter.notice("Keeping the imported poses. To solve them afresh: Calibrate now, or `calibrate --redo`.")
        return solving.review_imported(project, imported, options, reporter)
    if is_event(project):
        from scenewright.core.stages.event_solving import solve_event

        return solve_event(project, options, reporter)
    from scenewright.core.stages.publish import MATCHING_KEY

    is_matched = bool(solved and (project.solved.path_of(solved) / MATCHING_KEY).exists())  # an event's frames are not
    return _publish(project, solving.solve(project, options, reporter, unchanged and is_matched and not redo), reporter)


def _publish(project: Project, solution: "Solution", reporter: Reporter) -> CalibrationSummary:
    from scenewright.core.stages.georeference import georeferenced

    models = [
        georeferenced(project, model, reconstruction, reporter.notice, survey=False)
        for model, reconstruction in zip(solution.calibration.models, solution.reconstructions, strict=True)
    ]
    if models[0].georeference:
        reporter.notice(str(models[0].georeference).replace("\n", ". "))
    return replace(solution, calibration=replace(solution.calibration, models=models)).publish(project)


def _aligned(project: Project, reporter: Reporter) -> CalibrationSummary:
    if project.calibration_status() is Status.CURRENT and (receipt := project.aligned.receipt()):
        return CalibrationSummary(**receipt.summary)
    from scenewright.core.stages.align import accept_site

    summary = accept_site(project, reporter).calibration
    assert summary
    return summary


def compare_matchers(
    project: Path | str,
    matchers: Sequence[Matcher] = tuple(Matcher),
    options: CalibrationOptions | None = None,
    reporter: Reporter = SILENT,
) -> MatcherComparison:
    """Calibrate once with each matcher for the hard pairs, and keep the best result."""
    from scenewright.core.stages import solving

    with Project.writing(Path(project)) as opened:
        options, solutions, failed = options or opened.calibration_options(), {}, {}
        _check(opened, options)
        for matcher in matchers:
            try:
                solutions[matcher] = solving.solve(opened, replace(options, hard_pair_matcher=matcher), reporter)
            except InputError as error:
                failed[str(matcher)] = str(error)
                reporter.notice(f"Left out of the comparison: {error}")
        if not solutions:
            raise InputError(next(iter(failed.values()), f"{opened.path}: no matcher was named"))
        summaries = {matcher: solution.summary(opened) for matcher, solution in solutions.items()}
        best = max(summaries, key=lambda matcher: merit(summaries[matcher]))
        _with_warning(_publish(opened, solutions[best], reporter), reporter)
        return MatcherComparison(str(best), {str(matcher): each for matcher, each in summaries.items()}, failed)


def merit(summary: CalibrationSummary) -> tuple[bool, int, float]:
    """Not folded, then the most photos in one model, then the most points for their error."""
    return not summary.may_be_folded, summary.models[0], summary.points / max(summary.error_px, 0.1)


def _check(project: Project, options: CalibrationOptions) -> None:
    if len(project.photos) < 2 and not project.imported.receipt():
        raise InputError(
            f"{project.path}: calibration needs at least two photos that overlap, and it has {len(project.photos)}"
        )
    if options.all_pairs and len(project.photos) > _MAX_ALL_PAIRS:
        raise InputError(f"{project.path}: matching all pairs is limited to {_MAX_ALL_PAIRS:,} photos")


def _with_warning(summary: CalibrationSummary, reporter: Reporter) -> CalibrationSummary:
    if summary.may_be_folded:
        claims = f"{summary.doubtful_claims:,} doubtful claim{'s' * (summary.doubtful_claims != 1)}"
        reporter.notice(f"The model may be folded: it relies on {claims}. `scenewright review` lists them.")
    return summary
