"""A posed data set that is quick to make and to train on: an arc of the campus from the air."""

from dataclasses import replace

import numpy as np

from scenewright.core.formats.images import write_image
from scenewright.core.scene.camera import Camera
from scenewright.core.synthetic.campus import Campus
from scenewright.core.synthetic.paths import aerial_path
from tests.true_model import TrueModel


def write_small_campus(folder, camera=None, count=12):
    camera = camera or Camera.from_fov(320, 200, 50)
    campus, model, random = Campus(), TrueModel(), np.random.default_rng(0)
    for number, view in enumerate(aerial_path(camera, 60)[:count], 1):
        rgb, depth = campus.render(view)
        write_image(folder / "images" / f"{number:02}.jpg", rgb)
        model.add_view(replace(view, name=f"{number:02}.jpg"))
        rows, columns = random.permutation(np.argwhere(depth < 150))[:250].T
        model.add_points(view, rgb, depth, columns, rows)
    return model.write(folder)
