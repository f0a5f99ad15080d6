"""Errors against GPS, control points and check points."""

import math
from collections.abc import Iterator

import numpy as np

from scenewright.core.scene.georeference import Georeference, Residual, rms_m
from scenewright.core.verification.parts import measured, series, skipped, spread_over
from scenewright.core.verification.report import Item, Part, Plot, Table, counted, quantity

_MAX_ROWS = 200


def georeference_parts(georeference: Georeference | None) -> Iterator[Part]:
    gps, check = (georeference.gps, georeference.check) if georeference else ([], [])
    if gps:
        outliers = sum(each.outlier for each in gps)
        finding = f"The cameras are {quantity(rms_m(gps), 'm')} RMS from their GPS."
        finding += f" That leaves out {counted(outliers, 'outlier')}." if outliers else ""
        yield measured("gps", rms_m(gps), finding, _items(gps, are_photos=True))
        yield _scatter("GPS", gps, are_photos=True)
    else:
        yield skipped("gps", "The model was not placed with GPS.")
    if check:
        # A check point is there to be believed, so none counts as an outlier.
        rms = math.sqrt(np.mean([math.hypot(*each.error_m) ** 2 for each in check]))
        finding = f"The error at {counted(len(check), 'check point')} is {quantity(rms, 'm')} RMS."
        yield measured("check-points", rms, finding, _items(check, are_photos=False))
        yield _scatter("Check-point", check, are_photos=False)
    else:
        yield skipped("check-points", "There are no check points, so nothing independent tests the absolute accuracy.")
    if not georeference:
        return
    kinds = {"GPS": gps, "control": georeference.control, "check": check}
    axes = ["East, m", "North, m", "Up, m"]
    rows = [
        [
            kind,
            f"{len(used):,}",
            *(f"{each:.3f}" for each in (*np.sqrt(np.square(used).mean(axis=0)), rms_m(residuals))),
        ]
        for kind, residuals in kinds.items()
        if (used := [each.error_m for each in residuals if not each.outlier])
    ]
    if rows:
        yield Table("georeference", "RMS errors", ["Kind", "Used", *axes, "Total, m"], rows, "Outliers aside.")
    rows = [
        [each.name, kind + " (outlier)" * each.outlier, *(f"{error:+.3f}" for error in each.error_m)]
        for kind in ("check", "control")
        for each in kinds[kind][:_MAX_ROWS]
    ]
    if rows:
        yield Table("georeference", "Points", ["Name", "Kind", *axes], rows, "The model less the survey.")
    if rows := [[bar.name, f"{bar.length_m:.3f}", f"{bar.error_m:+.4f}"] for bar in georeference.scale_bars]:
        yield Table("georeference", "Scale bars", ["Name", "Length, m", "Error, m"], rows[:_MAX_ROWS])


def _items(residuals: list[Residual], are_photos: bool) -> list[Item]:
    return [
        Item(each.name, math.hypot(*each.error_m), "outlier" * each.outlier, (each.name,) * are_photos)
        for each in sorted(residuals, key=lambda each: -math.hypot(*each.error_m))
    ]


def _scatter(kind: str, residuals: list[Residual], are_photos: bool) -> Plot:
    used = [each for each in residuals if not each.outlier] or residuals
    shown = [used[index] for index in spread_over(len(used), 400)]
    east, north, _ = np.array([each.error_m for each in shown]).T
    marks = [series("dots", east, north, photos=[each.name for each in shown if are_photos])]
    caption = "The model’s position less the measured one, in plan. Outliers aside."
    return Plot("georeference", f"{kind} errors", caption, "east, m", "north, m", marks, "map")
