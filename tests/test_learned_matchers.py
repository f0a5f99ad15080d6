"""The real loading and inference code, on tiny models with random weights."""

from dataclasses import replace

import numpy as np
import pytest

from scenewright.core.errors import InputError
from scenewright.core.models.matchers import LearnedMatcher
from scenewright.core.options import CalibrationOptions, Matcher
from scenewright.core.project.curation_topics import PAIR_MATCHERS, ROLE_MATCHERS, pair_key
from scenewright.core.project.project import Project
from scenewright.core.project.review_files import read_review
from scenewright.core.stages.calibrate import calibrate, compare_matchers
from scenewright.core.stages.sequences import Labels, Role
from tests.shoot import ARC, campus, errors_deg, models_of, picture, shoot, solved_folder

transformers = pytest.importorskip("transformers")
SIZE = {"height": 96, "width": 128}


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weights")
    transformers.set_seed(0)
    detector = transformers.SuperPointConfig(
        encoder_hidden_sizes=[8, 8, 16, 16], decoder_hidden_size=16, descriptor_decoder_dim=32, max_keypoints=64
    )
    glue = transformers.LightGlueConfig(
        keypoint_detector_config=detector, descriptor_dim=32, num_hidden_layers=2, filter_threshold=0.0
    )
    loftr = transformers.EfficientLoFTRConfig(
        stage_num_blocks=[1, 1, 1, 1], out_features=[32, 32, 32, 64], hidden_size=64, num_attention_layers=1
    )
    transformers.LightGlueForKeypointMatching(glue).save_pretrained(folder / "glue")
    transformers.LightGlueImageProcessorPil(size=SIZE).save_pretrained(folder / "glue")
    transformers.EfficientLoFTRForKeypointMatching(loftr).save_pretrained(folder / "loftr")
    transformers.EfficientLoFTRImageProcessorPil(size=SIZE).save_pretrained(folder / "loftr")
    return CalibrationOptions(
        max_features=1000, lightglue_model=str(folder / "glue"), loftr_model=str(folder / "loftr")
    )


def test_correspondences_come_in_each_photos_own_pixels(options):
    found = LearnedMatcher(Matcher.LIGHTGLUE, options.lightglue_model).match(
        [picture(ARC[0])] * 2, [(640, 400), (64, 40)]
    )
    assert len(found) and (found >= 0).all() and (found <= (640, 400, 64, 40)).all() and found[:, 0].max() > 64


def test_the_wrong_kind_of_model_is_named(options):
    with pytest.raises(InputError, match="holds a lightglue model"):
        LearnedMatcher(Matcher.LOFTR, options.lightglue_model)


@pytest.mark.parametrize("matcher", [Matcher.LIGHTGLUE, Matcher.LOFTR])
def test_a_chosen_pair_never_falls_back_to_sift(options, tmp_path, matcher):
    opened = Project.open(project := shoot(tmp_path, ARC[:4]))
    opened.decisions.record(
        "Match", PAIR_MATCHERS.changes({pair_key(opened.photos[0].id, opened.photos[2].id): matcher})
    )
    with pytest.raises(InputError, match=f"cannot load the {matcher} matcher"):
        calibrate(project, replace(options, lightglue_model=str(tmp_path), loftr_model=str(tmp_path)))
    calibrate(project, options)
    pairs = read_review(solved_folder(project)).pairs
    assert pairs.photos[~pairs.in_use].tolist() == [[0, 2]]  # random weights match nothing


def test_true_dense_matches_for_a_role_calibrate(options, tmp_path, monkeypatch):
    def true_matches(self, images, sizes):
        first, second = (
            min(ARC, key=lambda view: np.abs(picture(view) - image.astype(int)).mean()) for image in images
        )
        depths = campus().render(first)[1]
        rows, columns = np.argwhere(np.isfinite(depths[::4, ::4])).T * 4
        pixels = np.column_stack([columns, rows]) + 0.5
        calls.append(first)
        return np.hstack([pixels, second.project(first.unproject(pixels, depths[rows, columns]))[0]])

    calls = []
    monkeypatch.setattr(LearnedMatcher, "match", true_matches)
    labels = Labels(Project.open(project := shoot(tmp_path, ARC[:4])))
    labels.set_role(labels.sequences, Role.GROUND)
    labels.decisions.record("Match", ROLE_MATCHERS.changes({"ground+ground": Matcher.LOFTR}))
    assert calibrate(project, options).models == [4] and len(calls) == 6
    assert errors_deg(models_of(project)[0], ARC).max() < 2


def test_the_comparison_keeps_the_matcher_that_places_most_photos(options, tmp_path):
    blurred = picture(ARC[4])[::8, ::8].repeat(8, 0).repeat(8, 1)
    project = shoot(tmp_path, ARC[:4], blurred=blurred)
    comparison = compare_matchers(project, options=replace(options, loftr_model=str(tmp_path)))
    assert set(comparison.results) == {"sift", "lightglue"} and set(comparison.failed) == {"loftr"}
    assert calibrate(project) == comparison.results[comparison.kept]
    assert calibrate(project).registered == max(each.registered for each in comparison.results.values())
