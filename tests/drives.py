"""Drives for tests and benchmarks: a project without pycolmap, and scores against the made-up street's truth."""

from dataclasses import replace

import numpy as np

from scenewright.core.capture.catalogue import Catalogue
from scenewright.core.formats.drive_layout import find_drives
from scenewright.core.geometry.similarity import Similarity, angles_between_deg, nearest_rotation
from scenewright.core.progress import SILENT
from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import write_calibration
from scenewright.core.scene.model import Calibration, Model, moved_views
from scenewright.core.stages.import_drives import DriveImport
from scenewright.core.synthetic.drive import SyntheticDrive

SMALL = SyntheticDrive(length_m=6.4, width=120, height=80)


def small_log(folder):
    """Written once for all tests. Copy it before changing it."""
    if not (log := folder / "small drive").exists():
        SMALL.write(log, boxes=True)
    return log


def bare_project(folder, log):
    """What `import` makes of a log, less the COLMAP copy of its model."""
    drives = DriveImport.of(dict.fromkeys(find_drives(log), log), None, None, SILENT)
    with Project.writing(folder, create=True) as project:
        drives.add_photos(project, catalogue := Catalogue([], []), SILENT)
        project = project.save(catalogue.folders, list(catalogue.by_name.values()))
        drives.record(project, catalogue, SILENT)
        views, place = drives.routes[0]
        nothing = np.zeros((0, 3), np.uint8)
        model = Model(sorted(views, key=lambda view: view.name), 1.0 * nothing, nothing, np.eye(3)[2], 0.0, place)
        with project.imported.publishing("bare", None, None) as result:
            write_calibration(result, Calibration([model], {}))
    return project


def truth_from(views, drive):
    """The rigid motion that best lays the views on the true ones. No photo can tell where the whole world is."""
    truth = {view.name: view for view, _ in drive.shots()}
    rotation = nearest_rotation(np.mean([truth[view.name].rotation.T @ view.rotation for view in views], axis=0))
    return Similarity(
        1.0, rotation, np.mean([truth[view.name].centre - rotation @ view.centre for view in views], axis=0)
    )


def pose_errors(views, drive):
    """Mean degrees and metres."""
    truth = {view.name: view for view, _ in drive.shots()}
    pairs = [(view, truth[view.name]) for view in moved_views(views, truth_from(views, drive))]
    return (
        float(np.mean([angles_between_deg(view.rotation, true.rotation) for view, true in pairs])),
        float(np.mean([np.linalg.norm(view.centre - true.centre) for view, true in pairs])),
    )


def shifted(view, offset):
    pose = view.cam_from_world.copy()
    pose[:3, 3] -= view.rotation @ offset
    return replace(view, cam_from_world=pose)
