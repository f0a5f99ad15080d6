"""Coordinate reference systems. Easting or longitude always comes first."""

import re
from functools import cache

import numpy as np
from pyproj import CRS, Proj, Transformer
from pyproj.exceptions import ProjError

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError

WGS84 = "EPSG:4326"
_ODM_UTM = re.compile(r"WGS\s*84\s+UTM\s+(\d\d?)\s*([NS])", re.IGNORECASE)
_MAX_STRETCH = 0.002


@cache
def parse_crs(text: str) -> CRS:
    """Whatever pyproj reads, and OpenDroneMap's `WGS84 UTM 15N`."""
    if (utm := _ODM_UTM.fullmatch(text.strip())) and 1 <= int(utm[1]) <= 60:
        return CRS(_utm(int(utm[1]), utm[2].upper() == "N"))
    try:
        crs = CRS(text.strip())
    except ProjError:
        raise InputError(f"{text[:80]}: unknown coordinate reference system; give one such as EPSG:32615") from None
    if not (crs.is_projected or crs.is_geographic or crs.is_geocentric):
        raise InputError(f"{text[:80]}: is a {crs.type_name}, which gives no place on the earth")
    return crs


def utm_zone(longitude: float, latitude: float) -> str:
    return _utm(int((longitude + 180) // 6) % 60 + 1, latitude >= 0)


def _utm(zone: int, north: bool) -> str:
    return f"EPSG:{(32600 if north else 32700) + zone}"


def converted(positions: Array, source: str, target: str) -> Array:
    """(N, 3). Heights come out in metres, and stay on the datum that they were measured from."""
    crs = parse_crs(source)
    if crs.is_geocentric:
        geodetic = Transformer.from_crs(crs, "EPSG:4979", always_xy=True).transform(*positions.T)
        return converted(np.column_stack(geodetic), WGS84, target)
    flat = Transformer.from_crs(crs.to_2d(), parse_crs(target).to_2d(), always_xy=True).transform(*positions.T[:2])
    metres = crs.axis_info[-1].unit_conversion_factor if crs.is_projected or len(crs.axis_info) == 3 else 1.0
    return np.column_stack([*flat, positions[:, 2] * metres])


def is_true_to_ground(text: str, longitude: float, latitude: float) -> bool:
    """Whether its axes are metres east and north at that place. Feet, degrees and web Mercator are not."""
    crs = parse_crs(text).to_2d()
    axes = {(axis.direction, axis.unit_conversion_factor) for axis in crs.axis_info}
    if not crs.is_projected or axes != {("east", 1.0), ("north", 1.0)}:
        return False
    factors = Proj(crs).get_factors(longitude, latitude)
    return all(abs(scale - 1) < _MAX_STRETCH for scale in (factors.meridional_scale, factors.parallel_scale))


def covers(text: str, longitude: float, latitude: float, margin_deg: float = 4.0) -> bool:
    area = parse_crs(text).area_of_use
    if not area or not np.isfinite(longitude + latitude):
        return bool(np.isfinite(longitude + latitude))
    width = area.east - area.west + 360 * (area.east < area.west)
    across = (longitude - area.west + margin_deg) % 360 <= width + 2 * margin_deg
    return bool(across and area.south - margin_deg <= latitude <= area.north + margin_deg)


def height_datum(text: str) -> str:
    """Empty if the system says nothing about heights."""
    crs = parse_crs(text)
    if crs.is_compound:
        return str(crs.sub_crs_list[-1].name)
    return f"above the {crs.ellipsoid.name} ellipsoid" if len(crs.axis_info) == 3 and crs.ellipsoid else ""
