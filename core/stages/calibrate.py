"""Photos to posed cameras."""

from pathlib import Path

from scenewright.core.errors import InputError
from scenewright.core.options import CalibrationOptions
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.project import Project, Status
from scenewright.core.stages.summaries import CalibrationSummary


def calibrate(
    project: Path | str, options: CalibrationOptions | None = None, *, redo: bool = False, reporter: Reporter = SILENT
) -> CalibrationSummary:
    """Solve the cameras, by default with the options last used.

    A current result is returned as it is, and so are imported poses, unless `redo` is set.
    """
    with Project.writing(Path(project)) as opened:
        options = options or opened.calibration_options()
        if not redo and (calibration := opened.calibration()) and opened.calibration_status() is Status.CURRENT:
            if not opened.solved.receipt():
                reporter.notice("Keeping the imported poses. `calibrate --redo` solves them from the photos instead.")
                return CalibrationSummary(**calibration[0].summary)
            if options == opened.calibration_options():
                return CalibrationSummary(**calibration[0].summary)
        if len(opened.photos) < 2:
            raise InputError(f"{opened.path}: has one photo, and calibration needs at least two that overlap")
        return _solve(opened, options, reporter)


def _solve(project: Project, options: CalibrationOptions, reporter: Reporter) -> CalibrationSummary:
    from scenewright.core.calibration.diagnosis import reasons_unregistered
    from scenewright.core.calibration.solver import solve
    from scenewright.core.formats.colmap import plain_model
    from scenewright.core.scene.matches import MatchGraph
    from scenewright.core.scene.model import Calibration, ModelPreview
    from scenewright.core.stages.match import build_match_graph
    from scenewright.core.stages.publish import publish_calibration

    inputs = project.calibration_inputs()
    graph = build_match_graph(project, options, reporter)
    verified = MatchGraph(
        graph.keypoints, {pair: matches for pair, matches in graph.matches.items() if matches.verified}
    )
    reconstructions = solve(project.photos, verified, options, reporter)
    if not reconstructions:
        cause = "they overlap too little, or were taken from one spot" if verified.matches else "no two of them overlap"
        raise InputError(f"{project.folders[0]}: none of the {len(project.photos)} photos could be placed: {cause}")
    models = [plain_model(reconstruction) for reconstruction in reconstructions]
    registered = {view.name for model in models for view in model.views}
    calibration = Calibration(models, reasons_unregistered(project.photos, graph, registered))
    if reporter.previews:
        reporter.emit(ModelPreview(models[0]))
    return publish_calibration(project, project.solved, inputs, options, calibration, reconstructions)
