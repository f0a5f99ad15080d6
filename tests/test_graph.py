import cv2
import numpy as np
import pytest

from scenewright.core.geometry.poses import unit
from scenewright.core.graph.anchoring import anchored
from scenewright.core.graph.detection import BASE_SIGMA, build_octaves
from scenewright.core.graph.features import extract_features
from scenewright.core.graph.matching import match_descriptors, mutual_matches, nearest_on_cpu, nearest_with_torch
from scenewright.core.graph.retrieval import most_alike, pooled_descriptors
from scenewright.core.graph.verification import verify
from scenewright.core.progress import SILENT
from tests.shoot import ARC, picture

SIZE, DIAGONALS = (640, 400), (755, 755)


def descriptors(random, count):
    return (unit(random.random((count, 128)) ** 3) * 512).clip(0, 255).astype(np.uint8)


def on_torch(first, second):
    return nearest_with_torch(first, second, "cpu")


@pytest.mark.parametrize(
    ("nearest", "counts"),
    [(nearest_on_cpu, (2, 2)), (nearest_on_cpu, (63, 5)), (nearest_on_cpu, (65, 16)), (on_torch, (500, 333))],
)
def test_nearest_descriptors_are_those_of_brute_force(counts, nearest):
    random = np.random.default_rng(sum(counts))
    first, second = (descriptors(random, count) for count in counts)
    products, found = first.astype(int) @ second.astype(int).T, nearest(first, second)
    assert np.array_equal(np.column_stack([found.second, found.best]), np.sort(products)[:, -2:])
    assert np.array_equal(products[np.arange(len(first)), found.partner], products.max(axis=1))
    assert np.array_equal(found.best_of_partner, products.max(axis=0))


def test_shortlists_keep_the_matches_of_brute_force():
    first, second = (extract_features(picture(view), SIZE, 3001)[1] for view in (ARC[0], ARC[2]))
    exact = set(map(tuple, mutual_matches(on_torch(first, second)).tolist()))
    found = set(map(tuple, match_descriptors(first, second).tolist()))
    assert len(exact) > 300 and len(found & exact) > 0.98 * len(exact) and len(found) < 1.15 * len(exact)


def test_the_scale_space_is_that_of_opencv():
    grey = picture(ARC[0])[:77, :45, 0].astype(np.float32)
    expected = cv2.GaussianBlur(grey, (9, 9), np.sqrt(BASE_SIGMA**2 - 0.5**2))
    assert np.abs(build_octaves(grey)[0][0] - expected).max() < 1e-3


@pytest.mark.parametrize(("angle_deg", "scale"), [(0, 0.7), (35, 1.0), (-120, 1.3)])
def test_features_follow_a_known_homography(angle_deg, scale):
    homography = np.vstack([cv2.getRotationMatrix2D((320, 200), angle_deg, scale), [1e-4, 0, 1]])
    images = picture(ARC[0]), cv2.warpPerspective(picture(ARC[0]), homography, SIZE, flags=cv2.INTER_CUBIC)
    (first, ours), (second, theirs) = (extract_features(image, SIZE, 2000) for image in images)
    inliers = verify(match_descriptors(ours, theirs), first.pixels, second.pixels, DIAGONALS).inliers
    expected = cv2.perspectiveTransform(first.pixels[None, inliers[:, 0]] - 0.5, homography)[0] + 0.5
    assert len(inliers) > 300
    assert np.median(np.linalg.norm(expected - second.pixels[inliers[:, 1]], axis=1)) < 0.35


def test_chance_matches_and_date_stamps_do_not_verify():
    random = np.random.default_rng(0)
    first, second = random.random((2, 400, 2)) * SIZE
    indices = np.arange(400).repeat(2).reshape(-1, 2)
    assert not verify(indices, first, second, DIAGONALS).verified
    stamp = first * (0.3, 0.03)
    assert not verify(indices, stamp, stamp + random.normal(0, 0.2, stamp.shape), DIAGONALS).verified


def test_retrieval_finds_a_neighbouring_view():
    described = [extract_features(picture(view), SIZE, 1000)[1] for view in ARC]
    best = most_alike(pooled_descriptors(described, SILENT), 3)[:, 0]
    assert (np.abs(best - np.arange(len(ARC))) == 1).all()


def test_dense_matches_are_anchored_to_the_keypoints_that_they_carry():
    random = np.random.default_rng(0)

    def warp(pixels):
        return pixels @ [[0.8, 0.3], [-0.2, 0.9]] + 1e-4 * pixels**2 + 20

    dense, keypoints = random.random((3000, 2)) * (320, 400), random.random((400, 2)) * SIZE
    order = random.permutation(400)
    found = anchored(np.hstack([dense, warp(dense)]), keypoints, warp(keypoints)[order], DIAGONALS)
    assert np.array_equal(found[:, 0], order[found[:, 1]])
    assert set(np.flatnonzero(keypoints[:, 0] < 315)) <= set(found[:, 0])
    assert keypoints[found[:, 0], 0].max() < 340
