"""A block as a COLMAP model, so that the rest of the program can use its cameras."""

import numpy as np
import pycolmap

from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.formats.colmap_building import colmap_camera
from scenewright.core.survey.block import Block


def colmap_model(block: Block, names: list[str], image_ids: list[int]) -> Reconstruction:
    """Both lists have an entry for each frame. An image holds only the keypoints that are tie points."""
    model, seen = pycolmap.Reconstruction(), block.sightings
    for frame in block.placed:
        view, camera_id = block.view(frame), int(block.frames["lens"][frame]) + 1
        if not model.exists_camera(camera_id):
            model.add_camera_with_trivial_rig(colmap_camera(view.camera, camera_id))
        pixels = block.seen_in(frame)["pixel"].astype(float)
        image = pycolmap.Image(name=names[frame], keypoints=pixels, camera_id=camera_id, image_id=image_ids[frame])
        model.add_image_with_trivial_frame(image, pycolmap.Rigid3d(view.cam_from_world[:3]))
    places = np.arange(len(seen)) - np.searchsorted(seen["frame"], seen["frame"])
    elements, order = np.column_stack([np.array(image_ids)[seen["frame"]], places]), np.argsort(seen["track"])
    for rows in np.split(order, np.flatnonzero(np.diff(seen["track"][order])) + 1):
        if len(rows) > 1:
            track = pycolmap.Track([pycolmap.TrackElement(*element) for element in elements[rows].tolist()])
            model.add_point3D(seen["point"][rows[0]].astype(float), track, seen["colour"][rows[0]])
    model.update_point_3d_errors()
    return model
