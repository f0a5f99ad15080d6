"""The viewer's camera: orbiting, flying, and standing where a photo was taken. Free of Qt."""

import math

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import pose_at, unit
from scenewright.core.geometry.similarity import rotation_about
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.model import DEFAULT_UP

FOV_DEG = 50.0


class Navigator:
    def __init__(self) -> None:
        self.up, self.fov_deg = DEFAULT_UP, FOV_DEG
        self.centre, self.rotation = np.array([0.0, 0.0, -5.0]), np.eye(3)
        self.distance = 5.0
        """To the pivot, straight ahead. It also sets the speed of every move."""

    @property
    def pivot(self) -> Array:
        pivot: Array = self.centre + self.distance * self.rotation[2]
        return pivot

    def view(self, width: int, height: int, photo: Camera | None = None) -> View:
        """With a pinhole `photo` camera, its whole picture fits the viewport, centred."""
        camera = Camera.from_fov(width, height, self.fov_deg)
        if photo:
            scale = min(width / photo.width, height / photo.height)
            cx, cy = (
                width / 2 + scale * (photo.cx - photo.width / 2),
                height / 2 + scale * (photo.cy - photo.height / 2),
            )
            camera = Camera(width, height, photo.fx * scale, photo.fy * scale, cx, cy)
        return View(camera, pose_at(self.centre, self.rotation))

    def go_to(self, view: View, points: Array) -> None:
        """Take a view's pose, and pivot at the depth of the `points` that it sees."""
        self.centre, self.rotation = view.centre, view.rotation
        pixels, depths = view.project(points[:: 1 + len(points) // 20_000])
        if (seen := view.contains(pixels, depths)).any():
            self.distance = float(np.median(depths[seen]))

    def look_around(self, right_rad: float, down_rad: float) -> None:
        """Turn on the spot. This also levels the horizon, and stops at straight up and straight down."""
        right = unit(self.rotation[0] - (self.rotation[0] @ self.up) * self.up)
        if not right.any():
            right = unit(np.cross(self.rotation[2], self.up))
        ahead = np.cross(self.up, right)
        pitch = np.clip(math.atan2(self.rotation[2] @ self.up, self.rotation[2] @ ahead) - down_rad, -1.57, 1.57)
        forward = math.cos(pitch) * ahead + math.sin(pitch) * self.up
        self.rotation = np.stack([right, np.cross(forward, right), forward]) @ rotation_about(-right_rad * self.up).T

    def orbit(self, right_rad: float, down_rad: float) -> None:
        pivot = self.pivot
        self.look_around(right_rad, down_rad)
        self.centre = pivot - self.distance * self.rotation[2]

    def move(self, right: float, down: float, forward: float) -> None:
        """In units of the distance to the pivot, which comes along."""
        self.centre = self.centre + self.distance * np.array([right, down, forward]) @ self.rotation

    def zoom(self, factor: float) -> None:
        self.move(0, 0, 1 - factor)
        self.distance *= factor

    def pivot_on(self, point: Array) -> None:
        self.distance = max(float((point - self.centre) @ self.rotation[2]), 1e-6)
        self.centre = point - self.distance * self.rotation[2]
