"""Photos to posed cameras."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from scenewright.core.errors import InputError
from scenewright.core.options import CalibrationOptions, Matcher
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.project import Project, Status
from scenewright.core.stages.summaries import CalibrationSummary, MatcherComparison

_CURATING = ("verdict", "excluded", "reregister", "tie-points", "score", "pair-matcher", "role-matcher")
_MAX_ALL_PAIRS = 1500  # photos


def calibrate(
    project: Path | str, options: CalibrationOptions | None = None, *, redo: bool = False, reporter: Reporter = SILENT
) -> CalibrationSummary:
    """Solve the cameras, by default with the options last used. After an edit, what still holds is built on.

    A current result is returned as it is, and so are imported poses until they are curated. `redo` solves afresh.
    """
    with Project.writing(Path(project)) as opened:
        options = options or opened.calibration_options()
        solved, imported = opened.solved.receipt(), opened.imported.receipt()
        unchanged = options == opened.calibration_options()
        if not redo and solved and unchanged and opened.calibration_status() is Status.CURRENT:
            return _with_warning(CalibrationSummary(**solved.summary), reporter)
        _check(opened, options)
        from scenewright.core.stages import solving

        if not redo and imported and not solved and not _is_curated(opened):
            reporter.notice("Keeping the imported poses. `calibrate --redo` solves them from the photos instead.")
            return _with_warning(solving.review_imported(opened, imported, options, reporter), reporter)
        solution = solving.solve(opened, options, reporter, build_on_previous=unchanged and not redo)
        return _with_warning(solution.publish(opened), reporter)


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
        _with_warning(solutions[best].publish(opened), reporter)
        return MatcherComparison(str(best), {str(matcher): each for matcher, each in summaries.items()}, failed)


def merit(summary: CalibrationSummary) -> tuple[bool, int, float]:
    """Not folded, then the most photos in one model, then the most points for their error."""
    return not summary.may_be_folded, summary.models[0], summary.points / max(summary.error_px, 0.1)


def _check(project: Project, options: CalibrationOptions) -> None:
    if len(project.photos) < 2 and not project.imported.receipt():
        raise InputError(f"{project.path}: has one photo, and calibration needs at least two that overlap")
    if options.all_pairs and len(project.photos) > _MAX_ALL_PAIRS:
        raise InputError(f"{project.path}: matching all pairs is limited to {_MAX_ALL_PAIRS:,} photos")


def _is_curated(project: Project) -> bool:
    return any(project.decisions.in_force(f"calibration/{topic}") for topic in _CURATING)


def _with_warning(summary: CalibrationSummary, reporter: Reporter) -> CalibrationSummary:
    if summary.may_be_folded:
        claims = f"{summary.doubtful_claims:,} doubtful claim{'s' * (summary.doubtful_claims != 1)}"
        reporter.notice(f"The model may be folded: it relies on {claims}. `scenewright review` lists them.")
    return summary
