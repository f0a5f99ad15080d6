"""HLG and PQ pictures (ITU-R BT.2100) as ordinary sRGB."""

from functools import cache

import cv2
import numpy as np

from scenewright.core.arrays import Array

PQ, HLG = 16, 18
"""Transfer characteristics, as video files number them."""
_WHITE_NITS, _PEAK_NITS = 203, {PQ: 10_000, HLG: 1000}
_HLG_GAMMA, _LUMINANCE = 1.2, np.array([[0.2627, 0.6780, 0.0593]])
_KNEE = 0.5
_STEPS_PER_WHITE = 8192
_SRGB_FROM_BT2020 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])


def tone_mapped(pixels: Array, transfer: int) -> Array:
    """16-bit BT.2020 RGB to bytes. One fixed curve serves all frames, so a surface keeps its colour through a video."""
    light = _light_by_code(transfer).take(pixels)
    if transfer == HLG:  # a display raises the contrast of the luminance, not of each colour
        light *= cv2.pow(cv2.transform(light, _LUMINANCE), _HLG_GAMMA - 1)[..., None]
    steps = cv2.transform(light, _SRGB_FROM_BT2020 * (_PEAK_NITS[transfer] / _WHITE_NITS * _STEPS_PER_WHITE))
    return _byte_by_linear().take(steps.astype(np.int32), mode="clip")


@cache
def _light_by_code(transfer: int) -> Array:
    """As a share of the peak."""
    signal = np.linspace(0, 1, 1 << 16)
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        light = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    else:
        light = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return np.asarray(light, np.float32)


@cache
def _byte_by_linear() -> Array:
    """Unchanged up to the knee; above it, highlights roll off towards white."""
    light = np.arange(1 << 16) / _STEPS_PER_WHITE
    over = np.maximum(light - _KNEE, 0)
    light = np.minimum(light, _KNEE) + over / (1 + over / (1 - _KNEE))
    encoded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    levels: Array = (255 * encoded).round().astype(np.uint8)
    return levels
