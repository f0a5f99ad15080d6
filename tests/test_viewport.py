"""The viewport's two surfaces against the plain-torch reference, and its camera."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtGui import QImage

from scenewright.core.formats.splats.tree.reader import SplatTree
from scenewright.core.formats.splats.tree.writer import write_tree
from scenewright.core.geometry.poses import look_at, unit
from scenewright.core.rendering import flying
from scenewright.core.rendering.picture import DEPTH_COLOURS, Picture
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.looks import Looks
from scenewright.core.scene.model import DEFAULT_UP as UP
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.widgets.state.overlays import Marks
from scenewright.widgets.viewport.frame import Frame
from scenewright.widgets.viewport.navigation import Navigator
from scenewright.widgets.viewport.surfaces import make_surface
from tests import reference
from tests.sliding import TINTS, Sliding


@pytest.fixture(params=["opengl", "cpu"])
def draw(request, qtbot, monkeypatch):
    monkeypatch.setenv("SCENEWRIGHT_VIEWPORT", request.param)
    shown = []
    surface = make_surface(shown.append, pytest.fail)
    qtbot.addWidget(surface.widget)

    def draw(frame):
        surface.widget.setFixedSize(frame.view.camera.width, frame.view.camera.height)
        surface.widget.show()
        surface.show_frame(frame)
        qtbot.waitUntil(lambda: frame in shown, timeout=30_000)
        image = surface.picture().convertToFormat(QImage.Format.Format_RGBA8888)
        return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]

    return draw


def test_the_picture_matches_the_reference_as_scene_and_size_change(draw):
    for degree, size in (3, (160, 100)), (0, (120, 120)), (2, (90, 140)), (1, (160, 100)):
        splats, view = reference.random_scene(degree, count=400, degree=degree, size=size)
        true = Picture(reference.render(splats, view)).rgb
        assert true.std() > 30
        assert reference.psnr(draw(Frame(view, SplatScene(splats, UP), [])), true, 255) > 50


def test_time_look_and_sky_show_in_any_order_and_between_two_scenes(draw):
    sliding = Sliding(count=300)
    still = SplatScene(reference.random_scene(1, count=40, degree=0, size=(160, 100))[0], UP)
    for time_s, look in (0.11, 0.0), (0.21, 0.0), (0.21, 1.5), (0.79, 2.0), (0.3, 0.4), (0.01, 0.4):
        view = replace(sliding.view, time_s=time_s, look=look)
        assert reference.psnr(draw(Frame(view, sliding.scene, [])), sliding.picture(time_s, look), 255) > 48
        if look == 1.5:
            true = Picture(reference.render(still.splats, view)).rgb
            assert reference.psnr(draw(Frame(view, still, [])), true, 255) > 50


def test_a_tree_streams_to_the_whole_scenes_picture_as_camera_and_look_change(draw, tmp_path):
    splats, view = reference.random_scene(2, count=3000, degree=2, size=(96, 64))
    splats.log_scales[:] -= 1
    features = np.random.default_rng(0).normal(size=(len(splats), 3, 3)).astype(np.float32)
    scene = SplatScene(splats, UP, looks=Looks(("a", "b", "c"), TINTS, features))
    write_tree(tmp_path / "a.lod.h5", scene)
    tree, navigator = SplatTree(tmp_path / "a.lod.h5"), Navigator()
    navigator.go_to(view, splats.positions)
    for turn, look in (0, 1.0), (1.0, 1.0), (-0.8, 1.6), (0, 0.0), (np.pi, 0.0):
        navigator.look_around(turn, 0)
        view = replace(navigator.view(96, 64), look=look)
        true = Renderer(scene).render(view).rgb
        assert reference.psnr(draw(Frame(view, tree.outline, [], tree=tree, budget=10_000)), true, 255) > 40


def test_the_depth_view_matches_the_reference(draw):
    splats, view = reference.random_scene(0, count=400, size=(160, 100))
    true = Picture(reference.render(splats, view))
    shades = DEPTH_COLOURS[(1023 * true.depth / (true.depth + 3)).astype(int)] * true.alpha[..., None]
    assert reference.psnr(draw(Frame(view, SplatScene(splats, UP), [], depth_unit=3.0)), 255 * shades, 255) > 40


def test_marks_land_where_they_project_even_from_behind_the_camera(draw):
    view = View(Camera(100, 80, 50, 50, 50, 40), np.eye(4))
    line = Marks("#ff0000", np.array([[[1.0, 0.01, 5], [1.0, 0.01, -5]]]), width_px=2)
    dot = Marks("", points=np.array([[-1.0, -1, 2], [0, 0, -1]]), point_colours=np.array([[0, 255, 0]] * 2), width_px=2)
    picture = draw(Frame(view, None, [line, dot])).astype(int)
    red, green = np.argwhere(picture[..., 0] > 128), np.argwhere(picture[..., 1] > 128)
    np.testing.assert_allclose(green.mean(axis=0) + 0.5, [15, 25], atol=0.6)
    np.testing.assert_allclose([red[:, 1].min(), red[:, 1].max(), red[:, 0].mean() + 0.5], [60, 99, 40], atol=2)


def test_moving_frames_coarsen_when_late_and_stay_close_to_exact(monkeypatch):
    splats, view = reference.random_scene(0, count=3000, size=(640, 360))
    renderer = flying.FlyingRenderer()
    renderer.show(SplatScene(splats, UP))
    exact, is_exact = renderer.draw(view, moving=False)
    monkeypatch.setattr(flying, "_FRAME_S", 1e-9)
    frames = [renderer.draw(view, moving=True) for _ in range(4)]
    assert is_exact
    assert not frames[-1][1]
    assert 25 < reference.psnr(frames[-1][0][..., :3], exact[..., :3], 255) < 60
    np.testing.assert_array_equal(renderer.draw(view, moving=False)[0], exact)


angles = st.floats(-4, 4)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 1000), st.lists(st.tuples(angles, angles), min_size=1, max_size=6))
def test_orbiting_keeps_the_pivot_and_the_horizon(seed, drags):
    up, centre = np.random.default_rng(seed).normal(size=(2, 3))
    navigator = Navigator()
    navigator.up = unit(up)
    start = View(
        Camera.from_fov(9, 9, 50), look_at(centre, centre - up if seed % 5 == 0 else np.zeros(3), navigator.up)
    )
    navigator.go_to(start, np.zeros((1, 3)))
    pivot = navigator.pivot
    for drag in drags:
        navigator.orbit(*drag)
    np.testing.assert_allclose(navigator.pivot, pivot, atol=1e-9)
    np.testing.assert_allclose(navigator.rotation @ navigator.rotation.T, np.eye(3), atol=1e-9)
    assert np.linalg.det(navigator.rotation) > 0
    assert abs(navigator.rotation[0] @ navigator.up) < 1e-9
    assert navigator.rotation[1] @ navigator.up < 0


def test_dragging_right_turns_the_view_to_the_right():
    navigator = Navigator()
    right = navigator.rotation[0]
    navigator.look_around(0.1, 0)
    assert navigator.rotation[2] @ right == pytest.approx(np.sin(0.1))


def test_a_photo_fills_the_viewport_with_its_own_perspective():
    photo = Camera(300, 200, 250, 260, 140, 105)
    corners = View(photo, np.eye(4)).unproject(np.array([[0.0, 0], [300, 200]]), np.ones(2))
    view = replace(Navigator().view(1000, 400, photo), cam_from_world=np.eye(4))
    np.testing.assert_allclose(view.project(corners)[0], [[200, 0], [800, 400]], atol=1e-9)
