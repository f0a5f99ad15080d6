"""A match graph as a COLMAP database. The image id of photo n is n + 1."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pycolmap

from scenewright.core.calibration.cameras import initial_camera
from scenewright.core.options import Lens
from scenewright.core.scene.matches import MatchGraph
from scenewright.core.scene.photo import Photo


@dataclass(frozen=True, eq=False)
class Problem:
    """All that a mapper needs."""

    photos: list[Photo]
    groups: list[int]
    """The id of each photo's camera."""
    lens: Lens
    graph: MatchGraph


def fill_database(database: Any, problem: Problem) -> None:
    with pycolmap.DatabaseTransaction(database):
        for index, (photo, camera_id) in enumerate(zip(problem.photos, problem.groups, strict=True)):
            camera = initial_camera(photo, camera_id, problem.lens)
            if not database.exists_camera(camera_id):
                database.write_camera(camera, use_camera_id=True)
                rig = pycolmap.Rig(rig_id=camera_id)
                rig.add_ref_sensor(camera.sensor_id)
                database.write_rig(rig, use_rig_id=True)
            image = pycolmap.Image(name=photo.name, camera_id=camera_id, image_id=index + 1)
            database.write_image(image, use_image_id=True)
            frame = pycolmap.Frame(frame_id=index + 1, rig_id=camera_id)
            frame.add_data_id(image.data_id)
            database.write_frame(frame, use_frame_id=True)
            database.write_keypoints(index + 1, problem.graph.keypoints[index].pixels)
        for (first, second), matches in problem.graph.matches.items():
            geometry = pycolmap.TwoViewGeometry()
            geometry.config = pycolmap.TwoViewGeometryConfiguration.UNCALIBRATED
            geometry.F, geometry.inlier_matches = matches.fundamental, matches.inliers.astype(np.uint32)
            database.write_matches(first + 1, second + 1, matches.indices.astype(np.uint32))
            database.write_two_view_geometry(first + 1, second + 1, geometry)


def database_cache(problem: Problem) -> Any:
    with pycolmap.Database.open(":memory:") as database:
        fill_database(database, problem)
        return pycolmap.DatabaseCache.create(database, pycolmap.DatabaseCacheOptions())
