"""How a path is rendered."""

import re
from dataclasses import dataclass

from scenewright.core.errors import InputError

VIDEO_SUFFIX, STILL_SUFFIXES = ".mp4", (".png", ".jpg", ".jpeg")
SILENCE = "none"
MIN_SIDE_PX, MAX_SIDE_PX, MAX_FPS = 16, 8192, 240


@dataclass(frozen=True)
class FilmOptions:
    width: int = 1280
    height: int = 720
    fps: float = 30.0
    seconds: float | None = None
    """In place of the path's own length."""
    at_s: float = 0.0
    """For a still, how far along the path."""
    sound: str | None = None
    """Of a moving scene: a camera's name or `none`. By default, the first camera that has sound."""

    def __post_init__(self) -> None:
        if not all(MIN_SIDE_PX <= side <= MAX_SIDE_PX for side in (self.width, self.height)):
            raise InputError(
                f"{self.width}x{self.height}: each side must be from {MIN_SIDE_PX} to {MAX_SIDE_PX} pixels"
            )
        if not 1 <= self.fps <= MAX_FPS:
            raise InputError(f"the frame rate must be from 1 to {MAX_FPS}")


def size_of(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"\s*(\d{1,6})\s*[xX×,* ]\s*(\d{1,6})\s*", text)):
        raise InputError(f"{text} is not a size; give a width and a height, such as 1920x1080")
    return int(found[1]), int(found[2])
