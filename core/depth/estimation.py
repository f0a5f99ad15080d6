"""Depth for posed frames by either route, or both, keeping only what other views confirm."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.depth.fitting import fit_prediction
from scenewright.core.depth.frames import DepthMap, Frame, pixel_transfer
from scenewright.core.depth.neighbours import best_neighbours
from scenewright.core.depth.stereo import is_blank, stereo_depth
from scenewright.core.depth.sweeping import count_witnesses
from scenewright.core.progress import SILENT, Reporter

MODEL_CONFIDENCE, ROUGH_CONFIDENCE = 0.05, 0.1
"""Of every predicted pixel, and of every one that stereo found only at its coarsest. All others have more."""

_SOURCES, _WITNESSES = 5, 6
_TOLERANCE_PX, _MAX_TOLERANCE, _MODEL_TOLERANCE = 1.4, 0.03, 0.03  # the last two are shares of the depth
_MIN_MATCH = np.array([np.inf, 0.45, 0.16, 0.1], np.float32)  # by the number of witnesses
_MIN_ROUGH_MATCH = np.array([np.inf, 0.15, 0.08, 0.06], np.float32)
_RIM, _SPOT = np.ones((7, 7), np.uint8), (15, 15)
_MIN_PATCH_PX, _UNKNOWN = 60, -32_000  # a smaller piece of surface is taken for chance


class Predictor(Protocol):
    inverse: bool
    """Whether it predicts inverse depth. Either kind is known only up to a scale and a shift."""

    def predict(self, image: Array) -> Array:
        """(H, W) for an RGB picture."""
        ...


def dense_depth(
    frames: Sequence[Frame],
    helpers: Sequence[Frame] = (),
    *,
    stereo: bool = True,
    predictor: Predictor | None = None,
    reporter: Reporter = SILENT,
) -> list[DepthMap]:
    """A map for each of `frames`. Stereo also matches them against `helpers`, which get none.

    With both routes, the model fills in where there is no texture. All maps are held at once, so pass a few dozen.
    """
    everyone = [*frames, *helpers]

    def match(frame: Frame) -> tuple[DepthMap, DepthMap]:
        sources = [everyone[place] for place in best_neighbours(frame, everyone, _SOURCES)]
        return stereo_depth(frame, sources) if sources else (_empty(frame), _empty(frame))

    def check(place: int) -> DepthMap:
        rough, fine = (
            _confirmed(found[place][level], [found[row][level] for row in witnesses[place]], least)
            for level, least in enumerate((_MIN_ROUGH_MATCH, _MIN_MATCH))
        )
        return _with_rough(fine, rough)

    witnesses = [best_neighbours(frame, list(frames), _WITNESSES) for frame in frames]
    if stereo:
        found = list(reporter.map("Measuring depth", match, frames))
        maps = list(reporter.map("Checking depth", check, range(len(frames))))
        found.clear()
    else:
        maps = list(map(_empty, frames))
    if predictor:
        guesses = [_predicted(frame, predictor) for frame in reporter.track("Predicting depth", frames, len(frames))]
        for place, (frame, guess, rows) in enumerate(zip(frames, guesses, witnesses, strict=True)):
            fills = (_witnessed(guess, [guesses[row] for row in rows], _MODEL_TOLERANCE) > 0) & (maps[place].depth == 0)
            fills &= is_blank(frame) if stereo else True
            depth = np.where(fills, guess.depth, maps[place].depth)
            maps[place] = replace(
                guess, depth=depth, confidence=np.where(fills, MODEL_CONFIDENCE, maps[place].confidence)
            )
    return maps


def _empty(frame: Frame) -> DepthMap:
    return DepthMap(frame.view, *np.zeros((2, *frame.image.shape[:2]), np.float32))


def _witnessed(own: DepthMap, others: list[DepthMap], share: float | None = None) -> Array:
    """How many of the others find the same surface: within a `share` of its depth, or else about a pixel."""
    counts, known = np.zeros(own.depth.shape, np.uint8), own.depth[::8, ::8][own.depth[::8, ::8] > 0]
    usual = float(np.median(known)) if len(known) else 1.0
    for other in others:
        px_per_inverse = other.view.camera.fx * float(np.linalg.norm(other.view.centre - own.view.centre))
        tolerance = share / usual if share else min(_TOLERANCE_PX / px_per_inverse, _MAX_TOLERANCE / usual)
        count_witnesses(own.depth, other.depth, pixel_transfer(own.view, other.view), tolerance, counts)
    return counts


def _confirmed(own: DepthMap, others: list[DepthMap], least: Array) -> DepthMap:
    """Two views of waves or leaves can agree by chance, so one witness is enough only for a close match."""
    witnesses = np.minimum(_witnessed(own, others), len(least) - 1)
    kept = own.confidence > least[witnesses]
    levels = np.where(kept, 1000 * np.log(own.depth + 1e-9), _UNKNOWN).astype(np.int16)
    kept = cv2.filterSpeckles(levels, _UNKNOWN, _MIN_PATCH_PX, round(1000 * _MAX_TOLERANCE))[0] != _UNKNOWN
    strength = own.confidence * witnesses / np.float32(len(least) - 1)
    return DepthMap(own.view, own.depth * kept, (ROUGH_CONFIDENCE + (1 - ROUGH_CONFIDENCE) * strength) * kept)


def _with_rough(fine: DepthMap, rough: DepthMap) -> DepthMap:
    """Foliage matches only as a blur. Large windows also spill past an edge, such as a shore, so their rim is left.

    A small hole, such as the blank middle of a painted target, is better filled from the fine depths around it.
    """
    known, size = (rough.depth > 0).view(np.uint8), fine.depth.shape[::-1]
    inner = cv2.erode(cv2.morphologyEx(known, cv2.MORPH_CLOSE, _RIM), _RIM)
    nearest, smooth = (
        cv2.resize(rough.depth * inner, size, interpolation=how) for how in (cv2.INTER_NEAREST_EXACT, cv2.INTER_LINEAR)
    )
    fills = (fine.depth == 0) & (np.abs(smooth - nearest) < _MAX_TOLERANCE / 2 * nearest)
    share, sums = (cv2.blur(each, _SPOT) for each in ((fine.depth > 0).astype(np.float32), fine.depth))
    around = sums / np.maximum(share, 1e-6)
    smooth = np.where((share > 0.5) & (np.abs(around - smooth) < _MAX_TOLERANCE / 2 * smooth), around, smooth)
    confidence = np.where(fills, np.float32(ROUGH_CONFIDENCE), fine.confidence)
    return DepthMap(fine.view, np.where(fills, smooth, fine.depth), confidence)


def _predicted(frame: Frame, predictor: Predictor) -> DepthMap:
    """Only among the anchors: beyond them, over open water or sky, nothing holds the fit."""
    prediction = np.where(frame.opaque, predictor.predict(frame.image[..., :3]), np.nan)
    pixels, depths = frame.anchors_in_view()
    fit = fit_prediction(prediction, pixels, depths, predictor.inverse)
    if fit.problem:
        return replace(_empty(frame), fit=fit)
    among = np.zeros(prediction.shape, np.uint8)
    cv2.fillConvexPoly(among, cv2.convexHull(pixels.astype(np.int32)), 1)
    depth = fit.depth(prediction) * among
    return DepthMap(frame.view, depth, np.float32(MODEL_CONFIDENCE) * (depth > 0), fit)
