"""From a match graph to finished models."""

from dataclasses import replace

import numpy as np

from scenewright.core.calibration.cameras import camera_groups
from scenewright.core.calibration.database import Problem, database_cache
from scenewright.core.calibration.frame import move_to_standard_frame
from scenewright.core.calibration.mappers import map_globally, map_incrementally
from scenewright.core.calibration.refinement import complete, sharing_misfit, with_best_principal_point
from scenewright.core.calibration.thinning import thinned
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.geometry.components import component_labels
from scenewright.core.options import CalibrationOptions, Intrinsics, Mapper
from scenewright.core.progress import Reporter
from scenewright.core.scene.matches import MatchGraph
from scenewright.core.scene.photo import Photo

_MAX_SHARING_MISFIT = 0.2
_MIN_POINTS = 15

RoughModel = tuple[Reconstruction, bool]
"""A model of the thinned tracks, and whether its principal points are free."""


def solve(
    photos: list[Photo], graph: MatchGraph, options: CalibrationOptions, reporter: Reporter
) -> list[Reconstruction]:
    """Every model that the graph's pairs support, largest first."""
    if not graph.matches:
        return []
    groups = camera_groups(photos, shared=options.intrinsics is not Intrinsics.PER_PHOTO)
    problem = Problem(photos, groups, options.lens, thinned(graph))
    models = _rough_models(problem, options.mapper, reporter)
    if options.intrinsics is Intrinsics.AUTO and max(groups) < len(photos):
        problem, models = _separate_intrinsics_if_better(problem, models, options.mapper, reporter)

    cache = database_cache(replace(problem, graph=graph))
    for model, principal_point in reporter.track("Refining", models, len(models)):
        complete(model, cache, principal_point)
    finished = [model for model, _ in models if model.num_points3D() >= _MIN_POINTS]
    for model in finished:
        _colour_points(model, graph)
        move_to_standard_frame(model, photos)
    return finished


def _rough_models(problem: Problem, mapper: Mapper, reporter: Reporter) -> list[RoughModel]:
    models = (map_globally if mapper is Mapper.GLOBAL else map_incrementally)(problem, reporter)
    models = [model for model in models if model.num_points3D() >= _MIN_POINTS]
    return [with_best_principal_point(model) for model in sorted(models, key=lambda model: -model.num_reg_images())]


def _separate_intrinsics_if_better(
    problem: Problem, models: list[RoughModel], mapper: Mapper, reporter: Reporter
) -> tuple[Problem, list[RoughModel]]:
    """Photos that look like one camera's may be zoomed or cropped: they then fit badly, or fail to register."""
    placed = _largest(models)
    misfit = bool(models) and sharing_misfit(models[0][0]) > _MAX_SHARING_MISFIT
    if not misfit and placed >= largest_component(problem.graph):
        return problem, models
    separate = replace(problem, groups=camera_groups(problem.photos, shared=False))
    others = _rough_models(separate, mapper, reporter)
    if _largest(others) < placed * (0.95 if misfit else 1.05) or not others:
        return problem, models
    reporter.notice("Photos that seemed to share a camera fit much better apart, so each has its own intrinsics.")
    return separate, others


def _largest(models: list[RoughModel]) -> int:
    return models[0][0].num_reg_images() if models else 0


def largest_component(graph: MatchGraph) -> int:
    return int(np.bincount(component_labels(len(graph.keypoints), np.array(list(graph.matches)))).max())


def _colour_points(model: Reconstruction, graph: MatchGraph) -> None:
    for point in model.points3D.values():
        seen = point.track.element(0)
        point.color = graph.keypoints[seen.image_id - 1].colours[seen.point2D_idx]
