"""HLG and PQ pictures (ITU-R BT.2100) as ordinary sRGB."""

from functools import cache

import cv2
import numpy as np

from scenewright.core.arrays import Array

PQ, HLG = 16, 18
"""Transfer characteristics, as video files number them."""
_WHITE_NITS, _HLG_PEAK_NITS = 203, 1000
_KNEE = 0.5
_STEPS_PER_WHITE = 8192
_SRGB_FROM_BT2020 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])


def tone_mapped(pixels: Array, transfer: int) -> Array:
    """16-bit BT.2020 RGB to bytes. One fixed curve serves all frames, so a surface keeps its colour through a video."""
    linear = cv2.transform(_linear_by_code(transfer).take(pixels), _SRGB_FROM_BT2020)
    return _byte_by_linear().take(linear)


@cache
def _linear_by_code(transfer: int) -> Array:
    signal = np.linspace(0, 1, 1 << 16)
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    else:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = _HLG_PEAK_NITS * scene**1.2
    steps: Array = np.minimum(nits / _WHITE_NITS * _STEPS_PER_WHITE, 65535).round().astype(np.uint16)
    return steps


@cache
def _byte_by_linear() -> Array:
    """Unchanged up to the knee; above it, highlights roll off towards white."""
    light = np.arange(1 << 16) / _STEPS_PER_WHITE
    over = np.maximum(light - _KNEE, 0)
    light = np.minimum(light, _KNEE) + over / (1 + over / (1 - _KNEE))
    encoded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    levels: Array = (255 * encoded).round().astype(np.uint8)
    return levels
