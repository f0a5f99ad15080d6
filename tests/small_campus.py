"""A posed data set that is quick to make and to train on: an arc of the campus from the air."""

import numpy as np
import pycolmap

from scenewright.core.formats.images import write_image
from scenewright.core.scene.camera import Camera
from scenewright.core.synthetic.campus import Campus
from scenewright.core.synthetic.paths import aerial_path


def write_small_campus(folder, camera=None, count=12):
    camera = camera or Camera.from_fov(320, 200, 50)
    campus, model, random = Campus(), pycolmap.Reconstruction(), np.random.default_rng(0)
    parameters = [camera.fx, camera.fy, camera.cx, camera.cy]
    model.add_camera_with_trivial_rig(
        pycolmap.Camera(camera_id=1, model="PINHOLE", width=camera.width, height=camera.height, params=parameters)
    )
    for number, view in enumerate(aerial_path(camera, 60)[:count], 1):
        rgb, depth = campus.render(view)
        write_image(folder / "images" / f"{number:02}.jpg", rgb)
        image = pycolmap.Image(name=f"{number:02}.jpg", camera_id=1, image_id=number)
        model.add_image_with_trivial_frame(image, pycolmap.Rigid3d(view.cam_from_world[:3]))
        rows, columns = random.permutation(np.argwhere(depth < 150))[:250].T
        points = view.unproject(np.column_stack([columns, rows]) + 0.5, depth[rows, columns])
        for point, colour in zip(points, rgb[rows, columns], strict=True):
            model.add_point3D(point, pycolmap.Track(), colour)
    (folder / "sparse/0").mkdir(parents=True)
    model.write(folder / "sparse/0")
    return folder
