"""How well the points project onto what the photos saw, and how well they tie the photos together."""

from collections.abc import Iterator

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.components import component_labels
from scenewright.core.geometry.poses import unit
from scenewright.core.verification.bundle import Bundle
from scenewright.core.verification.parts import by_photo, histogram, measured, worst_photos
from scenewright.core.verification.report import Item, Part, Plot, counted, quantity

PHOTO_AXIS = "photo, in order of name"


def reprojection(bundle: Bundle) -> Iterator[Part]:
    errors, means, scale = bundle.errors, bundle.mean_by_photo(bundle.errors), bundle.pixel_scale
    worst = worst_photos(bundle.names, means, lambda photo: counted(bundle.support[photo], "point"))
    mean, median, high = (quantity(each, "px") for each in (errors.mean(), *np.quantile(errors, (0.5, 0.95))))
    yield measured(
        "error", errors.mean(), f"The mean is {mean}, the median {median}, and 95% are within {high}.", scale=scale
    )
    finding = f"{worst[0].label} has the largest mean error, {quantity(worst[0].value, 'px')}."
    yield measured("photo-error", np.nanmax(means), finding, worst, scale)
    caption = "The mean over each photo’s points, measured afresh from the poses, lenses and points."
    marks = [by_photo(bundle.names, means)]
    yield Plot("reprojection", "Error by photo", caption, PHOTO_AXIS, "px", marks, check="photo-error")
    bars = [histogram(errors, np.linspace(0, max(np.quantile(errors, 0.99), 0.1), 31))]
    caption = "The last bar holds all larger errors."
    yield Plot("reprojection", "Distribution of errors", caption, "px", "% of observations", bars)


def structure(bundle: Bundle, exempt: frozenset[str]) -> Iterator[Part]:
    """The photos in `exempt` need no points."""
    lengths, angles = np.bincount(bundle.point), triangulation_angles(bundle)
    finding = f"A point is seen in {lengths.mean():.1f} photos on average; {np.mean(lengths == 2):.0%} are seen in two."
    yield measured("track-length", lengths.mean(), finding)
    finding = f"Half the points are seen over {np.median(angles):.1f}° or more; {np.mean(angles < 2):.0%} under 2°."
    yield measured("angle", float(np.median(angles)), finding)
    support = bundle.support[[name not in exempt for name in bundle.names]]
    weakest = worst_photos([name for name in bundle.names if name not in exempt], support, lowest=True)
    finding = f"{weakest[0].label} sees the fewest points, {support.min():,}."
    yield measured("support", support.min(), finding, weakest)

    bars = [histogram(lengths, np.arange(1.5, max(np.quantile(lengths, 0.99), 6) + 1))]
    caption = "Longer tracks hold a model more stiffly. The last bar holds all longer ones."
    yield Plot("structure", "Track lengths", caption, "photos that see a point", "% of points", bars)
    bars = [histogram(angles, np.linspace(0, max(np.quantile(angles, 0.99), 5), 31))]
    caption = "The widest angle between two rays to each point. Narrow angles leave depth uncertain."
    yield Plot("structure", "Triangulation angles", caption, "degrees", "% of points", bars)


def triangulation_angles(bundle: Bundle) -> Array:
    """In degrees. Twice taking the ray farthest from the last finds each point's widest pair, or nearly."""
    order = np.argsort(bundle.point, kind="stable")
    rays, point = unit(bundle.offsets[order]), bundle.point[order]
    starts = np.searchsorted(point, np.arange(len(bundle.points)))
    pivots = starts.copy()
    for _ in range(2):
        cosines = np.einsum("ni,ni->n", rays, rays[pivots[point]])
        lowest = np.minimum.reduceat(cosines, starts)
        farthest = np.flatnonzero(cosines == lowest[point])
        pivots[point[farthest]] = farthest
    angles: Array = np.degrees(np.arccos(lowest.clip(-1, 1)))
    return angles


def pieces(bundle: Bundle, frames: Array) -> Part:
    """`frames` labels the photos that a rig holds together. A photo without points is weak, and no piece."""
    seeing, count = np.unique(bundle.photo), len(bundle.names)
    labels = component_labels(2 * count, np.column_stack([bundle.pieces, count + frames]))[bundle.pieces]
    _, firsts, sizes = np.unique(labels[seeing], return_index=True, return_counts=True)
    if len(firsts) == 1:
        return measured("pieces", 1, "Shared points, or a rig, connect all the photos.")
    groups = sorted(zip(sizes.tolist(), (bundle.names[first] for first in seeing[firsts]), strict=True))
    items = [Item(f"{name} and {counted(size - 1, 'other')}", None, photos=(name,)) for size, name in groups]
    drawn = " of those drawn" if bundle.share < 1 else ""
    return measured(
        "pieces", len(items), f"The photos fall into {len(items):,} groups that share no point{drawn}.", items
    )
