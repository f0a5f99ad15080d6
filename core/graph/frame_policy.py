"""The pair rules where several photos form one frame."""

from typing import Any

from scenewright.core.graph.policy import PairPolicy, frames_of

__all__ = ["FramePolicy", "frames_of"]


def FramePolicy(photos: Any, *settings: Any) -> PairPolicy:  # noqa: N802
    return PairPolicy(*settings, photos=photos)  # type: ignore[misc]
