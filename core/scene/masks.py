"""Masks and private regions. Places run from 0 to 1 across the upright photo, so they hold at any size."""

from dataclasses import dataclass
from enum import StrEnum

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""


class MaskKind(StrEnum):
    MOVING = "moving"
    OPERATOR = "operator"
    SKY = "sky"
    GROUND = "ground"


class Origin(StrEnum):
    PAINTED = "painted"
    IMPORTED = "imported"
    PROPOSED = "proposed"
    CARRIED = "carried"


@dataclass(frozen=True)
class Mask:
    picture: str
    """Names a PNG in the project by its contents."""
    origin: Origin

    @property
    def is_computed(self) -> bool:
        return self.origin in (Origin.PROPOSED, Origin.CARRIED)


@dataclass(frozen=True)
class MaskUse:
    """Which stages ignore what a kind of mask covers. Exports follow training."""

    features: bool
    training: bool


DEFAULT_USES = {
    MaskKind.MOVING: MaskUse(features=True, training=True),
    MaskKind.OPERATOR: MaskUse(features=True, training=True),
    MaskKind.SKY: MaskUse(features=True, training=False),  # else nothing would fill the sky
    MaskKind.GROUND: MaskUse(features=False, training=False),
}

MASKED, SPARED = 255, 64
"""Levels of a mask's picture. What was erased by hand is spared: not masked, and never grown into."""


class Private(StrEnum):
    """Why a region is blurred."""

    FACE = "face"
    PLATE = "plate"
    PERSON = "person"
    VEHICLE = "vehicle"
    DRAWN = "drawn"


@dataclass(frozen=True)
class Region:
    box: Box
    what: Private
    score: float = 1.0
    """The detector's, or 0 if it was only tracked here from a neighbouring frame."""
    blurred: bool = True


def fitted_size(width: int, height: int, longest_px: int) -> tuple[int, int]:
    scale = min(1.0, longest_px / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def rounded(box: Box) -> Box:
    """Within the photo, and short to write down."""
    left, top, right, bottom = (round(min(max(float(edge), 0.0), 1.0), 4) for edge in box)
    return left, top, right, bottom
