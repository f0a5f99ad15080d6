"""Two views of a plane allow two shapes. From the wrong one, the mapper bends the lens to make the other photos fit."""

from dataclasses import replace
from typing import Any

import numpy as np

from scenewright.core.calibration.completion import close_sightings
from scenewright.core.calibration.database import Problem
from scenewright.core.calibration.mappers import map_incrementally
from scenewright.core.calibration.match_table import MatchTable
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.progress import Reporter

_MAX_PINCUSHION, _WIDE_GUESS = 0.03, 0.4
_MAX_STRAY = 1.3  # from a stated focal length, as a factor


def map_with_second_start(problem: Problem, reporter: Reporter) -> list[Reconstruction]:
    """If the lens comes out suspect, map again from another start, and keep what explains the matches better."""
    if not (models := map_incrementally(problem, reporter)):
        return models
    largest = max(models, key=lambda model: model.num_reg_images())
    free = {
        image_id - 1: largest.image(image_id).camera
        for image_id in largest.reg_image_ids()
        if image_id - 1 not in problem.setup.lenses
    }
    if _strays(free, problem):
        again = map_incrementally(problem, reporter, hold_lenses=True)
    elif _is_pincushion(list(free.values())):
        wide = [replace(photo, focal_px=_WIDE_GUESS * max(photo.width, photo.height)) for photo in problem.photos]
        again = map_incrementally(replace(problem, photos=wide), reporter)
    else:
        return models
    table = MatchTable(problem.graph)
    return max(models, again, key=lambda each: sum(close_sightings(model, table) for model in each))


def _strays(cameras: dict[int, Any], problem: Problem) -> bool:
    stated = {photo: focal_px for photo in cameras if (focal_px := problem.photos[photo].focal_px)}
    factors = [cameras[photo].mean_focal_length() / focal_px for photo, focal_px in stated.items()]
    return 2 * len(stated) > len(cameras) and bool(np.median(np.abs(np.log(factors))) > np.log(_MAX_STRAY))


def _is_pincushion(cameras: list[Any]) -> bool:
    corners = [np.linalg.norm(camera.cam_from_img(np.zeros((1, 2)))) for camera in cameras]
    unbent = [np.hypot(camera.width, camera.height) / 2 / camera.mean_focal_length() for camera in cameras]
    return bool(cameras) and bool(np.median(np.divide(unbent, corners)) > 1 + _MAX_PINCUSHION)
