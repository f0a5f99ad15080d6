"""Training, stopped part of the way."""

from dataclasses import dataclass, field

from scenewright.core.arrays import Array


@dataclass(frozen=True, eq=False)
class OptimiserState:
    """Tables in the layout of `Splats`: the values and Adam's two moments."""

    values: Array
    first: Array
    second: Array


@dataclass(frozen=True, eq=False)
class Checkpoint:
    optimiser: OptimiserState
    poses: Array
    """`cam_from_world` of each training view."""
    pose_moments: Array
    first_splats: int
    distance: float
    """From the cameras to the scene."""
    step: int = 0
    progress: float = 0.0
    losses: list[tuple[float, float]] = field(default_factory=list)
    parts: dict[str, dict[str, Array]] = field(default_factory=dict)
    """The state of each, by name."""
