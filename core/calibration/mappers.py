"""pycolmap's two mappers, set to get the cameras roughly right quickly. `refinement` then makes them exact."""

import tempfile
import time
from pathlib import Path

import pycolmap

from scenewright.core.calibration.database import Problem, database_cache, fill_database
from scenewright.core.calibration.frame import levelled
from scenewright.core.calibration.seeding import Seed, plant
from scenewright.core.formats.colmap import Reconstruction, plain_model
from scenewright.core.machine import CORES
from scenewright.core.progress import Reporter
from scenewright.core.scene.model import ModelPreview

_TASK = "Placing cameras"


def map_incrementally(problem: Problem, reporter: Reporter, seed: Seed | None = None) -> list[Reconstruction]:
    """With a seed, the first model grows from those poses."""
    options = pycolmap.IncrementalPipelineOptions(
        min_model_size=min(3, len(problem.photos)),
        extract_colors=False,
        random_seed=0,
        num_threads=CORES,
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
    options.triangulation.ignore_two_view_tracks = len(problem.photos) > 3
    models = pycolmap.ReconstructionManager()
    cache = database_cache(problem)
    if seed:
        plant(models.get(models.add()), cache, seed)
    pipeline = pycolmap.IncrementalPipeline(options, cache, models)
    next_preview_s = 0.0

    def on_registered() -> None:
        nonlocal next_preview_s
        placed = min(len(problem.photos), sum(models.get(index).num_reg_images() for index in range(models.size())))
        reporter.progress(_TASK, placed / len(problem.photos), f"{placed:,} of {len(problem.photos):,}")
        if reporter.previews and (now := time.monotonic()) > next_preview_s:
            reporter.emit(ModelPreview(levelled(plain_model(models.get(models.size() - 1)), problem.photos)))
            next_preview_s = now + max(0.2, 10 * (time.monotonic() - now))

    reporter.progress(_TASK, 0.0)
    pipeline.add_callback(pycolmap.IncrementalPipelineCallback.NEXT_IMAGE_REG_CALLBACK, on_registered)
    pipeline.run()
    if not models.size():  # it starts from a wide sideways step, and a drive has none
        options.mapper.init_max_forward_motion, options.mapper.init_min_tri_angle = 1.0, 4.0
        pipeline.run()
    return [models.get(index) for index in range(models.size())]


def map_globally(problem: Problem, reporter: Reporter) -> list[Reconstruction]:
    reporter.progress(_TASK, 0.0, "all at once")
    options = pycolmap.GlobalPipelineOptions(
        random_seed=0, num_threads=CORES, min_model_size=min(3, len(problem.photos))
    )
    options.mapper.bundle_adjustment.ceres.solver_options.max_num_iterations = 25
    options.mapper.skip_retriangulation = True
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "database.db")
        with pycolmap.Database.open(path) as database:
            fill_database(database, problem)
        pycolmap.calibrate_view_graph(path)
        return list(pycolmap.global_mapping(path, folder, folder, options).values())
