"""Clean plates: what each camera sees of the static scene, without what moves in front of it."""

from dataclasses import replace

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.dynamic.stereo import Sheet
from scenewright.core.dynamic.streams import Stream
from scenewright.core.masking.shapes import grown, resized, shrunk
from scenewright.core.scene.camera import View

# As shares of the viewing distance, or radians: poses that give depth, that are the same, and that need a plate each.
MIN_BASELINE, _SAME_POSE, _NEW_POSE = 0.04, 1e-3, 0.12
_FEW_PLATES, _MAX_PLATES, _MEDIAN_OF = 5, 16, 15
_NOISE_LEVELS, _SPILL_PX = 6, 3


def pose_features(views: list[View], distance: float) -> Array:
    return np.array([[*view.centre / distance, *view.rotation[2]] for view in views])


def spread_frames(streams: list[Stream], distance: float) -> list[tuple[int, int]]:
    """Each camera's middle frame, then whichever frames stand furthest from those chosen."""
    frames = [(camera, index) for camera, stream in enumerate(streams) for index in range(len(stream.views))]
    poses = pose_features([view for stream in streams for view in stream.views], distance)
    chosen = [frames.index((camera, len(stream.views) // 2)) for camera, stream in enumerate(streams)]
    while len(chosen) < _MAX_PLATES:
        apart = np.linalg.norm(poses[:, None] - poses[chosen], axis=2).min(axis=1)
        if apart.max() < (_NEW_POSE if len(chosen) >= _FEW_PLATES else MIN_BASELINE):
            break
        chosen.append(int(apart.argmax()))
    return [frames[number] for number in chosen]


def plate_of(stream: Stream, index: int, distance: float) -> Sheet:
    """The frame without what moves. A camera that stands still has seen behind most of that at other times."""
    poses = pose_features(stream.views, distance)
    alike = np.flatnonzero(np.linalg.norm(poses - poses[index], axis=1) < _SAME_POSE)
    frames = [stream.frame(number) for number in alike[:: -(-len(alike) // _MEDIAN_OF)]]
    still = np.array([shrunk(frame.still, 2) for frame in frames])
    ranked = np.sort(np.where(still[..., None], [frame.image for frame in frames], np.uint8(255)), axis=0)
    image = np.take_along_axis(ranked, still.sum(axis=0)[None, ..., None] // 2, axis=0)[0].astype(np.float32)
    region = still.sum(axis=0) > 0
    return Sheet(frames[0].view, filled(image, region), region, region & False, np.zeros(region.shape, np.float32))


def tightened(stream: Stream, distance: float) -> Stream:
    """A fixed camera's moving regions, less the broad patches in them that look just as its plate does."""
    if np.ptp(pose_features(stream.views, distance), axis=0).max() > _SAME_POSE:
        return stream
    plate = plate_of(stream, 0, distance)
    clean = cv2.blur(plate.image, (2, 2)).astype(np.uint8)

    def load(index: int) -> tuple[Array, Array]:
        rgba, moving = stream.load(index)
        image = cv2.blur(cv2.resize(rgba, plate.region.shape[::-1], interpolation=cv2.INTER_AREA)[..., :3], (2, 2))
        same = plate.region & (
            cv2.blur(np.maximum.reduce(cv2.split(cv2.absdiff(image, clean))), (3, 3)) < _NOISE_LEVELS
        )
        return rgba, (resized(moving, same.shape[::-1]) > 0.5) & ~grown(shrunk(same, _SPILL_PX), _SPILL_PX - 1)

    return replace(stream, load=load)


def filled(values: Array, known: Array) -> Array:
    """Float32 (H, W) or (H, W, k), made smooth wherever it is not known."""
    if known.all() or not known.any():
        return values
    weights = known.astype(np.float32)
    across = np.s_[...] if values.ndim == 2 else np.s_[..., None]
    totals = cv2.pyrDown(weights)
    coarse = filled(cv2.pyrDown(values * weights[across]) / np.maximum(totals, 1e-9)[across], totals > 1e-4)
    return np.where(known[across], values, cv2.pyrUp(coarse, dstsize=known.shape[::-1]))
