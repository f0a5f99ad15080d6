"""Which photos look alike, from their descriptors pooled into one vector each (VLAD)."""

from collections.abc import Sequence

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import unit
from scenewright.core.graph.matching import nearest_on_cpu
from scenewright.core.kernels.jit import kernel
from scenewright.core.progress import Reporter

_WORDS = 64
_TRAINING_DESCRIPTORS = 8_000
_MAX_DIMENSIONS = 1024
_ROWS_AT_ONCE = 1024


def pooled_descriptors(descriptors: Sequence[Array], reporter: Reporter) -> Array:
    """Unit vectors, one row per photo. The vocabulary comes from the photos themselves."""
    random = np.random.default_rng(0)
    sampled = [descriptors[index] for index in random.permutation(len(descriptors))[:400]]
    sample = np.concatenate([each[:: 1 + len(each) * len(sampled) // _TRAINING_DESCRIPTORS] for each in sampled])
    if len(sample) < _WORDS:
        return np.zeros((len(descriptors), 1), np.float32)
    words = sample[random.permutation(len(sample))[:_WORDS]]
    for _ in range(5):
        means = _sums_by_word(sample, words)[0]
        words = np.where(means.any(axis=1, keepdims=True), unit(means) * 512 + 0.5, words).clip(0, 255).astype(np.uint8)
    sums, counts = _sums_by_word(sample, words)
    centres = sums / np.maximum(counts, 1)
    # Many photos: folding the vector with random signs keeps dot products and makes comparing all with all cheap.
    signs = random.choice(np.array([-1, 1], np.float32), words.size)
    dimensions = words.size if len(descriptors) < 2000 else _MAX_DIMENSIONS

    def pool(photo: Array) -> Array:
        sums, counts = _sums_by_word(photo, words)
        return unit((unit(sums - counts * centres).ravel() * signs).reshape(-1, dimensions).sum(axis=0))

    return np.array(list(reporter.map("Choosing pairs", pool, descriptors)), np.float32)


def _sums_by_word(descriptors: Array, words: Array) -> tuple[Array, Array]:
    sums, counts = np.zeros(words.shape, np.float32), np.zeros((len(words), 1), np.float32)
    if len(descriptors):
        _add_rows(descriptors, nearest_on_cpu(descriptors, words).partner, sums, counts)
    return sums, counts


@kernel
def _add_rows(descriptors: Array, words: Array, sums: Array, counts: Array) -> None:
    for row, word in enumerate(words):
        counts[word, 0] += 1
        for column in range(descriptors.shape[1]):
            sums[word, column] += descriptors[row, column]


def most_alike(vectors: Array, count: int) -> Array:
    """For each photo, the `count` others that look most like it, best first."""
    count = min(count, len(vectors) - 1)
    ranked = []
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        similarity = vectors[start : start + _ROWS_AT_ONCE] @ vectors.T
        np.fill_diagonal(similarity[:, start:], -np.inf)
        best = np.argpartition(-similarity, count - 1, axis=1)[:, :count]
        ranked.append(np.take_along_axis(best, np.argsort(-np.take_along_axis(similarity, best, 1), axis=1), 1))
    return np.concatenate(ranked)
