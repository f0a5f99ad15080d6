"""The survey's files as pictures. All of this runs off the UI thread."""

from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from PySide6.QtGui import QImage

from scenewright.core.arrays import Array
from scenewright.core.project.project import Project
from scenewright.core.survey.frame_depth import FrameDepth
from scenewright.core.survey.options import SurveyOptions
from scenewright.core.survey.patches import Patch
from scenewright.core.survey.records import SURFACE, SurveyRecord
from scenewright.core.survey.store import SurveyStore
from scenewright.widgets.common.pictures import to_qimage

GAP_COLOUR = (240, 90, 80)
RAMP = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], cv2.COLORMAP_VIRIDIS)[0, :, ::-1]
_STRIPES = 160  # across a patch
_DEPTH_PX = 480


@dataclass(frozen=True, eq=False)
class Layer:
    corners: Array
    """North-west and south-east."""
    colours: QImage
    relief: QImage
    gaps: QImage
    span: tuple[float, float]
    """The heights at the ends of the colour ramp."""


@dataclass(frozen=True, eq=False)
class Shown:
    record: SurveyRecord = field(default_factory=SurveyRecord)
    options: SurveyOptions = field(default_factory=SurveyOptions)
    layers: dict[tuple[str, int], Layer] = field(default_factory=dict)
    """By file and the time of its last change."""
    surface: Path | None = None
    """The surface model, once the survey is finished."""
    is_current: bool = False

    @property
    def offset(self) -> Array:
        return np.array(self.record.georeference.offset if self.record.georeference else np.zeros(3))


def load(project: Path, before: Shown) -> Shown:
    store = SurveyStore(Project.open(project))
    record, receipt, layers = store.shown(), store.slot.receipt(), dict[tuple[str, int], Layer]()
    for path in filter(Path.exists, (store.results / name for name in record.patches)):
        key, first = (str(path), path.stat().st_mtime_ns), next(iter(layers.values()), None)
        layers[key] = before.layers.get(key) or _layer(Patch.read(path), first.span if first else None)
    surface = store.slot.path_of(receipt) / SURFACE if receipt and record.closing_seconds else None
    return Shown(record, store.options(), layers, surface, bool(surface and store.products()))


def depth_picture(path: Path) -> tuple[QImage, Array, Array]:
    """Nearer is brighter. With it come the anchors' places, and their residuals as shares of their depth."""
    found = FrameDepth.read(path)
    depth = found.depth[(slice(None, None, 1 + max(found.depth.shape) // _DEPTH_PX),) * 2]
    heights = np.where(depth > 0, -depth, np.nan)
    return to_qimage(_ramped(heights, _span(heights))), found.places, found.residuals / found.anchor_depths


def _layer(patch: Patch, span: tuple[float, float] | None) -> Layer:
    span, (rows, columns) = span or _span(patch.heights), patch.heights.shape
    relief = _ramped(patch.heights, span)
    slope = np.nan_to_num(np.diff(patch.heights, axis=0, append=np.nan) + np.diff(patch.heights, append=np.nan))
    relief[..., :3] = (relief[..., :3] * (1 + 0.4 * slope / patch.cell).clip(0.5, 1.4)[..., None]).clip(0, 255)
    stripes = np.add.outer(np.arange(rows), np.arange(columns)) // max(2, max(rows, columns) // _STRIPES) % 2
    gaps = np.empty((rows, columns, 4), np.uint8)
    gaps[..., :3], gaps[..., 3] = GAP_COLOUR, patch.gaps * (30 + 110 * stripes)
    corners = np.array([patch.corner, patch.corner + np.array([columns, -rows]) * patch.cell])
    return Layer(corners, to_qimage(patch.colours), to_qimage(relief), to_qimage(gaps), span)


def _span(heights: Array) -> tuple[float, float]:
    known = heights[np.isfinite(heights)]
    low, high = np.quantile(known, [0.005, 0.995]).tolist() if len(known) else (0.0, 0.0)
    return low, max(high, low + 1e-3)


def _ramped(heights: Array, span: tuple[float, float]) -> Array:
    levels = np.nan_to_num((heights - span[0]) / (span[1] - span[0]) * 255).clip(0, 255).astype(np.uint8)
    return np.dstack([RAMP[levels], np.isfinite(heights) * np.uint8(255)])
