"""Projects that have a photo list, and perhaps a review, but no pictures."""

import numpy as np

from scenewright.core.options import CalibrationOptions
from scenewright.core.project.hdf5 import writing
from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import write_calibration
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.model import DEFAULT_UP, Calibration, Model
from scenewright.core.scene.photo import Photo
from scenewright.core.scene.review import PairState
from scenewright.core.stages.summaries import CalibrationSummary


def photo(name, **known):
    return Photo(f"id-{name}", name, 0, name, name, 640, 400, **known)


def listed_project(path, **counts):
    """`ground=3` gives ground/0000.jpg to ground/0002.jpg."""
    photos = [photo(f"{folder}/{index:04d}.jpg") for folder, count in counts.items() for index in range(count)]
    with Project.writing(path, create=True) as project:
        return project.save([path], photos)


def add_review(project, pairs, claim_of=-1, claims="[]", views=()):
    """As if solved, with all `pairs` kept. It has no keypoints, so a million pairs take a moment."""
    columns = {"matches": 90, "inliers": 60, "state": np.uint8(PairState.KEPT), "suspicion": 0.0, "claim": claim_of}
    views = views or [View(Camera.from_fov(640, 400, 50), np.eye(4), project.photos[0].name)]
    summary = CalibrationSummary(len(project.photos), len(views), [len(views)], 0, 0.0, {})
    with project.solved.publishing(project.calibration_inputs(), CalibrationOptions(), summary) as folder:
        write_calibration(folder, Calibration([Model(list(views), np.zeros((0, 3)), np.zeros((0, 3)), DEFAULT_UP)], {}))
        with writing(folder / "review.h5") as file:
            file["photo_ids"] = [each.id for each in project.photos]
            file["pairs/photos"], file["claims"] = np.array(pairs, np.int32).reshape(-1, 2), claims
            file["pairs"].update({name: np.full(len(pairs), value) for name, value in columns.items()})
