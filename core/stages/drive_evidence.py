"""What training takes from a drive: seeds, depth for each photo, and what moves. Held-out sweeps are never read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.drives.sightings import STATIC, Sightings, outlines
from scenewright.core.geometry.terrain import cell_keys
from scenewright.core.geometry.trajectory import Trajectory, applied, rigid
from scenewright.core.masking.flow import WORKING_PX
from scenewright.core.masking.motion import movers_between
from scenewright.core.progress import Reporter
from scenewright.core.scene.camera import View
from scenewright.core.scene.drive import Mover
from scenewright.core.scene.masks import fitted_size
from scenewright.core.stages.drive_frames import PlacedDrive
from scenewright.core.training.training_set import TrainingSet

_SEED_RAD, _FINEST_SEED_M = 0.007, 0.05
_MIN_MOVER_SEEDS, _MAX_MODELLED = 60, 40  # in a stretch


@dataclass
class DriveEvidence:
    """In the model's frame and units."""

    sweeps: int = 0
    moving: int = 0
    problems: set[str] = field(default_factory=set)
    modelled: list[Mover] = field(default_factory=list)
    mover_seeds: list[Array] = field(default_factory=list)
    """For each of those, in its box."""

    def read(
        self, drive: PlacedDrive, sightings: Sightings, data: TrainingSet, depth_points: int, model_movers: bool
    ) -> Iterator[tuple[str, str, Array]]:
        """For a stretch's photos, by kind and name: the `seeds` that each sees best, as rows of a place and RGB; its
        `depths`, as points in its camera's frame; and what is `hidden` in it, as `CutOut` takes it.
        """
        views = {
            index: View(view.camera, logged.cam_from_world, view.name, logged.time_s)
            for index, view in enumerate(data.views)
            if (logged := drive.logged.get(view.name))
            and drive.imported.photos[view.name][1].frame in sightings.stretch
        }
        frame, movers = drive.model_from_drive, sightings.movers
        seeds: dict[int, list[Array]] = {}
        seen: dict[int, tuple[Array, Array]] = {}
        for index, view, time_s in _timed(views):
            points, owners = sightings.seen_by(view, time_s)
            pixels, depths = view.project(points)
            rgba = data.photos[index][tuple(pixels.astype(int).T[::-1])]
            for owner in np.unique(owners[rgba[:, 3] > 0]).tolist():
                own = (owners == owner) & (rgba[:, 3] > 0)
                places = points[own]
                places = places if owner == STATIC else applied(np.linalg.inv(movers[owner].pose_at(time_s)), places)
                rows = np.column_stack([places, rgba[own, :3], np.full(len(places), index), depths[own]]).astype("f4")
                seeds.setdefault(owner, []).append(_thinned(rows))
            some = np.random.default_rng(index).permutation(np.flatnonzero(rgba[:, 3]))[:depth_points]
            seen[index] = (frame.scale * view.to_cam(points[some])).astype(np.float32), owners[some].astype(np.int16)

        merged = {owner: _thinned(np.concatenate(rows)) for owner, rows in seeds.items()}
        static = merged.pop(STATIC, np.zeros((0, 8), np.float32))
        static[:, :3] = frame.apply(static[:, :3])
        largest = sorted(merged, key=lambda owner: -len(merged[owner]))[: _MAX_MODELLED * model_movers]
        modelled = [owner for owner in largest if len(merged[owner]) >= _MIN_MOVER_SEEDS]
        for owner in modelled:
            path = movers[owner].path
            poses = rigid(frame.rotation @ path.poses[:, :3, :3], frame.apply(path.poses[:, :3, 3]))
            self.modelled.append(Mover(Trajectory(path.times_s, poses), frame.scale * movers[owner].size))
            self.mover_seeds.append(merged[owner][:, :6] * np.repeat([frame.scale, 1], 3))
        masked = [mover for owner, mover in enumerate(movers) if owner not in modelled]
        for index, view, time_s in _timed(views):
            points_in_cam, owners = seen.pop(index)
            yield "seeds", view.name, static[static[:, 6] == index, :6]
            yield "depths", view.name, points_in_cam[np.isin(owners, [STATIC, *modelled])]
            yield from _hidden(view.name, outlines(masked, view, time_s))
        times_s = [time_s for _, _, time_s in _timed(views)]
        self.moving += sum(min(times_s) <= np.median(mover.path.times_s) <= max(times_s) for mover in movers)
        self.sweeps += sum(scan.frame in sightings.stretch for scan in sightings.scans)
        self.problems.update(sightings.problems)


def training_frames(drive: PlacedDrive, training: set[str], held_out: frozenset[str]) -> set[int]:
    """Keyframes whose sweeps may be used. Holding out a whole camera holds out no frame."""
    photos = drive.imported.photos
    cameras = {photos[name][0] for name in training if name in photos}
    withheld = {record.frame for name, (camera, record) in photos.items() if name in held_out and camera in cameras}
    return {photos[name][1].frame for name in training if name in photos} - withheld


def flow_outlines(drive: PlacedDrive, data: TrainingSet, reporter: Reporter) -> Iterator[tuple[str, str, Array]]:
    """What is `hidden` in each photo, since it strays from its epipolar lines towards the same camera's neighbours."""
    photos = drive.imported.photos
    slots = {index: photos[view.name] for index, view in enumerate(data.views) if view.name in photos}
    order = sorted(slots, key=lambda index: (slots[index][0].name, slots[index][1].time_s))

    def polygons(place: int) -> list[Array]:
        camera = data.views[index := order[place]].camera
        size = fitted_size(camera.width, camera.height, WORKING_PX)
        near = [each for each in order[max(0, place - 1) : place + 2] if slots[each][0] is slots[index][0]]
        small = {each: cv2.resize(data.photos[each][..., :3], size, interpolation=cv2.INTER_AREA) for each in near}
        moving = movers_between(small.pop(index), list(small.values())).astype(np.uint8)
        contours = cv2.findContours(moving, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        return [(each[:, 0] * camera.width / size[0]).astype(np.int32) for each in contours]

    for index, found in zip(order, reporter.map("Finding what moves", polygons, range(len(order))), strict=True):
        yield from _hidden(data.views[index].name, found)


class CutOut(Sequence[Array]):
    """Photos without weight inside some polygons, which come as rows of a polygon's number and one of its corners."""

    def __init__(self, photos: Sequence[Array], polygons_of: Callable[[int], Array | None]) -> None:
        self._photos, self._polygons_of = photos, polygons_of

    def __len__(self) -> int:
        return len(self._photos)

    def __getitem__(self, index: Any) -> Any:
        photo = self._photos[index]
        if (rows := self._polygons_of(index)) is None:
            return photo
        alpha = photo[..., 3].copy()
        for number in np.unique(rows[:, 0]):  # one at a time, or overlaps would cancel
            cv2.fillPoly(alpha, [rows[rows[:, 0] == number, 1:].copy()], 0)
        return np.dstack([photo[..., :3], alpha])


def _hidden(name: str, polygons: list[Array]) -> Iterator[tuple[str, str, Array]]:
    if polygons:
        yield "hidden", name, np.vstack([np.insert(each, 0, number, axis=1) for number, each in enumerate(polygons)])


def _timed(views: dict[int, View]) -> Iterator[tuple[int, View, float]]:
    return ((index, view, view.time_s or 0.0) for index, view in views.items())


def _thinned(rows: Array) -> Array:
    """Rows start with a place and end with the depth at which it was seen. Nearer ones win, and may lie closer."""
    rows = rows[np.argsort(rows[:, -1], kind="stable")]
    levels = np.log2(np.maximum(rows[:, -1] * _SEED_RAD / _FINEST_SEED_M, 1)).round()
    for level in np.unique(levels):
        first = np.zeros(len(rows), bool)
        first[np.unique(cell_keys(rows[:, :3], _FINEST_SEED_M * 2**level), return_index=True)[1]] = True
        rows, levels = rows[first | (levels != level)], levels[first | (levels != level)]
    return rows
