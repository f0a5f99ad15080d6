"""Dual-quaternion blending with gradients: the twin of `rendering/motion.py`. Components run along the first axis."""

import torch
from torch import Tensor


def cross(a: Tensor, b: Tensor) -> Tensor:
    (ax, ay, az), (bx, by, bz) = a.unbind(), b.unbind()
    return torch.stack([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


def rotated(unit_quaternions: Tensor, vectors: Tensor) -> Tensor:
    scalar, axis = unit_quaternions.split_with_sizes([1, 3])
    twice = 2 * cross(axis, vectors)
    return vectors + scalar * twice + cross(axis, twice)


def dual_quaternions(anchors: Tensor, positions: Tensor, rotations: Tensor) -> Tensor:
    """(8, M), of the nodes' transforms."""
    (scalar, axis), shift = rotations.split_with_sizes([1, 3]), positions - anchors
    dual = torch.cat([-(shift * axis).sum(0, keepdim=True), scalar * shift + cross(positions + anchors, axis)])
    return torch.cat([rotations, 0.5 * dual])


def skinned(
    positions: Tensor, quaternions: Tensor, nodes: Tensor, bindings: Tensor, weights: Tensor
) -> tuple[Tensor, Tensor]:
    """Splats' positions (3, K) and quaternions (4, K), carried by the dual quaternions of their (K, 4) nodes."""
    gathered = nodes.index_select(1, bindings.T.flatten()).view(8, -1, len(bindings))
    with torch.no_grad():
        signed = weights.T * (gathered[:4] * gathered[:4, :1]).sum(0).sign()
    blend = (gathered * signed).sum(1)
    scalar, axis, dual_scalar, dual_axis = (blend * blend[:4].square().sum(0).rsqrt()).split_with_sizes([1, 3, 1, 3])
    lever = cross(axis, positions) + dual_axis
    own_scalar, own_axis = quaternions.split_with_sizes([1, 3])
    turned = [
        scalar * own_scalar - (axis * own_axis).sum(0),
        scalar * own_axis + own_scalar * axis + cross(axis, own_axis),
    ]
    return positions + 2 * (scalar * lever + cross(axis, lever) - dual_scalar * axis), torch.cat(turned)
