"""What moves in each frame of one clip: whatever its other frames, laid over it by the static scene, do not show."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.dynamic.corners import Corners
from scenewright.core.masking.flow import COLOUR_BINS, colour_bins, pixel_grid
from scenewright.core.masking.shapes import closed, grown, parts_touching, shrunk
from scenewright.core.progress import SILENT, Reporter

_GAPS_S = np.array([0.07, 0.14, 0.25, 0.4])
_FIXED_STRETCH = 2.5  # with no parallax to fear, frames further apart can be compared, which shows slower things
_CLEAR_LEVELS, _FAINT_LEVELS = 14, 6
_CELL_PX = 12
_REACH_PX, _REMEMBERED_S, _TELLING_ODDS = 12, 1.0, 4
_HOLE_SHARE = 0.02
_MIN_CORNERS = 12
_SQUARE = np.ones((3, 3), np.uint8)


def moving_masks(
    picture_of: Callable[[int], Array], corners: Corners, scale: float, rate_hz: float, reporter: Reporter = SILENT
) -> Iterator[Array]:
    """Booleans with a small margin, for each frame. `picture_of` gives RGB that is `scale` times the photo's size.

    A limb that rests changes nothing, so near what has just changed, the colours that only movers have count too.
    """
    changes, counts = [], np.zeros((2, COLOUR_BINS))
    found = _changes(picture_of, corners, scale, rate_hz)
    for picture, changed in reporter.track("Finding what moves", found, corners.frames):
        changes.append(np.packbits(changed, axis=1))
        bins = colour_bins(picture[::2, ::2])
        for count, part in zip(counts, (changed, ~grown(changed, 2 * _REACH_PX)), strict=True):
            count += np.bincount(bins[part[::2, ::2]], minlength=COLOUR_BINS)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    is_telling, span = shares[0] > _TELLING_ODDS * shares[1], round(_REMEMBERED_S * rate_hz)
    for frame in reporter.track("Outlining what moves", range(corners.frames), corners.frames):
        picture, lately = picture_of(frame), np.bitwise_or.reduce(changes[max(0, frame - span) : frame + span + 1])
        changed, lately = (np.unpackbits(bits, axis=1, count=picture.shape[1]) > 0 for bits in (changes[frame], lately))
        coloured = closed(is_telling[colour_bins(picture)] & grown(lately, _REACH_PX), 1)
        coloured = parts_touching(grown(shrunk(coloured, 1), 1), changed | shrunk(closed(coloured, 2), 4) & lately)
        yield grown(_filled(closed(changed | coloured, 3)), 2)


def _changes(
    picture_of: Callable[[int], Array], corners: Corners, scale: float, rate_hz: float
) -> Iterator[tuple[Array, Array]]:
    """Each picture, and where it differs from most of those around it."""
    gaps = np.maximum(np.rint(_GAPS_S * rate_hz * (_FIXED_STRETCH if corners.camera_is_fixed else 1)), (1, 2, 3, 4))
    steps = np.concatenate([gaps, -gaps]).astype(int).tolist()

    @lru_cache(2 * int(gaps.max()) + 2)
    def smooth(frame: int) -> Array:
        return cv2.GaussianBlur(picture_of(frame), (3, 3), 0)

    grid = pixel_grid(smooth(0))
    for frame in range(corners.frames):
        here = smooth(frame)
        bounds = cv2.erode(here, _SQUARE), cv2.dilate(here, _SQUARE)
        compared, clear, faint = np.zeros((3, *here.shape[:2]), np.uint8)
        for other in {min(max(frame + step, 0), corners.frames - 1) for step in steps} - {frame}:
            laid = (
                (smooth(other), True) if corners.camera_is_fixed else _laid(smooth, corners, frame, other, grid, scale)
            )
            if laid:
                levels = _outside(laid[0], *bounds) * laid[1]
                compared += laid[1]
                clear += levels > _CLEAR_LEVELS
                faint += levels > _FAINT_LEVELS
        ids, pixels = corners.at(frame)
        yield here, _tidied(2 * clear > compared, 2 * faint > compared, pixels[corners.moving[ids]] * scale)


def _laid(
    picture_of: Callable[[int], Array], corners: Corners, frame: int, other: int, grid: Array, scale: float
) -> tuple[Array, Array] | None:
    """The other frame as this one's camera would have seen its static scene, and where it has anything to show."""
    ids, here, there = corners.between(frame, other)
    here, there = (pixels[corners.still[ids]] * scale - 0.5 for pixels in (here, there))
    if len(here) < _MIN_CORNERS or (plane := cv2.findHomography(here, there)[0]) is None:
        return None
    parallax = there - cv2.perspectiveTransform(here[None], plane)[0]
    # Something that moves along its epipolar line passes for still, but stands out from the rest.
    usual = np.hypot(*parallax.T) <= 1.5 * np.quantile(np.hypot(*parallax.T), 0.9)
    height, width = grid.shape[:2]
    sums = np.zeros((height // _CELL_PX + 1, width // _CELL_PX + 1, 3), np.float32)
    columns, rows = (np.maximum(here[usual], 0) // _CELL_PX).astype(int).T
    np.add.at(sums, (rows, columns), np.column_stack([parallax[usual], np.ones(len(rows))]))
    sums = cv2.GaussianBlur(sums, (0, 0), 0.9) + 0.05 * cv2.GaussianBlur(sums, (0, 0), 3)
    field = cv2.resize(sums[..., :2] / (sums[..., 2:] + 1e-4), None, fx=_CELL_PX, fy=_CELL_PX)[:height, :width]
    places = cv2.perspectiveTransform(grid, plane) + field
    inside = cv2.inRange(places, np.zeros(2), np.array([width - 1.0, height - 1.0])) > 0
    return cv2.remap(picture_of(other), places[..., 0], places[..., 1], cv2.INTER_LINEAR), inside


def _outside(picture: Array, lowest: Array, highest: Array) -> Array:
    """By how many levels each pixel lies outside a range, in the channel where it does most."""
    red, green, blue = cv2.split(cv2.max(cv2.subtract(picture, highest), cv2.subtract(lowest, picture)))
    return cv2.max(red, cv2.max(green, blue))


def _tidied(clear: Array, faint: Array, moving_pixels: Array) -> Array:
    """Whole shapes. Thin slivers are parallax, and so is a shape in which no corner moves."""
    seeds = np.zeros(clear.shape, bool)
    columns, rows = np.minimum(moving_pixels.astype(int), np.subtract(clear.shape[::-1], 1)).T
    seeds[rows, columns] = True
    solid = grown(shrunk(closed(faint, 1), 1), 1)
    shapes = closed(parts_touching(solid, shrunk(closed(clear, 1), 1)), 4)
    return _filled(parts_touching(shapes, shrunk(shapes, 2) & grown(seeds, 4) | shrunk(shapes, 7)))


def _filled(shapes: Array) -> Array:
    _, gaps, sizes, _ = cv2.connectedComponentsWithStats((~shapes).astype(np.uint8))
    filled: Array = shapes | (sizes[:, cv2.CC_STAT_AREA] < _HOLE_SHARE * shapes.size).take(np.asarray(gaps, int))
    return filled
