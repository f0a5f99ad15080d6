"""Makes a model's relative depth metric: one scale and one shift, fitted robustly to sparse anchors."""

from dataclasses import dataclass

import numpy as np

from scenewright.core.arrays import Array

MIN_ANCHORS, MIN_CORRELATION = 20, 0.6
_CELLS, _PER_CELL = 16, 4
_GUESSES = 200
_INLIER_DEVIATIONS = 3.0


@dataclass(frozen=True)
class Fit:
    """`scale * prediction + shift` is the depth, or with `inverse` its reciprocal."""

    anchors: int
    inverse: bool
    scale: float = 0.0
    shift: float = 0.0
    inliers: int = 0
    correlation: float = 0.0
    """Spearman's, over the inliers."""
    residual: float = 0.0
    """The inliers' median error, as a share of their depth."""

    @property
    def problem(self) -> str:
        """Why the prediction must not be used, if it must not."""
        if self.anchors < MIN_ANCHORS:
            return f"only {self.anchors} anchors, where {MIN_ANCHORS} are needed"
        if self.scale <= 0:
            return "the scale is not positive: the prediction is flat or inverted"
        if self.correlation < MIN_CORRELATION:
            return f"its rank correlation with the anchors is {self.correlation:.2f}, under {MIN_CORRELATION}"
        return ""

    def depth(self, prediction: Array) -> Array:
        """Float32, and 0 where the result would not be in front of the camera."""
        fitted = np.nan_to_num(self.scale * prediction + self.shift, posinf=0).astype(np.float32)
        return np.divide(1, fitted, np.zeros_like(fitted), where=fitted > 0) if self.inverse else fitted.clip(0)


def fit_prediction(prediction: Array, pixels: Array, depths: Array, inverse: bool) -> Fit:
    """`pixels` (N, 2) lie in `prediction` (H, W). Up to about half of their `depths` may be wrong."""
    predicted = prediction[pixels[:, 1].astype(int), pixels[:, 0].astype(int)].astype(float)
    usable = np.flatnonzero(np.isfinite(predicted) & (depths > 0))
    rows = usable[_spread_over_grid(pixels[usable] / prediction.shape[::-1])]
    predicted, true = predicted[rows], 1 / depths[rows] if inverse else depths[rows]
    if len(rows) < MIN_ANCHORS or not np.ptp(predicted) or not np.ptp(true):
        return Fit(len(rows), inverse)
    # The prediction is the noisy side. Regressing on it would flatten the relief.
    slope, offset, inliers = _robust_line(true, predicted)
    if abs(slope) * np.ptp(true) < 1e-9 * np.ptp(predicted):
        return Fit(len(rows), inverse)
    predicted, true = predicted[inliers], true[inliers]
    correlation = np.corrcoef(_ranks(predicted), _ranks(true))[0, 1]
    residual = np.median(np.abs((predicted - offset) / slope / true - 1))
    return Fit(len(rows), inverse, 1 / slope, -offset / slope, len(true), float(correlation), float(residual))


def _spread_over_grid(places: Array) -> Array:
    """A few from each cell, so that one well-textured corner cannot decide the fit."""
    cells = (places * _CELLS).astype(int) @ (1, _CELLS)
    order = np.lexsort((np.random.default_rng(0).random(len(cells)), cells))
    return np.asarray(order[np.arange(len(order)) - np.searchsorted(cells[order], cells[order]) < _PER_CELL])


def _robust_line(x: Array, y: Array) -> tuple[float, float, Array]:
    """The least median of squares over lines through two points, polished on those that agree with it."""
    first, second = np.random.default_rng(0).integers(0, len(x), (2, _GUESSES))
    first, second = np.append(first, x.argmin()), np.append(second, x.argmax())
    first, second = first[x[first] != x[second]], second[x[first] != x[second]]
    slopes = (y[first] - y[second]) / (x[first] - x[second])
    offsets = y[first] - slopes * x[first]
    best = np.median(np.abs(slopes[:, None] * x + offsets[:, None] - y), axis=1).argmin()
    slope, offset, inliers = slopes[best], offsets[best], np.ones(len(x), bool)
    for _ in range(5):
        errors = np.abs(slope * x + offset - y)
        inliers = errors <= _INLIER_DEVIATIONS * 1.4826 * np.median(errors[inliers]) + 1e-9 * np.ptp(y)
        slope, offset = np.linalg.lstsq(np.column_stack([x, np.ones(len(x))])[inliers], y[inliers])[0]
    return float(slope), float(offset), inliers


def _ranks(values: Array) -> Array:
    """Ties share theirs."""
    ordered = np.sort(values)
    return np.asarray(np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right"))
