"""A perceptual distance that needs no training: one minus HaarPSI (Reisenhofer, Bosse, Kutyniok and Wiegand, 2018)."""

import cv2
import numpy as np

from scenewright.core.arrays import Array

NAME = "1 - HaarPSI"
_C, _ALPHA = 30.0, 4.2
_YIQ = np.array([[0.299, 0.587, 0.114], [0.596, -0.274, -0.322], [0.211, -0.523, 0.312]], np.float32)


def haarpsi_distance(render: Array, photo: Array, counted: Array) -> float:
    """Of two pictures in RGB bytes, over the pixels that `counted` marks: 0 if they are the same, and at most 1."""
    (first_fine, first_coarse), (second_fine, second_coarse) = _responses(render), _responses(photo)
    likeness = (2 * first_fine * second_fine + _C) / (first_fine**2 + second_fine**2 + _C)
    weights = np.maximum(first_coarse, second_coarse) + 1e-9
    weights = np.concatenate([weights, weights.mean(axis=0, keepdims=True)]) * _halved(counted.astype(np.float32))
    pooled = np.average(1 / (1 + np.exp(-_ALPHA * likeness.mean(axis=1, dtype=float))), weights=weights)
    return max(0.0, float(1 - (np.log(pooled / (1 - pooled)) / _ALPHA) ** 2))


def _responses(rgb: Array) -> tuple[Array, Array]:
    """Magnitudes: pairs to compare (3, 2, H, W) across, down and in colour; and weights (2, H, W) across and down."""
    luma, *chroma = cv2.split(cv2.transform(_halved(rgb.astype(np.float32)), _YIQ))
    edges = []
    for half in 1, 2, 4:
        step, flat = np.repeat([1.0, -1.0], half), np.full(2 * half, 0.5 / half)
        edges.append([_filtered(luma, step, flat), _filtered(luma, flat, step)])
    colour = [_filtered(plane, np.full(2, 0.5), np.full(2, 0.5)) for plane in chroma]
    return np.abs([*zip(*edges[:2], strict=True), colour]), np.abs(edges[2])


def _filtered(plane: Array, across: Array, down: Array) -> Array:
    anchor = len(across) // 2 - 1
    return cv2.sepFilter2D(plane, -1, across, down, anchor=(anchor, anchor), borderType=cv2.BORDER_CONSTANT)


def _halved(picture: Array) -> Array:
    """The paper's stand-in for the usual viewing distance."""
    return _filtered(picture, np.full(2, 0.5), np.full(2, 0.5))[::2, ::2]
