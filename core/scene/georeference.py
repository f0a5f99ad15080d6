"""Where a model stands on the earth, and how well."""

import math
from dataclasses import dataclass, field
from enum import StrEnum

Triple = tuple[float, float, float]


class Basis(StrEnum):
    GPS = "GPS"
    CONTROL = "control points"
    SCALE_BARS = "scale bars"
    """The model is in metres, but has no place or heading."""
    COORDINATES = "its own coordinates"
    """It was imported far from the origin, and has only been shifted."""
    DRIVE = "a drive log"
    """It has the log's poses, with z up."""


@dataclass(frozen=True)
class Residual:
    name: str
    """A photo's or a point's."""
    error_m: Triple
    """The model's position less the measured one: east, north, up."""
    outlier: bool = False
    """It disagrees with the rest, and no fit used it."""


@dataclass(frozen=True)
class BarResidual:
    name: str
    length_m: float
    error_m: float
    """The model's length less the measured one."""


@dataclass(frozen=True)
class Georeference:
    """The model is in metres, x east, y north and z up. Add `offset` to get coordinates in `crs`."""

    source: Basis
    offset: Triple = (0.0, 0.0, 0.0)
    crs: str = ""
    """As pyproj reads it. Empty if none is known; the axes are then as they were."""
    height_datum: str = ""
    gps: list[Residual] = field(default_factory=list)
    control: list[Residual] = field(default_factory=list)
    check: list[Residual] = field(default_factory=list)
    scale_bars: list[BarResidual] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [f"In metres by {self.source}" + (f": {self.crs}; heights: {self.height_datum}" if self.crs else "")]
        for kind, residuals in ("GPS", self.gps), ("Control", self.control), ("Check", self.check):
            if residuals:
                used = sum(not each.outlier for each in residuals)
                lines.append(f"{kind}: {rms_m(residuals):.3f} m RMS over {used:,} of {len(residuals):,}")
        lines += (f"Scale bar {bar.name}: {bar.error_m:+.3f} m in {bar.length_m:g} m" for bar in self.scale_bars)
        return "\n".join(lines)


def rms_m(residuals: list[Residual]) -> float:
    """Outliers aside."""
    squares = [math.hypot(*each.error_m) ** 2 for each in residuals if not each.outlier]
    return math.sqrt(sum(squares) / max(len(squares), 1))
