"""Generated inputs for the `features` benchmark. Each is `scale` times as long, not as dense."""

from dataclasses import replace

import numpy as np

from scenewright.core.formats.images import write_image
from scenewright.core.formats.splats.files import write_splats
from scenewright.core.scene.camera import Camera
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.synthetic.campus import Campus
from scenewright.core.synthetic.drive import SyntheticDrive
from scenewright.core.synthetic.event import CREW, Event
from scenewright.core.synthetic.event_files import write_video
from scenewright.core.synthetic.flight import Flight
from scenewright.core.synthetic.mesh import UP
from scenewright.core.synthetic.paths import aerial_path
from tests.benchmarks.large_scene import campus_splats
from tests.filming import film, pan
from tests.flights import write_flight


def photos(folder, scale):
    """12 of 480x300 along an orbit, in three folders, so that two blocks can share the middle one."""
    campus, count = Campus(), 12 * scale
    for number, view in enumerate(aerial_path(Camera.from_fov(480, 300, 50), 120)[:count]):
        write_image(folder / "abc"[3 * number // count] / f"{number:03}.jpg", campus.render(view)[0])
    return folder


def video(folder, scale):
    """3 s of 720p."""
    return film(folder / "walk.mp4", pan(4 * np.arange(90 * scale), (1280, 720)))


def splats(folder, scale):
    """100,000 of degree 3."""
    write_splats(folder / "campus.ply", SplatScene(campus_splats(100_000 * scale), UP))
    return folder / "campus.ply"


def drive(folder, scale):
    """3 m with six cameras and LiDAR."""
    SyntheticDrive(length_m=3 * scale, width=160, height=96).write(folder)
    return folder


def event(folder, scale):
    """1.2 s of 320x180 at 10 fps from each of three hand-held cameras."""
    dance = Event()
    for operator, start_s in zip(CREW, (0.0, 0.047, -0.08), strict=False):
        write_video(
            folder,
            dance,
            replace(
                operator, start_s=start_s, frames=12 * scale, rate_hz=10.0, camera=operator.camera.resized(320, 180)
            ),
        )
    return folder


def flight(folder, scale):
    """6 photos of 480x360 with GPS."""
    return write_flight(Flight.plan(2, 3 * scale, width=480), folder)
