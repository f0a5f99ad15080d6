"""The position that DJI drones write into a photo's XMP. It is finer than EXIF's, and says how good it is."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

_HEAD_BYTES = 1 << 18
_FIELD = re.compile(rb"drone-dji:(\w+)(?:\s*=\s*[\"']|>)\s*([-+]?\d{1,9}(?:\.\d+)?)\s*[\"'<]")
_RTK_FIXED = 50


@dataclass(frozen=True)
class DjiPosition:
    latitude: float | None = None
    longitude: float | None = None
    altitude_m: float | None = None
    rtk_deviation_m: float | None = None
    """Only with a fixed RTK solution, whose altitude is above the WGS 84 ellipsoid."""


def read_dji_position(path: Path) -> DjiPosition:
    with path.open("rb") as stream:
        fields = {name.decode(): float(value) for name, value in _FIELD.findall(stream.read(_HEAD_BYTES))}
    deviation = math.hypot(*(fields.get(f"RtkStd{axis}", 0.02) for axis in ("Lon", "Lat", "Hgt")))
    return DjiPosition(
        fields.get("GpsLatitude", fields.get("Latitude")),
        fields.get("GpsLongitude", fields.get("GpsLongtitude", fields.get("Longitude"))),  # DJI's own misspelling
        fields.get("AbsoluteAltitude"),
        deviation if fields.get("RtkFlag") == _RTK_FIXED else None,
    )
