"""Features and the matches between them."""

from dataclasses import dataclass

from scenewright.core.arrays import Array

MIN_INLIERS = 15
"""A pair with fewer is taken not to overlap."""


@dataclass(frozen=True, eq=False)
class Keypoints:
    pixels: Array
    """Float32 (N, 2), at the photo's full size."""
    colours: Array
    """RGB bytes (N, 3)."""


@dataclass(frozen=True, eq=False)
class Matches:
    """Between two photos."""

    indices: Array
    """(M, 2): a keypoint of the first photo and one of the second."""
    is_inlier: Array
    fundamental: Array
    """Takes a pixel of the first photo to a line in the second."""

    @property
    def inliers(self) -> Array:
        inliers: Array = self.indices[self.is_inlier]
        return inliers

    @property
    def verified(self) -> bool:
        return bool(self.is_inlier.sum() >= MIN_INLIERS)


Pair = tuple[int, int]
"""Two places in a list of photos, the lower first."""


@dataclass(frozen=True, eq=False)
class MatchGraph:
    keypoints: list[Keypoints]
    matches: dict[Pair, Matches]
    """Every pair that was tried."""
