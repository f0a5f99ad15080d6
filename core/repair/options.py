"""What a user can choose about a repair."""

from dataclasses import dataclass
from pathlib import Path

from scenewright.core.errors import InputError
from scenewright.core.options import Device, require_within

BUILT_IN, NONE, DIFIX = "builtin", "none", "difix"
DIFIX_WEIGHTS = "nvidia/difix_ref"
DIFIX_LICENCE = "Difix is under NVIDIA's licence, which allows non-commercial use only."


@dataclass(frozen=True)
class RepairOptions:
    seconds: float = 120.0
    """Wall-clock budget for all the rounds, fitting the built-in repairer included."""
    steps: int | None = None
    """Fit the work to about this many training steps instead of to the clock."""
    rounds: int = 2
    """Steps outward, from the real cameras to the targets."""
    repairer: str = BUILT_IN
    """`builtin`, `difix`, `none` for renders as they are, or a diffusers image-to-image model's hub name or folder."""
    review: bool = False
    """Stop when a round's repairs are made. The next run trains on those that were not rejected."""
    keep_worse: bool = False
    """Do not roll back a round that hurts the validation photos."""
    time_s: float | None = None
    """In a moving scene, for targets that have no time of their own. By default, the middle."""
    prompt: str = "a sharp, clean photograph"
    strength: float = 0.3
    """Both for an image-to-image model."""
    difix_python: Path | None = None
    difix_source: Path | None = None
    """The Python of an environment with Difix's requirements, and a clone of nv-tlabs/Difix3D."""
    difix_weights: str = DIFIX_WEIGHTS
    trust_remote_code: bool = False
    """Difix's weights come with Python code, which runs only if this is set."""
    device: Device = Device.AUTO

    def __post_init__(self) -> None:
        require_within("seconds", self.seconds, 1, 1e6)
        require_within("steps", self.steps, 10, 1e7)
        require_within("rounds", self.rounds, 1, 12)
        require_within("strength", self.strength, 0.05, 1)
        require_within("time", self.time_s, -1e9, 1e9)
        if not self.repairer.strip():
            raise InputError(f"the repairer must be {BUILT_IN}, {DIFIX}, {NONE}, or a model's hub name or folder")
