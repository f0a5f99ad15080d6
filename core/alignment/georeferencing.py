"""Places a model on the earth: by control points if there are any, else by GPS, and to scale by scale bars."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from scenewright.core.alignment.crs import WGS84, converted, height_datum, is_true_to_ground, parse_crs, utm_zone
from scenewright.core.alignment.gps import fit_gps, is_upside_down, with_scale
from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.geometry.similarity import DegenerateFit, Fit, Similarity, robust_similarity, spread
from scenewright.core.project.alignment_topics import ScaleBar, Settings, Surveyed
from scenewright.core.scene.georeference import BarResidual, Basis, Georeference, Residual
from scenewright.core.scene.model import Model

_MAX_CONTROL_MISFIT = 0.03  # RMS, as a share of the points' spread
_MAX_BAR_MISFIT = 0.05
_MAX_BASELINE_MISFIT = 0.01
_FAR_DEG = 0.5
_LISTED = 5
_SWAPPED = "latitude and longitude, or northing and easting, may be swapped"


@dataclass(frozen=True, eq=False)
class Fixes:
    """GPS readings of some of a model's views."""

    rows: list[int]
    positions: Array
    """Longitude, latitude and altitude."""
    trusted: Array
    deviation_m: float
    height_datum: str
    gimbal: bool

    def fit(self, model: Model, on_map: Array) -> tuple[Similarity, Array]:
        return fit_gps(model, self.rows, on_map, self.deviation_m, self.trusted, self.gimbal)


@dataclass(frozen=True, eq=False)
class Survey:
    settings: Settings
    fixes: Fixes | None = None
    surveyed: Mapping[str, Surveyed] = field(default_factory=dict)
    points: Mapping[str, Array] = field(default_factory=dict)
    """Where the model puts the marked points. It holds each that is surveyed or ends a scale bar."""
    bars: Mapping[str, ScaleBar] = field(default_factory=dict)
    metric: bool = False
    """A rig's baseline has put the model in metres already."""


Placement = tuple[Similarity, Georeference]
"""The local frame from the model's, and where that frame is."""


def place(model: Model, survey: Survey, notice: Callable[[str], None]) -> Placement | None:
    """None if nothing gives a place or a scale. GPS that does not fit is only noticed; bad control is an error."""
    scale = _bar_scale(survey)
    gps_scale = scale or (1.0 if survey.metric else None)
    placement = _on_earth(model, survey, gps_scale, notice) if survey.fixes or survey.surveyed else None
    if not placement and scale:
        placement = Similarity(scale), Georeference(Basis.SCALE_BARS)
    if not placement:
        return None
    if survey.metric and abs(stretch := placement[0].scale - 1) > _MAX_BASELINE_MISFIT:
        notice(f"The survey outranks the rig's baseline, and changes its length by {stretch:+.1%}.")
    bars = [
        BarResidual(name, bar.length_m, placement[0].scale * _length(bar, survey) - bar.length_m)
        for name, bar in survey.bars.items()
    ]
    return placement[0], replace(placement[1], scale_bars=bars)


def _on_earth(model: Model, survey: Survey, scale: float | None, notice: Callable[[str], None]) -> Placement | None:
    crs, fixes = _working_crs(survey, notice), survey.fixes
    known = {name: converted(np.array([each.position]), each.crs, crs)[0] for name, each in survey.surveyed.items()}
    control = [name for name, each in survey.surveyed.items() if not each.check]
    views = [model.views[row] for row in fixes.rows] if fixes else []
    centres = np.array([view.centre for view in views]).reshape(-1, 3)
    positions = converted(fixes.positions, WGS84, crs) if fixes else centres
    gps_agrees = np.ones(len(views), bool)
    if control:
        source, target = (np.array([each[name] for name in control]) for each in (survey.points, known))
        fit = _fit_control(source, target, model)
        earth_from_model, basis = fit.target_from_source, Basis.CONTROL
        outliers = [name for name, agrees in zip(control, fit.inliers, strict=True) if not agrees]
        datum = height_datum(survey.surveyed[control[0]].crs) or "those of the control points, which state no datum"
        with suppress(DegenerateFit):  # GPS that fits nowhere is scored whole
            gps_agrees = fixes.fit(model, positions)[1] if fixes else gps_agrees
    elif fixes:
        has_heights = bool(fixes.positions[:, 2].any())
        try:
            earth_from_model, gps_agrees = fixes.fit(model, positions)
        except DegenerateFit as cause:
            why = "have latitude and longitude swapped" if _fit_if_swapped(model, fixes) else cause
            notice(f"GPS is not used: the positions {why}.")
            return None
        if scale and abs(stretch := earth_from_model.scale / scale - 1) > _MAX_BASELINE_MISFIT:
            kept = "scale bars" if survey.bars else "rig's baseline"
            notice(f"The scale is that of the {kept}; GPS alone would change it by {stretch:+.1%}.")
        earth_from_model = with_scale(earth_from_model, scale or earth_from_model.scale, centres[gps_agrees].mean(0))
        basis, datum = Basis.GPS, fixes.height_datum if has_heights else "from the cameras; their GPS has no altitude"
        outliers = [view.name for view, agrees in zip(views, gps_agrees, strict=True) if not agrees]
    else:
        return None
    if outliers:
        more = f" and {len(outliers) - _LISTED:,} more" * (len(outliers) > _LISTED)
        notice(f"Outliers among the {basis}, left out of the fit: {', '.join(outliers[:_LISTED])}{more}.")

    def of_points(names: Iterable[str]) -> list[Residual]:
        errors = {name: earth_from_model.apply(survey.points[name]) - known[name] for name in names}
        return [Residual(name, tuple(error.tolist()), name in outliers) for name, error in errors.items()]

    errors = (earth_from_model.apply(centres) - positions).tolist()
    gps = [Residual(view.name, tuple(e), not ok) for view, e, ok in zip(views, errors, gps_agrees, strict=True)]
    middle = np.median(model.points if len(model.points) else [view.centre for view in model.views], axis=0)
    offset = np.round(earth_from_model.apply(middle))
    datum, checks = survey.settings.height_datum or datum, of_points(name for name in known if name not in control)
    georeference = Georeference(basis, tuple(offset.tolist()), crs, datum, gps, of_points(control), checks)
    return Similarity(translation=-offset) @ earth_from_model, georeference


def _fit_if_swapped(model: Model, fixes: Fixes) -> bool:
    swapped = fixes.positions[:, [1, 0, 2]]
    try:
        fixes.fit(model, converted(swapped, WGS84, utm_zone(*np.median(swapped, axis=0)[:2])))
    except DegenerateFit:
        return False
    return True


def _working_crs(survey: Survey, notice: Callable[[str], None]) -> str:
    """The one that was asked for, or the control points', if it is in true metres there; else the UTM zone."""
    wanted, places = survey.settings.crs, [np.median(survey.fixes.positions, axis=0)[:2]] if survey.fixes else []
    for name, point in survey.surveyed.items():
        places.append(converted(np.array([point.position]), point.crs, WGS84)[0, :2])
        if survey.fixes and not _near(places[-1], places[0]):
            swapped = converted(np.array([point.position])[:, [1, 0, 2]], point.crs, WGS84)[0, :2]
            cause = _SWAPPED if _near(swapped, places[0]) else f"is {point.crs} the right system?"
            raise InputError(f"point {name} is far from where GPS puts the photos; {cause}")
        wanted = wanted or point.crs
    longitude, latitude = places[0].tolist()
    if wanted and is_true_to_ground(wanted, longitude, latitude):
        crs = parse_crs(wanted).to_2d()
        return ":".join(crs.to_authority(min_confidence=100) or [crs.srs])
    zone = utm_zone(longitude, latitude)
    if wanted and (survey.settings.crs or parse_crs(wanted).is_projected):
        notice(f"{wanted} is not in true metres east and north here, so the result is in {zone}.")
    return zone


def _near(first: Array, second: Array) -> bool:
    return bool(np.isfinite(first).all() and np.abs((first - second + 180) % 360 - 180).max() < _FAR_DEG)


def _fit_control(source: Array, target: Array, model: Model) -> Fit:
    def misfit(fit: Fit) -> float:
        return float(np.sqrt(np.square(fit.distances[fit.inliers]).mean()))

    try:
        fit, mirrored = robust_similarity(source, target), robust_similarity(source, target[:, [1, 0, 2]])
    except DegenerateFit as cause:
        raise InputError(f"the control points that are marked in two photos {cause}") from None
    limit = _MAX_CONTROL_MISFIT * spread(target[fit.inliers])
    if is_upside_down(fit.target_from_source, model) or misfit(mirrored) < limit < misfit(fit):
        raise InputError(f"the control points are a mirror image of the model; {_SWAPPED}")
    if misfit(fit) > limit:
        raise InputError(
            f"the control points disagree with the model by {misfit(fit):.2f} m RMS; check their marks and coordinates"
        )
    return fit


def _length(bar: ScaleBar, survey: Survey) -> float:
    return float(np.linalg.norm(survey.points[bar.ends[0]] - survey.points[bar.ends[1]]))


def _bar_scale(survey: Survey) -> float | None:
    if not survey.bars:
        return None
    found, true = np.array([(_length(bar, survey), bar.length_m) for bar in survey.bars.values()]).T
    if not found.all():
        raise InputError(f"scale bar {list(survey.bars)[found.argmin()]}: both ends are marked at one spot")
    scale = float(found @ true / (found @ found))
    if (misfits := np.abs(scale * found / true - 1)).max() > _MAX_BAR_MISFIT:
        worst = list(survey.bars)[misfits.argmax()]
        raise InputError(f"the scale bars disagree: {worst} is {misfits.max():.0%} off; check its marks and length")
    return scale
