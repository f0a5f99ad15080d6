"""A block in the terms that the rest of the program uses: records, a model, a georeference."""

from dataclasses import replace

import numpy as np

from scenewright.core.alignment.crs import WGS84, converted, is_true_to_ground, parse_crs, utm_zone
from scenewright.core.alignment.georeferencing import Fixes
from scenewright.core.arrays import Array
from scenewright.core.project.alignment_topics import Settings
from scenewright.core.scene.georeference import Basis, Georeference, Residual
from scenewright.core.survey.block import Block, Datum
from scenewright.core.survey.frame_depth import FrameDepth
from scenewright.core.survey.records import FrameRecord

_OUTLIER_MEDIANS = 4.0


def with_poses(records: list[FrameRecord], block: Block) -> list[FrameRecord]:
    counts, errors = (np.bincount(block.sightings["frame"], w, len(records)) for w in (None, block.sightings["error"]))
    updated = []
    for record, frame, count, error in zip(records, block.frames, counts.tolist(), errors.tolist(), strict=True):
        placed, has_gps = bool(frame["placed"]), bool(np.isfinite(frame["gps"][0]))
        located = has_gps and block.on_earth
        place = frame["centre"] if placed else frame["gps"] if located else None
        facts = {"placed": placed, "has_gps": has_gps, "anchors": count, "error_px": error / max(count, 1)}
        missed = float(np.linalg.norm(frame["centre"] - frame["gps"])) if placed and located else None
        updated.append(
            replace(record, place=place if place is None else tuple(place.tolist()), gps_error_m=missed, **facts)
        )
    return updated


def with_depth(record: FrameRecord, found: FrameDepth, file: str) -> FrameRecord:
    residuals = np.abs(found.residuals[np.isfinite(found.residuals)])
    residual = float(np.median(residuals)) if len(residuals) else None
    return replace(record, coverage=float((found.depth > 0).mean()), residual_m=residual, depth_file=file)


def datum_of(fixes: Fixes, settings: Settings) -> Datum:
    """In the system that was asked for if it is in true metres there, and else in the UTM zone."""
    longitude, latitude = np.median(fixes.positions[:, :2], axis=0).tolist()
    suits = settings.crs and is_true_to_ground(settings.crs, longitude, latitude)
    crs = parse_crs(settings.crs).to_2d().to_string() if suits else utm_zone(longitude, latitude)
    origin, has_altitudes = np.median(converted(fixes.positions, WGS84, crs), axis=0), bool(fixes.positions[:, 2].any())
    heights = settings.height_datum or (fixes.height_datum if has_altitudes else "from the cameras, with no altitude")
    return Datum(crs, tuple(origin.round().tolist()), heights, fixes.height_datum, fixes.deviation_m, has_altitudes)


def georeference_of(block: Block, names: list[str]) -> Georeference | None:
    if not (block.on_earth and block.datum):
        return None
    errors: Array = block.frames["centre"] - block.frames["gps"]
    frames = [frame for frame in block.placed if np.isfinite(errors[frame, 0])]
    lengths = np.linalg.norm(errors, axis=1)
    limit = max(_OUTLIER_MEDIANS * float(np.median(lengths[frames])), 3 * block.datum.deviation_m)
    gps = [Residual(names[frame], tuple(errors[frame].tolist()), bool(lengths[frame] > limit)) for frame in frames]
    return Georeference(Basis.GPS, block.datum.origin, block.datum.crs, block.datum.heights, gps)
