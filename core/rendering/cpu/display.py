"""Planes to screen pixels."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.kernels.jit import claimed, inlined, kernel, on_all_cores
from scenewright.core.rendering.picture import DEPTH_COLOURS


def to_screen(planes: Array, width: int, height: int, depth_unit: float = 0.0) -> Array:
    """BGRA bytes (H, W, 4) of the colour, or of the depth if a `depth_unit` is given."""
    pixels = np.empty((height, width), np.uint32)
    on_all_cores(_to_screen, planes, float(depth_unit), DEPTH_COLOURS, pixels)
    return pixels.view(np.uint8).reshape(height, width, 4)


@kernel
def _to_screen(ticket: Array, planes: Array, depth_unit: float, palette: Array, pixels: Array) -> None:
    for y in claimed(ticket, len(pixels)):
        if depth_unit:
            for x in range(pixels.shape[1]):
                alpha = planes[4, y, x]
                shade = int((len(palette) - 1) * planes[3, y, x] / (planes[3, y, x] + depth_unit * alpha + 1e-20))
                pixels[y, x] = _packed(palette[shade, 0] * alpha, palette[shade, 1] * alpha, palette[shade, 2] * alpha)
        else:
            for x in range(pixels.shape[1]):
                pixels[y, x] = _packed(planes[0, y, x], planes[1, y, x], planes[2, y, x])


@inlined
def _byte(value: float) -> int:
    return int(np.int32(min(np.float32(value), np.float32(1)) * np.float32(255) + np.float32(0.5)))


@inlined
def _packed(red: float, green: float, blue: float) -> int:
    return 0xFF << 24 | _byte(red) << 16 | _byte(green) << 8 | _byte(blue)
