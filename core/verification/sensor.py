"""Residuals and coverage across the sensor."""

from collections.abc import Iterator

import numpy as np

from scenewright.core.verification.bundle import Bundle
from scenewright.core.verification.parts import measured, series
from scenewright.core.verification.report import Item, Part, Plot, counted, quantity

_COLUMNS, _ROWS = 16, 12
_CELLS = _COLUMNS * _ROWS
_MIN_IN_CELL, _MIN_PHOTOS, _SENSORS = 5, 5, 4


def sensors(bundle: Bundle) -> Iterator[Part]:
    """A lens that several photos share is a sensor. Other photos are pooled by size. The most used are shown."""
    shared = np.bincount(bundle.camera_of)[bundle.camera_of] >= _MIN_PHOTOS
    kinds = np.column_stack([np.where(shared, bundle.camera_of, -1), bundle.sizes])
    kinds, sensor_of, photos = np.unique(kinds, axis=0, return_inverse=True, return_counts=True)
    places = np.nan_to_num(bundle.pixels / bundle.sizes[bundle.photo] * (_COLUMNS, _ROWS))
    cells = (
        places.clip(0, (_COLUMNS - 1, _ROWS - 1)).astype(np.int64) @ (1, _COLUMNS) + _CELLS * sensor_of[bundle.photo]
    )
    usable = np.isfinite(bundle.residuals).all(axis=1)
    residuals = bundle.residuals[usable]
    counts, *sums, squares = (
        np.bincount(cells[usable], weights, _CELLS * len(kinds)).reshape(-1, _CELLS)
        for weights in (None, *residuals.T, np.square(residuals).sum(axis=1))
    )
    patterns, coverages = [], []
    for rank, sensor in enumerate(np.argsort(-photos, kind="stable").tolist()):
        if rank and photos[sensor] < _MIN_PHOTOS:
            break
        (camera, width, height), count = kinds[sensor], counts[sensor]
        name = f"lens {bundle.cameras[camera].camera_id}" if camera >= 0 else f"the {width}×{height} photos"
        filled = count >= _MIN_IN_CELL
        u, v = (each[sensor][filled] / count[filled] for each in sums)
        # Noise alone leaves each cell's mean a variance, which is no pattern.
        noise = (squares[sensor][filled] / count[filled] - u**2 - v**2) / (count[filled] - 1)
        pattern = np.sqrt(max(0, (u**2 + v**2 - noise) @ count[filled] / max(count[filled].sum(), 1)))
        patterns.append(Item(name, float(pattern), counted(photos[sensor], "photo")))
        coverages.append(Item(name, 100 * float(np.mean(count > 0)), counted(photos[sensor], "photo")))
        if rank < _SENSORS:
            y, x = (np.indices((_ROWS, _COLUMNS)).reshape(2, -1) + 0.5) * [[height / _ROWS], [width / _COLUMNS]]
            gain = float(f"{width / _COLUMNS / max(np.hypot(u, v).max(initial=0), 0.2):.1g}")
            marks = [
                series("cells", x, y, u=np.sqrt(count / max(count.max(), 1))),
                series("arrows", x[filled], y[filled], u=gain * u, v=gain * v),
            ]
            caption = (
                f"Lines are mean residuals, magnified {gain:g} times; rings or swirls mean that the lens model does not"
                f" fit. Shade is coverage, up to {counted(count.max(), 'observation')} in a cell."
            )
            yield Plot("lenses", f"Across the sensor of {name}", caption, "px", "px", marks, "sensor")

    patterns.sort(key=lambda item: -(item.value or 0))
    finding = f"Residuals of {patterns[0].label} keep a pattern of {quantity(patterns[0].value, 'px')} RMS."
    yield measured("pattern", patterns[0].value or 0, finding, patterns, bundle.pixel_scale)
    coverages.sort(key=lambda item: item.value or 0)
    finding = f"Points cover {quantity(coverages[0].value, '%')} of the sensor of {coverages[0].label}."
    yield measured("coverage", coverages[0].value or 0, finding, coverages)
