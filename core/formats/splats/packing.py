"""The ways of squeezing a splat into a few bytes that several formats share."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.splats import CONSTANT_HARMONIC

MAX_LOG = 30.0
"""Stands in for infinity in log scales and logits."""

_OTHERS = np.array([[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]])


def logits_of(opacities: Array) -> Array:
    inside = opacities.clip(1e-6, 1 - 1e-6)
    logits: Array = np.log(inside / (1 - inside)).astype(np.float32)
    return logits


LOGIT_OF_BYTE = logits_of(np.arange(256) / 255)


def to_bytes(values: Array) -> Array:
    rounded: Array = np.rint(values).clip(0, 255).astype(np.uint8)
    return rounded


def opacity_bytes(logits: Array) -> Array:
    return to_bytes(127.5 + 127.5 * np.tanh(logits / 2))


def colours_of(constant_terms: Array) -> Array:
    return constant_terms * CONSTANT_HARMONIC + 0.5


def constant_terms_of(colours: Array) -> Array:
    return (colours - 0.5) / CONSTANT_HARMONIC


def shares_of(values: Array, low: Array, high: Array) -> Array:
    """From 0 at `low` to 1 at `high`."""
    shares: Array = ((values - low) / np.maximum(high - low, 1e-30)).clip(0, 1)
    return shares


def unit_quaternions(quaternions: Array) -> Array:
    """In wxyz order. Those of no length become the identity."""
    lengths = np.linalg.norm(quaternions.astype(float), axis=1, keepdims=True)
    return np.where(lengths > 0, quaternions / np.maximum(lengths, 1e-300), [1, 0, 0, 0])


def drop_largest(quaternions: Array) -> tuple[Array, Array]:
    """Which component of each unit quaternion is largest, and the other three, stretched to span -1 to 1."""
    largest = np.abs(quaternions).argmax(axis=1)
    signs = np.sign(np.take_along_axis(quaternions, largest[:, None], axis=1))
    return largest, (np.take_along_axis(quaternions, _OTHERS[largest], axis=1) * signs * 2**0.5).clip(-1, 1)


def restore_largest(largest: Array, others: Array) -> Array:
    """The inverse of `drop_largest`."""
    a, b, c = np.multiply(others.T, 0.5**0.5, dtype=np.float32, order="C")
    dropped = np.sqrt(np.maximum(0, 1 - a * a - b * b - c * c))
    parts = np.stack([a, b, c, dropped])
    places = np.column_stack([_OTHERS, np.arange(4)]).argsort(axis=1) * len(a)
    restored: Array = parts.take(places.take(largest, axis=0) + np.arange(len(a))[:, None])
    return restored


def pack_bits(fields: Array, widths: tuple[int, ...]) -> Array:
    """One 32-bit word for each row of whole numbers, with the first in the highest bits."""
    words: Array = (fields.astype(np.uint32) << _shifts(widths)).sum(axis=1, dtype=np.uint32)
    return words


def unpack_bits(words: Array, widths: tuple[int, ...]) -> Array:
    fields: Array = (words[:, None] >> _shifts(widths)) & largest_values(widths)
    return fields


def largest_values(widths: tuple[int, ...]) -> Array:
    return np.array([(1 << width) - 1 for width in widths], np.uint32)


def _shifts(widths: tuple[int, ...]) -> Array:
    return np.array(32 - np.cumsum(widths), np.uint32)
