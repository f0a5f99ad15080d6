"""Gathers what a project knows about its place on the earth, and moves a model there."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from scenewright.core.alignment.gps import UP
from scenewright.core.alignment.marks import Marks, Placed, place_point
from scenewright.core.errors import InputError
from scenewright.core.formats.dji_xmp import DjiPosition, read_dji_position
from scenewright.core.geometry.similarity import Similarity, spread
from scenewright.core.project import alignment_topics as topics
from scenewright.core.project.project import Project
from scenewright.core.scene.georeference import Basis, Georeference
from scenewright.core.scene.model import Model, moved_views
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.setup import setup_of

if TYPE_CHECKING:  # pyproj loads only for a project that has GPS or a survey
    from scenewright.core.alignment.georeferencing import Fixes

Notice = Callable[[str], None]

_PLAIN_GPS_M, _FAR_M = 1.0, 10_000


def settings_of(project: Project) -> topics.Settings:
    return project.decisions.of(topics.SETTINGS).get(topics.SETTINGS_KEY, topics.Settings())


def marks_of(project: Project) -> dict[str, Marks]:
    """By point name."""
    decided = project.decisions.of(topics.MARKS)
    names = {photo.id: photo.name for photo in project.photos} if decided else {}
    return {point: {names[key]: xy for key, xy in marks.items() if key in names} for point, marks in decided.items()}


def placed_points(model: Model, marks: dict[str, Marks]) -> dict[str, Placed]:
    views = {view.name: view for view in model.views} if marks else {}
    return {name: placed for name, each in marks.items() if (placed := place_point(views, each))}


def georeferenced(project: Project, model: Model, reconstruction: Any, notice: Notice, survey: bool = True) -> Model:
    """`model` in its local frame on the earth, if it has one; `reconstruction` is the same model, and is moved with it.

    Without `survey`, control points and scale bars are passed over and only GPS counts.
    """
    settings, decisions = settings_of(project), project.decisions
    surveyed, bars = (decisions.of(topics.SURVEYED), decisions.of(topics.SCALE_BARS)) if survey else ({}, {})
    fixes = fixes_of(project, [view.name for view in model.views], notice) if settings.gps else None
    if not (fixes or surveyed or bars):
        return model
    from scenewright.core.alignment.georeferencing import Survey, place

    points = placed_points(model, marks_of(project)) if survey else {}
    needed = {*surveyed, *(end for bar in bars.values() for end in bar.ends)}
    for name in sorted(needed):
        if name not in points:
            notice(f"Point {name} is not used: it needs marks that agree in two placed photos, taken from apart.")
        elif points[name].strays:
            notice(f"The mark of point {name} in {', '.join(points[name].strays)} disagrees, and is not used.")
    if any(not each.check for each in surveyed.values()) and not surveyed.keys() & points.keys():
        raise InputError(f"{project.path}: no control point is marked in two placed photos; mark them first")
    usable = Survey(
        settings,
        fixes,
        {name: each for name, each in surveyed.items() if name in points},
        {name: each.position for name, each in points.items()},
        {name: bar for name, bar in bars.items() if points.keys() >= set(bar.ends)},
        _is_metric(project, reconstruction),
    )
    try:
        placement = place(model, usable, notice)
    except InputError as error:
        raise InputError(f"{project.path}: {error}") from None
    return _relocated(model, reconstruction, *placement) if placement else model


def _is_metric(project: Project, reconstruction: Any) -> bool:
    from scenewright.core.calibration.rigging import is_in_metres

    if not (setup := setup_of(project)).is_metric:
        return False
    ids = {image.name: image.image_id for image in reconstruction.images.values()}  # a block numbers its own
    places = {place: ids[photo.name] - 1 for place, photo in enumerate(project.photos) if photo.name in ids}
    return is_in_metres(reconstruction, setup.among(places))


def near_origin(model: Model, reconstruction: Any, settings: topics.Settings, earlier: Georeference | None) -> Model:
    """Map coordinates are too large for the single precision that splats have, so they become an offset.

    `earlier` is the georeference that the model had when it was last stored, whose offset may already be taken off.
    """
    centres = np.array([view.centre for view in model.views])
    offset = np.round(centres.mean(axis=0))
    if not earlier or earlier.source is not Basis.COORDINATES:
        earlier = Georeference(Basis.COORDINATES, height_datum="as imported")
    taken = np.array(earlier.offset)
    offset *= not taken.any()
    if model.georeference or np.linalg.norm(offset + taken) < max(_FAR_M, 10 * spread(centres)):
        return model
    crs, datum = settings.crs or earlier.crs, settings.height_datum or earlier.height_datum
    georeference = Georeference(Basis.COORDINATES, tuple((offset + taken).tolist()), crs, datum)
    return _relocated(model, reconstruction, Similarity(translation=-offset), georeference)


def _relocated(model: Model, reconstruction: Any, local_from_model: Similarity, georeference: Georeference) -> Model:
    import pycolmap

    reconstruction.transform(pycolmap.Sim3d(local_from_model.matrix))
    return replace(moved(model, local_from_model), up=UP if georeference.crs else model.up, georeference=georeference)


def moved(model: Model, similarity: Similarity) -> Model:
    views = moved_views(model.views, similarity)
    return Model(views, similarity.apply(model.points), model.colours, similarity.rotation @ model.up, model.error_px)


def fixes_of(project: Project, names: list[str], notice: Notice) -> "Fixes | None":
    """The GPS readings of these photos, if at least three have one."""
    wishes, readings = project.decisions.of(topics.CAMERAS), {}
    for row, name in enumerate(names):
        photo = project.photos_by_name.get(name)
        if photo and wishes.get(photo.id, True) and (reading := _reading(project, photo)):
            readings[row] = (*reading, photo.id in wishes)
    if impossible := [row for row, each in readings.items() if abs(each[1]) > 90 or abs(each[0]) > 180]:
        name = names[impossible[0]]
        notice(f"The GPS of {name} is not on the earth, and is not used; latitude and longitude may be swapped.")
        readings = {row: each for row, each in readings.items() if row not in set(impossible)}
    if len(readings) < 3:
        return None
    from scenewright.core.alignment.georeferencing import Fixes

    table = np.array(list(readings.values()), float)
    rtk = np.isfinite(table[:, 3])
    # The two kinds of height differ by tens of metres, so they are never mixed.
    if rtk.sum() >= max(3, len(rtk) / 2):
        keep, deviation_m, datum = rtk, max(float(np.median(table[rtk, 3])), 0.02), "above the WGS 84 ellipsoid (RTK)"
    else:
        keep, deviation_m, datum = ~rtk, _PLAIN_GPS_M, "GPS altitude, nominally above mean sea level"
    rows = np.array(list(readings))[keep].tolist()
    gimbal = any(project.photos_by_name[names[row]].pitch_deg for row in rows)
    return Fixes(rows, table[keep, :3], table[keep, 4] > 0, deviation_m, datum, gimbal)


def _reading(project: Project, photo: Photo) -> tuple[float, float, float, float | None] | None:
    """Longitude, latitude, altitude and, with RTK, their deviation."""
    dji = DjiPosition()
    if photo.pitch_deg is not None or photo.device.startswith("DJI"):
        with suppress(OSError):  # poses can be aligned while the photos are offline
            dji = read_dji_position(project.path_of(photo))
    latitude, longitude, altitude = photo.gps or (0.0, 0.0, 0.0)
    if dji.latitude and dji.longitude:
        latitude, longitude = dji.latitude, dji.longitude
    return (longitude, latitude, dji.altitude_m or altitude, dji.rtk_deviation_m) if latitude or longitude else None
