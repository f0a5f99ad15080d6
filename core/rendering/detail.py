"""Keeps in memory the pages of a level-of-detail tree that serve a view best, within a budget of splats."""

import heapq
import math

import numpy as np

from scenewright.core.arrays import Array, aligned_zeros
from scenewright.core.formats.splats.tree.pages import ERROR, HIGH, LOW, PAGE, PAGE_BLOCKS, REACH
from scenewright.core.formats.splats.tree.reader import SplatTree
from scenewright.core.kernels.jit import inlined, kernel
from scenewright.core.kernels.simd import LANES
from scenewright.core.rendering.picture import NEAR
from scenewright.core.rendering.staging import Staged
from scenewright.core.scene.camera import View
from scenewright.core.scene.looks import Looks, shares_of
from scenewright.core.scene.splats import HARMONICS, column_count

_UNSEEN_PX = 0.6  # a page whose error is this small on the screen is not worth refining
_MARGIN_PX = 3


def cut(tree: SplatTree, view: View, budget: int) -> Array:
    """The pages that together cover what the view sees once, with at most `budget` splats."""
    camera = view.camera
    left, right = (np.array([-_MARGIN_PX, camera.width + _MARGIN_PX]) - camera.cx) / camera.fx
    top, bottom = (np.array([-_MARGIN_PX, camera.height + _MARGIN_PX]) - camera.cy) / camera.fy
    inwards = np.array([[1, 0, -left], [-1, 0, right], [0, 1, -top], [0, -1, bottom], [0, 0, 1]]) @ view.rotation
    inwards /= np.linalg.norm(inwards, axis=1, keepdims=True)
    pages = np.empty(max(1, budget // PAGE), np.int64)
    return pages[: _cut(tree.nodes, tree.children, view.centre.astype(float), inwards, _UNSEEN_PX / camera.fx, pages)]


@inlined
def _error_seen(node: Array, centre: Array, inwards: Array) -> float:
    """As an angle, or -1 if the page is out of sight."""
    for plane in range(len(inwards)):
        inside = 1.0 * node[REACH]
        for axis in range(3):
            normal = inwards[plane, axis]
            inside += normal * (node[(HIGH if normal > 0 else LOW) + axis] - centre[axis])
        if not inside > 0:
            return -1.0
    squared = NEAR * NEAR
    for axis in range(3):
        squared += max(node[LOW + axis] - centre[axis], centre[axis] - node[HIGH + axis], 0.0) ** 2
    error: float = node[ERROR] / math.sqrt(squared)
    return error


@kernel
def _cut(nodes: Array, children: Array, centre: Array, inwards: Array, unseen: float, pages: Array) -> int:
    """Replace the worst page by its children until the budget is spent or nothing more would show."""
    worst = [(-math.inf, len(nodes) - 1)]
    while worst and len(worst) < len(pages) and -worst[0][0] > unseen:
        page = worst[0][1]
        if children[page, 0] == children[page, 1]:
            break
        heapq.heappop(worst)
        for child in range(children[page, 0], children[page, 1]):
            error = _error_seen(nodes[child], centre, inwards)
            if error >= 0:
                heapq.heappush(worst, (-error, child))
    for index in range(len(worst)):
        pages[index] = worst[index][1]
    return len(worst)


class TreeStage:
    """Pages stay in their slots from one view to the next, so only new ones are read."""

    def __init__(self, tree: SplatTree, budget: int) -> None:
        self._tree, self.degree, self.capacity = tree, tree.degree, min(max(1, budget // PAGE), -(-tree.count // PAGE))
        self._blocks = aligned_zeros(self.capacity * PAGE_BLOCKS, tree.columns, LANES)
        self._plain_colours, self._look = np.zeros((len(self._blocks), 3, LANES), np.float32), 0.0
        self._held = np.zeros(0, np.int64)

    def at(self, view: View, share: float = 1.0) -> Staged:
        wanted = cut(self._tree, view, int(share * self.capacity * PAGE))
        held = np.full(len(wanted), -1)
        held[: len(self._held)] = self._held[: len(wanted)]
        free = np.flatnonzero(~np.isin(held, wanted))
        held[free] = new = np.sort(wanted[~np.isin(wanted, held)])
        self._held = held[:0]  # in case the reading fails
        self._tree.read(new, free, self._blocks)
        self._held = held
        touched = self._relit(self._tree.looks, free, view.look or 0.0) if self._tree.looks else free
        return Staged(self._blocks[: len(held) * PAGE_BLOCKS], touched, free)

    def _relit(self, looks: Looks, new: Array, look: float) -> Array:
        """Returns the slots that it changed."""
        slots, self._look = new if look == self._look else np.arange(len(self._held)), look
        fresh, blocks = ((each[:, None] * PAGE_BLOCKS + np.arange(PAGE_BLOCKS)).ravel() for each in (new, slots))
        self._plain_colours[fresh] = self._blocks[fresh, HARMONICS : HARMONICS + 3]
        colours = self._plain_colours[blocks]
        code = np.sum([share * looks.codes[index] for index, share in shares_of(look, len(looks.codes))], axis=0)
        for feature in np.flatnonzero(code):
            first = column_count(self.degree) + 3 * feature
            colours += np.float32(code[feature]) * self._blocks[blocks, first : first + 3]
        self._blocks[blocks, HARMONICS : HARMONICS + 3] = colours
        return slots
