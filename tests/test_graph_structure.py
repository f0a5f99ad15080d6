from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.transform import Rotation

from scenewright.core.geometry.poses import pose_at
from scenewright.core.graph.layout import plan_layout, ring_layout, spring_layout
from scenewright.core.graph.movement import movement_between
from scenewright.core.graph.structure import WEAK_INLIERS, strongest_forest, structure_of
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.model import DEFAULT_UP, Model


def parts(count, edges):
    return connected_components(coo_array((np.ones(len(edges)), tuple(edges.T)), (count, count)), directed=False)[1]


@pytest.mark.parametrize("seed", range(12))
def test_bridges_and_weak_links_agree_with_brute_force(seed):
    random, count = np.random.default_rng(seed), 30
    pairs = np.unique(np.sort(random.integers(0, count, (6 * seed, 2)), axis=1), axis=0)
    pairs = pairs[pairs[:, 0] < pairs[:, 1]]
    inliers, in_use = 15 + random.permutation(100)[: len(pairs)], random.random(len(pairs)) < 0.9
    bridges, weak = {}, set()
    for row in np.flatnonzero(in_use):
        without = parts(count, pairs[in_use & (np.arange(len(pairs)) != row)])
        stronger, (a, b) = parts(count, pairs[in_use & (inliers > inliers[row])]), pairs[row]
        if without[a] != without[b]:
            bridges[row] = min(np.sum(without == without[a]), np.sum(without == without[b]))
        elif stronger[a] != stronger[b] and inliers[row] < WEAK_INLIERS:
            weak.add(row)
    found = structure_of(count, pairs, inliers, in_use)
    assert {each.row: each.photos for each in found.bridges} == bridges
    assert {each.row for each in found.weak_links} == weak
    assert np.bincount(found.component_of).tolist() == sorted(np.bincount(parts(count, pairs[in_use])), reverse=True)
    tied = inliers // 30 + 1
    best = minimum_spanning_tree(coo_array((-tied, tuple(pairs.T)), (count, count)))
    assert tied[strongest_forest(count, pairs, tied)].sum() == -best.sum()


@pytest.mark.parametrize("count", [40, 600])
def test_springs_lay_a_loop_out_as_a_circle_apart_from_other_components(count):
    loop = np.column_stack([np.arange(count), (np.arange(count) + 1) % count])
    places = spring_layout(count + 3, np.vstack([loop, [count, count + 1]]), np.full(count + 1, 100))
    radii = np.linalg.norm(places - places[:count].mean(axis=0), axis=1)
    assert radii[:count].std() < 0.1 * radii[:count].mean()
    assert radii[count:].min() > radii[:count].max()


def test_the_ring_follows_capture_order_and_the_plan_is_not_mirrored():
    x, y = (ring_layout([np.array([2, 0]), np.array([3, 1])]) - 0.5).T
    assert np.argsort(np.arctan2(x, -y) % (2 * np.pi)).tolist() == [2, 0, 3, 1]
    origin, east, north, unplaced = plan_layout(np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [np.nan] * 3]), np.eye(3)[2])
    assert np.linalg.det([east - origin, north - origin]) < 0  # y runs down the screen
    assert unplaced[1] == 1


def test_movement_ignores_the_frame_and_names_the_cameras_that_moved():
    random, camera = np.random.default_rng(0), Camera.from_fov(640, 400, 50)
    centres, rotations = random.normal(size=(21, 3)), Rotation.random(21, rng=1).as_matrix()
    views = [View(camera, pose_at(centres[n], rotations[n]), f"{n:02}") for n in range(21)]
    after = Model(views, centres, np.zeros((21, 3), np.uint8), DEFAULT_UP)
    turn, folded = Rotation.random(rng=2).as_matrix(), centres.copy()
    folded[:12] += 3 + random.random((12, 3)) * 3
    poses = [pose_at(4 * turn @ folded[n] + 7, rotations[n] @ turn.T) for n in range(20)]
    before = replace(after, views=[View(camera, pose, f"{n:02}") for n, pose in enumerate(poses)])
    movement = movement_between(before, after)
    assert movement.moved == [f"{n:02}" for n in range(12)]
    assert np.allclose([view.centre for view in movement.before.views], folded[:20])
    assert str(movement) == "12 cameras moved, 1 camera joined"
