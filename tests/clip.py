"""A short clip in which a red square crosses a patterned wall."""

import cv2
import numpy as np
from PIL import Image

from scenewright.core.project.project import Project
from scenewright.core.scene.camera import Camera
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.loading import load_photo

FRAMES, SIZE, SIDE = 9, (320, 200), 48


def pattern(seed, width, height):
    coarse = np.random.default_rng(seed).integers(0, 256, (height // 5, width // 5, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def mover_box(index):
    return 30 + 12 * index, 60 + 2 * index, 30 + 12 * index + SIDE, 60 + 2 * index + SIDE


def mover(index):
    left, top, right, bottom = mover_box(index)
    mask = np.zeros(SIZE[::-1], bool)
    mask[top:bottom, left:right] = True
    return mask


def frame(index, pan_px=0):
    pixels = pattern(0, 2 * SIZE[0], SIZE[1])[:, pan_px * index :][:, : SIZE[0]] // np.uint8([4, 2, 2])
    pixels[mover(index)] = (pattern(1, SIDE, SIDE) // 2 + np.uint8([128, 0, 0])).reshape(-1, 3)
    return pixels


def clip_project(folder, pan_px=0, frames=FRAMES):
    (folder / "photos").mkdir(exist_ok=True)
    for index in range(frames):
        Image.fromarray(frame(index, pan_px)).save(folder / "photos" / f"f{index}.png")
    import_inputs(folder / "project", [folder / "photos"])
    return folder / "project"


def loaded(path, index):
    photo = (project := Project.open(path)).photos[index]
    return load_photo(project, photo.name, Camera.from_fov(photo.width, photo.height, 50))


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()
