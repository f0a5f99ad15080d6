"""What holds the scaffold together where the pictures leave it free. Lengths are in node spacings."""

import torch
from torch import Tensor

from scenewright.core.dynamic.skinning import rotated

_SOFT = 0.1  # below this an error counts as its square
_OUTLIER = 0.5
_ORDER_MARGIN, _ORDER_SOFTNESS = 0.03, 0.02  # shares of the depth


def _length(vectors: Tensor) -> Tensor:
    return (vectors.square().sum(0) + _SOFT**2).sqrt()


def track_error(positions: Tensor, targets: Tensor, slack: Tensor) -> Tensor:
    """Of (3, ...) positions under the tracks' pulls. A track that is far off lets go."""
    offsets = positions - targets
    return torch.log1p(_length(offsets - slack * (slack * offsets).sum(0)) / _OUTLIER) * _OUTLIER


def strain(anchors: Tensor, positions: Tensor, rotations: Tensor, edges: Tensor) -> Tensor:
    """Per edge (2, E): how far one end is from where the other's transform would take it. Edges may tear."""
    own, turn = torch.cat([positions, rotations]).index_select(1, edges[0]).split_with_sizes([3, 4])
    rest = anchors.index_select(1, edges[1]) - anchors.index_select(1, edges[0])
    return torch.log1p(_length(positions.index_select(1, edges[1]) - own - rotated(turn, rest)))


def unsteadiness(paths: Tensor) -> tuple[Tensor, Tensor]:
    """Speeds (W - 1, M) and accelerations (W - 2, M) along (k, W, M) paths."""
    velocities = paths.diff(dim=1)
    return _length(velocities), _length(velocities.diff(dim=1))


def disorder(drawn: Tensor, known: Tensor) -> Tensor:
    """Of drawn depths against known ones, paired with their neighbours in the list. Only which is nearer counts."""
    apart = known.log().diff()
    wrong_way = -apart.sign() * drawn.log().diff()
    return (torch.tanh(wrong_way.relu() / _ORDER_SOFTNESS / 4) * (apart.abs() > _ORDER_MARGIN)).mean()
