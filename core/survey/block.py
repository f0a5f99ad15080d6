"""The cameras and tie points of a survey so far, as flat arrays. Once it is on the earth: metres east, north and up."""

from dataclasses import dataclass, field

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.components import component_labels
from scenewright.core.geometry.poses import pose_at
from scenewright.core.geometry.similarity import Similarity
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.georeference import Triple
from scenewright.core.scene.matches import MatchGraph

FRAME = np.dtype(
    [
        ("placed", "?"),
        ("lens", "i4"),
        ("rotation", "f8", (3, 3)),
        ("centre", "f8", 3),
        ("gps", "f8", 3),  # NaN if it has none
        ("up", "f8", 3),  # in the camera's frame, as the gimbal or the first placement had it
    ]
)
LENS = np.dtype([("size", "i4", 2), ("terms", "f8", 9), ("prior", "f8", 9), ("deviation", "f8", 9)])
"""The terms are fx, fy / fx, cx, cy, k1, k2, p1, p2 and k3. They are all 0 until a frame with the lens is placed."""
SIGHTING = np.dtype(
    [
        ("frame", "i4"),
        ("keypoint", "u2"),
        ("track", "i8"),
        ("pixel", "f4", 2),
        ("colour", "u1", 3),
        ("point", "f4", 3),
        ("error", "f4"),
    ]
)
_KEYPOINT_BITS = 16


@dataclass(frozen=True)
class Datum:
    """What the frames' GPS positions are measured from."""

    crs: str
    origin: Triple
    heights: str
    kind: str
    """Of receiver, by the heights that it gives. Two kinds differ by tens of metres, so they are never mixed."""
    deviation_m: float
    has_altitudes: bool


@dataclass(eq=False)
class Block:
    frames: Array = field(default_factory=lambda: np.zeros(0, FRAME))
    lenses: Array = field(default_factory=lambda: np.zeros(0, LENS))
    sightings: Array = field(default_factory=lambda: np.zeros(0, SIGHTING))
    """In order of frame and keypoint."""
    datum: Datum | None = None
    on_earth: bool = False

    @property
    def placed(self) -> list[int]:
        return list(map(int, np.flatnonzero(self.frames["placed"])))

    def grow(self, lenses: list[int]) -> None:
        """To as many frames as there are numbers of `lenses`."""
        new = np.zeros(len(lenses) - len(self.frames), FRAME)
        new["lens"], new["gps"] = lenses[len(self.frames) :], np.nan
        self.frames = np.concatenate([self.frames, new])
        self.lenses = np.concatenate([self.lenses, np.zeros(max(lenses) + 1 - len(self.lenses), LENS)])

    def camera(self, frame: int) -> Camera:
        lens = self.lenses[self.frames["lens"][frame]]
        (width, height), (focal, aspect, cx, cy, *distortion) = lens["size"].tolist(), lens["terms"].tolist()
        return Camera(width, height, focal, focal * aspect, cx, cy, tuple(distortion))

    def view(self, frame: int, name: str = "") -> View:
        return View(self.camera(frame), pose_at(self.frames["centre"][frame], self.frames["rotation"][frame]), name)

    def seen_in(self, frame: int) -> Array:
        return self.sightings[slice(*np.searchsorted(self.sightings["frame"], [frame, frame + 1]))]

    def anchor_depths(self, frame: int) -> Array:
        return self.view(frame).to_cam(self.seen_in(frame)["point"])[:, 2]

    def rows_tied_to(self, frames: list[int]) -> Array:
        """Every sighting of the points that these frames see."""
        tracks = self.sightings["track"]
        return np.flatnonzero(np.isin(tracks, tracks[np.isin(self.sightings["frame"], frames)]))

    def move(self, similarity: Similarity) -> None:
        self.frames["centre"] = similarity.apply(self.frames["centre"])
        self.frames["rotation"] = similarity.turn(self.frames["rotation"])
        self.sightings["point"] = similarity.apply(self.sightings["point"])

    def add_matches(self, frames: list[int], graph: MatchGraph) -> None:
        """Join them to the tracks that there are. `frames` are the graph's photos; those not placed are left out."""
        parts, links = [self.sightings], [np.column_stack([_ids(self.sightings), self.sightings["track"]])]
        for pair, matches in graph.matches.items():
            if all(self.frames["placed"][frames[photo]] for photo in pair):
                for photo, rows in zip(pair, matches.inliers.T, strict=True):
                    new, keypoints = np.zeros(len(rows), SIGHTING), graph.keypoints[photo]
                    new["frame"], new["keypoint"] = frames[photo], rows
                    new["pixel"], new["colour"] = keypoints.pixels[rows], keypoints.colours[rows]
                    parts.append(new)
                links.append(np.column_stack([_ids(each) for each in parts[-2:]]))
        nodes, edges = np.unique(np.concatenate(links), return_inverse=True)
        labels = nodes[component_labels(len(nodes), edges.reshape(-1, 2))]
        ids, firsts = np.unique(_ids(joined := np.concatenate(parts)), return_index=True)
        self.sightings = joined[firsts]
        self.sightings["track"] = labels[np.searchsorted(nodes, ids)]


def _ids(sightings: Array) -> Array:
    return np.asarray(sightings["frame"].astype(np.int64) << _KEYPOINT_BITS | sightings["keypoint"])
