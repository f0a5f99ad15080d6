"""The scaffold as data, its two implementations of blending, and the geometry of tracks."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation
from scipy.special import expit

from scenewright.core.dynamic.carrier import Carrier
from scenewright.core.dynamic.scaffold import bound, fitted_paths, neighbours_of
from scenewright.core.dynamic.scaffold_losses import disorder, strain
from scenewright.core.dynamic.triangulation import agreeing, sampson_px, triangulated
from scenewright.core.geometry.poses import look_at
from scenewright.core.geometry.similarity import Similarity
from scenewright.core.rendering.motion import ABSENT_LOGIT, carried
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.motion import Motion
from scenewright.core.scene.splat_transform import transformed
from scenewright.core.scene.splats import Splats
from scenewright.core.training.parts import Shot
from scenewright.core.training.steering import COLUMNS, Attributes

CAMERA = Camera.from_fov(320, 180, 45)
VIEWS = [
    View(CAMERA, look_at(np.array([x, -4.0, z]), np.zeros(3), np.eye(3)[2])) for x, z in ((-2, 0), (0, 2), (2, -1))
]
NODES, LIFE, STATIC, MOVING = 6, 5, 10, 40


def scaffolded(seed):
    """Two generations that overlap, over seven frames, in random motion."""
    random = np.random.default_rng(seed)
    splats = Splats(random.normal(size=(STATIC + MOVING, 14)).astype(np.float32))
    anchors, weights = random.normal(size=(2 * NODES, 3)), random.random((MOVING, 4))
    turns = Rotation.from_rotvec(random.normal(0, 0.4, (2 * NODES * LIFE, 3))).as_quat(scalar_first=True)
    motion = Motion(
        1 + np.arange(7) / 10,
        np.repeat(np.int32([0, 2]), NODES),
        np.float32(anchors),
        np.float32(anchors[:, None] + random.normal(0, 0.3, (2 * NODES, LIFE, 3))),
        np.float32(turns.reshape(-1, LIFE, 4)),
        np.repeat(np.float32([[1, 1, 1, 1, 0], [0, 1, 1, 1, 1]]), NODES, axis=0),
        np.zeros((0, 2), np.int32),
        np.sort(random.permutation(len(splats))[:MOVING]).astype(np.int32),
        np.int32(random.integers(NODES, size=(MOVING, 4)) + NODES * random.integers(2, size=(MOVING, 1))),
        np.float32(weights / weights.sum(axis=1, keepdims=True)),
    )
    return splats, motion


def shapes(splats):
    axes = Rotation.from_quat(splats.quaternions, scalar_first=True).as_matrix() * np.exp(splats.log_scales)[:, None]
    return axes @ axes.mT


def test_nodes_that_move_as_one_carry_splats_rigidly():
    (splats, motion), turn = scaffolded(0), Rotation.from_rotvec([0.3, -1.1, 0.5])
    signs = np.where(np.arange(2 * NODES) % 2, 1, -1)[:, None, None]  # q and -q are one rotation
    motion = replace(
        motion,
        positions=np.float32(np.repeat(turn.apply(motion.anchors)[:, None] + 2, LIFE, axis=1)),
        rotations=np.float32(signs * np.tile(turn.as_quat(scalar_first=True), (1, LIFE, 1))),
    )
    later, expected = carried(splats, motion, 1.3), transformed(splats, turn.as_matrix(), 2.0)
    np.testing.assert_allclose(later.positions[motion.moving], expected.positions[motion.moving], atol=1e-4)
    np.testing.assert_allclose(shapes(later)[motion.moving], shapes(expected)[motion.moving], atol=1e-2)
    np.testing.assert_array_equal(np.delete(later.table, motion.moving, 0), np.delete(splats.table, motion.moving, 0))


def test_generations_fade_in_and_out():
    splats, motion = scaffolded(1)
    young = motion.moving[motion.bindings[:, 0] >= NODES]
    assert (carried(splats, motion, 0.0).logit_opacities[young] == ABSENT_LOGIT).all()
    half = expit(carried(splats, motion, 1.25).logit_opacities[young])
    np.testing.assert_allclose(half, expit(splats.logit_opacities[young]) / 2, atol=1e-5)


def test_paths_are_smooth_and_steady_motion_stays_steady():
    motion = scaffolded(2)[1]
    before, at, after = (motion.nodes_at(1.2 + offset_s)[0][:NODES] for offset_s in (-1e-4, 0, 1e-4))
    np.testing.assert_allclose(at, motion.positions[:NODES, 2], atol=1e-5)
    assert np.abs(after - 2 * at + before).max() < 0.05 * np.abs(after - at).max()
    steady = replace(motion, positions=np.float32(motion.anchors[:, None] + np.arange(LIFE)[:, None]))
    for age in (0.3, 1.5, 3.8):
        np.testing.assert_allclose(steady.nodes_at(1 + age / 10)[0][:NODES], motion.anchors[:NODES] + age, atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_moving_a_scene_or_picking_rows_commutes_with_time(seed):
    (splats, motion), random = scaffolded(seed), np.random.default_rng(seed)
    similarity = Similarity(2.5, Rotation.random(rng=random).as_matrix(), random.normal(size=3))
    later, move = carried(splats, motion, 1.3), (similarity.matrix[:, :3], similarity.translation)
    moved = carried(transformed(splats, *move), motion.moved(similarity), 1.3)
    np.testing.assert_allclose(moved.positions, transformed(later, *move).positions, atol=1e-3)
    for rows in (random.integers(len(splats), size=70), random.random(len(splats)) < 0.5):
        np.testing.assert_array_equal(
            carried(Splats(splats.table[rows]), motion.rows(rows), 1.3).table, later.table[rows]
        )


@pytest.mark.parametrize("time_s", [0.5, 1.04, 1.27, 1.3, 1.55, 9.0])
def test_training_and_playback_pose_splats_alike(time_s):
    splats, motion = scaffolded(3)
    attributes = Attributes(lambda columns: torch.tensor(splats.table[:, columns]))
    Carrier(motion, "cpu").pose(attributes, Shot(replace(VIEWS[0], time_s=time_s), 0.0, 0))
    posed = Splats(np.hstack([attributes[name].detach().numpy() for name in COLUMNS]))
    played = carried(splats, motion, time_s)
    shown = played.logit_opacities > ABSENT_LOGIT
    np.testing.assert_allclose(expit(posed.logit_opacities), expit(played.logit_opacities), atol=1e-5)
    np.testing.assert_allclose(posed.positions[shown], played.positions[shown], atol=1e-4)
    np.testing.assert_allclose(shapes(posed)[shown], shapes(played)[shown], atol=1e-2)


def observed(count):
    points = np.random.default_rng(0).uniform(-1, 1, (count, 3))
    return points, np.stack([view.project(points)[0] for view in VIEWS], axis=1)


def test_sampson_error_agrees_with_opencv():
    pixels = observed(30)[1]
    fundamental = cv2.findFundamentalMat(pixels[:, 0], pixels[:, 1], cv2.FM_8POINT)[0]
    noisy = pixels[:, :2] + np.random.default_rng(1).normal(0, 2, (30, 2, 2))
    expected = [cv2.sampsonDistance(np.append(a, 1), np.append(b, 1), fundamental) ** 0.5 for a, b in noisy]
    np.testing.assert_allclose(sampson_px(*VIEWS[:2], noisy[:, 0], noisy[:, 1]), expected, atol=1e-2)


def test_the_filter_hides_the_stray_observation_and_the_rest_are_triangulated():
    points, pixels = observed(4)
    pixels[1:, 0, 1] += 12
    seen = np.array([[1, 1, 1], [1, 1, 1], [1, 0, 1], [1, 0, 0]], bool)
    kept = agreeing(VIEWS, pixels, seen, 1.0)
    assert kept.astype(int).tolist() == [[1, 1, 1], [0, 1, 1], [0, 0, 0], [1, 0, 0]]
    found, targets, slack = triangulated(VIEWS, pixels, kept)
    np.testing.assert_allclose(found[:2], points[:2], atol=1e-6)
    assert np.isnan(found[2:]).all() and np.isnan(targets[2]).all()
    np.testing.assert_allclose(VIEWS[0].project(targets[3:] + slack[3:])[0], pixels[3:, 0], atol=1e-6)


def test_lost_and_wrong_tracks_are_carried_by_their_neighbours():
    random = np.random.default_rng(0)
    anchors, turns = random.uniform(-1, 1, (150, 3)), Rotation.from_rotvec(np.outer(np.arange(-2, 3), [0, 0.08, 0.05]))
    true = np.einsum("wij,mj->mwi", turns.as_matrix(), anchors) + np.outer(np.arange(-2, 3), [0.2, 0, 0])
    targets = true.copy()
    targets[:50], targets[50:58, [0, 1, 3, 4]] = np.nan, 1.5 + targets[50:58, [0, 1, 3, 4]]
    positions, rotations = fitted_paths(anchors, neighbours_of(anchors, 0.35), targets, 0 * true, 2, 0.35)
    misses = np.linalg.norm(positions - true, axis=2)[:58, [0, 4]]  # after moving by 0.4
    assert misses.mean() < 0.05 and misses.max() < 0.2
    errors = Rotation.from_quat(rotations[:, 4], scalar_first=True) * turns[4].inv()
    assert np.median(errors.magnitude()) < 0.05


def test_binding_copes_with_fewer_nodes_than_it_wants():
    nodes, weights = bound(np.array([[0.1, 0, 0]]), np.array([[0.0, 0, 0], [1, 0, 0]]), 0.5)
    assert nodes.max() == 1 and weights.sum() == pytest.approx(1) and weights[0, 0] > 0.9


def test_strain_ignores_rigid_motion_and_depth_order_ignores_scale():
    anchors, turn = np.random.default_rng(0).normal(size=(5, 3)), Rotation.from_rotvec([1, 0.2, 0])
    edges, turns = (
        torch.tensor([[0, 1, 2], [3, 4, 0]]),
        torch.tensor(turn.as_quat(scalar_first=True))[:, None].expand(4, 5),
    )
    still, turned = torch.tensor(anchors.T), torch.tensor(turn.apply(anchors).T + 3)
    at_rest = strain(still, still, torch.eye(4).double()[:, :1].expand(4, 5), edges)
    torch.testing.assert_close(strain(still, turned, turns, edges), at_rest)
    assert (strain(still, 1.5 * turned, turns, edges) > 2 * at_rest).all()
    depths = torch.tensor([1.0, 3, 2, 5])
    assert disorder(7 * depths**2 + 1, depths) == 0 and disorder(1 / depths, depths) > 0.9
