"""Photos at their solved poses, with a point for each keypoint that chosen links chain to others."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.doppelgangers.links import Links
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.geometry.poses import unit

MIN_POINTS = 6
_TOLERANCE = 0.008  # of the picture's diagonal
_MIN_FIT_SHARE = 0.4
_MIN_PARALLAX_RAD = np.radians(1.5)
_DEPTH_RANGE = 3.0


class Placement:
    """Each model has its own frame, so only photos of one model are compared: `together` marks their links."""

    def __init__(self, links: Links, models: list[Reconstruction], chosen: Array) -> None:
        self.links, count = links, len(links.photos)
        self.model, self.tolerance_rad = np.full(count, -1), np.zeros(count)
        self.centres, self.rotations = np.zeros((count, 3)), np.zeros((count, 3, 3))
        self.rays = np.zeros((links.first_keypoint[-1], 3))
        place = {photo.name: index for index, photo in enumerate(links.photos)}
        for number, model in reversed(list(enumerate(models))):
            for image in map(model.image, model.reg_image_ids()):
                if (photo := place.get(image.name)) is None:
                    continue
                camera, rotation = image.camera, image.cam_from_world().rotation.matrix()
                self.model[photo], self.rotations[photo], self.centres[photo] = (
                    number,
                    rotation,
                    image.projection_center(),
                )
                tolerance_px = _TOLERANCE * np.hypot(camera.width, camera.height)
                self.tolerance_rad[photo] = camera.cam_from_img_threshold(tolerance_px)
                flat = np.nan_to_num(camera.cam_from_img(links.graph.keypoints[photo].pixels.astype(float)))
                self.rays[links.keypoints_of(photo)] = unit(np.column_stack([flat, np.ones(len(flat))])) @ rotation
        first, second = self.model[links.pairs.T]
        self.together = (first == second) & (first >= 0)
        self.tracks = links.tracks(chosen & self.together)
        self.points = self._triangulate()

    def located(self, photo: int) -> Array:
        """The photo's keypoints that have a point."""
        own = self.links.keypoints_of(photo)
        keypoints: Array = own.start + np.flatnonzero(np.isfinite(self.points[own, 0]))
        return keypoints

    def sightings(self, link: int) -> list[tuple[Array, Array]]:
        """For each photo of the link: its matched keypoints whose partners have a point, and those points."""
        ends = self.links.ends_of(link).T
        known = np.isfinite(self.points[ends, 0])
        return [(ends[s][known[1 - s]], self.points[ends[1 - s][known[1 - s]]]) for s in (0, 1)]

    def fits(self, link: int) -> bool:
        """Points decide where there are any: a look-alike along a straight path passes the epipolar test."""
        if not self.together[link]:
            return False
        seen = np.concatenate([self._sees(*sighting) for sighting in self.sightings(link)])
        return bool((seen if len(seen) >= MIN_POINTS else self._rays_meet(link)).mean() >= _MIN_FIT_SHARE)

    def _rays_meet(self, link: int) -> Array:
        """At a depth like that of the rest of what the first photo sees."""
        a, b = self.links.keys[link]
        ends = self.links.ends_of(link)
        first, second = self.rays[ends.T]
        normals = np.cross(first, second)
        depths = np.sum(np.cross(self.centres[b] - self.centres[a], second) * normals, axis=1)
        depths /= np.sum(normals**2, axis=1) + 1e-12
        usual = np.linalg.norm(self.points[self.located(a)] - self.centres[a], axis=1)
        near, far = np.quantile(usual, (0.1, 0.9)) if len(usual) else (0, np.inf)
        meet: Array = self._sees(ends[:, 1], self.centres[a] + depths[:, None] * first)
        meet &= (depths > near / _DEPTH_RANGE) & (depths < far * _DEPTH_RANGE)
        return meet

    def _triangulate(self) -> Array:
        """For each keypoint, the point nearest to its track's rays; NaN if they are parallel or miss it."""
        seen = np.flatnonzero(np.bincount(self.tracks)[self.tracks] > 1)
        track = np.unique(self.tracks[seen], return_inverse=True)[1]
        rays, centres = self.rays[seen], self.centres[self.links.photo_of[seen]]
        across = np.eye(3) - rays[:, :, None] * rays[:, None]
        terms = np.column_stack([across.reshape(-1, 9), np.einsum("nij,nj->ni", across, centres)])
        means = np.column_stack([np.bincount(track, column) for column in terms.T]) / np.bincount(track)[:, None]
        normal = means[:, :9].reshape(-1, 3, 3) + 1e-12 * np.eye(3)
        found = np.linalg.solve(normal, means[:, 9:, None])[track, :, 0]
        good = (np.linalg.det(normal)[track] > (_MIN_PARALLAX_RAD / 2) ** 2) & self._sees(seen, found)
        points = np.full((len(self.tracks), 3), np.nan)
        points[seen[good]] = found[good]
        return points

    def _sees(self, keypoints: Array, points: Array) -> Array:
        photos = self.links.photo_of[keypoints]
        error_rad = np.linalg.norm(unit(points - self.centres[photos]) - self.rays[keypoints], axis=1)
        sees: Array = error_rad < self.tolerance_rad[photos]
        return sees
