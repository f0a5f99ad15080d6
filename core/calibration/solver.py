"""From a match graph to finished models."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.calibration.cameras import camera_groups
from scenewright.core.calibration.completion import complete
from scenewright.core.calibration.database import Problem
from scenewright.core.calibration.frame import move_to_standard_frame
from scenewright.core.calibration.mappers import map_globally, map_incrementally
from scenewright.core.calibration.refinement import adjust, settle_focal, with_best_principal_point, with_own_intrinsics
from scenewright.core.calibration.rigging import fitted_together, is_in_metres, loose_sensors, scale_to_metres
from scenewright.core.calibration.second_start import map_with_second_start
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

_SUSPECT_MISFIT, _MAX_MISFIT = 0.05, 0.2
_SEPARATED = "Photos that seemed to share a camera fit much better apart, so each has its own intrinsics."
_MIN_POINTS = 15
_FEW_PHOTOS = 30  # with more, the mapper has adjusted the lens often enough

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
    rough = replace(rough, misfit=(misfit := with_own_intrinsics(rough.models[0], 5)[1]))
    return _separate_if_placing(0.95, rough, options.mapper, reporter) if misfit > _MAX_MISFIT else rough


def with_fitting_intrinsics(rough: Rough, options: CalibrationOptions, reporter: Reporter) -> Rough:
    """Photos that look like one camera's may be zoomed or cropped. Some then fail to register until they are set apart.

    Distant views hardly tell focal length from distance, so a shared lens can also place them all and still be wrong.
    """
    graph = rough.problem.graph
    if graph.matches and _may_separate(rough, options) and 1.05 * rough.largest <= _largest_component(graph):
        rough = _separate_if_placing(1.05, rough, options.mapper, reporter)
    if not rough.fits or not rough.problem.setup.is_empty or not _may_separate(rough, options):
        return rough
    if (with_own_intrinsics(rough.models[0], 5)[1] if rough.misfit is None else rough.misfit) <= _SUSPECT_MISFIT:
        return rough
    separate = [with_own_intrinsics(model, 50) for model in rough.models]
    if separate[0][1] < _MAX_MISFIT:
        return rough
    reporter.notice(_SEPARATED)
    converted = Rough(_separated(rough.problem), [(model, False) for model, _ in separate])
    if converted.largest > _FEW_PHOTOS:  # the mapper would drop distant views, whose lenses it cannot find one by one
        return converted
    # A few photos need back the points that did not fit the shared lens.
    again = _with_rigs(converted.problem, Mapper.INCREMENTAL, reporter, poses_of(converted.models[0]))
    return again if again.largest >= converted.largest else converted


def finish(rough: Rough, graph: MatchGraph, ties: Mapping[Pair, Array], reporter: Reporter) -> list[Reconstruction]:
    """The models refined with all of `graph`, largest first. `ties` are its matches that a person placed."""
    if not rough.fits:
        return []
    setup, problem = rough.problem.setup, replace(rough.problem, graph=graph)
    for rig, sensor in loose_sensors(setup):
        reporter.notice(
            f"Rig {rig.name}: {sensor.name} does not move as one with {rig.sensors[0].name}, or shares no model with "
            "it, so its photos are placed one by one."
        )
    fits = reporter.track("Refining", rough.fits, len(rough.fits))
    finished = [complete(model, problem, principal_point) for model, principal_point in fits]
    finished = [model for model in finished if model.num_points3D() >= _MIN_POINTS]
    finished = sorted(joined_by_ties(finished, problem, ties), key=lambda model: -model.num_reg_images())
    for model in finished:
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
    if mapper is Mapper.GLOBAL:
        models = map_globally(problem, reporter)
    else:
        models = map_incrementally(problem, reporter, seed) if seed else map_with_second_start(problem, reporter)
    kept, placed = [], set[int]()
    for model in sorted(models, key=lambda model: -model.num_reg_images()):
        # A false start can leave a model whose photos are all in a larger one.
        if model.num_points3D() >= _MIN_POINTS and not placed.issuperset(model.reg_image_ids()):
            _settle(model, problem)
            kept.append(with_best_principal_point(model, problem.held))
            placed.update(model.reg_image_ids())
    return kept


def _settle(model: Reconstruction, problem: Problem) -> None:
    """A guessed fisheye starts far off, and a held baseline that no point spans pulls only faintly at the scale."""
    setup, held, photos = problem.setup, problem.held, [problem.photos[each - 1] for each in model.reg_image_ids()]
    guessed_fisheye = problem.lens is Lens.OPENCV_FISHEYE and len(setup.lenses) < len(problem.photos)
    if guessed_fisheye or (held.mounts and setup.is_metric and not is_in_metres(model, setup)):
        adjust(model, 100, held=held, tolerance=1e-6)
    elif len(photos) <= _FEW_PHOTOS and not all(photo.focal_px for photo in photos):
        settle_focal(model, held)
    else:
        adjust(model, 10, held=held)


def _is_per_photo(seed: Seed, problem: Problem) -> bool:
    """Photos that could share intrinsics each have their own in the seed."""
    free = seed.keys() - problem.setup.lenses.keys() - problem.setup.sensor_of.keys()
    cameras = {seed[photo].camera.camera_id for photo in free}
    return len(free) == len(cameras) > len({problem.groups[photo] for photo in free})


def _may_separate(rough: Rough, options: CalibrationOptions) -> bool:
    return options.intrinsics is Intrinsics.AUTO and rough.problem.groups != _separated(rough.problem).groups


def _separated(problem: Problem) -> Problem:
    return replace(problem, groups=camera_groups(problem.photos, shared=False, setup=problem.setup))


def _separate_if_placing(share: float, rough: Rough, mapper: Mapper, reporter: Reporter) -> Rough:
    """Give each photo its own intrinsics, if that places at least this share of the photos that sharing did."""
    separate = _with_rigs(_separated(rough.problem), mapper, reporter)
    if not separate.fits or separate.largest < share * rough.largest:
        return rough
    reporter.notice(_SEPARATED)
    return separate


def _largest_component(graph: MatchGraph) -> int:
    return int(np.bincount(component_labels(len(graph.keypoints), np.array(list(graph.matches)))).max())
