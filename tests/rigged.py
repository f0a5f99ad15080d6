"""The campus through rigs and fisheyes, with the true cameras."""

import json

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from scenewright.core.formats.images import write_image
from scenewright.core.geometry.similarity import robust_similarity
from scenewright.core.scene.camera import Camera, View
from scenewright.core.synthetic.paths import aerial_path

CAMERA = Camera(480, 300, 330.0, 332.0, 244.0, 147.0)
RIGHT_FROM_LEFT = np.eye(4)
RIGHT_FROM_LEFT[:3] = np.column_stack([Rotation.from_rotvec([0.02, -0.1, 0.03]).as_matrix(), [-2.0, 0.1, 0.2]])


def write_stereo(campus, folder, frames=6):
    views = []
    for number, left in enumerate(aerial_path(CAMERA, 50)[:frames]):
        views.append(View(CAMERA, left.cam_from_world, f"cam0/{number:02}.jpg"))
        views.append(View(CAMERA, RIGHT_FROM_LEFT @ left.cam_from_world, f"cam1/{number:02}.jpg"))
    for view in views:
        write_image(folder / view.name, campus.render(view)[0])
    return views


def camchain_text():
    """As Kalibr writes it."""
    camera = f"""
  camera_model: pinhole
  distortion_coeffs: [0.0, 0.0, 0.0, 0.0]
  distortion_model: radtan
  intrinsics: [{CAMERA.fx}, {CAMERA.fy}, {CAMERA.cx - 0.5}, {CAMERA.cy - 0.5}]
  resolution: [{CAMERA.width}, {CAMERA.height}]
"""
    rows = "".join(f"\n  - {row}" for row in RIGHT_FROM_LEFT.tolist())
    return f"cam0:{camera}cam1:\n  T_cn_cnm1:{rows}{camera}"


def write_kitti_rig(calibration, path):
    """COLMAP's rig configuration for the two rectified colour cameras. Returns their baseline in metres."""
    rows = dict(line.split(":", 1) for line in calibration.read_text().splitlines())
    left, right = (np.array(rows[f"P_rect_0{number}"].split(), float).reshape(3, 4) for number in (2, 3))
    shift = np.linalg.solve(left[:, :3], right[:, 3] - left[:, 3])
    lens = {"camera_model_name": "PINHOLE", "camera_params": [left[0, 0], left[1, 1], *(left[:2, 2] + 0.5)]}
    pose = {"cam_from_rig_rotation": [1, 0, 0, 0], "cam_from_rig_translation": shift.tolist()}
    cameras = [{"image_prefix": "image_02/", "ref_sensor": True, **lens}, {"image_prefix": "image_03/", **pose, **lens}]
    path.write_text(json.dumps([{"cameras": cameras}]))
    return float(np.linalg.norm(shift))


def fisheye_photo(campus, view, max_deg=95):
    """An equidistant lens, from the faces of a cube. Black outside its image circle."""
    camera = view.camera
    flat = (np.mgrid[: camera.height, : camera.width][::-1].T.swapaxes(0, 1) + 0.5 - (camera.cx, camera.cy)) / camera.fx
    angle = np.linalg.norm(flat, axis=2)
    rays = np.dstack([flat * np.sinc(angle / np.pi)[..., None], np.cos(angle)])
    face = Camera.from_fov(*[round(2.6 * camera.fx)] * 2, 94)
    photo = np.zeros((camera.height, camera.width, 3), np.uint8)
    for turn in Rotation.from_euler("yx", [(0, 0), (90, 0), (-90, 0), (0, 90), (0, -90)], degrees=True).as_matrix():
        face_from_cam, turned = np.eye(4), rays @ turn.T
        face_from_cam[:3, :3] = turn
        own = (turned[..., 2] >= np.abs(turned).max(axis=2)) & (angle < np.radians(max_deg))
        places = turned[..., :2] / turned[..., 2:].clip(0.1) * face.fx + face.cx - 0.5
        picture = campus.render(View(face, face_from_cam @ view.cam_from_world))[0]
        photo[own] = cv2.remap(picture, places.astype(np.float32), None, cv2.INTER_LINEAR)[own]
    return photo


def rights_from_lefts(views):
    named = {view.name: view.cam_from_world for view in views}
    rights = (name for name in named if name.startswith("cam1"))
    return np.array([named[name] @ np.linalg.inv(named[name.replace("cam1", "cam0")]) for name in rights])


def against_truth(views, truth):
    """The metres in one unit of `views`, and their worst error in metres once they are aligned."""
    true = {view.name: view.centre for view in truth}
    source, target = np.array([view.centre for view in views]), np.array([true[view.name] for view in views])
    fit = robust_similarity(source, target).target_from_source
    return fit.scale, np.linalg.norm(fit.apply(source) - target, axis=1).max()
