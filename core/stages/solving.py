"""The heavy half of `calibrate`."""

from dataclasses import dataclass
from pathlib import Path

from scenewright.core.calibration.diagnosis import reasons_unregistered
from scenewright.core.calibration.rigging import is_in_metres
from scenewright.core.doppelgangers.curation import review_models, solve_and_review
from scenewright.core.errors import InputError
from scenewright.core.formats.colmap import Reconstruction, plain_model, read_reconstruction
from scenewright.core.options import CalibrationOptions
from scenewright.core.progress import Reporter
from scenewright.core.project.curation_topics import EXCLUDED
from scenewright.core.project.project import Project
from scenewright.core.project.review_files import read_review, write_review
from scenewright.core.project.slots import Receipt
from scenewright.core.scene.matches import MatchGraph
from scenewright.core.scene.model import Calibration, ModelPreview
from scenewright.core.scene.review import PairState, Review
from scenewright.core.stages.curate import gather_curation, matching_key
from scenewright.core.stages.publish import Reviewed, publish_calibration, summarise, with_review
from scenewright.core.stages.summaries import CalibrationSummary


@dataclass(frozen=True, eq=False)
class Solution:
    inputs: str
    options: CalibrationOptions
    calibration: Calibration
    reconstructions: list[Reconstruction]
    reviewed: Reviewed

    def summary(self, project: Project) -> CalibrationSummary:
        return with_review(summarise(project, self.calibration), self.reviewed.review)

    def publish(self, project: Project) -> CalibrationSummary:
        return publish_calibration(
            project, project.solved, self.inputs, self.options, self.calibration, self.reconstructions, self.reviewed
        )


def solve(
    project: Project, options: CalibrationOptions, reporter: Reporter, build_on_previous: bool = False
) -> Solution:
    inputs, key = project.calibration_inputs(), matching_key(project, options)
    curation = gather_curation(project, options, reporter)
    previous = _previous_model(project) if build_on_previous else None
    reconstructions, review = solve_and_review(curation, options, reporter, previous)
    if not reconstructions:
        raise InputError(
            f"{project.folders[0]}: none of the {len(project.photos)} photos could be placed: {_why(review)}"
        )
    models = [plain_model(reconstruction) for reconstruction in reconstructions]
    if curation.setup.is_metric and not is_in_metres(reconstructions[0], curation.setup):
        reporter.notice("The scale may be far from metres: no points are seen from both ends of a known baseline.")
    if reporter.previews:
        reporter.emit(ModelPreview(models[0]))
    registered = {view.name for model in models for view in model.views}
    calibration = Calibration(models, _reasons(project, curation.graph, review, registered))
    return Solution(inputs, options, calibration, reconstructions, Reviewed(review, curation.graph, key))


def review_imported(
    project: Project, receipt: Receipt, options: CalibrationOptions, reporter: Reporter
) -> CalibrationSummary:
    """Poses that came with a database get a review beside them, once."""
    folder, summary = project.imported.path_of(receipt), CalibrationSummary(**receipt.summary)
    review = read_review(folder)
    if review is None and project.foreign.receipt():
        curation = gather_curation(project, options, reporter)
        models = [read_reconstruction(folder / str(index)) for index in range(len(summary.models))]
        review = review_models(curation, models, options, reporter)
        write_review(folder, review, curation.graph)
    return with_review(summary, review) if review else summary


def review_model(project: Path | str, model: Reconstruction, reporter: Reporter) -> Review:
    """Judge any model of a project's photos by the project's matches. It is folded if there are doubtful claims."""
    with Project.writing(Path(project)) as opened:
        options = opened.calibration_options()
        return review_models(gather_curation(opened, options, reporter), [model], options, reporter)


def _previous_model(project: Project) -> Reconstruction | None:
    """A model that may be folded is nothing to build on."""
    receipt = project.solved.receipt()
    if not receipt or receipt.summary.get("may_be_folded"):
        return None
    return read_reconstruction(project.solved.path_of(receipt) / "0")


def _why(review: Review) -> str:
    if review.pairs.in_use.any():
        return "they overlap too little, or were taken from one spot"
    if (review.pairs.state != PairState.FAILED).any():
        return "verdicts, exclusions and pair rules leave no pair that overlaps"
    return "no two of them overlap"


def _reasons(project: Project, graph: MatchGraph, review: Review, registered: set[str]) -> dict[str, str]:
    table, excluded = review.pairs, project.decisions.of(EXCLUDED)
    in_use = MatchGraph(graph.keypoints, {(a, b): graph.matches[a, b] for a, b in table.photos[table.in_use].tolist()})
    reasons = reasons_unregistered(project.photos, in_use, registered)
    cut_off = set(table.photos[table.state != PairState.FAILED].ravel()) - set(table.photos[table.in_use].ravel())
    for index, photo in enumerate(project.photos):
        if excluded.get(photo.id):
            reasons[photo.name] = "excluded"
        elif index in cut_off:
            reasons[photo.name] = "all its pairs are rejected or ruled out"
    return reasons
