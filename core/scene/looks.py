"""How a scene's colours differ between the times when it was captured."""

from dataclasses import dataclass, replace

from scenewright.core.arrays import Array
from scenewright.core.geometry.similarity import Similarity


@dataclass(frozen=True, eq=False)
class Looks:
    names: tuple[str, ...]
    """In order. A view's `look` is a position along them."""
    codes: Array
    """(looks, F) float32."""
    features: Array
    """(splats, F, 3) float32. A look adds its code times these to the constant harmonic."""

    def rows(self, indices: Array) -> "Looks":
        return replace(self, features=self.features[indices])

    def moved(self, similarity: Similarity) -> "Looks":
        return self


def shares_of(look: float | None, count: int) -> list[tuple[int, float]]:
    """The one or two of `count` looks that a position along them blends, each with its share."""
    first, past = divmod(min(max(look or 0.0, 0.0), count - 1), 1)
    return [(int(first), 1 - past), (int(first) + 1, past)] if past else [(int(first), 1.0)]
