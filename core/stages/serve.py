"""Image and depth for any pose, in this process or over HTTP."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenewright.core.errors import InputError
from scenewright.core.geometry.poses import pose_at
from scenewright.core.geometry.similarity import nearest_rotation
from scenewright.core.options import Device
from scenewright.core.presenting.ready_made import longest_sequence
from scenewright.core.progress import SILENT, Event, Notice, Reporter
from scenewright.core.project.drives import read_drives
from scenewright.core.project.project import Project
from scenewright.core.rendering.devices import use_gsplat
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.serving.protocol import (
    DEFAULT_HOST,
    DEFAULT_PORT,
    DEFAULT_QUEUE,
    CapturedRig,
    MountedCamera,
    SceneInfo,
    Stop,
)
from scenewright.core.serving.server import MAX_CONNECTIONS, Server
from scenewright.core.serving.simulator import Simulator
from scenewright.core.stages.captured import length_unit, project_at
from scenewright.core.stages.loading import load_scene
from scenewright.core.stages.setup import setup_of

_LONE_CAMERA = "camera"
_POLL_S = 0.1


@dataclass(frozen=True)
class ServeSummary:
    url: str
    requests: int

    def __str__(self) -> str:
        return f"Answered {self.requests:,} requests at {self.url}"


def simulator(source: Path | str, *, device: Device = Device.AUTO, reporter: Reporter = SILENT) -> Simulator:
    """A project or a splat file, ready to be asked for `view` and `rig`."""
    scene, project = load_scene(source), project_at(source)
    info = SceneInfo(
        len(scene.splats),
        scene.up.tolist(),
        length_unit(project, scene),
        (float(scene.motion.times_s[0]), float(scene.motion.times_s[-1])) if scene.motion else None,
        list(scene.looks.names) if scene.looks else [],
        _rigs(project, scene),
    )
    return Simulator(Renderer(scene, use_gsplat(device, reporter)), info)


def serve(
    source: Path | str,
    *,
    host: str = DEFAULT_HOST,
    port: int = DEFAULT_PORT,
    queue: int = DEFAULT_QUEUE,
    device: Device = Device.AUTO,
    reporter: Reporter = SILENT,
) -> ServeSummary:
    """Answer requests until `reporter` says to stop. Its first notice ends in the address."""
    if not 0 <= queue < MAX_CONNECTIONS:
        raise InputError(f"the queue must hold from 0 to {MAX_CONNECTIONS - 1} requests")
    if not host.strip():
        raise InputError("name the address to listen on; 0.0.0.0 stands for all of them")
    notices: list[Event] = []  # held back, as callers take the first for the address

    def hold_notices(event: Event) -> None:
        (notices.append if isinstance(event, Notice) else reporter.emit)(event)

    scene = simulator(source, device=device, reporter=Reporter(hold_notices, reporter.should_stop))
    with Server(scene, host, port, queue) as server:
        scene.view(np.eye(4), Camera.from_fov(32, 32, 50))  # loads the kernels before anyone waits for them
        reporter.notice(f"Serving {source} at {server.url}")
        for notice in notices:
            reporter.emit(notice)
        if not server.is_local:
            reporter.notice("There is no password: anyone who can reach this address can see the scene.")
        server.timeout = _POLL_S
        while not reporter.should_stop():
            server.handle_request()
        return ServeSummary(server.url, server.answered)


def _rigs(project: Project | None, scene: SplatScene) -> dict[str, CapturedRig]:
    """As the scene has them, so with its scale and any refinement. Without a rig, the main camera stands for one.

    A sensor is named as in its drive log, or else by its photos' folder.
    """
    rigs, named = {}, {view.name: view for view in scene.views}
    if project:
        posed = {place: named[photo.name] for place, photo in enumerate(project.photos) if photo.name in named}
        logged = {name: camera.name for drive in read_drives(project) for name, (camera, _) in drive.photos.items()}
        for rig in setup_of(project).rigs:
            names = [logged.get(project.photos[sensor.first_photo].name, "") for sensor in rig.sensors]
            if not all(names) or len(set(names)) < len(names):
                names = [sensor.name.strip("/") or _LONE_CAMERA for sensor in rig.sensors]
            sensors = {
                name: views
                for name, sensor in zip(names, rig.sensors, strict=True)
                if (views := {frame: posed[place] for frame, place in sensor.photos.items() if place in posed})
            }
            if sensors:
                rigs[rig.name] = _captured_rig(sensors)
    if not rigs and scene.views:
        rigs[_LONE_CAMERA] = _captured_rig({_LONE_CAMERA: {view.name: view for view in longest_sequence(scene.views)}})
    return rigs


def _captured_rig(sensors: dict[str, dict[str, View]]) -> CapturedRig:
    reference, mounted = next(iter(sensors.values())), {}
    for name, views in sensors.items():
        if pairs := [(view, reference[frame]) for frame, view in views.items() if frame in reference]:
            centre = np.median([base.to_cam(view.centre) for view, base in pairs], axis=0)
            rotation = nearest_rotation(np.median([view.rotation @ base.rotation.T for view, base in pairs], axis=0))
            mounted[name] = MountedCamera(pairs[0][0].camera, pose_at(centre, rotation).tolist())
    return CapturedRig(mounted, [Stop(view.cam_from_world.tolist(), view.time_s) for view in reference.values()])
