"""Scores against independent tools, and distances against the known geometry."""

import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from scenewright.core.errors import InputError
from scenewright.core.evaluation.haarpsi import haarpsi_distance
from scenewright.core.evaluation.results import Scores, ViewScore, by_distance
from scenewright.core.scene.captured_path import CapturedPath
from scenewright.core.stages.evaluate import Measure, evaluate
from scenewright.core.stages.render import render
from tests.filming import texture
from tests.test_cli import cli  # noqa: F401
from tests.yard import HELD_OUT, facing_the_wall, slab, store_splats, yard

pytest_plugins = ["tests.yard"]


@pytest.fixture
def blemished(yard_project):
    """The farther held-out view has a white patch right before it."""
    store_splats(yard_project, yard(slab((7, 2.5, 1), (7, 3.5, 2), colour=[1, 1, 1])))
    return yard_project


def test_scores_fall_where_the_blemish_is_and_the_page_shows_it(cli, blemished, tmp_path):  # noqa: F811
    result = cli("evaluate", blemished, "-o", tmp_path / "scores.html", "--json")
    worst, best = result["views"]
    assert [worst["name"], best["name"]] == ["aside/2.png", "aside/1.png"]
    assert [view["distance"] for view in (best, worst)] == pytest.approx(list(HELD_OUT.values()), abs=1e-6)
    assert worst["scores"]["ssim"] < best["scores"]["ssim"]
    assert worst["scores"]["perceptual"] > best["scores"]["perceptual"]
    assert [band["scores"] for band in result["by_distance"]] == [best["scores"], worst["scores"]]
    assert (result["unit"], result["measure"]) == ("scene units", "1 - HaarPSI")
    page = (tmp_path / "scores.html").read_text()
    assert page.count("data:image/jpeg") == 6
    assert page.index("<h3>aside/2.png") < page.index("<h3>aside/1.png")


def test_psnr_is_the_independent_scorers_with_and_without_masks(shared, blemished, tmp_path):
    mask = np.zeros((96, 128), np.uint8)
    mask[20:70, :80] = 1
    (tmp_path / "masks/aside").mkdir(parents=True)
    for name in HELD_OUT:
        cv2.imwrite(str(tmp_path / "masks" / name), mask)
    result = evaluate(blemished, masks=tmp_path / "masks")
    render(blemished, tmp_path / "out", holdout=True)
    command = [sys.executable, shared / "tools/score_images.py", tmp_path / "out", blemished.parent / "data/images"]
    for ours, more in (result.scores, []), (result.region, [tmp_path / "masks"]):
        assert ours.psnr == pytest.approx(json.loads(subprocess.check_output(command + more))["psnr"], abs=0.006)


def test_ssim_is_the_textbook_one():
    first = texture(96, 64)
    second = cv2.GaussianBlur(first, (0, 0), 1.2)
    a, b = first / 255, second / 255

    def mean(picture):
        return gaussian_filter(picture, (1.5, 1.5, 0), mode="constant", truncate=3.5)

    spread = mean(a * a + b * b) - mean(a) ** 2 - mean(b) ** 2
    structure = (2 * (mean(a * b) - mean(a) * mean(b)) + 0.03**2) / (spread + 0.03**2)
    expected = np.mean(structure * (2 * mean(a) * mean(b) + 0.01**2) / (mean(a) ** 2 + mean(b) ** 2 + 0.01**2))
    assert Measure.named().score(first, second).ssim == pytest.approx(expected, abs=1e-4)


def test_haarpsi_gives_what_the_piq_library_gives():
    y, x = np.mgrid[:64, :96]
    first = np.dstack([x * y % 251, (7 * x + y**2) % 256, 2 * x]).astype(np.uint8)
    everywhere = np.ones((64, 96), bool)
    assert haarpsi_distance(first, np.roll(first, 1, axis=1), everywhere) == pytest.approx(0.2846, abs=2e-4)
    assert haarpsi_distance(first, first, everywhere) == pytest.approx(0, abs=1e-6)


def test_a_model_is_named_and_never_swapped_for_another(blemished, tmp_path):
    transformers = pytest.importorskip("transformers")
    config = transformers.Dinov2Config(hidden_size=16, num_hidden_layers=1, num_attention_heads=1, image_size=28)
    transformers.Dinov2Model(config).save_pretrained(tmp_path / "tiny")
    result = evaluate(blemished, perceptual=str(tmp_path / "tiny"))
    assert "DINOv2" in result.measure
    assert result.views[0].scores.perceptual > result.views[1].scores.perceptual
    (tmp_path / "tiny/model.safetensors").unlink()
    with pytest.raises(InputError, match="cannot load the perceptual model"):
        evaluate(blemished, perceptual=str(tmp_path / "tiny"))


def test_bad_input_is_named(yard_project, tmp_path):
    (tmp_path / "masks/aside").mkdir(parents=True)
    with pytest.raises(InputError, match="no mask for any"):
        evaluate(yard_project, masks=tmp_path / "masks")
    cv2.imwrite(str(tmp_path / "masks/aside/1.png.png"), np.ones((5, 7), np.uint8))
    with pytest.raises(InputError, match="is 7x5, and its photo is 128x96"):
        evaluate(yard_project, masks=tmp_path / "masks")
    with pytest.raises(InputError, match=r"\.html"):
        evaluate(yard_project, tmp_path / "scores.pdf")
    store_splats(yard_project, yard(), held_out=frozenset())
    with pytest.raises(InputError, match="no photos were held out"):
        evaluate(yard_project)


def test_the_captured_path_joins_neighbours_but_not_cuts_or_folders():
    xs = [0, 1, 2, 3, 13, 14, 15]
    views = [facing_the_wall(x, name=f"a/{x:02}.jpg") for x in xs] + [facing_the_wall(15, 2, "b/0.jpg")]
    points = np.array([[1.5, 0.2, 1.5], [8, 0, 1.5], [15, 1, 1.5], [-2, 0, 1.5]])
    assert CapturedPath(views).distances(points) == pytest.approx([0.2, 5, 1, 2])
    assert CapturedPath(views[:1]).distances(points[3:]) == pytest.approx([2])


def test_views_that_all_lie_on_the_path_share_one_band():
    views = [ViewScore(str(distance), distance, Scores(30, 0.9, 0.1)) for distance in (0.001, 0.002, 0.004)]
    assert [band.views for band in by_distance(views, usual_gap=0.8)] == [3]
    assert len(by_distance(views, usual_gap=0.001)) == 3
