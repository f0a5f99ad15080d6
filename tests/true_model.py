"""A COLMAP model from true poses and depth."""

import numpy as np
import pycolmap


class TrueModel:
    def __init__(self):
        self._model, self._lenses = pycolmap.Reconstruction(), {}

    def add_view(self, view):
        lens = view.camera
        if lens not in self._lenses:
            self._lenses[lens] = len(self._lenses) + 1
            size, parameters = {"width": lens.width, "height": lens.height}, [lens.fx, lens.fy, lens.cx, lens.cy]
            camera = pycolmap.Camera(camera_id=self._lenses[lens], model="PINHOLE", params=parameters, **size)
            self._model.add_camera_with_trivial_rig(camera)
        image = pycolmap.Image(name=view.name, camera_id=self._lenses[lens], image_id=self._model.num_images() + 1)
        self._model.add_image_with_trivial_frame(image, pycolmap.Rigid3d(view.cam_from_world[:3]))

    def add_points(self, view, rgb, depth, columns, rows):
        points = view.unproject(np.column_stack([columns, rows]) + 0.5, depth[rows, columns])
        for point, colour in zip(points, rgb[rows, columns], strict=True):
            self._model.add_point3D(point, pycolmap.Track(), colour)

    def write(self, folder):
        (folder / "sparse/0").mkdir(parents=True)
        self._model.write(folder / "sparse/0")
        return folder
