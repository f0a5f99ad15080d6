import numpy as np
import pycolmap
import pytest

from scenewright.core.alignment.joint import chain
from scenewright.core.alignment.links import fit_link, shared_cameras
from scenewright.core.alignment.site import Aligner, Choices
from scenewright.core.geometry.similarity import DegenerateFit, fit_similarity, robust_similarity
from scenewright.core.project.alignment_topics import Method
from tests.benchmarks.alignment import similarity_figures
from tests.sites import any_frame, arc, noisy, ring_of_blocks, turn_error_deg


@pytest.mark.parametrize("seed", range(10))
def test_least_squares_agrees_with_pycolmap_and_inverts(seed):
    random = np.random.default_rng(seed)
    source = random.normal(size=(8, 3))
    target = any_frame(random).apply(source) + random.normal(0, 0.1, (8, 3))
    found = fit_similarity(source, target)
    assert np.allclose(found.matrix, pycolmap.estimate_sim3d(source, target).matrix())
    assert np.allclose((found.inverse() @ found).apply(source), source)


def test_rotation_points_beat_centres_and_survive_wrong_cameras():
    figures = similarity_figures(200)
    assert figures["cut"] >= 0.6
    assert figures["two_cameras_deg"]["rotation_points"] < 1.5
    assert figures["straight_path_deg"]["rotation_points"] < 1 < 20 < figures["straight_path_deg"]["centres"]
    assert figures["30_cameras_9_wrong_deg"]["rotation_points"] < 2 * figures["30_cameras_deg"]["rotation_points"]


def test_cameras_wrong_in_only_one_way_are_found_unless_trusted():
    random, (centres, rotations) = np.random.default_rng(0), arc(12)
    seen, turns = noisy(random, centres, rotations, 0.002)
    seen[2], turns[7] = seen[4], turns[9]
    assert np.flatnonzero(~robust_similarity(centres, seen, (rotations, turns)).inliers).tolist() == [2, 7]
    assert robust_similarity(centres, seen, (rotations, turns), trusted=np.arange(12) == 2).inliers[2]


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (np.eye(3)[:2], "too few"),
        (np.ones((5, 3)), "one spot"),
        (np.outer(np.arange(5.0), (1, 2, 3)), "on a line"),
        (np.full((5, 3), np.nan), "not finite"),
    ],
)
def test_degenerate_points_name_the_cause(points, cause):
    with pytest.raises(DegenerateFit, match=cause):
        robust_similarity(points, points)


def test_joint_refinement_closes_a_loop_better_than_chaining():
    errors = []
    for seed in range(8):
        blocks, frames = ring_of_blocks(np.random.default_rng(seed), 10, 30, 6)
        pairs = [(a, a + 1) for a in range(9)] + [(0, 9)]
        common = {(a, b): shared_cameras(blocks[a], blocks[b]) for a, b in pairs}
        links = {pair: fit_link(each, Method.ROTATION_POINTS, np.zeros(6)) for pair, each in common.items()}
        for placed in chain(0, links), Aligner(blocks).align(Choices()).placed:
            site = np.concatenate([placed[index].apply(block.centres) for index, block in enumerate(blocks)])
            true = np.concatenate([f.inverse().apply(block.centres) for f, block in zip(frames, blocks, strict=True)])
            errors.append(np.linalg.norm(fit_similarity(site, true).apply(site) - true, axis=1).mean())
    assert np.mean(errors[1::2]) < 0.6 * np.mean(errors[::2])


def test_toggling_refits_and_too_few_cameras_leave_a_block_unplaced():
    blocks, frames = ring_of_blocks(np.random.default_rng(0), 4, 20, 3)
    aligner = Aligner(blocks[:2])
    two = aligner.align(Choices(cameras={20: False}))
    assert two.residuals[0].used.tolist() == [False, True, True]
    assert turn_error_deg(two.placed[1], frames[0] @ frames[1].inverse()) < 1
    assert "too few: 1" in aligner.align(Choices(cameras={20: False, 21: False})).unplaced[1]
