"""How frames are picked from videos and how panoramas are split."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from scenewright.core.errors import InputError


class Projection(StrEnum):
    AUTO = "auto"
    FLAT = "flat"
    EQUIRECTANGULAR = "equirectangular"


LIMITS = {
    "change": (0, 0.5),
    "max_gap_s": (0, 3600),
    "start_s": (0, 1e6),
    "end_s": (0, 1e6),
    "faces": (3, 12),
    "fov_deg": (40, 140),
    "above_deg": (0, 70),
    "below_deg": (0, 70),
}
_MIN_HEIGHT_DEG = 20


@dataclass(frozen=True)
class CaptureOptions:
    change: float = 0.08
    """How far the view moves from one picked frame to the next, as a share of its longer side. 0 keeps every frame."""
    max_gap_s: float = 0
    """If not 0, pick a frame this often even if the view stands still."""
    start_s: float = 0
    end_s: float = 0
    """0 is the video's end."""
    keep_s: tuple[float, ...] = ()
    """The frames on show at these times are kept, whatever they look like."""
    projection: Projection = Projection.AUTO
    faces: int = 4
    fov_deg: float = 120
    above_deg: float = 45
    below_deg: float = 45
    """How far a face reaches from the horizon: up towards the sky, and down towards the operator."""

    def __post_init__(self) -> None:
        if self.projection not in list(Projection):
            raise InputError(f"projection must be one of {', '.join(Projection)}, not {self.projection}")
        object.__setattr__(self, "projection", Projection(self.projection))
        for name, (low, high) in LIMITS.items():
            if not low <= (value := getattr(self, name)) <= high:
                raise InputError(f"{_spelt(name)} must be from {low:,.10g} to {high:,.10g}, not {value:g}")
            # A cut's folder is named by a hash of these, in which 120 and 120.0 differ.
            object.__setattr__(self, name, int(value) if name == "faces" else float(value))
        object.__setattr__(self, "keep_s", tuple(map(float, self.keep_s)))
        if wrong := [time for time in self.keep_s if not 0 <= time <= LIMITS["end_s"][1]]:
            raise InputError(f"the time of a frame to keep must be from 0 to 1,000,000 s, not {wrong[0]:g}")
        if self.end_s and self.end_s <= self.start_s:
            raise InputError(f"the end, {self.end_s:g} s, must come after the start, {self.start_s:g} s")
        if self.above_deg + self.below_deg < _MIN_HEIGHT_DEG:
            raise InputError(f"above and below must add up to at least {_MIN_HEIGHT_DEG} degrees")

    def but(self, changes: dict[str, Any]) -> "CaptureOptions":
        """None leaves an option as it is."""
        return replace(self, **{name: value for name, value in changes.items() if value is not None})


def _spelt(field: str) -> str:
    """As its option is on the command line."""
    return field.removesuffix("_deg").removesuffix("_s").replace("_", "-")
