"""From a match graph to finished models."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.calibration.cameras import camera_groups
from scenewright.core.calibration.database import Problem, database_cache
from scenewright.core.calibration.frame import move_to_standard_frame
from scenewright.core.calibration.mappers import map_globally, map_incrementally
from scenewright.core.calibration.refinement import complete, sharing_misfit, with_best_principal_point
from scenewright.core.calibration.seeding import Seed
from scenewright.core.calibration.thinning import thinned
from scenewright.core.calibration.ties import joined_by_ties
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.geometry.components import component_labels
from scenewright.core.options import CalibrationOptions, Intrinsics, Mapper
from scenewright.core.progress import Reporter
from scenewright.core.scene.matches import MatchGraph, Pair
from scenewright.core.scene.photo import Photo

_MAX_SHARING_MISFIT = 0.2
_MIN_POINTS = 15

RoughModel = tuple[Reconstruction, bool]
"""A model of the thinned tracks, and whether its principal points are free."""


@dataclass(frozen=True, eq=False)
class Rough:
    """Cameras placed from thinned tracks, largest model first."""

    problem: Problem
    fits: list[RoughModel]

    @property
    def models(self) -> list[Reconstruction]:
        return [model for model, _ in self.fits]

    @property
    def largest(self) -> int:
        """Photos in the largest model."""
        return self.models[0].num_reg_images() if self.fits else 0


def solve_roughly(
    photos: list[Photo], graph: MatchGraph, options: CalibrationOptions, reporter: Reporter, seed: Seed | None = None
) -> Rough:
    """A seed's cameras also say whether intrinsics are shared."""
    groups = camera_groups(photos, shared=options.intrinsics is not Intrinsics.PER_PHOTO)
    if seed and len({each.camera.camera_id for each in seed.values()}) > len({groups[photo] for photo in seed}):
        groups = camera_groups(photos, shared=False)
    if not graph.matches:
        return Rough(Problem(photos, groups, options.lens, graph), [])
    problem = Problem(photos, groups, options.lens, thinned(graph))
    rough = Rough(problem, _rough_models(problem, options.mapper, reporter, seed))
    if (
        _may_separate(rough, options)
        and not seed
        and rough.fits
        and sharing_misfit(rough.models[0]) > _MAX_SHARING_MISFIT
    ):
        return _separate_if_placing(0.95, rough, options, reporter)
    return rough


def with_stragglers(rough: Rough, options: CalibrationOptions, reporter: Reporter) -> Rough:
    """Photos that look like one camera's may be zoomed or cropped, and fail to register until they are set apart."""
    graph = rough.problem.graph
    if graph.matches and _may_separate(rough, options) and 1.05 * rough.largest <= largest_component(graph):
        return _separate_if_placing(1.05, rough, options, reporter)
    return rough


def finish(rough: Rough, graph: MatchGraph, ties: Mapping[Pair, Array], reporter: Reporter) -> list[Reconstruction]:
    """Refine the models in place with all of `graph`, largest first. `ties` are its matches that a person placed."""
    if not rough.fits:
        return []
    cache = database_cache(replace(rough.problem, graph=graph))
    for model, principal_point in reporter.track("Refining", rough.fits, len(rough.fits)):
        complete(model, cache, principal_point)
    finished = [model for model in rough.models if model.num_points3D() >= _MIN_POINTS]
    finished = sorted(joined_by_ties(finished, cache, ties), key=lambda model: -model.num_reg_images())
    for model in finished:
        _colour_points(model, graph)
        move_to_standard_frame(model, rough.problem.photos)
    return finished


def _rough_models(problem: Problem, mapper: Mapper, reporter: Reporter, seed: Seed | None = None) -> list[RoughModel]:
    models = map_globally(problem, reporter) if mapper is Mapper.GLOBAL else map_incrementally(problem, reporter, seed)
    kept, placed = [], set[int]()
    for model in sorted(models, key=lambda model: -model.num_reg_images()):
        # A false start can leave a model whose photos are all in a larger one.
        if model.num_points3D() >= _MIN_POINTS and not placed.issuperset(model.reg_image_ids()):
            kept.append(with_best_principal_point(model))
            placed.update(model.reg_image_ids())
    return kept


def _may_separate(rough: Rough, options: CalibrationOptions) -> bool:
    return options.intrinsics is Intrinsics.AUTO and max(rough.problem.groups) < len(rough.problem.photos)


def _separate_if_placing(share: float, rough: Rough, options: CalibrationOptions, reporter: Reporter) -> Rough:
    """Give each photo its own intrinsics, if that places at least this share of the photos that sharing did."""
    problem = replace(rough.problem, groups=camera_groups(rough.problem.photos, shared=False))
    separate = Rough(problem, _rough_models(problem, options.mapper, reporter))
    if not separate.fits or separate.largest < share * rough.largest:
        return rough
    reporter.notice("Photos that seemed to share a camera fit much better apart, so each has its own intrinsics.")
    return separate


def largest_component(graph: MatchGraph) -> int:
    return int(np.bincount(component_labels(len(graph.keypoints), np.array(list(graph.matches)))).max())


def _colour_points(model: Reconstruction, graph: MatchGraph) -> None:
    for point in model.points3D.values():
        seen = point.track.element(0)
        point.color = graph.keypoints[seen.image_id - 1].colours[seen.point2D_idx]
