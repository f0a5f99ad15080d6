"""Connected components of a graph."""

import numpy as np

from scenewright.core.arrays import Array


def component_labels(count: int, edges: Array) -> Array:
    """For each of `count` nodes, the lowest node that `edges` (E, 2) connect it to.

    scipy has this too, but its sparse package takes longer to import than a small calibration takes to run this.
    """
    labels, (first, second) = np.arange(count), edges.T
    while len(first):
        np.minimum.at(labels, np.maximum(first, second), np.minimum(first, second))
        while not np.array_equal(jumped := labels[labels], labels):
            labels = jumped
        first, second = labels[first], labels[second]
        first, second = first[first != second], second[first != second]
    return labels
