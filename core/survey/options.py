"""What a user can choose about a survey."""

from dataclasses import dataclass

from scenewright.core.errors import InputError

IDLE_S = 120.0
"""A watched flight is over after this long with no new photo."""
SUGGESTED_MODELS = ("depth-anything/Depth-Anything-V2-Small-hf", "prs-eth/marigold-depth-v1-1")


@dataclass(frozen=True)
class SurveyOptions:
    stereo: bool = True
    model: str = ""
    """A pretrained depth model's hub name or folder. Beside stereo, it fills in where there is no texture."""
    cluster: int = 40
    """Frames in a cluster. It shares a quarter of them with the next."""
    depth_px: int = 1400
    """Photos are halved for depth until their longer side is at most this."""

    def __post_init__(self) -> None:
        for name, value, low, high in ("cluster", self.cluster, 12, 200), ("depth-px", self.depth_px, 128, 4000):
            if not low <= value <= high:
                raise InputError(f"{name} must be from {low:,} to {high:,}, not {value:,}")
        if not self.stereo and not self.model:
            raise InputError("without stereo, depth needs a pretrained model; name one with --model")
