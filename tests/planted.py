"""COLMAP models with known faults, for the report's tests and benchmark."""

import numpy as np
import pycolmap
from scipy.spatial.transform import Rotation

from scenewright.core.calibration.refinement import adjust
from scenewright.core.geometry.poses import look_at
from scenewright.core.verification.bundle import Bundle

CAMERA = {"model": "SIMPLE_RADIAL", "width": 1200, "height": 800, "params": [1000, 600, 400, 0.02]}


def street(frames=24, cameras=1, points_per_frame=60, seed=0, camera=CAMERA, noise_px=0.4, name="cam{0}/{1:05}.jpg"):
    """A walk along a ragged wall, with each camera turned a little further. Every point is seen over nine frames."""
    random, lens = np.random.default_rng(seed), pycolmap.Camera(**camera)
    count = frames * cameras
    frame, sensor = np.tile(np.arange(frames), cameras), np.repeat(np.arange(cameras), frames)
    sway = Rotation.from_rotvec(random.normal(0, 0.08, (frames, 3))).as_matrix()
    forward = look_at(np.zeros(3), np.array([0, 1.0, 0]), np.array([0, 0, 1.0]))[:3, :3]
    mounts = Rotation.from_rotvec(np.outer(sensor, [0, 0.1, 0])).as_matrix()
    rotations = mounts @ sway[frame] @ forward
    centres = np.column_stack([0.5 * frame, np.sin(frame / 3), 0.3 * np.cos(frame / 2)])
    centres += 0.3 * sensor[:, None] * (sway[frame] @ forward)[:, 0]

    home = np.repeat(np.arange(frames), points_per_frame)
    points = random.uniform((-5, 6, -4), (5, 12, 4), (len(home), 3)) + np.outer(home, [0.5, 0, 0])
    point, step, eye = np.indices((len(home), 9, cameras)).reshape(3, -1)
    seen_in = home[point] + step - 4
    point, photo = (each[(seen_in >= 0) & (seen_in < frames)] for each in (point, eye * frames + seen_in))
    pixels = lens.img_from_cam(np.einsum("nij,nj->ni", rotations[photo], points[point] - centres[photo]))
    kept = ((pixels > 0) & (pixels < (lens.width, lens.height))).all(axis=1)
    kept &= np.bincount(point, kept)[point] > 1
    rows = np.flatnonzero(kept)[np.argsort(photo[kept], kind="stable")]
    used, point = np.unique(point[rows], return_inverse=True)
    return Bundle(
        names=[name.format(*each) for each in zip(sensor, frame, strict=True)],
        image_ids=np.arange(count) + 1,
        cameras=[lens] * cameras,
        camera_of=sensor,
        rotations=rotations,
        centres=centres,
        support=np.bincount(photo[rows]),
        points=points[used],
        photo=photo[rows],
        point=point,
        pixels=pixels[rows] + random.normal(0, noise_px, (len(rows), 2)),
        share=1.0,
    ).reconstruction()


def colmap_rig(frames=16, cameras=3):
    """COLMAP's own synthetic rig."""
    pycolmap.set_random_seed(0)
    options = pycolmap.SyntheticDatasetOptions(
        num_rigs=1, num_cameras_per_rig=cameras, num_frames_per_rig=frames, num_points3D=150
    )
    model = pycolmap.synthesize_dataset(options)
    pycolmap.synthesize_noise(pycolmap.SyntheticNoiseOptions(point2D_stddev=0.4), model)
    return model


def by_name(model):
    return sorted(model.images.values(), key=lambda image: image.name)


def scale_focal(model, factor, camera_ids=None, hidden=False):
    """If `hidden`, the rest of the model is adjusted to suit, as when wrong intrinsics are locked."""
    for camera in map(model.camera, camera_ids or list(model.cameras)):
        params = camera.params.copy()
        params[camera.focal_length_idxs()] *= factor
        camera.params = params
    if hidden:
        options = pycolmap.BundleAdjustmentOptions(refine_focal_length=False, print_summary=False)
        options.ceres.solver_options.max_num_iterations = 15
        config = pycolmap.BundleAdjustmentConfig()
        for image_id in model.reg_image_ids():
            config.add_image(image_id)
        pycolmap.create_default_bundle_adjuster(options, config, model).solve()


def swap_poses(first, second):
    poses = [pycolmap.Rigid3d(image.frame.rig_from_world.matrix()) for image in (first, second)]
    second.frame.rig_from_world, first.frame.rig_from_world = poses


def swap_names(first, second):
    first.name, second.name = second.name, first.name


def slip(model, images, degrees):
    """These photos were taken with their camera turned on its mount. The model is then solved as well as it can be."""
    turn = Rotation.from_rotvec([degrees, 0, 0], degrees=True)
    for image in images:
        for keypoint in image.points2D:
            keypoint.xy = image.camera.img_from_cam(turn.apply(image.camera.cam_ray_from_img(keypoint.xy)))
    adjust(model, 30)
