"""The sky as pixels, and as splats for formats that know nothing else."""

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import unit
from scenewright.core.scene.camera import View
from scenewright.core.scene.sky import Sky, panorama_places
from scenewright.core.scene.splats import Splats

_SAMPLES_ACROSS = 192  # the sky is smooth, so it is looked up coarsely and enlarged
_DOME_SPLATS = 16_000
_DOME_WIDTH, _DOME_THICKNESS, _DOME_OPACITY = 0.75, 0.01, 0.95  # the first two of the spacing


def view_rays(view: View, across: int) -> Array:
    """Float32 unit vectors (h, w, 3) in the world, through a grid of at most `across` cells along the longer side."""
    camera = view.camera.scaled(min(1.0, across / max(view.camera.width, view.camera.height)))
    x = (np.arange(camera.width, dtype=np.float32) + 0.5 - camera.cx) / camera.fx
    y = (np.arange(camera.height, dtype=np.float32) + 0.5 - camera.cy) / camera.fy
    right, down, forward = view.rotation.astype(np.float32)
    return unit(x[None, :, None] * right + (y[:, None, None] * down + forward)).astype(np.float32, copy=False)


def sky_colours(sky: Sky, view: View) -> Array:
    """Float32 planes (3, H, W) for a pinhole view. The picture is the splats' planes plus (1 - alpha) times these."""
    coarse = _looked_up(sky.in_look(view.look), view_rays(view, _SAMPLES_ACROSS))
    planes = np.empty((3, view.camera.height, view.camera.width), np.float32)
    for plane, channel in zip(planes, cv2.split(coarse), strict=True):
        cv2.resize(channel, plane.shape[::-1], plane, interpolation=cv2.INTER_LINEAR)
    return planes


def dome(sky: Sky, centre: Array, radius: float, degree: int) -> Splats:
    """A closed sphere of opaque discs that looks like the sky from near its centre."""
    index = np.arange(_DOME_SPLATS) + 0.5
    z, around = 1 - 2 * index / _DOME_SPLATS, index * np.pi * (3 - np.sqrt(5))
    normals = np.column_stack([np.sqrt(1 - z**2) * np.cos(around), np.sqrt(1 - z**2) * np.sin(around), z])
    spacing = radius * np.sqrt(4 * np.pi / _DOME_SPLATS)
    colours, widths = _looked_up(sky, normals[None])[0], np.full(_DOME_SPLATS, _DOME_WIDTH * spacing)
    splats = Splats.spheres(centre + radius * normals, widths, colours, _DOME_OPACITY, degree)
    splats.log_scales[:, 2] = np.log(_DOME_THICKNESS * spacing)
    splats.quaternions[:] = unit(np.column_stack([1 + z, -normals[:, 1], normals[:, 0], np.zeros_like(z)]))
    return splats


def _looked_up(sky: Sky, directions: Array) -> Array:
    in_sky = directions.astype(np.float32, copy=False) @ sky.sky_from_world.T.astype(np.float32)
    columns, rows = panorama_places(in_sky, len(sky.panorama))
    return cv2.remap(sky.panorama, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
