"""The campus photographed from the ground, with further photos from 3 to 10 m off the path to hold out."""

import cv2
import numpy as np

from scenewright.core.formats.images import write_image
from scenewright.core.geometry.poses import look_at
from scenewright.core.scene.camera import Camera, View
from scenewright.core.synthetic.campus import UP, Campus
from scenewright.core.synthetic.mesh import polar
from scenewright.core.synthetic.paths import ground_path
from tests.true_model import TrueModel


def off_path_views(camera, count, random):
    """Each is 3 to 10 m from the walk, from inwards through straight up to outwards, and faces the hall."""
    views = []
    for number, distance in enumerate(random.permutation(np.linspace(3, 10, count))):
        angle, tilt = 360 * (number + random.random()) / count, np.radians(random.uniform(10, 130))
        centre = polar(32.8 - distance * np.cos(tilt), angle, 1.7 + distance * np.sin(tilt))
        views.append(View(camera, look_at(centre, np.array([0, 0, 8.0]), UP), f"off/{number:04d}.jpg"))
    return views


def write_off_path_campus(folder, seed=0, size=(640, 400), ground=48, off=12):
    """True poses. The sparse points are at corners in the ground photos alone."""
    camera, campus, model = Camera.from_fov(*size, 50), Campus(seed), TrueModel()
    views = ground_path(camera, ground) + off_path_views(camera, off, np.random.default_rng(seed))
    for number, view in enumerate(views, 1):
        rgb, depth = campus.render(view)
        write_image(folder / "images" / view.name, rgb)
        model.add_view(view)
        if number <= ground:
            grey, solid = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (depth < 150).astype(np.uint8)
            corners = cv2.goodFeaturesToTrack(grey, 300, 0.005, size[0] / 100, mask=solid)
            model.add_points(view, rgb, depth, *corners[:, 0].astype(int).T)
    return model.write(folder)
