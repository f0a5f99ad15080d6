"""Heights, distances and volumes on a surface model. Places are x and y in its own coordinates."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError

_MAX_SIDE, _RIM_SAMPLES = 2048, 24


@dataclass(frozen=True)
class Line:
    heights: list[float | None]
    """At each place; None in a gap."""
    level_length: float
    length: float | None
    """In straight lines from place to place, heights included."""

    @property
    def rise(self) -> float | None:
        first, last = self.heights[0], self.heights[-1]
        return None if first is None or last is None else last - first


@dataclass(frozen=True)
class Volume:
    """Measured from the plane that fits the outline best."""

    area: float
    above: float
    below: float
    unmapped_area: float
    """The part of the area that has no height, and so counts in neither volume."""


def measure_line(surface: Path | str, places: ArrayLike) -> Line:
    """One place gives a height, and more a distance too."""
    import rasterio  # loads GDAL

    flat = _places(surface, places, 1)
    with rasterio.open(surface) as raster:
        heights = _heights(raster, flat)
    steps = np.hypot(*np.diff(flat, axis=0).T)
    length = float(np.hypot(steps, np.diff(heights)).sum())
    known = [None if math.isnan(height) else height for height in heights.tolist()]
    return Line(known, float(steps.sum()), None if math.isnan(length) else length)


def measure_volume(surface: Path | str, outline: ArrayLike) -> Volume:
    import rasterio
    from rasterio.features import geometry_mask
    from rasterio.windows import from_bounds

    corners = _places(surface, outline, 3)
    rim = np.linspace(corners, np.roll(corners, -1, axis=0), _RIM_SAMPLES, endpoint=False).reshape(-1, 2)
    with rasterio.open(surface) as raster:
        rim_heights = _heights(raster, rim)
        if np.isfinite(rim_heights).mean() < 0.5 or not np.ptp(corners, axis=0).all():
            raise InputError(f"{surface}: the outline must enclose some ground, and lie mostly on the map")
        window = from_bounds(*corners.min(axis=0), *corners.max(axis=0), raster.transform)
        rows, columns = (min(math.ceil(side), _MAX_SIDE) for side in (window.height, window.width))
        heights = raster.read(1, window=window, out_shape=(rows, columns), boundless=True, masked=True).filled(np.nan)
    (west, south), (east, north) = corners.min(axis=0), corners.max(axis=0)
    transform = rasterio.Affine((east - west) / columns, 0, west, 0, (south - north) / rows, north)
    inside = geometry_mask(
        [{"type": "Polygon", "coordinates": [[*corners, corners[0]]]}], heights.shape, transform, invert=True
    )
    known, cell_area = np.isfinite(rim_heights), abs(transform.determinant)
    plane = np.linalg.lstsq(np.column_stack([rim - corners[0], np.ones(len(rim))])[known], rim_heights[known])[0]
    places = (np.argwhere(inside)[:, ::-1] + 0.5) * (transform.a, transform.e) + (west, north)
    over = heights[inside] - (places - corners[0]) @ plane[:2] - plane[2]
    totals = inside.sum(), np.nansum(over.clip(0)), np.nansum((-over).clip(0)), np.isnan(over).sum()
    return Volume(*(float(total * cell_area) for total in totals))


def _places(surface: Path | str, places: ArrayLike, fewest: int) -> Array:
    flat = np.asarray(places, float)
    if flat.ndim != 2 or flat.shape[1] != 2 or len(flat) < fewest or not np.isfinite(flat).all():
        raise InputError(f"{surface}: this measurement takes {fewest} or more places, each as x and y")
    return flat


def _heights(raster: Any, places: Array) -> Array:
    return np.array([np.ma.filled(value, np.nan)[0] for value in raster.sample(places.tolist(), masked=True)], float)
