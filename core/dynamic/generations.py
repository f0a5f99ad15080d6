"""From streams to a first 4D scene. Every few frames a generation of tracks, nodes and splats is born from matches."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.dynamic.backdrop import backdrop
from scenewright.core.dynamic.features import PairMatcher, sparse_matches
from scenewright.core.dynamic.following import Tracker, follow_by_flow, sampled
from scenewright.core.dynamic.lifting import Surface, matched, standing_depth, surface_of, unmatched
from scenewright.core.dynamic.plates import MIN_BASELINE, tightened
from scenewright.core.dynamic.scaffold import bound, fitted_paths, neighbours_of
from scenewright.core.dynamic.sketch import Guides, Sketch
from scenewright.core.dynamic.stereo import Sheet
from scenewright.core.dynamic.streams import Frame, Stream, common_clock, subject_distance
from scenewright.core.dynamic.triangulation import agreeing, triangulated
from scenewright.core.errors import InputError
from scenewright.core.geometry.ordering import morton_order
from scenewright.core.machine import CORES
from scenewright.core.progress import Reporter
from scenewright.core.scene.motion import Motion
from scenewright.core.scene.splats import Splats
from scenewright.core.scene.tracks import DROPPED, KEPT, Tracks

_KEY_EVERY = 4
_SEED_SPACING_PX, _MAX_SEEDS, _RADIUS, _OPACITY = 2.0, 6000, 0.6, 0.5
_NODE_SPACING_PX, _MAX_NODES, _MAX_SPARSE = 7.0, 600, 150
_TRACKER_NOISE_PX, _SIGMAS = 0.4, 2.5
_HINTS = 512
_STORED_AS = {"f": np.float32, "i": np.int32, "u": np.uint8}


@dataclass(frozen=True)
class Methods:
    """The built-in ones, unless replaced."""

    matcher: PairMatcher | None = None
    tracker: Tracker = follow_by_flow
    depth: Callable[[Frame, Array], Array] | None = None
    """One picture's depths, 0 where unknown, given static points (N, 3) to fit its scale to."""
    filtered: bool = True
    triangulated: bool = True
    """If not, each camera's tracks are lifted by `depth` on their own."""


def sketched(streams: list[Stream], points: Array, error_px: float, methods: Methods, reporter: Reporter) -> Sketch:
    """`points` are the calibration's sparse points, if it has any, and `error_px` is its noise."""
    distance = subject_distance(streams, points)
    streams = [tightened(stream, distance) for stream in streams]
    static, gains = backdrop(streams, points, distance, reporter)
    clock = common_clock(streams)
    keys = np.linspace(0, len(clock) - 1, -(-(len(clock) - 1) // _KEY_EVERY) + 1).round().astype(int)
    with ThreadPoolExecutor(CORES) as pool:
        limit_px = _SIGMAS * float(np.hypot(error_px, _TRACKER_NOISE_PX))
        breeder = _Breeder(streams, clock, gains, static.positions, distance, limit_px, methods, pool)
        born = [each for each in reporter.track("Tracking", map(breeder.born_at, keys), len(keys)) if each]
    if not born:
        raise InputError(f"{', '.join(stream.name for stream in streams)}: nothing moves; train without --dynamic")

    shared = {"times_s": clock, "cameras": tuple(each.name for each in streams), "gains": gains, "distance": distance}
    return _joined(static, born, shared)


def _joined(static: Splats, born: list[dict[str, Array]], shared: dict[str, Any]) -> Sketch:
    """It empties `born` as it goes, so that a long clip's tables are never held twice."""
    first_node = 0
    for each in born:
        each["edges"] += first_node
        each["bindings"] += first_node
        first_node += len(each["anchors"])
    splats = Splats(np.concatenate([static.table, *(each.pop("seeds") for each in born)]))
    known = shared | {name: np.concatenate([each.pop(name) for each in born]) for name in list(born[0])}
    known["moving"] = np.arange(len(static), len(splats), dtype=np.int32)

    def record(kind: Any) -> Any:
        return kind(*(known[field.name] for field in fields(kind)))

    return Sketch(splats, record(Motion), record(Tracks), record(Guides))


class _Breeder:
    """It holds one generation's frames at a time, however long the clip."""

    def __init__(
        self,
        streams: list[Stream],
        clock: Array,
        gains: Array,
        static_points: Array,
        distance: float,
        limit_px: float,
        methods: Methods,
        pool: ThreadPoolExecutor,
    ) -> None:
        self._gains, self._static_points, self._distance = gains, static_points, distance
        self._limit_px, self._methods, self._pool = limit_px, methods, pool
        self._frames, self._life = len(clock), min(2 * _KEY_EVERY + 1, len(clock))
        self._instant = lru_cache(self._life)(lambda frame: self._each(lambda own: own.at(clock[frame]), streams))

    def _each(self, function: Callable[..., Any], items: Any) -> list[Any]:
        return list(self._pool.map(function, items))

    def born_at(self, key: int) -> dict[str, Array] | None:
        """The fields of `Motion`, `Tracks` and `Guides` for one generation, and its seeds. None if nothing moves."""
        first = min(max(key - _KEY_EVERY, 0), self._frames - self._life)
        window: list[list[Frame | None]] = [self._instant(frame) for frame in range(first, first + self._life)]
        frames = {camera: frame for camera, frame in enumerate(window[key - first]) if frame}
        if not frames:
            return None
        features, feature_pixels = sparse_matches(list(frames.values()), self._limit_px, self._methods.matcher)
        baseline = np.linalg.norm(np.ptp([frame.view.centre for frame in frames.values()], axis=0))
        across = self._methods.triangulated and bool(baseline > MIN_BASELINE * self._distance)
        sheets = self._sheets(frames, features, feature_pixels, across)
        surface = surface_of(sheets, across)
        if not len(surface.points):
            return None
        seeds, seed_spacing = surface.thinned(_SEED_SPACING_PX, _MAX_SEEDS)
        nodes, spacing = seeds.thinned(_NODE_SPACING_PX, _MAX_NODES)
        anchors, starts = nodes.points, _pixels_of(nodes, list(frames.values()))
        if across:
            chosen = np.s_[:: 1 + len(features) // _MAX_SPARSE]
            anchors, starts = np.vstack([anchors, features[chosen]]), np.vstack([starts, feature_pixels[chosen]])
        tracks = self._tracks(window, key - first, dict(zip(frames, starts.swapaxes(0, 1), strict=True)))
        neighbours = neighbours_of(anchors, spacing)
        positions, rotations = fitted_paths(
            anchors, neighbours, tracks["targets"], tracks["slack"], key - first, spacing
        )
        edges = np.column_stack([np.arange(len(anchors)).repeat(neighbours.shape[1]), neighbours.ravel()])
        order = morton_order(seeds.points)
        radii = np.full(len(order), _RADIUS * seed_spacing)
        bindings, weights = bound(seeds.points[order], anchors, spacing)
        # Each is wholly there until the next is too: two half-faded copies would let the background through.
        presence = np.clip(2 - 2 * np.abs(np.arange(first, first + self._life) - key) / _KEY_EVERY, 0, 1)
        hints = np.zeros((1, len(self._gains), _HINTS, 3))
        hints[0, list(frames)] = [self._hints(*pair) for pair in zip(frames.values(), sheets, strict=True)]
        born = tracks | {
            "first_frames": np.full(len(anchors), first),
            "anchors": anchors,
            "positions": positions,
            "rotations": rotations,
            "presence": np.tile(presence, (len(anchors), 1)),
            "edges": edges[edges[:, 0] != edges[:, 1]],
            "spacings": np.full(len(anchors), spacing),
            "seeds": Splats.spheres(seeds.points[order], radii, seeds.colours[order] / 255, _OPACITY).table,
            "bindings": bindings,
            "weights": weights,
            "keys": np.array([key]),
            "hints": hints,
        }
        return {name: values.astype(_STORED_AS[values.dtype.kind]) for name, values in born.items()}

    def _sheets(self, frames: dict[int, Frame], features: Array, pixels: Array, across: bool) -> list[Sheet]:
        sheets = [unmatched(frame, self._gains[camera]) for camera, frame in frames.items()]
        if across:
            return matched(
                sheets, [features[seen] for seen in np.isfinite(pixels[..., 0]).T], self._distance, self._each
            )
        lift = self._methods.depth or standing_depth
        depths = [lift(frame, self._static_points) for frame in frames.values()]
        return [sheet.with_depth(depth) for sheet, depth in zip(sheets, depths, strict=True)]

    def _hints(self, frame: Frame, sheet: Sheet) -> Array:
        depth = self._methods.depth(frame, self._static_points) * frame.moving if self._methods.depth else sheet.depth
        known = np.argwhere(depth > 0)
        if not len(known):
            return np.zeros((_HINTS, 3))
        chosen = known[np.random.default_rng(0).integers(len(known), size=_HINTS)]
        return np.column_stack([(chosen[:, ::-1] + 0.5) / depth.shape[::-1], depth[tuple(chosen.T)]])

    def _tracks(self, window: list[list[Frame | None]], key: int, starts: dict[int, Array]) -> dict[str, Array]:
        shape = len(next(iter(starts.values()))), len(window), len(self._gains)
        pixels, seen = np.zeros((*shape, 2)), np.zeros(shape, bool)

        def follow(camera: int) -> None:
            chosen = np.flatnonzero(np.isfinite(starts[camera][:, 0]))
            filmed = {age: frame.image for age, frames in enumerate(window) if (frame := frames[camera])}
            if len(chosen):
                where = np.ix_(chosen, np.array(list(filmed)), np.array([camera]))
                found = self._methods.tracker(list(filmed.values()), list(filmed).index(key), starts[camera][chosen])
                pixels[where], seen[where] = (each[:, :, None] for each in found)

        self._each(follow, starts)
        states, placed = np.zeros(shape, np.uint8), np.full((3, *shape[:2], 3), np.nan)
        placed[2] = 0
        for age, cameras, frames in _filming(window):
            views, own, shown = [frame.view for frame in frames], pixels[:, age, cameras], seen[:, age, cameras]
            kept = agreeing(views, own, shown, self._limit_px) if self._methods.filtered else shown
            states[:, age, cameras] = np.where(kept, KEPT, shown * DROPPED)
            placed[:, :, age] = triangulated(views, own, kept)
            if self._methods.depth and not self._methods.triangulated:
                for frame, where, mine in zip(frames, own.swapaxes(0, 1), kept.T, strict=True):
                    depths = sampled(self._methods.depth(frame, self._static_points), where)
                    mine = mine & (depths > 0)
                    placed[:2, mine, age], placed[2, mine, age] = frame.view.unproject(where, depths)[mine], 0
            pixels[:, age, cameras] /= [frame.image.shape[1::-1] for frame in frames]
        return {"pixels": pixels, "states": states, "points": placed[0], "targets": placed[1], "slack": placed[2]}


def _pixels_of(surface: Surface, frames: list[Frame]) -> Array:
    pixels = np.stack([frame.view.project(surface.points)[0] for frame in frames], axis=1)
    return np.where(surface.seen[..., None], pixels, np.nan)


def _filming(window: list[list[Frame | None]]) -> Iterator[tuple[int, list[int], list[Frame]]]:
    for age, frames in enumerate(window):
        if cameras := [camera for camera, frame in enumerate(frames) if frame]:
            yield age, cameras, [frame for frame in frames if frame]
