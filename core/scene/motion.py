"""The scaffold that carries splats through time: sparse nodes, each with a rigid transform per frame."""

from dataclasses import dataclass, replace

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.similarity import Similarity

BOUND_NODES = 4
"""How many nodes carry each moving splat."""


@dataclass(frozen=True, eq=False)
class Motion:
    """T frames, M nodes that each live for W of them, and the K splats that move. Static splats are not listed.

    A node takes a point x at rest to `rotation * (x - anchor) + position`. Nodes and their splats fade in and out, and
    others take over, so the tables grow in proportion to the clip and a frame's cost does not grow at all.
    """

    times_s: Array
    """(T) float64, ascending."""
    first_frames: Array
    """(M) int32: where each node's W frames start. They all lie within the T."""
    anchors: Array
    """(M, 3) float32."""
    positions: Array
    """(M, W, 3) float32."""
    rotations: Array
    """(M, W, 4) float32, wxyz, with no change of sign from one frame to the next."""
    presence: Array
    """(M, W) float32 from 0 to 1, which scales the opacity of the node's splats."""
    edges: Array
    """(E, 2) int32: neighbouring nodes."""
    moving: Array
    """(K) int32, ascending: rows of the splat table, which holds them at rest."""
    bindings: Array
    """(K, BOUND_NODES) int32: each one's nodes."""
    weights: Array
    """(K, BOUND_NODES) float32, summing to 1."""

    def frame_at(self, time_s: float) -> float:
        """The fractional frame number. Before the clip and after it, time stands still."""
        return float(np.interp(time_s, self.times_s, np.arange(len(self.times_s))))

    def nodes_at(self, time_s: float) -> tuple[Array, Array, Array]:
        """Positions (M, 3), unit rotations (M, 4) and presence (M), which is 0 outside a node's frames."""
        life = self.positions.shape[1]
        ages = self.frame_at(time_s) - self.first_frames
        alive = np.flatnonzero((ages >= 0) & (ages <= life - 1))
        frames, smooth, straight = spline_taps(ages[alive], life)
        positions, presence = self.anchors.copy(), np.zeros(len(ages), np.float32)
        rotations = np.tile(np.array([1, 0, 0, 0], np.float32), (len(ages), 1))
        positions[alive] = np.einsum("nt,ntc->nc", smooth, self.positions[alive[:, None], frames])
        turns = np.einsum("nt,ntc->nc", smooth, self.rotations[alive[:, None], frames])
        rotations[alive] = turns / np.linalg.norm(turns, axis=1, keepdims=True)
        presence[alive] = (straight * self.presence[alive[:, None], frames]).sum(axis=1)
        return positions, rotations, presence

    def rows(self, indices: Array) -> "Motion":
        """For the splat table `table[indices]`, where `indices` is a mask or row numbers, which may repeat."""
        indices = np.flatnonzero(indices) if indices.dtype == bool else indices
        moving = np.flatnonzero(np.isin(indices, self.moving))
        kept = np.searchsorted(self.moving, indices[moving])
        return replace(self, moving=moving.astype(np.int32), bindings=self.bindings[kept], weights=self.weights[kept])

    def moved(self, similarity: Similarity) -> "Motion":
        """For splats that were moved in the same way."""
        rotations = self.rotations.copy()
        rotations[..., 1:] = rotations[..., 1:] @ similarity.rotation.T * np.linalg.det(similarity.rotation)
        anchors, positions = (similarity.apply(points).astype(np.float32) for points in (self.anchors, self.positions))
        return replace(self, anchors=anchors, positions=positions, rotations=rotations)


def spline_taps(ages: Array, life: int) -> tuple[Array, Array, Array]:
    """Four frames (N, 4) around fractional ones, with their Catmull-Rom weights and their linear weights."""
    before = np.floor(ages).astype(np.int64)
    t = (ages - before).astype(np.float32)
    smooth = 0.5 * np.column_stack(
        [t * (t * (2 - t) - 1), t * t * (3 * t - 5) + 2, t * (t * (4 - 3 * t) + 1), t * t * (t - 1)]
    )
    # Past either end the path goes straight on: a repeated frame would make it brake.
    for missing, near, far, at_end in ((0, 1, 2, before == 0), (3, 2, 1, before == life - 2)):
        spare = smooth[:, missing] * at_end
        smooth[:, missing] -= spare
        smooth[:, near] += 2 * spare
        smooth[:, far] -= spare
    return np.clip(before[:, None] + np.arange(-1, 3), 0, life - 1), smooth, np.column_stack([0 * t, 1 - t, t, 0 * t])
