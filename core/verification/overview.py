"""What the model holds and lacks, and a map of it."""

from collections.abc import Iterator, Mapping

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import unit
from scenewright.core.geometry.upright import find_up
from scenewright.core.verification.bundle import Bundle
from scenewright.core.verification.parts import measured, series, skipped, spread_over
from scenewright.core.verification.report import Item, Part, Plot, counted

_MAX_POINTS, _MAX_CAMERAS = 5000, 500


def placed(count: int, missing: Mapping[str, str] | None) -> Part:
    if missing is None:
        return skipped("placed", "A model alone does not say which photos were left out.")
    items = [Item(name, None, why, (name,)) for name, why in missing.items()]
    total = count + len(missing)
    return measured("placed", 100 * count / total, f"The model holds {count:,} of {counted(total, 'photo')}.", items)


def maps(bundle: Bundle, up: Array | None, east_north: bool) -> Iterator[Part]:
    """From above and from the side. Unless `east_north`, the longer extent of the cameras runs across."""
    up = find_up(bundle.rotations, bundle.centres, np.full(len(bundle.names), np.nan)) if up is None else up
    level = np.linalg.svd(up[None])[2][1:]
    middle = np.zeros(3) if east_north else np.median(bundle.centres, axis=0)
    across = np.linalg.eigh(level @ (bundle.centres - middle).T @ (bundle.centres - middle) @ level.T)[1][:, 1] @ level
    axes = np.eye(3) if east_north else np.array([across, np.cross(up, across), up])
    shown = spread_over(len(bundle.names), _MAX_CAMERAS)
    centres, forwards = (bundle.centres[shown] - middle) @ axes.T, bundle.rotations[shown, 2] @ axes.T
    points = (bundle.points[spread_over(len(bundle.points), _MAX_POINTS)] - middle) @ axes.T
    if len(points):
        low, high = np.quantile(points, (0.02, 0.98), axis=0)
        points = points[(np.abs(points - (low + high) / 2) <= 0.6 * (high - low)).all(axis=1)]
    arrows = unit(forwards) * 0.035 * np.ptp(np.vstack([centres, points]), axis=0).max()
    caption = "Cameras, with the way that each looks, over the tie points. Rings mark those that a finding names."
    caption += f" {len(shown):,} of {len(bundle.names):,} are drawn." if len(shown) < len(bundle.names) else ""
    labels = ("east, m", "north, m", "up, m") if east_north else ("model units",) * 3
    for title, y in ("From above", 1), ("From the side", 2):
        marks = [
            series("specks", points[:, 0], points[:, y]),
            series("arrows", centres[:, 0], centres[:, y], u=arrows[:, 0], v=arrows[:, y]),
            series("dots", centres[:, 0], centres[:, y], photos=[bundle.names[index] for index in shown]),
        ]
        yield Plot("overview", title, caption, labels[0], labels[y], marks, "map")
