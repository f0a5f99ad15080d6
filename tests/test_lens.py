"""Lens handling against COLMAP's own camera models."""

import numpy as np
import pycolmap
import pytest

from scenewright.core.formats.colmap import plain_camera
from scenewright.core.rendering.lens import distort, pinhole_for, undistort
from tests.reference import psnr

LENSES = {
    "SIMPLE_RADIAL": [200, 121, 78, -0.15],
    "RADIAL": [200, 121, 78, 0.2, -0.05],
    "OPENCV": [200, 190, 121, 78, -0.2, 0.05, 0.004, -0.003],
    "FULL_OPENCV": [200, 190, 121, 78, -0.1, 0.02, 0.002, 0.001, 0.01, 0.05, 0.01, 0.0],
    "OPENCV_FISHEYE": [170, 170, 121, 78, 0.03, -0.01, 0, 0],
    "SIMPLE_RADIAL_FISHEYE": [170, 121, 78, 0.05],
}


def photograph(camera):
    """A pattern painted on the plane z = 1, as COLMAP says that `camera` sees it."""
    pixels = np.mgrid[: camera.height, : camera.width][::-1].reshape(2, -1).T + 0.5
    x, y = camera.cam_from_img(pixels).T
    pattern = 127 + 120 * np.stack([np.sin(25 * x), np.sin(25 * y), np.sin(15 * (x + y))], axis=1)
    return pattern.round().astype(np.uint8).reshape(camera.height, camera.width, 3)


@pytest.mark.parametrize("model", LENSES)
def test_undistorting_and_distorting_match_colmap(model):
    lens = pycolmap.Camera(model=model, width=240, height=160, params=LENSES[model])
    camera = plain_camera(lens)
    pinhole = pinhole_for(camera)
    parameters = [pinhole.fx, pinhole.fy, pinhole.cx, pinhole.cy]
    ideal = photograph(pycolmap.Camera(model="PINHOLE", width=pinhole.width, height=pinhole.height, params=parameters))

    undistorted = undistort(photograph(lens), camera)
    covered = undistorted[..., 3] > 0
    assert 0.7 < covered.mean() < 1
    assert psnr(undistorted[covered][:, :3], ideal[covered], 255) > 44
    assert psnr(distort(ideal, camera), photograph(lens), 255) > 44
