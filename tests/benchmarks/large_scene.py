"""A scene of any number of splats, without the hours of training: the campus's surfaces, covered in them."""

import numpy as np
from scipy.spatial import KDTree

from scenewright.core.geometry.ordering import morton_order
from scenewright.core.scene.camera import Camera
from scenewright.core.scene.splats import Splats
from scenewright.core.synthetic.campus import Campus
from scenewright.core.synthetic.paths import aerial_path, ground_path


def campus_splats(count):
    """Degree 3, with the spread of shapes and opacities that training gives, in no spatial order."""
    random, campus, camera = np.random.default_rng(0), Campus(), Camera.from_fov(960, 600, 50)
    views = ground_path(camera, 8) + aerial_path(camera, 8)
    points, colours = [], []
    for view in views:
        rgb, depth = campus.render(view)
        rows, columns = np.nonzero(depth < 300)
        chosen = random.choice(len(rows), count // len(views))
        rows, columns = rows[chosen], columns[chosen]
        points.append(
            view.unproject(np.column_stack([columns, rows]) + random.random((len(rows), 2)), depth[rows, columns])
        )
        colours.append(rgb[rows, columns] / 255)
    points, colours = np.concatenate(points), np.concatenate(colours)
    order = morton_order(points)
    spacing = np.empty(len(points))
    spacing[order] = KDTree(points[order]).query(points[order], k=[4], workers=-1)[0][:, 0]
    splats = Splats.spheres(points, 0.6 * spacing + 1e-4, colours, 0.5, degree=3)
    splats.log_scales[:] += random.normal([0.4, 0, -0.8], 0.3, (len(points), 3))
    splats.quaternions[:] = random.normal(size=(len(points), 4))
    splats.logit_opacities[:] = random.normal(0.5, 2, len(points))
    splats.harmonics[:, 1:] = 0.03 * random.standard_normal((len(points), 15, 3), np.float32)
    return splats
