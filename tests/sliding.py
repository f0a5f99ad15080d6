"""A scene whose every picture can be worked out by hand: half of it slides sideways, and its looks add a colour."""

from dataclasses import replace

import numpy as np

from scenewright.core.options import TrainingOptions
from scenewright.core.project.scene_files import write_splat_scene
from scenewright.core.scene.looks import Looks
from scenewright.core.scene.model import DEFAULT_UP
from scenewright.core.scene.motion import BOUND_NODES, Motion
from scenewright.core.scene.sky import Sky, panorama_directions
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats
from scenewright.core.stages.summaries import TrainingSummary
from tests import reference

RATE_HZ, LIFE = 30, 9
TINTS = np.array([[0, 0, 0], [1.0, 0, -1], [-1, 0.5, 1]], np.float32)


def publish(project, scene):
    """As if it had been trained there."""
    summary = TrainingSummary(
        "cpu", project.calibration()[0].folder, len(scene.views), len(scene.splats), 0, 0, None, None
    )
    with project.trained.publishing("", TrainingOptions(), summary) as folder:
        write_splat_scene(folder, scene)


class Sliding:
    """Each of its generations of moving splats lives for `LIFE` frames, and then another takes over."""

    def __init__(self, count=600, generations=3, degree=1, size=(160, 100), looks=True, sky=True):
        splats, self.view = reference.random_scene(1, count, degree, size)
        self.velocity, times_s = self.view.rotation[0], np.arange(generations * (LIFE - 1) + 1) / RATE_HZ
        moving, self.first_frames = np.arange(0, count - 1, 2), np.arange(generations) * (LIFE - 1)
        self.generation = np.arange(len(moving)) % generations
        places = times_s[self.first_frames[:, None] + np.arange(LIFE), None] * self.velocity
        motion = Motion(
            times_s,
            self.first_frames.astype(np.int32),
            np.zeros((generations, 3), np.float32),
            places.astype(np.float32),
            np.tile(np.float32([1, 0, 0, 0]), (generations, LIFE, 1)),
            np.ones((generations, LIFE), np.float32),
            np.int32([[0, generations - 1]]),
            moving.astype(np.int32),
            np.repeat(self.generation[:, None], BOUND_NODES, axis=1).astype(np.int32),
            np.full((len(moving), BOUND_NODES), 1 / BOUND_NODES, np.float32),
        )
        self.scene = SplatScene(splats, DEFAULT_UP, motion=motion)
        if looks:
            features = np.tile(np.eye(3, dtype=np.float32), (count, 1, 1))
            self.scene = replace(self.scene, looks=Looks(("spring", "<b>autumn</b>", "winter"), TINTS, features))
        if sky:
            panorama = (0.5 + 0.4 * panorama_directions(64)).astype(np.float32)
            self.scene = replace(self.scene, sky=Sky(panorama, np.eye(3)[[1, 2, 0]], np.zeros(1, np.float32)))

    def splats(self, time_s, look=0.0):
        splats, moving = Splats(self.scene.splats.table.copy()), self.scene.motion.moving
        splats.positions[moving] += time_s * self.velocity
        splats.harmonics[:, 0] += [np.interp(look, range(len(TINTS)), channel) for channel in TINTS.T]
        ages = time_s * RATE_HZ - self.first_frames[self.generation]
        return Splats(np.delete(splats.table, moving[(ages < -1e-6) | (ages > LIFE - 1 + 1e-6)], axis=0))

    def picture(self, time_s, look=0.0):
        """RGB bytes."""
        planes, camera = reference.render(self.splats(time_s, look), self.view), self.view.camera
        colours = planes[:3].transpose(1, 2, 0)
        if self.scene.sky:
            pixels = np.argwhere(np.ones((camera.height, camera.width)))[:, ::-1] + 0.5
            rays = self.view.unproject(pixels, np.ones(len(pixels))) - self.view.centre
            sky = 0.5 + 0.4 * (rays / np.linalg.norm(rays, axis=1, keepdims=True))[:, [1, 2, 0]]
            colours = colours + (1 - planes[4, ..., None]) * sky.reshape(colours.shape)
        return np.rint(255 * colours.clip(0, 1)).astype(np.uint8)
