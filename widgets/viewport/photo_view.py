"""Loads a photo for comparing with its render. This runs off the UI thread."""

from typing import TYPE_CHECKING

from PySide6.QtGui import QImage

from scenewright.core.arrays import Array
from scenewright.core.scene.camera import Camera, View
from scenewright.widgets.common.pictures import to_qimage

if TYPE_CHECKING:
    from scenewright.core.project.project import Project

_LONGEST_PX = 2560


def photo_to_compare(project: "Project", view: View) -> tuple[Camera, QImage]:
    camera, pixels = undistorted_photo(project, view, _LONGEST_PX)
    return camera, to_qimage(pixels)


def undistorted_photo(project: "Project", view: View, longest_px: int) -> tuple[Camera, Array]:
    """The photo without its lens distortion, and the pinhole that then describes it."""
    from scenewright.core.rendering.lens import pinhole_for, undistort
    from scenewright.core.stages.loading import load_photo

    camera = view.camera.scaled(min(1.0, longest_px / max(view.camera.width, view.camera.height)))
    return pinhole_for(camera), undistort(load_photo(project, view.name, camera), camera)
