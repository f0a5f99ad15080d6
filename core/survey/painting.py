"""Colour for a fused tile: a true orthophoto, from the frames that look most nearly straight down on each cell."""

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.kernels.jit import kernel
from scenewright.core.survey.block import Block
from scenewright.core.survey.frame_depth import FrameDepth, rays_of
from scenewright.core.survey.fusion import HALO, TILE, Fused, Source
from scenewright.core.survey.projecting import distorted, terms_of

_BLEND = 0.04  # a frame's weight falls by e for this much more slope in its ray
_UNMEASURED, _HIDDEN = 0.2, 1e-4  # weights, where a frame's own depth is missing or shows something nearer
_FEATHER = 0.04  # of the picture
_NEGLIGIBLE = 0.01


def exposure_gains(block: Block) -> Array:
    """(frames, 3): factors that make the tie points look alike in all frames, and keep the flight's mean."""
    seen, count = block.sightings, len(block.frames)
    frames, tracks, gains = (
        seen["frame"].astype(int),
        np.unique(seen["track"], return_inverse=True)[1],
        np.zeros((3, count)),
    )
    per_track, per_frame = np.bincount(tracks), np.bincount(frames, minlength=count)
    for gain, levels in zip(gains, np.log(seen["colour"].T + 16.0), strict=True):
        for _ in range(8):
            wanted = (np.bincount(tracks, levels + gain[frames]) / per_track)[tracks] - levels
            gain[:] = np.bincount(frames, wanted.clip(-0.7, 0.7), count) / (1.03 * per_frame + 1)
    return np.asarray(np.exp(gains.T))


def paint(fused: Fused, sources: list[Source], zoom: int) -> tuple[Array, Array]:
    """The tile without its halo as RGBA, with `zoom` pixels along a cell, and RGB for its points."""
    known = np.isfinite(fused.drape)
    heights = np.nan_to_num(fused.drape).astype(np.float32)
    middle = fused.corner + np.array([1, -1]) * fused.cell * len(heights) / 2
    sums, colours = np.zeros((TILE * zoom, TILE * zoom, 4), np.float32), np.zeros((len(fused.points), 3), np.uint8)
    for number in np.argsort([np.hypot(*(source.view.centre[:2] - middle)) for source in sources]).tolist():
        source, own = sources[number], np.flatnonzero(fused.origins[:, 0] == number)
        view, depth = source.view, FrameDepth.read(source.depth_file).depth
        reach = float(np.square(rays_of(view.camera)[[0, 0, -1, -1], [0, -1, 0, -1]]).sum(axis=1).max())
        start = np.append(fused.corner, 0) + np.array([0.5, -0.5, 0]) * fused.cell - view.centre
        places, (weights, visible) = np.zeros((*known.shape, 2), np.float32), np.zeros((2, *known.shape), np.float32)
        lens = terms_of(view.camera)
        _look(heights, start, fused.cell, view.rotation.copy(), lens, 1.1 * reach, depth, places, weights, visible)
        weights *= known * cv2.blur(visible, (5, 5))
        if len(own) or weights.any():
            photo = source.photo()
            _blend(photo, source.gain.astype(np.float32), places, weights, zoom, sums)
            rows, columns = np.divmod(fused.origins[own, 1], depth.shape[1])
            seen = photo[rows * photo.shape[0] // depth.shape[0], columns * photo.shape[1] // depth.shape[1], :3]
            colours[own] = (seen * source.gain).clip(0, 255)
    sums /= np.maximum(sums[..., 3:], 1e-37)
    sums[..., 3] *= 255
    return cv2.convertScaleAbs(sums), colours


@kernel
def _look(
    heights: Array,
    start: Array,
    cell: float,
    rotation: Array,
    lens: Array,
    reach: float,
    depth: Array,
    places: Array,
    weights: Array,
    visible: Array,
) -> None:
    """Where a frame shows each cell, as shares of its picture, and how well. `start` is from it to the first cell."""
    for row in range(heights.shape[0]):
        for column in range(heights.shape[1]):
            east, north, up = start[0] + column * cell, start[1] - row * cell, start[2] + heights[row, column]
            z = rotation[2, 0] * east + rotation[2, 1] * north + rotation[2, 2] * up
            x = (rotation[0, 0] * east + rotation[0, 1] * north + rotation[0, 2] * up) / z
            y = (rotation[1, 0] * east + rotation[1, 1] * north + rotation[1, 2] * up) / z
            if z > 0 and up < 0 and x * x + y * y < reach:  # beyond its reach a lens's polynomial folds back
                x, y = distorted(lens, x, y)
                u, v = (lens[0] * x + lens[2]) / depth.shape[1], (lens[0] * lens[1] * y + lens[3]) / depth.shape[0]
                places[row, column, 0], places[row, column, 1] = u, v
                margin = min(u, v, 1 - u, 1 - v)
                if margin > 0.003:
                    slope = min(np.sqrt(east * east + north * north) / -up, 2.0)
                    weights[row, column] = np.exp(-slope / _BLEND) * min(margin / _FEATHER, 1.0) ** 3
                    found = depth[int(v * depth.shape[0]), int(u * depth.shape[1])]
                    visible[row, column] = _UNMEASURED if found == 0 else _HIDDEN if found < z - 6 * cell else 1.0


@kernel
def _blend(photo: Array, gain: Array, places: Array, weights: Array, zoom: int, sums: Array) -> None:
    height, width, channels = photo.shape
    for y in range(sums.shape[0]):
        down = (y + 0.5) / zoom + HALO - 0.5
        row, s = int(down), down - int(down)
        for x in range(sums.shape[1]):
            across = (x + 0.5) / zoom + HALO - 0.5
            column, r = int(across), across - int(across)
            weight = min(
                weights[row, column], weights[row, column + 1], weights[row + 1, column], weights[row + 1, column + 1]
            )
            if weight <= _NEGLIGIBLE * sums[y, x, 3]:
                continue
            u = v = 0.0
            for corner in range(4):
                share = (s if corner // 2 else 1 - s) * (r if corner % 2 else 1 - r)
                u += share * places[row + corner // 2, column + corner % 2, 0]
                v += share * places[row + corner // 2, column + corner % 2, 1]
            u, v = min(max(u * width - 0.5, 0), width - 1.001), min(max(v * height - 0.5, 0), height - 1.001)
            left, top = int(u), int(v)
            if channels == 3 or photo[top, left, 3] > 127:
                for channel in range(3):
                    upper = (left + 1 - u) * photo[top, left, channel] + (u - left) * photo[top, left + 1, channel]
                    lower = (left + 1 - u) * photo[top + 1, left, channel] + (u - left) * photo[
                        top + 1, left + 1, channel
                    ]
                    sums[y, x, channel] += weight * gain[channel] * (upper + (lower - upper) * (v - top))
                sums[y, x, 3] += weight
