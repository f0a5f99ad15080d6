"""Answers requests from a scene in this process."""

import threading

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.geometry.similarity import nearest_rotation
from scenewright.core.rendering.lens import pinhole_for
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.scene.camera import Camera, View
from scenewright.core.serving.protocol import (
    MAX_PIXELS,
    MAX_SIDE_PX,
    Observation,
    Pose,
    Request,
    SceneInfo,
    TooLarge,
    parsed_request,
)
from scenewright.core.serving.sensors import Sensors

_RIGIDITY = 1e-3
_TIME_SLACK_S = 0.5  # cameras start and stop apart, so a route may run a little past the motion
_MAX_FOCAL_PX, _MAX_COEFFICIENT = 1e6, 1e3


class Simulator(Sensors):
    def __init__(self, renderer: Renderer, info: SceneInfo) -> None:
        self.info, self._renderer, self._drawing = info, renderer, threading.Lock()

    def views_for(self, request: Request) -> dict[str, View]:
        """By sensor. It refuses whatever cannot be drawn, and draws nothing."""
        self._check_moment(request)
        placed = {name: (_sized(camera, request.scale), pose) for name, (camera, pose) in self._placed(request).items()}
        if (pixels := sum(camera.width * camera.height for camera, _ in placed.values())) > MAX_PIXELS:
            raise TooLarge(f"{pixels:,} pixels are over the limit of {MAX_PIXELS:,} for one request; lower the scale")
        return {name: View(*each, time_s=request.time_s, look=request.look) for name, each in placed.items()}

    def observe(self, views: dict[str, View]) -> dict[str, Observation]:
        with self._drawing:
            pictures = {name: self._renderer.render(view) for name, view in views.items()}
        return {name: Observation(each.rgb, each.depth, each.alpha) for name, each in pictures.items()}

    def _ask(self, body: bytes) -> dict[str, Observation]:
        return self.observe(self.views_for(parsed_request(body)))

    def _placed(self, request: Request) -> dict[str, tuple[Camera, Array]]:
        rigs = self.info.rigs
        name = request.rig or next(iter(rigs), "")
        if request.cam_from_world and not request.rig_from_world:
            if not request.camera and name not in rigs:
                raise InputError("give a camera: width, height, fx, fy, cx and cy")
            camera = request.camera or next(iter(rigs[name].sensors.values())).camera
            return {"": (camera, _rigid(request.cam_from_world, "cam_from_world"))}
        if not request.rig_from_world or request.cam_from_world or request.camera:
            raise InputError("give either cam_from_world, with a camera, or rig_from_world")
        if name not in rigs:
            raise InputError(
                f"there is no rig {name}; choose from {', '.join(rigs)}" if rigs else "the scene has no rig"
            )
        pose = _rigid(request.rig_from_world, "rig_from_world")
        return {key: (each.camera, np.array(each.sensor_from_rig) @ pose) for key, each in rigs[name].sensors.items()}

    def _check_moment(self, request: Request) -> None:
        """A scene that stands still is the same at any time."""
        span_s, looks = self.info.time_span_s, self.info.looks
        if (
            request.time_s is not None
            and span_s
            and abs(np.clip(request.time_s, *span_s) - request.time_s) > _TIME_SLACK_S
        ):
            raise InputError(f"time_s must be from {span_s[0]:.3f} to {span_s[1]:.3f}")
        if request.look is not None and not 0 <= request.look <= max(0, len(looks) - 1):
            raise InputError(f"look must be from 0 to {len(looks) - 1}" if looks else "the scene has no looks")


def _rigid(rows: Pose, what: str) -> Array:
    pose = np.eye(4)
    pose[: len(rows)] = rows
    rotation = nearest_rotation(pose[:3, :3])
    if max(np.abs(rotation - pose[:3, :3]).max(), np.abs(pose[3] - (0, 0, 0, 1)).max()) > _RIGIDITY:
        raise InputError(f"{what} must be a rotation and a translation, row by row")
    pose[:3, :3] = rotation
    return pose


def _sized(camera: Camera, scale: float) -> Camera:
    if min(camera.width, camera.height) < 1:
        raise InputError("a camera's width and height must be at least 1")
    if max(camera.width, camera.height) > MAX_SIDE_PX / scale:
        raise TooLarge(f"a picture's sides are limited to {MAX_SIDE_PX:,} pixels")
    focals_fit = all(1 <= focal <= _MAX_FOCAL_PX for focal in (camera.fx, camera.fy))
    if not focals_fit or not all(abs(centre) <= _MAX_FOCAL_PX for centre in (camera.cx, camera.cy)):
        raise InputError(f"fx and fy must be from 1 to {_MAX_FOCAL_PX:g}, and cx and cy within that of 0")
    most = 4 if camera.fisheye else 8
    if len(camera.distortion) > most or not all(abs(term) <= _MAX_COEFFICIENT for term in camera.distortion):
        raise InputError(f"the distortion has at most {most} terms, each within {_MAX_COEFFICIENT:g}")
    camera = camera.scaled(scale)
    with np.errstate(all="ignore"):
        pinhole = pinhole_for(camera)
    if not 1 <= min(pinhole.width, pinhole.height) <= max(pinhole.width, pinhole.height) <= 2 * MAX_SIDE_PX:
        raise InputError("that lens cannot be drawn: its distortion folds the picture, or it looks away from its axis")
    return camera
