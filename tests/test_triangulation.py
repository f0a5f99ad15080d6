from itertools import combinations

import numpy as np
import pytest

from scenewright.core.calibration.match_table import MatchTable
from scenewright.core.calibration.thinning import sampled
from scenewright.core.calibration.triangulation import Rays, track_points, triangulate
from scenewright.core.geometry.poses import unit
from scenewright.core.scene.matches import Keypoints, Matches, MatchGraph

PHOTOS, POINTS = 30, 4000


@pytest.fixture(scope="module")
def scene():
    """Keypoint n of every photo sees point n."""
    random = np.random.default_rng(0)
    points, centres = random.normal((0, 0, 10), 1, (POINTS, 3)), np.outer(np.linspace(-4, 4, PHOTOS), (1, 0, 0))
    directions = unit(unit(points - centres[:, None]) + random.normal(0, 2e-4, (PHOTOS, POINTS, 3))).reshape(-1, 3)
    same = Matches(np.arange(POINTS).repeat(2).reshape(-1, 2), np.ones(POINTS, bool), np.eye(3))
    keypoints = [Keypoints(np.zeros((POINTS, 2)), np.zeros((POINTS, 3)))] * PHOTOS
    table = MatchTable(MatchGraph(keypoints, {(a, b): same for a, b in combinations(range(PHOTOS), 2) if b - a < 3}))
    return points, Rays(directions, table.photo_of, centres, np.full(PHOTOS, 2e-3)), table


def test_false_matches_merge_no_tracks(scene):
    points, rays, table = scene
    false = np.random.default_rng(1).integers(0, PHOTOS * POINTS, (20_000, 2))
    found = triangulate(rays, np.concatenate([false, table.ends]))
    lengths, seen = np.diff(found.starts), found.keypoints % POINTS
    assert len(np.unique(found.keypoints)) == len(found.keypoints)
    assert np.mean(seen == np.repeat(seen[found.starts[1:] - 1], lengths)) > 0.99
    whole = lengths == PHOTOS
    assert whole.sum() > 0.95 * POINTS
    assert np.median(np.linalg.norm(found.positions - points[seen[found.starts[:-1]]], axis=1)[whole]) < 0.002


def test_rays_from_one_spot_give_no_points(scene):
    _, rays, table = scene
    still = rays._replace(directions=np.tile(rays.directions[:POINTS], (PHOTOS, 1)), centres=0 * rays.centres)
    assert not len(triangulate(still, table.ends).positions)
    assert np.isnan(track_points(still, table.tracks())).all()


def test_each_track_gets_its_point(scene):
    points, rays, table = scene
    assert track_points(rays, table.tracks()) == pytest.approx(np.tile(points, (PHOTOS, 1)), abs=0.02)


def test_a_sample_has_short_tracks_with_long_baselines_in_every_photo(scene):
    _, rays, table = scene
    sample = sampled(triangulate(rays, table.ends), table)
    photos = table.photo_of[sample.keypoints]
    assert np.diff(sample.starts).max() <= 11 and 1000 < np.bincount(photos).min() <= np.bincount(photos).max() < 1700
    assert (photos[sample.starts[1:] - 1] - photos[sample.starts[:-1]]).min() > 20
