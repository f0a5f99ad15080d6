"""From a match graph to finished models."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.calibration.cameras import camera_groups
from scenewright.core.calibration.database import Problem, database_cache
from scenewright.core.calibration.frame import move_to_standard_frame
from scenewright.core.calibration.mappers import map_globally, map_incrementally
from scenewright.core.calibration.refinement import adjust, complete, with_best_principal_point, with_own_intrinsics
from scenewright.core.calibration.rigging import fitted_together, is_in_metres, loose_sensors, scale_to_metres
from scenewright.core.calibration.seeding import Seed, poses_of
from scenewright.core.calibration.thinning import thinned
from scenewright.core.calibration.ties import joined_by_ties
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.geometry.components import component_labels
from scenewright.core.options import CalibrationOptions, Intrinsics, Lens, Mapper
from scenewright.core.progress import Reporter
from scenewright.core.scene.matches import MatchGraph, Pair
from scenewright.core.scene.photo import Photo
from scenewright.core.scene.rig import Setup

_SUSPECT_SHARING_MISFIT, _MAX_SHARING_MISFIT = 0.05, 0.2
_SEPARATED = "Photos that seemed to share a camera fit much better apart, so each has its own intrinsics."
_MIN_POINTS = 15

RoughModel = tuple[Reconstruction, bool]
"""A model of the thinned tracks, and whether its principal points are free."""


@dataclass(frozen=True, eq=False)
class Rough:
    """Cameras placed from thinned tracks, largest model first."""

    problem: Problem
    fits: list[RoughModel]
    misfit: float | None = None
    """Of shared intrinsics, by a short trial of `with_own_intrinsics`, if there was one."""

    @property
    def models(self) -> list[Reconstruction]:
        return [model for model, _ in self.fits]

    @property
    def largest(self) -> int:
        """Photos in the largest model."""
        return self.models[0].num_reg_images() if self.fits else 0


def solve_roughly(
    photos: list[Photo],
    graph: MatchGraph,
    setup: Setup,
    options: CalibrationOptions,
    reporter: Reporter,
    seed: Seed | None = None,
) -> Rough:
    """A seed's cameras also say whether intrinsics are shared."""
    shared = options.intrinsics is not Intrinsics.PER_PHOTO
    problem = Problem(photos, camera_groups(photos, shared, setup), options.lens, graph, setup)
    if seed and _is_per_photo(seed, problem):
        problem = _separated(problem)
    if not graph.matches:
        return Rough(problem, [])
    if seed and any(each.camera.model != problem.camera_of(photo).model for photo, each in seed.items()):
        seed = None
    rough = _with_rigs(replace(problem, graph=thinned(graph)), options.mapper, reporter, seed)
    if seed or not rough.fits or not setup.is_empty or not _may_separate(rough, options):
        return rough
    rough = replace(rough, misfit=with_own_intrinsics(rough.models[0], 5)[1])
    return _separate_if_placing(0.95, rough, options, reporter) if _misfits(rough, _MAX_SHARING_MISFIT) else rough


def with_fitting_intrinsics(rough: Rough, options: CalibrationOptions, reporter: Reporter) -> Rough:
    """Distant views hardly tell focal length from distance, so a shared lens can place them all and still be wrong."""
    if not rough.fits or not rough.problem.setup.is_empty or not _may_separate(rough, options):
        return rough
    if rough.misfit is None:
        rough = replace(rough, misfit=with_own_intrinsics(rough.models[0], 5)[1])
    if not _misfits(rough, _SUSPECT_SHARING_MISFIT):
        return rough
    separate = [with_own_intrinsics(model, 50) for model in rough.models]
    if separate[0][1] < _MAX_SHARING_MISFIT:
        return rough
    reporter.notice(_SEPARATED)
    return Rough(_separated(rough.problem), [(model, False) for model, _ in separate])


def _misfits(rough: Rough, limit: float) -> bool:
    return rough.misfit is not None and rough.misfit > limit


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
    setup, held = rough.problem.setup, rough.problem.held
    for rig, sensor in loose_sensors(setup):
        reporter.notice(
            f"Rig {rig.name}: {sensor.name} does not move as one with {rig.sensors[0].name}, or shares no model with "
            "it, so its photos are placed one by one."
        )
    cache = database_cache(replace(rough.problem, graph=graph))
    for model, principal_point in reporter.track("Refining", rough.fits, len(rough.fits)):
        complete(model, cache, principal_point, held)
    finished = [model for model in rough.models if model.num_points3D() >= _MIN_POINTS]
    finished = sorted(joined_by_ties(finished, cache, ties, held), key=lambda model: -model.num_reg_images())
    for model in finished:
        _colour_points(model, graph)
        move_to_standard_frame(model, rough.problem.photos)
        scale_to_metres(model, setup)
    return finished


def _with_rigs(problem: Problem, mapper: Mapper, reporter: Reporter, seed: Seed | None = None) -> Rough:
    """Sensors with no pose in their rig are first placed freely. That shows their poses, and seeds a second solve."""
    if seed and problem.setup.rigs:
        setup, seed = fitted_together(problem.setup, seed)
        problem = replace(problem, setup=setup)
    rough = Rough(problem, _rough_models(problem, mapper, reporter, seed))
    if rough.fits and (loose := loose_sensors(problem.setup)):
        setup, seed = fitted_together(problem.setup, poses_of(rough.models[0]))
        if len(loose_sensors(setup)) < len(loose):
            problem = replace(problem, setup=setup)
            return Rough(problem, _rough_models(problem, Mapper.INCREMENTAL, reporter, seed))
    return rough


def _rough_models(problem: Problem, mapper: Mapper, reporter: Reporter, seed: Seed | None = None) -> list[RoughModel]:
    models = map_globally(problem, reporter) if mapper is Mapper.GLOBAL else map_incrementally(problem, reporter, seed)
    kept, placed = [], set[int]()
    for model in sorted(models, key=lambda model: -model.num_reg_images()):
        # A false start can leave a model whose photos are all in a larger one.
        if model.num_points3D() >= _MIN_POINTS and not placed.issuperset(model.reg_image_ids()):
            if _settles_slowly(model, problem):
                adjust(model, 100, held=problem.held, tolerance=1e-6)
            kept.append(with_best_principal_point(model, problem.held))
            placed.update(model.reg_image_ids())
    return kept


def _settles_slowly(model: Reconstruction, problem: Problem) -> bool:
    """A guessed fisheye starts far off, and a held baseline that no point spans pulls only faintly at the scale."""
    setup = problem.setup
    if problem.lens is Lens.OPENCV_FISHEYE and len(setup.lenses) < len(problem.photos):
        return True
    return bool(problem.held.mounts) and setup.is_metric and not is_in_metres(model, setup)


def _is_per_photo(seed: Seed, problem: Problem) -> bool:
    """Photos that could share intrinsics each have their own in the seed."""
    free = seed.keys() - problem.setup.lenses.keys() - problem.setup.sensor_of.keys()
    cameras = {seed[photo].camera.camera_id for photo in free}
    return len(free) == len(cameras) > len({problem.groups[photo] for photo in free})


def _may_separate(rough: Rough, options: CalibrationOptions) -> bool:
    return options.intrinsics is Intrinsics.AUTO and rough.problem.groups != _separated(rough.problem).groups


def _separated(problem: Problem) -> Problem:
    return replace(problem, groups=camera_groups(problem.photos, shared=False, setup=problem.setup))


def _separate_if_placing(share: float, rough: Rough, options: CalibrationOptions, reporter: Reporter) -> Rough:
    """Give each photo its own intrinsics, if that places at least this share of the photos that sharing did."""
    separate = _with_rigs(_separated(rough.problem), options.mapper, reporter)
    if not separate.fits or separate.largest < share * rough.largest:
        return rough
    reporter.notice(_SEPARATED)
    return separate


def largest_component(graph: MatchGraph) -> int:
    return int(np.bincount(component_labels(len(graph.keypoints), np.array(list(graph.matches)))).max())


def _colour_points(model: Reconstruction, graph: MatchGraph) -> None:
    for point in model.points3D.values():
        seen = point.track.element(0)
        point.color = graph.keypoints[seen.image_id - 1].colours[seen.point2D_idx]
