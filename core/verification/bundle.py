"""A COLMAP model's cameras, points and observations as arrays, within a budget."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pycolmap

from scenewright.core.arrays import Array
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.geometry.components import component_labels
from scenewright.core.graph.sequences import natural_key

_MIN_PER_PHOTO = 12
_REFERENCE_DIAGONAL_PX = 2000


@dataclass(frozen=True, eq=False)
class Bundle:
    names: list[str]
    image_ids: Array
    cameras: list[Any]
    camera_of: Array
    rotations: Array
    centres: Array
    support: Array
    """How many points each photo sees in the whole model."""
    points: Array
    photo: Array
    point: Array
    pixels: Array
    """These three have one row per observation, in order of photo."""
    share: float
    """Of the points, how many were drawn."""

    def rows_of(self, photo: int) -> slice:
        return slice(*np.searchsorted(self.photo, (photo, photo + 1)))

    def mean_by_photo(self, values: Array) -> Array:
        counts = np.bincount(self.photo, minlength=len(self.names))
        means: Array = np.bincount(self.photo, values, len(self.names)) / np.where(counts, counts, np.nan)
        return means

    @cached_property
    def rows_by_camera(self) -> list[Array]:
        return grouped(self.camera_of[self.photo], len(self.cameras))

    @cached_property
    def offsets(self) -> Array:
        """From camera to point, in the world's frame."""
        offsets: Array = self.points[self.point] - self.centres[self.photo]
        return offsets

    @cached_property
    def in_cam(self) -> Array:
        in_cam: Array = np.einsum("nij,nj->ni", self.rotations[self.photo], self.offsets)
        return in_cam

    def through_lenses(self, method: str, values: Array, width: int) -> Array:
        """One of COLMAP's camera methods, applied to a row for each observation."""
        out = np.empty((len(values), width))
        for camera, rows in zip(self.cameras, self.rows_by_camera, strict=True):
            out[rows] = getattr(camera, method)(values[rows]).reshape(-1, width)
        return out

    @cached_property
    def residuals(self) -> Array:
        """Projected less observed, measured here: a model's stored errors may be out of date. NaN behind a camera."""
        residuals: Array = self.through_lenses("img_from_cam", self.in_cam, 2) - self.pixels
        return residuals

    @cached_property
    def sizes(self) -> Array:
        return np.array([(camera.width, camera.height) for camera in self.cameras])[self.camera_of]

    @cached_property
    def focals(self) -> Array:
        """By photo. A panorama has none, and gets its pixels per radian."""
        each = [one.width / (2 * np.pi) if one.is_spherical() else one.mean_focal_length() for one in self.cameras]
        focals: Array = np.array(each)[self.camera_of]
        return focals

    @cached_property
    def errors(self) -> Array:
        """No more than the picture's diagonal."""
        errors: Array = np.fmin(np.hypot(*self.residuals.T), np.hypot(*self.sizes.T)[self.photo])
        return errors

    @cached_property
    def pixel_scale(self) -> float:
        return max(1.0, float(np.median(np.hypot(*self.sizes.T))) / _REFERENCE_DIAGONAL_PX)

    @cached_property
    def depths(self) -> Array:
        """By photo, the harmonic mean of the distances to its points. Without points, the size of the model."""
        depths = 1 / self.mean_by_photo(1 / np.maximum(np.linalg.norm(self.offsets, axis=1), 1e-12))
        usual = np.nanmedian(depths) if len(self.photo) else np.linalg.norm(self.centres.std(axis=0))
        return np.where(np.isfinite(depths), depths, usual or 1.0)

    @cached_property
    def pieces(self) -> Array:
        """By photo, a label that it shares with those that points connect it to."""
        count = len(self.names)
        return component_labels(count + len(self.points), np.column_stack([self.photo, count + self.point]))[:count]

    def reconstruction(self) -> Reconstruction:
        """Without rigs. Images and cameras are numbered from 1 in this bundle's order, and so are points."""
        model = pycolmap.Reconstruction()
        for number, camera in enumerate(map(copy.copy, self.cameras), 1):
            camera.camera_id = number
            model.add_camera_with_trivial_rig(camera)
        for index, (name, rotation) in enumerate(zip(self.names, self.rotations, strict=True)):
            image = pycolmap.Image(name, self.pixels[self.rows_of(index)], self.camera_of[index] + 1, index + 1)
            pose = pycolmap.Rigid3d(pycolmap.Rotation3d(rotation), -rotation @ self.centres[index])
            model.add_image_with_trivial_frame(image, pose)
        place = np.arange(len(self.photo)) - np.searchsorted(self.photo, self.photo)
        elements = list(map(pycolmap.TrackElement, (self.photo + 1).tolist(), place.tolist()))
        for position, rows in zip(self.points, grouped(self.point, len(self.points)), strict=True):
            model.add_point3D(position, pycolmap.Track([elements[row] for row in rows.tolist()]))
        return model


def grouped(labels: Array, count: int) -> list[Array]:
    """For each label, where it occurs."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels, minlength=count)))[:-1]


def gather(model: Reconstruction, budget: int, image_ids: list[int] | None = None) -> Bundle:
    """The posed images, or the given ones, in order of name, with a random draw of about `budget` observations."""
    images = sorted(map(model.image, image_ids or model.reg_image_ids()), key=lambda image: natural_key(image.name))
    index_of = {image.image_id: index for index, image in enumerate(images)}
    support = np.array([image.num_points3D for image in images])
    share = min(1.0, budget / max(support.sum(), 1))
    candidates = sorted({each for image in images for each in _seen_by(image)} if image_ids else model.point3D_ids())
    drawn = np.array(candidates, np.uint64)[np.random.default_rng(0).random(len(candidates)) < share].tolist()
    tracks: dict[int, list[tuple[int, int]]] = {}
    counts = [0] * len(images)

    def take(point_id: int) -> None:
        elements = model.point3D(point_id).track.elements
        track = [(index_of[each.image_id], each.point2D_idx) for each in elements if each.image_id in index_of]
        if len(track) > 1 and point_id not in tracks:
            tracks[point_id] = track
            for photo, _ in track:
                counts[photo] += 1

    for point_id in drawn:
        take(point_id)
    for index, image in enumerate(images if share < 1 else ()):
        if counts[index] < min(_MIN_PER_PHOTO, support[index]):
            keypoints = image.get_observation_point2D_idxs()
            for keypoint in keypoints[:: max(1, len(keypoints) // (_MIN_PER_PHOTO - counts[index]))]:
                take(image.point2D(keypoint).point3D_id)

    seen = np.array([each for track in tracks.values() for each in track], np.int64).reshape(-1, 2)
    order = np.argsort(seen[:, 0], kind="stable")
    pixels = (images[photo].point2D(keypoint).xy for photo, keypoint in zip(*seen[order].T.tolist(), strict=True))
    poses = np.array([image.cam_from_world().matrix() for image in images])
    camera_ids, camera_of = np.unique([image.camera_id for image in images], return_inverse=True)
    return Bundle(
        [image.name for image in images],
        np.array(list(index_of)),
        [copy.copy(model.camera(camera_id)) for camera_id in camera_ids.tolist()],
        camera_of,
        poses[:, :, :3],
        -np.einsum("nji,nj->ni", poses[:, :, :3], poses[:, :, 3]),
        support,
        np.fromiter((model.point3D(point_id).xyz for point_id in tracks), (float, 3)),
        seen[order, 0],
        np.repeat(np.arange(len(tracks)), np.array(list(map(len, tracks.values())), np.int64))[order],
        np.concatenate([np.zeros(0), *pixels]).reshape(-1, 2),
        share,
    )


def _seen_by(image: Any) -> list[int]:
    return [keypoint.point3D_id for keypoint in image.get_observation_points2D()]
