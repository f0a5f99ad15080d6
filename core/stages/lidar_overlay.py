"""A drive's LiDAR drawn over its photos, to check the calibration, the clocks and what counts as moving."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.images import write_image
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.drives import read_drives
from scenewright.core.project.project import Project
from scenewright.core.rendering.lens import pinhole_for, undistort
from scenewright.core.scene.masks import fitted_size
from scenewright.core.stages.frames import chosen_photos
from scenewright.core.stages.loading import load_photo

if TYPE_CHECKING:
    from scenewright.core.drives.sightings import Sightings

_NEAR_M, _FAR_M = 3.0, 60.0
_LONGEST_PX, _PIXELS_PER_DOT = 1920, 700


@dataclass(frozen=True)
class OverlaySummary:
    pictures: int
    folder: str

    def __str__(self) -> str:
        return f"Wrote {self.pictures:,} picture{'s' * (self.pictures != 1)} to {self.folder}"


class LidarOverlay:
    """It shows the log as imported. One thread at a time may draw."""

    def __init__(self, project: Project, reporter: Reporter = SILENT) -> None:
        from scenewright.core.stages.drive_frames import named_views  # loads scipy

        self._project, self._notice = project, reporter.notice
        self._drives = {
            view.name: (drive, view)
            for drive in read_drives(project)
            for view in sorted(named_views(drive).values(), key=lambda view: view.time_s or 0.0)
            if view.name in project.photos_by_name
        }
        self._loaded: tuple[object, Sightings] | None = None
        self.names = list(self._drives)
        """Drive by drive, in order of time."""

    def along(self, name: str) -> list[str]:
        """The photos of that one's camera."""
        imported = self._drives[name][0]
        camera = imported.photos[name][0]
        return [each for record in camera.records if (each := imported.names[record.file]) in self._drives]

    def cameras(self) -> dict[str, str]:
        """The name of each camera, by that of its first photo."""
        firsts = {drive.photos[name][0]: name for name, (drive, _) in reversed(self._drives.items())}
        return {name: camera.name for camera, name in sorted(firsts.items(), key=lambda each: each[1])}

    def picture(self, name: str) -> Array:
        """RGB bytes, without lens distortion. Points run from red when near to blue when far; movers are outlined."""
        from scenewright.core.drives.sightings import Sightings, outlines, stretch_of

        imported, view = self._drives[name]
        record = imported.photos[name][1]
        if not self._loaded or self._loaded[0] is not imported or record.frame not in self._loaded[1].stretch:
            self._loaded = imported, Sightings(imported.folder(self._project), imported.drive, stretch_of(record.frame))
            for problem in self._loaded[1].problems:
                self._notice(problem)
        sightings = self._loaded[1]
        lens = view.camera.resized(*fitted_size(view.camera.width, view.camera.height, _LONGEST_PX))
        image = np.ascontiguousarray(undistort(load_photo(self._project, name, lens), lens)[..., :3])
        view = replace(view, camera=pinhole_for(lens))
        pixels, depths = view.project(sightings.seen_by(view, record.time_s)[0])
        nearness = np.zeros(image.shape[:2], np.uint8)
        levels = np.interp(np.log(depths), np.log([_NEAR_M, _FAR_M]), [245, 20]).astype(np.uint8)
        np.maximum.at(nearness, tuple(pixels.astype(int).T[::-1]), levels)
        dot = max(1, round(max(image.shape) / _PIXELS_PER_DOT))
        dots = cv2.dilate(nearness, np.ones((dot, dot), np.uint8))
        image[dots > 0] = cv2.applyColorMap(dots, cv2.COLORMAP_TURBO)[dots > 0, ::-1]
        polygons = outlines(sightings.movers, view, record.time_s)
        for colour, width in ((0, 0, 0), 2 + dot), ((255, 255, 255), dot):
            cv2.polylines(image, polygons, True, colour, width, cv2.LINE_AA)
        return image


def overlay_lidar(
    project: Path | str, out: Path | str, photos: Sequence[str] = (), *, reporter: Reporter = SILENT
) -> OverlaySummary:
    """Write `out/<photo's name>.png` for the photos that match a glob; by default all."""
    opened, out = Project.open(Path(project)), Path(out)
    overlay = LidarOverlay(opened, reporter)
    if not overlay.names:
        raise InputError(f"{opened.path}: holds no drive; `scenewright import` reads KITTI and drive logs")
    wanted = {photo.name for photo in chosen_photos(opened, photos)}
    names = [name for name in overlay.names if name in wanted]
    for name in reporter.track("Drawing LiDAR", names, len(names)):
        write_image(out / f"{name}.png", overlay.picture(name))
    return OverlaySummary(len(names), str(out))
