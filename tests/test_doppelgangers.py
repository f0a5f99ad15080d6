import shutil
from dataclasses import replace

import numpy as np
import pycolmap
import pytest

from scenewright.core.doppelgangers.curation import Curation
from scenewright.core.doppelgangers.existing import review_tracks
from scenewright.core.doppelgangers.priors import Hints
from scenewright.core.formats.colmap import plain_model
from scenewright.core.options import CalibrationOptions
from scenewright.core.progress import SILENT, Notice, Reporter
from scenewright.core.project import curation_topics as topics
from scenewright.core.project.project import Project
from scenewright.core.project.review_files import read_match_graph, read_review
from scenewright.core.scene.review import PairState
from scenewright.core.stages.calibrate import calibrate
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.solving import review_model
from scenewright.core.synthetic.paths import ground_path
from tests.benchmarks.doppelgangers import NAIVE, judge_top_claim, shuffled_copy, unfolded
from tests.benchmarks.lookalikes import scored, shuffled_project
from tests.lookalikes import photograph
from tests.shoot import CAMERA, errors_deg, models_of, shoot, solved_folder

LOOP = ground_path(CAMERA, 40)


@pytest.fixture(scope="module")
def loop(tmp_path_factory):
    project = shoot(tmp_path_factory.mktemp("loop"), LOOP)
    return project, calibrate(project, CalibrationOptions(max_features=2500))


def evidence_of(project, hints, photos=None):
    return Curation(photos or Project.open(project).photos, read_match_graph(solved_folder(project)), hints).evidence()


def test_the_campus_comes_out_right_and_its_two_sides_are_told_apart(loop):
    project, summary = loop
    assert summary.models == [40] and not summary.may_be_folded
    assert errors_deg(models_of(project)[0], LOOP).max() < 5
    pairs = read_review(solved_folder(project)).pairs
    steps = np.diff(pairs.photos).ravel()
    opposite = (np.abs(steps - 20) < 5) & (pairs.inliers > 60)
    assert opposite.sum() > 10 and (pairs.state[opposite] == PairState.REJECTED).all()
    assert pairs.in_use[steps <= 2].all() and pairs.in_use[pairs.row_of((0, 39))]


def test_a_person_outranks_the_detector(loop, tmp_path):
    project = shutil.copytree(loop[0], tmp_path / "project")
    review = read_review(solved_folder(project))
    row = np.argmin(np.where(review.pairs.state == PairState.REJECTED, review.pairs.inliers, 1e9))
    Project.open(project).decisions.record("Accept", topics.verdict_on_rows(review, [row], topics.Verdict.ACCEPT))
    calibrate(project)
    assert read_review(solved_folder(project)).pairs.state[row] == PairState.ACCEPTED_BY_PERSON


def test_capture_order_counts_only_if_the_matches_bear_it_out(loop):
    assert (evidence_of(loop[0], Hints([list(range(40))])).priors.steps == 1).sum() == 39
    for seed in range(5):
        shuffled = np.random.default_rng(seed).permutation(40).tolist()
        assert np.isnan(evidence_of(loop[0], Hints([shuffled])).priors.steps).all()


def test_gps_tells_against_pairs_from_opposite_sides(loop):
    places = [(view.centre[1] / 111_200, view.centre[0] / 111_200, 0.0) for view in LOOP]
    photos = [replace(photo, gps=gps) for photo, gps in zip(Project.open(loop[0]).photos, places, strict=True)]
    evidence = evidence_of(loop[0], Hints(), photos)
    true_m = [np.linalg.norm(LOOP[a].centre - LOOP[b].centre) for a, b in evidence.links.keys]
    assert evidence.priors.distance_m == pytest.approx(true_m, rel=0.01)
    steps = np.diff(evidence.links.pairs).ravel()
    assert evidence.priors.factor[steps == 20].max() < 0.05 * evidence.priors.factor[steps == 1].min()


def test_an_outside_score_keeps_a_pair_out_of_the_backbone(loop):
    link = np.flatnonzero((evidence := evidence_of(loop[0], Hints())).backbone().is_member)[0]
    assert not evidence_of(loop[0], Hints(scores={evidence.links.keys[link]: 0.02})).backbone().follows[link]


def test_a_right_model_passes_on_its_tracks_alone(loop):
    assert not review_tracks(pycolmap.Reconstruction(solved_folder(loop[0]) / "0")).doubtful_claims()


def test_a_tower_unfolds_although_its_pairs_mix_twins_and_retrieval_ranks_twins_first(tmp_path):
    views = photograph(tmp_path / "photos", "tower", seed=0, count=30)
    project, views = shuffled_project(tmp_path / "photos", views, tmp_path)
    assert scored(project, views, CalibrationOptions(unordered=True))["unfolded"]
    assert (read_review(solved_folder(project)).pairs.state == PairState.REJECTED).sum() > 50


def test_a_sparse_capture_is_grown_along_its_order(shared, tmp_path):
    reference = pycolmap.Reconstruction(shared / "data/castle/reference")
    views = sorted(plain_model(reference).views, key=lambda view: view.name)[::2]
    for view in views:
        shutil.copyfile(shared / "data/castle/images" / view.name, tmp_path / view.name)
    import_inputs(project := tmp_path / "project", [tmp_path / view.name for view in views])
    assert scored(project, views, CalibrationOptions())["unfolded"]


@pytest.mark.parametrize("name", ["street", "books"])
def test_real_look_alikes_fold_with_a_warning_and_unfold_by_verdict_or_by_default(shared, tmp_path, name):
    images, reference = shuffled_copy(shared / f"data/lookalike-{name}", tmp_path)
    import_inputs(project := tmp_path / "project", [images])
    events = []
    assert calibrate(project, NAIVE, reporter=Reporter(events.append)).may_be_folded
    assert not unfolded(project, reference)
    assert any("may be folded" in event.text for event in events if isinstance(event, Notice))
    folded = pycolmap.Reconstruction(solved_folder(project) / "0")
    assert review_model(project, folded, SILENT).doubtful_claims()
    if name == "street":  # the books' twins fill the frame, so only the matches that the model dropped give them away
        assert review_tracks(folded).doubtful_claims()
    assert any(read_review(solved_folder(project)).claims[0].regions)

    judge_top_claim(project, reference)
    assert not calibrate(project).may_be_folded and unfolded(project, reference)

    Project.open(project).decisions.undo()
    summary = calibrate(project, CalibrationOptions(unordered=True))
    assert summary.rejected_pairs and not summary.may_be_folded and unfolded(project, reference)
