"""A match graph as a COLMAP database. The image id of photo n is n + 1."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pycolmap

from scenewright.core.calibration.cameras import initial_camera
from scenewright.core.calibration.refinement import Held
from scenewright.core.options import Lens
from scenewright.core.scene.matches import MatchGraph
from scenewright.core.scene.photo import Photo
from scenewright.core.scene.rig import Setup


@dataclass(frozen=True, eq=False)
class Problem:
    """All that a mapper needs."""

    photos: list[Photo]
    groups: list[int]
    """The id of each photo's camera."""
    lens: Lens
    graph: MatchGraph
    setup: Setup = field(default_factory=Setup)

    @property
    def held(self) -> Held:
        lenses = frozenset(self.groups[photo] for photo, lens in self.setup.lenses.items() if lens.locked)
        sensors = (sensor for rig in self.setup.rigs for sensor in rig.sensors if sensor.held)
        return Held(lenses, frozenset(self.groups[sensor.first_photo] for sensor in sensors))

    def camera_of(self, photo: int) -> Any:
        """The first guess."""
        return initial_camera(self.photos[photo], self.groups[photo], self.lens, self.setup.lenses.get(photo))


def fill_database(database: Any, problem: Problem) -> None:
    with pycolmap.DatabaseTransaction(database):
        _write_images(database, problem)
        for (first, second), matches in problem.graph.matches.items():
            geometry = pycolmap.TwoViewGeometry()
            geometry.config = pycolmap.TwoViewGeometryConfiguration.UNCALIBRATED
            geometry.F, geometry.inlier_matches = matches.fundamental, matches.inliers.astype(np.uint32)
            database.write_matches(first + 1, second + 1, matches.indices.astype(np.uint32))
            database.write_two_view_geometry(first + 1, second + 1, geometry)


def _write_images(database: Any, problem: Problem) -> None:
    """A rig has the id of its reference camera, and a frame that of its first image. Other cameras are rigs of one."""
    cameras, rigs, frames = {}, {}, {}
    for index, camera_id in enumerate(problem.groups):
        if camera_id not in cameras:
            cameras[camera_id] = problem.camera_of(index)
            database.write_camera(cameras[camera_id], use_camera_id=True)
            rigs[camera_id] = pycolmap.Rig(rig_id=camera_id)
            rigs[camera_id].add_ref_sensor(cameras[camera_id].sensor_id)
    slots: dict[int, tuple[int, str]] = {}
    for rig in problem.setup.rigs:
        rig_id = problem.groups[rig.sensors[0].first_photo]
        for sensor in rig.mounted:
            slots |= {photo: (rig_id, frame) for frame, photo in sensor.photos.items()}
            if (camera_id := problem.groups[sensor.first_photo]) != rig_id and sensor.sensor_from_rig is not None:
                rigs[rig_id].add_sensor(rigs.pop(camera_id).ref_sensor_id, pycolmap.Rigid3d(sensor.sensor_from_rig[:3]))
    for each in rigs.values():
        database.write_rig(each, use_rig_id=True)
    for index, (photo, camera_id) in enumerate(zip(problem.photos, problem.groups, strict=True)):
        image = pycolmap.Image(name=photo.name, camera_id=camera_id, image_id=index + 1)
        database.write_image(image, use_image_id=True)
        database.write_keypoints(index + 1, problem.graph.keypoints[index].pixels)
        if (slot := slots.get(index, (camera_id, photo.name))) not in frames:
            frames[slot] = pycolmap.Frame(frame_id=index + 1, rig_id=slot[0])
        frames[slot].add_data_id(image.data_id)
    for frame in frames.values():
        database.write_frame(frame, use_frame_id=True)


def database_cache(problem: Problem) -> Any:
    with pycolmap.Database.open(":memory:") as database:
        fill_database(database, problem)
        return pycolmap.DatabaseCache.create(database, pycolmap.DatabaseCacheOptions())
