"""Bundle adjustment, and trials of which intrinsics it should free."""

import copy
import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pycolmap

from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.machine import CORES

_REFERENCE_DIAGONAL_PX = 1800
_LOSS_SCALE_PX = 0.7
_SETTLED_FOCAL = 0.003
_MIN_PHOTOS_FOR_PRINCIPAL_POINT = 5
_MAX_PRINCIPAL_SHIFT = 0.03  # of the diagonal
_MIN_EVIDENCE = 20.0  # drop in cost per camera, in costs of one observation; chance gives that once in a million


class Held(NamedTuple):
    """The ids of the cameras whose intrinsics, and whose poses in their rigs, no adjustment may change."""

    lenses: frozenset[int] = frozenset()
    mounts: frozenset[int] = frozenset()


NOTHING_HELD = Held()


def pixel_scale(reconstruction: Reconstruction) -> float:
    """Features are found at a bounded size, so in large photos their errors are larger in pixels."""
    diagonals = [math.hypot(camera.width, camera.height) for camera in reconstruction.cameras.values()]
    return max(1.0, float(np.median(diagonals)) / _REFERENCE_DIAGONAL_PX)


def adjust(
    reconstruction: Reconstruction,
    iterations: int,
    principal_point: bool = False,
    held: Held = NOTHING_HELD,
    tolerance: float = 1e-3,
    focal: bool = True,
    damping: float = 1e-7,
) -> float:
    """Robust bundle adjustment. Returns the cost per residual. From a close start, damping only slows it."""
    options = pycolmap.BundleAdjustmentOptions(refine_principal_point=principal_point, print_summary=False)
    options.refine_focal_length = focal
    options.ceres.loss_function_type = pycolmap.LossFunctionType.CAUCHY
    options.ceres.loss_function_scale = _LOSS_SCALE_PX * pixel_scale(reconstruction)
    options.ceres.min_num_residuals_for_cpu_multi_threading = 10_000
    options.ceres.max_num_images_direct_dense_cpu_solver = 150
    solver = options.ceres.solver_options
    solver.max_num_iterations, solver.function_tolerance, solver.num_threads = iterations, tolerance, CORES
    solver.initial_trust_region_radius = 1 / damping
    summary = pycolmap.create_default_bundle_adjuster(options, _config(reconstruction, held), reconstruction).solve()
    return float(summary.ceres_summary.final_cost / max(summary.num_residuals, 1))


def _config(reconstruction: Reconstruction, held: Held) -> Any:
    config, scaled_frame = pycolmap.BundleAdjustmentConfig(), None
    for image in map(reconstruction.image, reconstruction.reg_image_ids()):
        config.add_image(image.image_id)
        if image.camera_id in held.lenses:
            config.set_constant_cam_intrinsics(image.camera_id)
        if image.camera_id in held.mounts:
            config.set_constant_sensor_from_rig_pose(sensor := image.camera.sensor_id)
            if image.num_points3D and np.linalg.norm(image.frame.rig.sensor_from_rig(sensor).translation) > 1e-9:
                scaled_frame = image.frame_id
    if scaled_frame is None:
        config.fix_gauge(pycolmap.BundleAdjustmentGauge.TWO_CAMS_FROM_WORLD)
    else:  # the baseline gives the scale, and a second fixed camera would fight it
        config.set_constant_rig_from_world_pose(scaled_frame)
    return config


def settle_focal(reconstruction: Reconstruction, held: Held) -> None:
    """A flat scene tells little of the focal length, which then creeps on by steps that each gain little."""

    def focals() -> list[float]:
        return [camera.mean_focal_length() for camera in reconstruction.cameras.values()]

    for iterations, tolerance in (10, 1e-3), (15, 1e-5), (30, 1e-5), (60, 1e-5):
        before = focals()
        adjust(reconstruction, iterations, held=held, tolerance=tolerance)
        if np.median(np.abs(np.divide(focals(), before) - 1)) < _SETTLED_FOCAL:
            break


def with_best_principal_point(reconstruction: Reconstruction, held: Held = NOTHING_HELD) -> tuple[Reconstruction, bool]:
    """Free the principal point if enough photos share each camera and the data clearly ask for a small shift."""
    cameras = (reconstruction.image(image_id).camera_id for image_id in reconstruction.reg_image_ids())
    shared_by = Counter(camera_id for camera_id in cameras if camera_id not in held.lenses)
    if min(shared_by.values(), default=0) < _MIN_PHOTOS_FOR_PRINCIPAL_POINT:
        return reconstruction, False
    trial = copy.deepcopy(reconstruction)
    # Equally many steps for both, or what the robust loss still had to gain would be taken for evidence.
    fixed = adjust(reconstruction, 3, False, held, tolerance=0, damping=1e-5)
    freed = adjust(trial, 3, True, held, tolerance=0, damping=1e-5)  # undamped, its first steps overshoot
    evidence = (1 - freed / fixed) * trial.compute_num_observations() / len(shared_by)
    plausible = all(_principal_shift(trial.camera(camera_id)) < _MAX_PRINCIPAL_SHIFT for camera_id in shared_by)
    return (trial, True) if plausible and evidence > _MIN_EVIDENCE else (reconstruction, False)


def _principal_shift(camera: Any) -> float:
    shift = math.hypot(camera.principal_point_x - camera.width / 2, camera.principal_point_y - camera.height / 2)
    return shift / math.hypot(camera.width, camera.height)


def with_own_intrinsics(reconstruction: Reconstruction, iterations: int) -> tuple[Reconstruction, float]:
    """A copy with one camera per photo, and the share of the cost that this removes: near zero if sharing is right."""
    separate = pycolmap.Reconstruction()
    for image_id in reconstruction.reg_image_ids():
        image = reconstruction.image(image_id)
        camera = copy.copy(image.camera)
        camera.camera_id = image_id
        separate.add_camera_with_trivial_rig(camera)
        twin = pycolmap.Image(image.name, image.points2D, image_id, image_id)
        separate.add_image_with_trivial_frame(twin, image.cam_from_world())
    for point_id, point in reconstruction.points3D.items():
        separate.add_point3D_with_id(point_id, point)
    return separate, 1 - adjust(separate, iterations) / adjust(reconstruction, 0)
