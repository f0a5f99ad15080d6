"""The interface of a repairer, and how far what it returns is believed."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import Cancelled, InputError
from scenewright.core.repair.drawing import Drawer, as_bytes
from scenewright.core.repair.witnesses import Witnesses
from scenewright.core.scene.camera import View
from scenewright.core.scene.splat_scene import SplatScene

GENERATED_WEIGHT = 0.6
"""The most that a made-up pixel weighs against a photo's."""
_CONTRADICTION, _COARSE_CONTRADICTION = 0.12, 0.05  # mean change in colour, from 0 to 1
_UNUSUAL, _TOLERABLE = 4.0, 0.6


@dataclass(frozen=True, eq=False)
class Request:
    view: View
    """A pinhole whose sides are multiples of 8."""
    render: Array
    """RGB (H, W, 3) from 0 to 1."""
    reference: Array
    """The nearest real photo: RGB bytes, of its own size."""
    support: Array
    """(H, W) from 0 to 1."""
    scene: SplatScene
    draw: Drawer
    witnesses: Witnesses


class Repair(NamedTuple):
    rgb: Array
    """Like the render."""
    confidence: Array | None = None
    """(H, W) from 0 to 1. Without it, a repair counts least where no photo saw, and where it contradicts one."""


class Repairer(Protocol):
    name: str

    def repair(self, request: Request) -> Repair: ...


class Unchanged:
    """The loop without a model, to compare with."""

    name = "none"

    def repair(self, request: Request) -> Repair:
        return Repair(request.render)


def repaired(repairer: Repairer, request: Request) -> Array:
    """RGBA bytes, with the weight as alpha."""
    try:
        rgb, confidence = repairer.repair(request)
        rgb = np.asarray(rgb, np.float32)
    except (Cancelled, InputError):
        raise
    except Exception as error:  # other people's models fail in their own ways
        cause = " ".join([type(error).__name__, *str(error).strip().splitlines()[:1]])
        raise InputError(f"{repairer.name}: the repairer failed ({cause})") from error
    for values, shape in (rgb, request.render.shape), (confidence, request.support.shape):
        if values is not None and np.shape(values) != shape:
            raise InputError(f"{repairer.name}: the repairer returned a picture of {np.shape(values)}, not {shape}")
        if values is not None and not np.isfinite(values).all():
            raise InputError(f"{repairer.name}: the repairer returned values that are not numbers")
    if confidence is None:
        change = cv2.GaussianBlur(np.abs(rgb - request.render).mean(axis=2), (0, 0), 4)
        confidence = (0.3 + 0.7 * request.support) * np.exp(-request.support * change / _CONTRADICTION)
    weight = np.maximum(GENERATED_WEIGHT * np.clip(confidence, 0, 1), 1 / 255)
    return as_bytes(np.dstack([rgb.clip(0, 1), weight]))


def contradiction(request: Request, rgba: Array) -> float:
    """How much a repair changes what the photos bear out, where 1 is too much. Detail may change more than areas."""
    change, weight = rgba[..., :3] / np.float32(255) - request.render, np.square(request.support)
    coarse = cv2.blur(change, (1 + change.shape[1] // 30,) * 2)
    fine_sum, coarse_sum = (float((np.abs(each).mean(axis=2) * weight).sum()) for each in (change, coarse))
    return max(fine_sum / _CONTRADICTION, coarse_sum / _COARSE_CONTRADICTION) / float(weight.sum() + 0.02 * weight.size)


def outliers(contradictions: list[float]) -> list[bool]:
    """The repairs that go against the photos, outright or far more than the rest of their round."""
    limit = np.clip(_UNUSUAL * np.median(contradictions), _TOLERABLE, 1)
    return [bool(each > limit) for each in contradictions]
