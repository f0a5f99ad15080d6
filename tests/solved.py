"""A project with no pictures that the window can open as solved."""

import json

import numpy as np

from scenewright.core.scene.camera import Camera, View
from scenewright.core.stages.summaries import CalibrationSummary
from tests.curated import add_review


def pretend_solved(project, pairs, views=()):
    views = views or [View(Camera.from_fov(640, 400, 50), np.eye(4), project.photos[0].name)]
    add_review(project, pairs, views=views)
    pointer = project.results / "solved" / "current.json"
    summary = CalibrationSummary(len(project.photos), len(views), [len(views)], 0, 0.0, {})
    pointer.write_text(json.dumps(json.loads(pointer.read_text()) | {"summary": vars(summary)}))
