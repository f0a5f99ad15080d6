"""pycolmap's two mappers, set to get the cameras roughly right quickly. `refinement` then makes them exact."""

import tempfile
import time
from pathlib import Path
from typing import Any

import pycolmap

from scenewright.core.calibration.database import Problem, database_cache, fill_database
from scenewright.core.calibration.first_pair import moves_forward, wide_parallax_deg
from scenewright.core.calibration.frame import levelled
from scenewright.core.calibration.seeding import Seed, plant
from scenewright.core.formats.colmap import Reconstruction, plain_model
from scenewright.core.machine import CORES
from scenewright.core.progress import Reporter
from scenewright.core.scene.model import ModelPreview

_TASK = "Placing cameras"
_LEAST_DEG = 4.0  # it settles for a quarter of this; from less, a free lens invents depth
_PHOTOS_PER_LENS = 6
_NEW_POINTS = 0.12  # of those in a photo: until as many are added, the cameras around it need no adjusting


def map_incrementally(
    problem: Problem, reporter: Reporter, seed: Seed | None = None, hold_lenses: bool = False
) -> list[Reconstruction]:
    """With a seed, the first model grows from those poses."""
    options = pycolmap.IncrementalPipelineOptions(
        min_model_size=min(3, len(problem.photos)),
        extract_colors=False,
        structure_less_registration_fallback=False,  # it ignores the seed, and can spend minutes on one photo
        random_seed=0,
        num_threads=1,  # more would race for the first pair, and give another model each time
        ba_refine_focal_length=not hold_lenses,
        ba_refine_extra_params=not hold_lenses,
        ba_local_max_num_iterations=4,
        ba_local_max_refinements=1,
        ba_local_function_tolerance=1e-2,
        ba_global_max_num_iterations=15,
        ba_global_max_refinements=1,
        ba_global_function_tolerance=1e-3,
        ba_global_frames_ratio=1.4,
        ba_global_points_ratio=1.4,
    )
    options.mapper.abs_pose_min_num_inliers = 20
    options.mapper.init_min_num_inliers = 50
    options.mapper.init_min_tri_angle = max(_LEAST_DEG, min(16.0, 0.6 * wide_parallax_deg(problem)))
    options.mapper.abs_pose_refine_extra_params = False  # one photo, placed from a few points, says little of its lens
    options.triangulation.ignore_two_view_tracks = len(problem.photos) > 3
    _hold_what_is_known(options, problem)
    models = pycolmap.ReconstructionManager()
    cache = database_cache(problem)
    if seed:
        plant(models.get(models.add()), cache, seed, problem.held)
    pipeline = pycolmap.IncrementalPipeline(options, cache, models)
    next_preview_s, adjusted_points, photos_to_know_lenses = 0.0, 0, _PHOTOS_PER_LENS * len(set(problem.groups))

    def on_registered() -> None:
        nonlocal next_preview_s, adjusted_points
        model, options.num_threads = models.get(models.size() - 1), CORES
        if options.ba_local_max_refinements:
            adjusted_points = model.num_points3D()
        added = abs(model.num_points3D() - adjusted_points) / max(model.compute_mean_observations_per_reg_image(), 1)
        options.ba_local_max_refinements = int(added > _NEW_POINTS or model.num_reg_images() < photos_to_know_lenses)
        placed = min(len(problem.photos), sum(models.get(index).num_reg_images() for index in range(models.size())))
        reporter.progress(_TASK, placed / len(problem.photos), f"{placed:,} of {len(problem.photos):,}")
        if reporter.previews and (now := time.monotonic()) > next_preview_s:
            reporter.emit(ModelPreview(levelled(plain_model(model), problem.photos)))
            next_preview_s = now + max(0.2, 10 * (time.monotonic() - now))

    reporter.progress(_TASK, 0.0)
    pipeline.add_callback(pycolmap.IncrementalPipelineCallback.NEXT_IMAGE_REG_CALLBACK, on_registered)
    # It starts from a wide sideways step. A drive has none, and would have every pair tried five times over.
    drives = moves_forward(problem)
    if not drives:
        pipeline.run()
    if drives or not models.size():
        options.mapper.init_max_forward_motion, options.mapper.init_min_tri_angle = 1.0, _LEAST_DEG
        pipeline.run()
    return [models.get(index) for index in range(models.size())]


def _hold_what_is_known(options: Any, problem: Problem) -> None:
    """Even what is not locked: a few photos would only spoil it, and it is refined once all are placed."""
    options.constant_cameras = {problem.groups[photo] for photo in problem.setup.lenses}
    options.constant_rigs = {problem.groups[rig.sensors[0].first_photo] for rig in problem.setup.rigs}
    if terms := [abs(term) for lens in set(problem.setup.lenses.values()) for term in lens.camera.distortion]:
        options.max_extra_param += max(terms)  # else it drops the photos of a lens with large coefficients


def map_globally(problem: Problem, reporter: Reporter) -> list[Reconstruction]:
    reporter.progress(_TASK, 0.0, "all at once")
    options = pycolmap.GlobalPipelineOptions(
        random_seed=0, num_threads=CORES, min_model_size=min(3, len(problem.photos))
    )
    options.mapper.bundle_adjustment.ceres.solver_options.max_num_iterations = 25
    options.mapper.skip_retriangulation = True
    options.mapper.refine_sensor_from_rig = False
    if len(problem.setup.lenses) == len(problem.photos):
        options.mapper.bundle_adjustment.refine_focal_length = False
        options.mapper.bundle_adjustment.refine_extra_params = False
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "database.db")
        with pycolmap.Database.open(path) as database:
            fill_database(database, problem)
        pycolmap.calibrate_view_graph(path)
        models = list(pycolmap.global_mapping(path, folder, folder, options).values())
    known = {problem.groups[photo]: photo for photo in problem.setup.lenses}
    for model in models:  # this mapper cannot hold some lenses and refine others
        for camera_id in filter(model.exists_camera, known):
            model.camera(camera_id).params = problem.camera_of(known[camera_id]).params
    return models
