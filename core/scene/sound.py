"""Sound on a scene's clock."""

from dataclasses import dataclass

from scenewright.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Sound:
    samples: Array
    """Mono float32."""
    rate_hz: int
    start_s: float
    """The first sample's time."""
