"""A project that needs no training: a yard made of splats, driven through by a stereo pair. Metres; z is up.

Test modules both import it and load it as a plugin, hence: PYTEST_DONT_REWRITE
"""

import shutil
from dataclasses import replace

import av
import cv2
import numpy as np
import pycolmap
import pytest

from scenewright.core.formats.images import write_image
from scenewright.core.formats.splats.files import write_splats
from scenewright.core.geometry.poses import look_at
from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import write_splat_scene
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.motion import Motion
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.loading import load_calibration
from scenewright.core.stages.summaries import TrainingSummary

UP = np.array([0.0, 0.0, 1.0])
CAMERA = Camera.from_fov(128, 96, 60)
WALL_X, BASELINE_M, EYE_M = 20.0, 0.5, 1.5
HELD_OUT = {"aside/1.png": 0.5, "aside/2.png": 3.0}
"""Metres to the left of the left camera's path."""


def slab(low, high, spacing=0.25, colour=None):
    axes = (np.arange(a, b + spacing / 2, spacing) for a, b in zip(low, high, strict=True))
    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3)
    colours = 0.5 + 0.4 * np.sin(points @ [[1.1, 2.3, 0.7], [1.9, 0.6, 2.9], [2.2, 1.4, 0.9]])
    splats = Splats.spheres(points, np.full(len(points), 0.7 * spacing), np.array(colour or colours), 0.99)
    splats.log_scales[:, np.equal(low, high)] -= 3
    return splats.table


def yard(*more):
    walls = [slab((-2, y, 0), (WALL_X, y, 5)) for y in (-6, 6)] + [slab((WALL_X, -6, 0), (WALL_X, 6, 9))]
    return Splats(np.vstack([slab((-2, -6, 0), (WALL_X, 6, 0)), *walls, *more]))


def facing_the_wall(x, y=0.0, name="", z=EYE_M):
    return View(CAMERA, look_at(np.array([x, y, z]), np.array([x + 1, y, z]), UP), name)


def yard_views():
    aside = [facing_the_wall(4.5, y, name) for name, y in HELD_OUT.items()]
    sides = {"left": 0.0, "right": -BASELINE_M}
    return aside + [facing_the_wall(x, y, f"{side}/{x:02}.png") for side, y in sides.items() for x in range(13)]


def write_poses(folder, views):
    model, camera = pycolmap.Reconstruction(), views[0].camera
    parameters = [camera.fx, camera.fy, camera.cx, camera.cy]
    model.add_camera_with_trivial_rig(
        pycolmap.Camera(camera_id=1, model="PINHOLE", width=camera.width, height=camera.height, params=parameters)
    )
    for number, view in enumerate(views, 1):
        image = pycolmap.Image(name=view.name, camera_id=1, image_id=number)
        model.add_image_with_trivial_frame(image, pycolmap.Rigid3d(view.cam_from_world[:3]))
    (folder / "sparse/0").mkdir(parents=True, exist_ok=True)
    model.write(folder / "sparse/0")


def store_splats(path, splats, **parts):
    """As if they had been trained."""
    project = Project.open(path)
    views = load_calibration(project).models[0].views
    summary = TrainingSummary("cpu", project.calibration()[0].folder, len(views), len(splats), 0, 0, None, None)
    with project.trained.publishing(project.training_inputs(), None, summary) as folder:
        write_splat_scene(folder, replace(SplatScene(splats, UP, views, frozenset(HELD_OUT)), **parts))


def write_yard(folder):
    renderer = Renderer(yard())
    for view in yard_views():
        write_image(folder / "data/images" / view.name, renderer.render(view).rgb)
    write_poses(folder / "data", yard_views())
    import_inputs(folder / "project", [folder / "data"])
    store_splats(folder / "project", yard())
    return folder


def shows(frame, bgr):
    """Whether a video's frame is nearly as like a picture as halved chroma lets it be."""
    best = av.VideoFrame.from_ndarray(bgr, "bgr24").reformat(format="yuv420p").to_ndarray(format="bgr24")
    return cv2.PSNR(frame.to_ndarray(format="bgr24"), bgr) > cv2.PSNR(best, bgr) - 2


def sliding_last(splats, count, shift, seconds=2.0):
    """Motion that carries the last `count` splats by `shift`, at a steady speed."""
    times_s, rows = np.linspace(0, seconds, 9), np.arange(len(splats) - count, len(splats), dtype=np.int32)
    return Motion(
        times_s,
        np.zeros(1, np.int32),
        np.zeros((1, 3), np.float32),
        np.outer(times_s / seconds, shift)[None].astype(np.float32),
        np.tile(np.float32([1, 0, 0, 0]), (1, 9, 1)),
        np.ones((1, 9), np.float32),
        np.zeros((0, 2), np.int32),
        rows,
        np.zeros((count, 4), np.int32),
        np.full((count, 4), 0.25, np.float32),
    )


@pytest.fixture(scope="session")
def pristine_yard(tmp_path_factory):
    return write_yard(tmp_path_factory.mktemp("yard"))


@pytest.fixture
def yard_project(pristine_yard, tmp_path):
    return shutil.copytree(pristine_yard, tmp_path / "cour é") / "project"


@pytest.fixture
def yard_file(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "user data"))
    write_splats(tmp_path / "yard.ply", SplatScene(yard(), UP))
    return tmp_path / "yard.ply"
