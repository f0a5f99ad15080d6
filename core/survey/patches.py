"""Small pictures of the map, for the window."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.depth.frames import DepthMap, Frame
from scenewright.core.project.hdf5 import read_record, reading, write_record, writing
from scenewright.core.scene.camera import View

_STRIDE, _MAX_SIDE = 4, 1024


@dataclass(frozen=True, eq=False)
class Patch:
    corner: Array
    """x and y of its north-west corner."""
    cell: float
    heights: Array
    """NaN where there are none."""
    colours: Array
    """RGBA bytes, of the same ground, perhaps in finer cells."""
    gaps: Array
    """Where two frames looked and there is no height."""

    @classmethod
    def of(cls, corner: Array, cell: float, heights: Array, colours: Array, footprints: list[Array]) -> "Patch":
        once, twice, own = np.zeros((3, *heights.shape), np.uint8)
        for footprint in footprints:
            outline = np.rint((footprint - corner) / (cell, -cell)).clip(-1e5, 1e5).astype(np.int32)
            x, y, width, height = cv2.boundingRect(outline.clip(0, None))
            box = np.s_[y : y + height, x : x + width]
            cv2.fillConvexPoly(own, outline, 1)
            twice[box] |= once[box] & own[box]
            once[box] |= own[box]
            own[box] = 0
        return cls(corner, cell, heights, colours, (twice > 0) & np.isnan(heights))

    def write(self, path: Path) -> None:
        with writing(path) as file:
            write_record(file, self)

    @classmethod
    def read(cls, path: Path) -> "Patch":
        with reading(path) as file:
            return read_record(file, cls)


def footprint(view: View, anchors: Array) -> Array:
    """The corners (4, 2) of what a frame sees, on level ground at its anchors' height."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (view.camera.width, view.camera.height)
    rays = view.unproject(corners, np.ones(4)) - view.centre
    depths = (view.centre[2] - np.median(anchors[:, 2])) / np.maximum(-rays[:, 2], 1e-6)
    return np.asarray(
        view.centre[:2] + rays[:, :2] * depths.clip(0, 2 * np.median(view.to_cam(anchors)[:, 2]))[:, None]
    )


def sketch(frames: list[Frame], maps: list[DepthMap]) -> Patch:
    """A quick, coarse fusion of one cluster."""
    footprints = [footprint(frame.view, frame.anchors) for frame in frames]
    low, high = np.min(footprints, axis=(0, 1)), np.max(footprints, axis=(0, 1))
    pixel = np.median([np.median(frame.anchors_in_view()[1]) / frame.view.camera.fx for frame in frames])
    cell, corner = float(max(1.25 * _STRIDE * pixel, (high - low).max() / _MAX_SIDE)), np.array([low[0], high[1]])
    width, height = ((high - low) / cell).astype(int) + 1
    sums = np.zeros((5, height * width))
    for frame, found in zip(frames, maps, strict=True):
        points, pixels = found.points(_STRIDE)
        columns, rows = np.floor((points[:, :2] - corner) / (cell, -cell)).astype(int).T
        inside = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
        values = np.ones(len(points)), points[:, 2], *frame.image[pixels][:, :3].T
        for total, each in zip(sums, values, strict=True):
            np.add.at(total, (rows * width + columns)[inside], each[inside].astype(float))
    known = (sums[0] > 0).reshape(height, width)
    heights, *colours = (sums[1:] / np.maximum(sums[0], 1)).reshape(4, height, width)
    rgba = np.dstack([*colours, 255 * known]).astype(np.uint8)
    return Patch.of(corner, cell, np.where(known, heights, np.nan).astype(np.float32), rgba, footprints)
