"""A car with six cameras and a LiDAR that drives down the made-up street, and the log that it writes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from scenewright.core.arrays import Array
from scenewright.core.formats.drive_log import BOX_COLUMNS, BOXES, POSE_COLUMNS, POSES
from scenewright.core.formats.images import write_image
from scenewright.core.geometry.poses import look_at, unit
from scenewright.core.geometry.trajectory import applied, rigid
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.scene.camera import Camera, View
from scenewright.core.synthetic.mesh import UP, polar
from scenewright.core.synthetic.street import CAR_SIZE_M, LANE_Y_M, Street, road_pose

HEADINGS_DEG = {"front": 0, "front_left": 60, "back_left": 120, "back": 180, "back_right": -120, "front_right": -60}
SPEED_M_PER_S, FRAME_S = 8.0, 0.1
_SHUTTER_STEP_S = 0.004  # the cameras fire one after another
_POSE_DELAYS_S = np.array([-0.045, -0.015, 0.015, 0.045])
_EGO_FROM_LIDAR = rigid(np.eye(3), np.array([0.3, 0.0, 1.9]))
_SECTORS, _SPIN_S, _LIDAR_RANGE_M = 8, 0.08, 70.0
_SECTOR = Camera(80, 48, 96.6, 70.0, 40.0, 13.0)  # 45 degrees wide, from 10 above the horizon to 27 below
_LABELLED_WITHIN_M = 80.0


@dataclass(frozen=True)
class SyntheticDrive:
    length_m: float = 16.0
    width: int = 320
    height: int = 192
    seed: int = 0
    traffic: bool = True
    error_deg: float = 0.0
    error_m: float = 0.0
    """The log's pose of each frame and its mounting of each camera are off by this much, in random directions."""

    @cached_property
    def street(self) -> Street:
        return Street(self.length_m, self.seed, self.traffic)

    @property
    def camera(self) -> Camera:
        return Camera(self.width, self.height, 0.65 * self.width, 0.65 * self.width, self.width / 2, self.height / 2)

    @property
    def frames(self) -> range:
        return range(round(self.length_m / SPEED_M_PER_S / FRAME_S) + 1)

    def world_from_ego(self, time_s: float) -> Array:
        return road_pose(SPEED_M_PER_S * time_s, -LANE_Y_M)

    def shots(self) -> list[tuple[View, float]]:
        """The true views, frame by frame, named as their files are, each with its time in the log."""
        shots = []
        for frame in self.frames:
            for number, name in enumerate(HEADINGS_DEG):
                time_s = frame * FRAME_S + number * _SHUTTER_STEP_S
                pose = np.linalg.inv(self.world_from_ego(time_s) @ _ego_from_camera(name))
                shots.append((View(self.camera, pose, f"{name}/{frame:05d}.jpg"), time_s))
        return shots

    def sweep(self, time_s: float) -> Array:
        """Rows of x, y, z and time. The sensor moves as it turns, so a sweep is skewed as a real one is."""
        turns = (np.arange(_SECTORS) + 0.5) / _SECTORS - 0.5
        sectors = [View(_SECTOR, look_at(np.zeros(3), polar(1, 360 * turn), UP)) for turn in turns]
        poses = [np.linalg.inv(self.world_from_ego(time_s + turn * _SPIN_S) @ _EGO_FROM_LIDAR) for turn in turns]
        views = [View(_SECTOR, each.cam_from_world @ pose) for each, pose in zip(sectors, poses, strict=True)]
        rows = []
        for sector, turn, depth in zip(sectors, turns, self.street.depths(views, time_s), strict=True):
            hit = depth < _LIDAR_RANGE_M
            points = sector.unproject(np.argwhere(hit)[:, ::-1] + 0.5, depth[hit])
            rows.append(np.column_stack([points, np.full(len(points), turn * _SPIN_S)]))
        return np.concatenate(rows).astype("<f4")

    def write(self, folder: Path, boxes: bool = False, reporter: Reporter = SILENT) -> None:
        """In the general form of a drive log."""
        (folder / "lidar").mkdir(parents=True, exist_ok=True)
        rng, shots = np.random.default_rng(self.seed), self.shots()
        for view, time_s in reporter.track("Drawing photos", shots, len(shots)):
            write_image(folder / view.name, self.street.render(view, time_s)[0])
        for name in HEADINGS_DEG:
            own = [(time_s, view.name) for view, time_s in shots if view.name.startswith(f"{name}/")]
            _write_rows(folder / f"{name}.csv", ("time", "file"), own)
        sweeps = [(frame * FRAME_S, f"lidar/{frame:05d}.bin") for frame in self.frames]
        for time_s, file in reporter.track("Scanning", sweeps, len(sweeps)):
            self.sweep(time_s).tofile(folder / file)
        _write_rows(folder / "lidar.csv", ("time", "file"), sweeps)

        poses = []
        for frame, error in zip(self.frames, self._errors(rng, len(self.frames)), strict=True):
            for time_s in frame * FRAME_S + _POSE_DELAYS_S:
                pose = self.world_from_ego(time_s) @ error
                poses.append((time_s, *pose[:3, 3], *Rotation.from_matrix(pose[:3, :3]).as_quat(scalar_first=True)))
        _write_rows(folder / POSES, POSE_COLUMNS, poses)
        if boxes:
            _write_rows(folder / BOXES, BOX_COLUMNS, [row for time_s, _ in sweeps for row in self._boxes(time_s)])

        camera = self.camera
        lens = {"width": self.width, "height": self.height}
        intrinsics = [camera.fx, camera.fy, camera.cx - 0.5, camera.cy - 0.5]
        cameras = [
            {"name": name, **lens, "intrinsics": intrinsics, "ego_from_sensor": (_ego_from_camera(name) @ off).tolist()}
            for name, off in zip(HEADINGS_DEG, self._errors(rng, len(HEADINGS_DEG)), strict=True)
        ]
        lidar = {"name": "lidar", "ego_from_sensor": _EGO_FROM_LIDAR.tolist(), "columns": ["x", "y", "z", "time"]}
        (folder / "drive.json").write_text(json.dumps({"cameras": cameras, "lidars": [lidar]}, indent=1))

    def _errors(self, rng: np.random.Generator, count: int) -> Array:
        turns, shifts = unit(rng.normal(size=(2, count, 3)))
        return rigid(Rotation.from_rotvec(self.error_deg * turns, degrees=True).as_matrix(), self.error_m * shifts)

    def _boxes(self, time_s: float) -> list[tuple[object, ...]]:
        ego_from_world, rows = np.linalg.inv(self.world_from_ego(time_s)), []
        for name, world_from_car in self.street.cars(time_s).items():
            pose = ego_from_world @ world_from_car
            centre = applied(pose, np.array([[0, 0, CAR_SIZE_M[2] / 2]]))[0]
            if np.linalg.norm(centre) < _LABELLED_WITHIN_M:
                rows.append((time_s, *centre, *CAR_SIZE_M, np.arctan2(pose[1, 0], pose[0, 0]), name))
        return rows


def _ego_from_camera(name: str) -> Array:
    centre = polar(0.6, HEADINGS_DEG[name], 1.7)
    return np.linalg.inv(look_at(centre, centre + polar(1, HEADINGS_DEG[name], -0.05), UP))


def _write_rows(path: Path, header: tuple[str, ...], rows: Sequence[Sequence[object]]) -> None:
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [header, *rows]), encoding="utf-8")
