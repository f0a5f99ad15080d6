"""Sites with known cameras, cut into blocks that each have a frame of their own."""

from dataclasses import dataclass

import numpy as np
import pycolmap
from PIL import Image
from pyproj import Transformer
from scipy.spatial.transform import Rotation

from scenewright.core.alignment.blocks import Block
from scenewright.core.geometry.poses import look_at, pose_at
from scenewright.core.geometry.similarity import Similarity, angles_between_deg, spread
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.model import Model

CAMERA, UP = Camera(320, 240, 260.0, 260.0, 160.0, 120.0), np.array([0.0, 0.0, 1.0])
CRS, ORIGIN = "EPSG:32632", np.array([465_123.456, 5_249_876.543, 410.0])


def any_frame(random):
    return Similarity(np.exp(random.uniform(-1, 1)), Rotation.random(rng=random).as_matrix(), random.normal(0, 5, 3))


def arc(count, degrees=90.0, radius=30.0, height=12.0):
    """Centres and rotations of cameras that look at the origin."""
    angles = np.radians(np.linspace(0, degrees, count))
    centres = np.column_stack([radius * np.cos(angles), radius * np.sin(angles), np.full(count, height)])
    return centres, np.array([look_at(centre, np.zeros(3), UP)[:3, :3] for centre in centres])


def noisy(random, centres, rotations, share=0.02, degrees=0.2):
    """Both are deviations along each axis."""
    turns = Rotation.from_rotvec(random.normal(0, np.radians(degrees), centres.shape)).as_matrix()
    return centres + random.normal(0, share * spread(centres), centres.shape), turns @ rotations


def turn_error_deg(found, true):
    return float(angles_between_deg(found.rotation, true.rotation))


def ring_of_blocks(random, count, cameras, shared, noise_m=0.05):
    """Blocks around a closed loop, and each one's true `block_from_world`."""
    total = count * cameras
    centres, rotations = arc(total, 360 * (1 - 1 / total), 300.0)
    centres += random.normal(0, 3, centres.shape)
    blocks, frames = [], [any_frame(random) for _ in range(count)]
    for index, frame in enumerate(frames):
        photos = (index * cameras + np.arange(cameras + shared)) % total
        seen, turns = noisy(random, centres[photos], rotations[photos], noise_m / spread(centres[photos]), 0.1)
        poses = map(pose_at, frame.apply(seen), frame.turn(turns))
        views = [View(CAMERA, pose, f"{photo:05d}.jpg") for pose, photo in zip(poses, photos, strict=True)]
        model = Model(views, frame.apply(seen * (0.9, 0.9, 0)), np.zeros((len(seen), 3), np.uint8), frame.rotation @ UP)
        blocks.append(Block(f"block {index}", str(index), model, photos))
    return blocks, frames


@dataclass
class Survey:
    """Metres east, north and up from `ORIGIN`."""

    views: list
    points: np.ndarray

    @classmethod
    def around(cls, count=14):
        centres, rotations = arc(count, 260.0)
        centres[:, 2] += 3 * np.sin(np.arange(count))
        return cls.seen_from(centres, rotations)

    @classmethod
    def seen_from(cls, centres, rotations):
        views = [View(CAMERA, pose, f"{n:02d}.jpg") for n, pose in enumerate(map(pose_at, centres, rotations))]
        return cls(views, np.random.default_rng(1).uniform((-9, -9, 0), (9, 9, 4), (250, 3)))

    @property
    def centres(self):
        return np.array([view.centre for view in self.views])

    def pixel(self, photo, point):
        return tuple(self.views[photo].project(np.array([point]))[0][0].tolist())

    def write_photos(self, folder, gps=None, swapped=False, xmp=None):
        """Flat pictures, so there is nothing to match. `gps` are the positions to record, and `xmp` packets."""
        folder.mkdir(parents=True)
        for index, view in enumerate(self.views):
            exif = Image.Exif() if gps is None else gps_exif(gps[index], swapped)
            picture = Image.new("RGB", (CAMERA.width, CAMERA.height), (10 + 8 * index, 90, 90))
            picture.save(folder / view.name, exif=exif, xmp=xmp[index] if xmp else None)
        return folder

    def write_block(self, folder, photos, frame, seed=0, rename=str):
        """A COLMAP model with noise, and with ids that say nothing about which photo is which."""
        random, model = np.random.default_rng(seed), pycolmap.Reconstruction()
        lens = {"model": "PINHOLE", "width": 320, "height": 240, "params": [260, 260, 160, 120]}
        model.add_camera_with_trivial_rig(pycolmap.Camera(camera_id=1, **lens))
        ids, wobble = random.permutation(len(photos)) + 1, np.random.default_rng(9).normal(0, 0.2, (99, 250, 2))
        for image_id, photo in zip(ids.tolist(), photos, strict=True):
            view = self.views[photo]
            image = pycolmap.Image(rename(view.name), view.project(self.points)[0] + wobble[photo], 1, image_id)
            pose = pose_at(frame.apply(view.centre), frame.turn(view.rotation))
            model.add_image_with_trivial_frame(image, pycolmap.Rigid3d(pose[:3]))
        for row, point in enumerate(frame.apply(self.points)):
            model.add_point3D(point, pycolmap.Track([pycolmap.TrackElement(each, row) for each in ids.tolist()]))
        folder.mkdir(parents=True)
        model.write(folder)
        return folder


def geodetic(local):
    return Transformer.from_crs(CRS, "EPSG:4326", always_xy=True).transform(*(ORIGIN + local))


def gps_exif(local, swapped=False):
    exif, (longitude, latitude, height) = Image.Exif(), geodetic(local)
    latitude, longitude = (longitude, latitude) if swapped else (latitude, longitude)
    exif[0x8825] = {1: "N", 2: _parts(latitude), 3: "E", 4: _parts(longitude), 6: height}
    return exif


def _parts(degrees):
    return float(int(degrees)), float(int(degrees * 60 % 60)), round(degrees * 3600 % 60, 5)
