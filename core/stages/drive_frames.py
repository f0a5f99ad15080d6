"""Ties a project's drives and rigs to the views of one of its models."""

from dataclasses import dataclass, replace

import numpy as np

from scenewright.core.drives.keyframes import logged_views
from scenewright.core.geometry.rig_motion import RigLayout
from scenewright.core.geometry.similarity import Similarity, nearest_rotation, spread
from scenewright.core.geometry.trajectory import rigid
from scenewright.core.project.drives import ImportedDrive, read_drives
from scenewright.core.project.project import Project
from scenewright.core.scene.camera import View
from scenewright.core.stages.setup import setup_of


@dataclass(frozen=True, eq=False)
class PlacedDrive:
    imported: ImportedDrive
    logged: dict[str, View]
    """Those of its views that are in the model."""
    model_from_drive: Similarity
    """The identity, unless the project was calibrated afresh or aligned."""

    def layout(self) -> RigLayout:
        cameras, photos = self.imported.drive.cameras, {name: self.imported.photos[name] for name in self.logged}
        times_s = dict(sorted((record.frame, record.time_s) for _, record in photos.values()))
        numbers = {frame: number for number, frame in enumerate(times_s)}
        slots = {name: (cameras.index(camera), numbers[record.frame]) for name, (camera, record) in photos.items()}
        poses = np.linalg.inv([camera.ego_from_sensor for camera in cameras])
        poses = rigid(poses[:, :3, :3], self.model_from_drive.scale * poses[:, :3, 3])
        return RigLayout([camera.name for camera in cameras], poses, np.array(list(times_s.values())), slots)


def named_views(imported: ImportedDrive) -> dict[str, View]:
    """At the log's poses, with their times."""
    logged = logged_views(imported.drive).items()
    views = (replace(view, name=imported.names[record.file], time_s=record.time_s) for record, view in logged)
    return {view.name: view for view in views}


def placed_drives(project: Project, views: list[View]) -> list[PlacedDrive]:
    by_name, placed = {view.name: view for view in views}, []
    for imported in read_drives(project):
        if logged := {name: view for name, view in named_views(imported).items() if name in by_name}:
            frame = _fitted(list(logged.values()), [by_name[name] for name in logged])
            placed.append(PlacedDrive(imported, logged, frame))
    return placed


def rig_layouts(project: Project, views: list[View]) -> list[RigLayout]:
    """Those of the drives, or else of the rigs that the project was calibrated with."""
    if drives := placed_drives(project, views):
        return [drive.layout() for drive in drives]
    by_name, layouts = {view.name: view for view in views}, []
    for rig in setup_of(project).rigs:
        posed = [
            {
                frame: by_name[name]
                for frame, place in sensor.photos.items()
                if (name := project.photos[place].name) in by_name
            }
            for sensor in rig.sensors
        ]
        frames = {frame: number for number, frame in enumerate(sorted({frame for own in posed for frame in own}))}
        if whole := next((frame for frame in frames if all(frame in own for own in posed)), None):
            poses = np.array([own[whole].cam_from_world for own in posed]) @ np.linalg.inv(
                posed[0][whole].cam_from_world
            )
            slots = {
                view.name: (sensor, frames[frame]) for sensor, own in enumerate(posed) for frame, view in own.items()
            }
            layouts.append(
                RigLayout([each.name for each in rig.sensors], poses, np.arange(len(frames), dtype=float), slots)
            )
    return layouts


def _fitted(source: list[View], target: list[View]) -> Similarity:
    """The rotation comes from the cameras' axes, since a straight road leaves it open."""
    rotation = nearest_rotation(
        np.mean([b.rotation.T @ a.rotation for a, b in zip(source, target, strict=True)], axis=0)
    )
    before, after = (np.array([view.centre for view in views]) for views in (source, target))
    scale = spread(after) / spread(before) if spread(before) > 1e-3 else 1.0
    return Similarity(scale, rotation, after.mean(axis=0) - scale * rotation @ before.mean(axis=0))
