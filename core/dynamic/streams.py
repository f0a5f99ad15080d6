"""Each camera's frames, and what it would have shown at any moment between them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.dynamic.triangulation import triangulated
from scenewright.core.geometry.poses import face_one_way, interpolate
from scenewright.core.geometry.similarity import spread
from scenewright.core.masking.flow import flow_between, pixel_grid
from scenewright.core.scene.camera import View

WORKING_PX = 640
"""The longest side at which frames are matched and tracked."""
_SAME_MOMENT = 0.1  # of a frame
_SAMPLED_VIEWS, _BASELINES_AWAY = 8, 6.0


@dataclass(frozen=True, eq=False)
class Frame:
    """A pinhole view, its RGB picture, and which pixels show what moves and what does not. Some may show neither."""

    view: View
    image: Array
    moving: Array
    still: Array


@dataclass(frozen=True, eq=False)
class Stream:
    name: str
    views: list[View]
    """In order of time."""
    load: Callable[[int], tuple[Array, Array]]
    """A frame's RGBA photo and its moving region, at any sizes."""

    @property
    def times_s(self) -> Array:
        return np.array([view.time_s for view in self.views])

    def frame(self, index: int) -> Frame:
        camera = self.views[index].camera
        camera = camera.scaled(min(1.0, WORKING_PX / max(camera.width, camera.height)))
        rgba, moving = (
            cv2.resize(picture.astype(np.uint8), (camera.width, camera.height), interpolation=cv2.INTER_AREA)
            for picture in self.load(index)
        )
        view, usable = replace(self.views[index], camera=camera), rgba[..., 3] > 0
        return Frame(view, np.ascontiguousarray(rgba[..., :3]), usable & (moving > 0), usable & (moving == 0))

    def at(self, time_s: float) -> Frame | None:
        """None if the camera was not filming. Between frames the nearer is warped along the flow to the other."""
        times_s = self.times_s
        place = float(np.interp(time_s, times_s, np.arange(len(times_s))))
        nearest, frame_s = round(place), np.ptp(times_s) / max(len(times_s) - 1, 1)
        if abs(times_s[nearest] - time_s) <= _SAME_MOMENT * frame_s + 1e-9:
            return self.frame(nearest)
        if place == nearest:
            return None
        near, far = self.frame(nearest), self.frame(nearest + (1 if place > nearest else -1))
        share, grid = abs(place - nearest), pixel_grid(near.image)
        places = grid - np.float32(share) * (flow_between(near.image, far.image).places - grid)
        image, moving, still = (
            cv2.remap(picture, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for picture in (near.image, near.moving.astype(np.uint8), near.still.astype(np.uint8))
        )
        pose = interpolate(near.view.cam_from_world, far.view.cam_from_world, share)
        return Frame(replace(near.view, cam_from_world=pose, time_s=time_s), image, moving > 0, still > 0)


def common_clock(streams: list[Stream]) -> Array:
    """The frame times of the camera with the most frames, carried on at its rate for as long as any other films."""
    times_s = max((stream.times_s for stream in streams), key=len)
    frame_s, every_s = float(np.median(np.diff(times_s))), np.concatenate([stream.times_s for stream in streams])
    first, last = np.round((np.array([every_s.min(), every_s.max()]) - times_s[0]) / frame_s)
    clock: Array = times_s[0] + frame_s * np.arange(first, last + 1)
    return clock


def subject_distance(streams: list[Stream], points: Array) -> float:
    """How far the cameras are from where they all look. If they look one way, from the nearer of the sparse points."""
    views = [view for stream in streams for view in stream.views[:: 1 + len(stream.views) // _SAMPLED_VIEWS]]
    middles = np.array([[(view.camera.cx, view.camera.cy) for view in views]])
    meeting = triangulated(views, middles, np.ones((1, len(views)), bool))[0]
    converge = np.isfinite(meeting).all() and not face_one_way(np.array([view.rotation[2] for view in views]))
    depths = np.concatenate(
        [view.project(meeting if converge else points[:: 1 + len(points) // 1000])[1] for view in views]
    )
    if (depths > 0).any():
        return float(np.quantile(depths[depths > 0], 0.5 if converge else 0.25))
    apart = spread(np.array([view.centre for view in views]))
    return _BASELINES_AWAY * apart if apart > 1e-6 else 1.0
