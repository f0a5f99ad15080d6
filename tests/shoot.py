"""Photos of the synthetic campus, and how far a calibration is from their true cameras."""

from functools import cache
from itertools import combinations

import numpy as np
from PIL import Image

from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import read_calibration
from scenewright.core.scene.camera import Camera
from scenewright.core.stages.importing import import_inputs
from scenewright.core.synthetic.campus import Campus
from scenewright.core.synthetic.paths import ground_path

CAMERA = Camera.from_fov(640, 400, 50)
ARC = ground_path(CAMERA, 60)[3:11]


@cache
def campus():
    return Campus()


@cache
def picture(view):
    return campus().render(view)[0]


def shoot(folder, views, **others):
    """A project of these views' photos, and of other pictures by name."""
    for name, pixels in (
        {view.name: picture(view) for view in views} | {f"{k}.jpg": v for k, v in others.items()}
    ).items():
        (folder / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / "photos" / name, quality=93)
    import_inputs(folder / "project", [folder / "photos"])
    return folder / "project"


def solved_folder(project):
    return Project.open(project).calibration()[1]


def models_of(project):
    return read_calibration(solved_folder(project)).models


def errors_deg(model, true_views):
    """For each pair of the model's views, the larger of its rotation error and its direction error."""
    truth, errors = {view.name: view for view in true_views}, []
    for a, b in combinations(model.views, 2):
        found, true = (
            y.cam_from_world @ np.linalg.inv(x.cam_from_world) for x, y in ((a, b), (truth[a.name], truth[b.name]))
        )
        turn = (np.sum(found[:3, :3] * true[:3, :3]) - 1) / 2
        heading = found[:3, 3] @ true[:3, 3] / np.linalg.norm(found[:3, 3]) / np.linalg.norm(true[:3, 3])
        errors.append(np.degrees(np.arccos(np.clip(min(turn, heading), -1, 1))))
    return np.array(errors)
