"""The synthetic campus against what is known about it by construction."""

from itertools import pairwise

import cv2
import numpy as np
import pytest

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import look_at
from scenewright.core.scene.camera import Camera, View
from scenewright.core.synthetic.campus import UP, Campus
from scenewright.core.synthetic.paths import aerial_path, ground_path, rising_path

CAMERA = Camera.from_fov(640, 400, 50)
SMALL = CAMERA.scaled(0.1)


@pytest.fixture(scope="module")
def campus() -> Campus:
    return Campus()


def pixel_centres(camera: Camera) -> Array:
    rows, columns = np.mgrid[: camera.height, : camera.width]
    return np.column_stack([columns.ravel(), rows.ravel()]) + 0.5


def test_render_gives_colour_and_depth_with_the_sky_at_infinity(campus: Campus) -> None:
    image, depth = campus.render(ground_path(CAMERA, 1)[0])
    assert (image.shape, image.dtype) == ((400, 640, 3), np.uint8)
    assert (depth.shape, depth.dtype) == ((400, 640), np.float32)
    assert np.isposinf(depth[0, 0]) and image[0, 0, 2] > 200
    assert np.isfinite(depth[-100:]).all() and depth.min() > 0


def test_ground_depth_is_that_of_the_plane(campus: Campus) -> None:
    camera = Camera(97, 61, 150, 170, 40.2, 33.7)
    view = View(camera, look_at(np.array([0, -33, 1.7]), np.array([3, -31, 0]), UP))
    points = view.unproject(pixel_centres(camera), campus.render(view)[1].ravel())
    assert np.abs(points[:, 2]).max() < 1e-5


@pytest.mark.parametrize("views", [ground_path(CAMERA, 36)[3:5], aerial_path(CAMERA, 28)[:2]], ids=["ground", "aerial"])
def test_views_agree_on_depth_and_colour(campus: Campus, views: list[View]) -> None:
    (image, depth), (other_image, other_depth) = map(campus.render, views)
    solid = np.isfinite(depth)
    pixels, depths = views[1].project(views[0].unproject(pixel_centres(CAMERA)[solid.ravel()], depth[solid]))
    inside = views[1].contains(pixels, depths)
    columns, rows = pixels[inside].astype(int).T
    unoccluded = np.abs(other_depth[rows, columns] / depths[inside] - 1) < 0.01
    assert unoccluded.mean() > 0.7
    error = np.abs(other_image[rows, columns].astype(int) - image[solid][inside])
    assert np.median(error[unoccluded]) <= 3


def test_front_and_back_look_alike_but_the_sides_do_not(campus: Campus) -> None:
    def elevation(x: float, y: float) -> Array:
        view = View(Camera.from_fov(160, 80, 16), look_at(np.array([x, y, 6.5]), 6.5 * UP, UP))
        return cv2.cvtColor(campus.render(view)[0], cv2.COLOR_RGB2GRAY).ravel()

    likeness = np.corrcoef([elevation(0, -33), elevation(0, 33), elevation(-33, 0), elevation(33, 0)])
    assert 0.8 < likeness[0, 1] < 0.99
    assert likeness[np.triu_indices(4, 1)][1:].max() < 0.4


def test_the_seed_decides_the_picture(campus: Campus) -> None:
    view = aerial_path(SMALL, 1)[0]
    for first, again in zip(campus.render(view), Campus(0).render(view), strict=True):
        assert np.array_equal(first, again)
    assert not np.array_equal(campus.render(view)[0], Campus(1).render(view)[0])


def test_paths_join_up_and_keep_clear_of_things(campus: Campus) -> None:
    ground, rising, aerial = ground_path(SMALL, 36), rising_path(SMALL, 8), aerial_path(SMALL, 28)
    assert [ground[0].name, rising[7].name, aerial[27].name] == [
        "ground/0000.jpg",
        "rising/0007.jpg",
        "aerial/0027.jpg",
    ]
    views = [*ground, *rising, *aerial, aerial[0]]
    steps = [np.linalg.norm(after.centre - before.centre) for before, after in pairwise(views)]
    assert min(steps) > 1 and max(steps) < 11
    assert min(campus.render(view)[1].min() for view in views) > 4


def test_a_distorted_camera_is_refused(campus: Campus) -> None:
    with pytest.raises(ValueError, match="pinhole"):
        campus.render(View(Camera(64, 40, 50, 50, 32, 20, distortion=(0.1,)), np.eye(4)))
