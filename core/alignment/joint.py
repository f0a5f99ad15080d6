"""Chains blocks into one frame along their links, then refines all of them together."""

from collections.abc import Mapping

import numpy as np

from scenewright.core.alignment.links import Link
from scenewright.core.geometry.similarity import Similarity

Links = Mapping[tuple[int, int], Link]

_MAX_STEPS, _SETTLED = 15, 1e-7


def chain(anchor: int, links: Links) -> dict[int, Similarity]:
    """`site_from_block` for each block that links reach from `anchor`, by the links with the most in common."""
    placed, strongest_first = {anchor: Similarity()}, sorted(links, key=lambda pair: -links[pair].used.sum())
    while pair := next((pair for pair in strongest_first if (pair[0] in placed) != (pair[1] in placed)), None):
        (a, b), b_from_a = pair, links[pair].second_from_first
        placed |= {b: placed[a] @ b_from_a.inverse()} if a in placed else {a: placed[b] @ b_from_a}
    return placed


def refine(placed: dict[int, Similarity], links: Links) -> dict[int, Similarity]:
    """Gauss-Newton over all links, which spreads the error of each loop around it. The first block stays."""
    links, placed = {pair: link for pair, link in links.items() if pair[0] in placed}, dict(placed)
    if len(links) < len(placed):
        return placed
    from scipy.sparse import csc_array
    from scipy.sparse.linalg import spsolve

    place = {block: index for index, block in enumerate(placed)}
    sides = np.zeros((len(links), len(placed)))
    for row, (a, b) in zip(sides, links, strict=True):
        row[[place[a], place[b]]] = 1, -1
    own = [(link.stand_ins, link.second_from_first.apply(link.stand_ins)) for link in links.values()]
    for _ in range(_MAX_STEPS):
        ends = np.array([(placed[a].apply(x), placed[b].apply(y)) for (a, b), (x, y) in zip(links, own, strict=True)])
        weights = np.array([link.weight / placed[a].scale ** 2 for (a, _), link in links.items()])
        # Taken midway between its ends, a residual gains nothing from shrinking both blocks.
        pivot = ends.mean(axis=(0, 1, 2))
        middles = ends.mean(axis=1) - pivot
        turning = -np.cross(np.eye(3), middles[..., None, :])
        jacobians = np.concatenate([turning, np.broadcast_to(np.eye(3), turning.shape), middles[..., None]], axis=-1)
        jacobians = jacobians.reshape(len(links), -1, 7)
        weighted = weights[:, None, None] * jacobians.mT
        gradients = (weighted @ (ends[:, 0] - ends[:, 1]).reshape(len(links), -1, 1))[..., 0]
        normal = np.zeros((len(placed), len(placed), 7, 7))
        for (a, b), information in zip(links, weighted @ jacobians, strict=True):
            i, j = place[a], place[b]
            normal[[i, j, i, j], [i, j, j, i]] += np.array([1, 1, -1, -1])[:, None, None] * information
        free = normal[1:, 1:].transpose(0, 2, 1, 3).reshape(7 * (len(placed) - 1), -1)
        steps = spsolve(csc_array(free), -(sides.T @ gradients)[1:].ravel()).reshape(-1, 7)
        for block, step in zip(list(placed)[1:], steps, strict=True):
            turned = Similarity.about(pivot, step[:3], float(np.exp(step[6])))
            placed[block] = Similarity(translation=step[3:6]) @ turned @ placed[block]
        if np.abs(steps[:, [0, 1, 2, 6]]).max() < _SETTLED:
            break
    return placed
