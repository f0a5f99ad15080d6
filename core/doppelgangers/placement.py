"""Photos at their solved poses, with a point for each keypoint that chosen links chain to others."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.calibration.triangulation import MIN_PARALLAX_RAD, rays_of, track_points
from scenewright.core.doppelgangers.links import Links
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.geometry.poses import unit

MIN_POINTS = 6
_MAX_SIGHTINGS = 600
_TOLERANCE = 0.008  # of the picture's diagonal
_MIN_FIT_SHARE, _MIN_MEETING_SHARE = 0.4, 0.33
_DEPTH_RANGE = 3.0


class Placement:
    """Each model has its own frame, so only photos of one model are compared: `together` marks their links."""

    def __init__(self, links: Links, models: list[Reconstruction], chosen: Array) -> None:
        self.links, count = links, len(links.photos)
        self.model, self.rotations, images = np.full(count, -1), np.zeros((count, 3, 3)), {}
        place = {photo.name: index for index, photo in enumerate(links.photos)}
        for number, model in reversed(list(enumerate(models))):
            for image in map(model.image, model.reg_image_ids()):
                if (photo := place.get(image.name)) is not None:
                    self.model[photo], self.rotations[photo] = number, image.cam_from_world().rotation.matrix()
                    images[photo] = image
        sizes = {photo: np.hypot(image.camera.width, image.camera.height) for photo, image in images.items()}
        rays = rays_of(links, images, {photo: _TOLERANCE * size for photo, size in sizes.items()})
        self.rays, _, self.centres, self.tolerance_rad = rays
        first, second = self.model[links.pairs.T]
        self.together = (first == second) & (first >= 0)
        self.tracks = links.tracks(chosen & self.together)
        self.points = track_points(rays, self.tracks)

    def located(self, photo: int) -> Array:
        """The photo's keypoints that have a point."""
        own = self.links.keypoints_of(photo)
        keypoints: Array = own.start + np.flatnonzero(np.isfinite(self.points[own, 0]))
        return keypoints

    def sightings(self, link: int) -> list[tuple[Array, Array]]:
        """For each photo of the link: its matched keypoints whose partners have a point, and those points."""
        ends = self.links.ends_of(link)
        ends = ends[:: 1 + len(ends) // _MAX_SIGHTINGS].T
        known = np.isfinite(self.points[ends, 0])
        return [(ends[s][known[1 - s]], self.points[ends[1 - s][known[1 - s]]]) for s in (0, 1)]

    def fits(self, link: int) -> bool:
        """Points decide where there are any: a look-alike along a straight path passes the epipolar test."""
        if not self.together[link]:
            return False
        seen = np.concatenate([self._sees(*sighting) for sighting in self.sightings(link)])
        if len(seen) < MIN_POINTS:
            return bool(self._rays_meet(link).mean() >= _MIN_FIT_SHARE)
        # Poses that break a link leave few of its tracks a point, and those may lie on the hinge of the break.
        return bool(seen.mean() >= _MIN_FIT_SHARE and self._most_can_meet(link))

    def _most_can_meet(self, link: int) -> bool:
        ends = self.links.ends_of(link)
        if np.isfinite(self.points[ends, 0]).mean() >= 0.5:
            return True
        parallel = np.linalg.norm(np.subtract(*self.rays[ends.T]), axis=1) < 2 * MIN_PARALLAX_RAD
        return bool((parallel | self._rays_meet(link)).mean() >= _MIN_MEETING_SHARE)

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

    def _sees(self, keypoints: Array, points: Array) -> Array:
        photos = self.links.photo_of[keypoints]
        error_rad = np.linalg.norm(unit(points - self.centres[photos]) - self.rays[keypoints], axis=1)
        sees: Array = error_rad < self.tolerance_rad[photos]
        return sees
