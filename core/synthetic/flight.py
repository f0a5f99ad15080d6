"""A mapping flight over `Terrain`, as a drone would leave it: JPEG files with a focal length and noisy GPS."""

import math
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from pyproj import Transformer

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import pose_at
from scenewright.core.geometry.similarity import rotation_about
from scenewright.core.scene.camera import Camera, View
from scenewright.core.synthetic.terrain import Terrain

CRS, ORIGIN = "EPSG:32632", np.array([500_000.0, 5_200_000.0, 400.0])
"""Where the terrain's origin is on the earth."""

_HEIGHT_M, _STEP_M, _SPACING_M = 40.0, 10.0, 20.0  # 75% overlap along a line, and 62% between lines
_FOCAL_35MM, _DISTORTION = 26, (-0.05, 0.02)
_WOBBLE_M, _WOBBLE_DEG = 0.3, 1.0
_GPS_BIAS_M = (2.0, -1.5, 3.0)


@dataclass(frozen=True, eq=False)
class Flight:
    terrain: Terrain
    views: list[View]
    gps: Array
    """What the receiver read, in the terrain's frame."""

    @classmethod
    def plan(
        cls, lines: int, per_line: int, width: int = 640, gps_noise_m: tuple[float, float] = (1.0, 0.5), seed: int = 0
    ) -> "Flight":
        """Lines run north and south in turn. The noise is a deviation along each level axis, and one in height."""
        random, height = np.random.default_rng(seed), width * 3 // 4
        focal = _FOCAL_35MM / math.hypot(36, 24) * math.hypot(width, height)
        camera, views = Camera(width, height, focal, focal, width / 2, height / 2, _DISTORTION), list[View]()
        for line, step in np.ndindex(lines, per_line):
            way = -1 if line % 2 else 1
            place = line * _SPACING_M, (step if way > 0 else per_line - 1 - step) * _STEP_M, _HEIGHT_M
            rotation = rotation_about(np.radians(random.normal(0, _WOBBLE_DEG, 3))) @ np.diag([way, -way, -1])
            views.append(View(camera, pose_at(random.normal(place, _WOBBLE_M), rotation), f"{len(views):04d}.jpg"))
        errors = random.normal(_GPS_BIAS_M, np.repeat(gps_noise_m, (2, 1)), (len(views), 3))
        terrain = Terrain(((lines - 1) * _SPACING_M, (per_line - 1) * _STEP_M), seed)
        return cls(terrain, views, np.array([view.centre for view in views]) + errors)

    @property
    def common_gps_error(self) -> Array:
        """No survey can find this without ground control."""
        return np.asarray(np.mean(self.gps - [view.centre for view in self.views], axis=0))

    def over_origin(self, height_m: float) -> list[tuple[View, Array]]:
        """Each view and its GPS, for other ground: scaled to this height, centred on the origin, and undistorted."""
        centres = np.array([view.centre for view in self.views])
        moved = (centres - centres.mean(axis=0) * (1, 1, 0)) * height_m / _HEIGHT_M
        return [
            (View(replace(view.camera, distortion=()), pose_at(centre, view.rotation), view.name), centre + error)
            for view, centre, error in zip(self.views, moved, self.gps - centres, strict=True)
        ]

    def write_photo(self, number: int, folder: Path, gps: bool = True) -> None:
        view = self.views[number]
        write_drone_photo(folder / view.name, self.terrain.render(view)[0], number, self.gps[number] if gps else None)


def write_drone_photo(path: Path, image: Array, number: int, gps: Array | None) -> None:
    exif = Image.Exif()
    taken = datetime(2024, 6, 21, 12) + timedelta(seconds=2 * number)
    exif[IFD.Exif] = {Base.FocalLengthIn35mmFilm: _FOCAL_35MM, Base.DateTimeOriginal: f"{taken:%Y:%m:%d %H:%M:%S}"}
    if gps is not None:
        east, north, altitude = gps + ORIGIN
        latitude, longitude = Transformer.from_crs(CRS, "EPSG:4326").transform(east, north)
        exif[IFD.GPSInfo] = {
            GPS.GPSLatitudeRef: "N",
            GPS.GPSLatitude: _sexagesimal(latitude),
            GPS.GPSLongitudeRef: "E",
            GPS.GPSLongitude: _sexagesimal(longitude),
            GPS.GPSAltitude: round(float(altitude), 3),
        }
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path, quality=90, exif=exif)


def _sexagesimal(degrees: float) -> tuple[int, int, float]:
    return int(degrees), int(degrees * 60) % 60, round(degrees * 3600 % 60, 5)
