"""Runs every check on one model."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.graph.sequences import Role
from scenewright.core.progress import Reporter
from scenewright.core.scene.georeference import Georeference
from scenewright.core.verification import overview, path
from scenewright.core.verification.bundle import Bundle
from scenewright.core.verification.comparison import Comparison, comparison_parts
from scenewright.core.verification.conflicts import conflicts
from scenewright.core.verification.free_poses import free_poses
from scenewright.core.verification.ground import georeference_parts
from scenewright.core.verification.lenses import lenses
from scenewright.core.verification.limits import RULES
from scenewright.core.verification.parts import measured, only_part, skipped
from scenewright.core.verification.readjustment import readjust
from scenewright.core.verification.report import Check, Part, Plot, Report, Table, counted, quantity
from scenewright.core.verification.reprojection import pieces, reprojection, structure
from scenewright.core.verification.rigs import find_rigs, rig_deviations
from scenewright.core.verification.sensor import sensors

_NO_PHOTOS = "The model has no tie points. Import it with its photos, or compare it with another calibration."
_NO_MATCHES = "The model has no tie points, and its photos hardly match. Compare it with another calibration."
_NEIGHBOURS_ONLY = "The model came without tie points, and only neighbouring photos were matched."


@dataclass(frozen=True, eq=False)
class Subject:
    """A model, and what is known of it from outside."""

    title: str
    source: str
    model: Reconstruction
    sequences: list[list[str]]
    """Names in order of capture."""
    missing: Mapping[str, str] | None = None
    """The photos that it should hold and does not, and why."""
    roles: Mapping[str, Role] = field(default_factory=dict)
    exif_focals: Mapping[str, float] = field(default_factory=dict)
    georeference: Georeference | None = None
    up: Array | None = None
    stale: bool | None = None
    facts: Mapping[str, str] = field(default_factory=dict)
    followed: frozenset[str] = frozenset()
    """An event's frames that were placed from its keyframes, and so have no points of their own."""
    locked: frozenset[str] = frozenset()
    """The photos whose intrinsics calibration had to keep."""
    matched: frozenset[str] | None = None
    """If the model came without tie points, the photos that were matched to give it some. None if none are at hand."""


def verify_model(
    subject: Subject, bundle: Bundle, folds: list[Check], comparison: Comparison | None, reporter: Reporter
) -> Report:
    """Judged by the default limits."""
    parts = [*folds, *_parts(subject, bundle, reporter), *(comparison_parts(comparison) if comparison else ())]
    checks = {part.key: part for part in parts if isinstance(part, Check)}
    for key in RULES.keys() - checks.keys():
        compared = RULES[key].section == "comparison"
        checks[key] = skipped(key, "No other calibration was given." if compared else "The model has no points.")
    points = subject.model.num_points3D() if len(bundle.photo) else 0
    figures = {"photos": len(bundle.names), "points": points, "lenses": len(bundle.cameras)}
    figures["observations"] = int(bundle.support.sum())
    facts = {name.capitalize(): f"{count:,}" for name, count in figures.items()}
    facts["Mean error"] = quantity(checks["error"].value, "px")
    facts["Frame"] = str(subject.georeference or "Arbitrary scale and place").splitlines()[0]
    if subject.followed:
        facts["Keyframes"] = f"{len(bundle.names) - len(subject.followed):,}; the frames between them have no points"
    if subject.matched:
        facts["Tie points"] = f"Made for this report from {counted(len(subject.matched), 'photo')}, with the poses held"
    if bundle.share < 1:
        facts["Sample"] = f"{counted(len(bundle.photo), 'observation')}, drawn at random"
    return Report(
        subject.title,
        subject.source,
        _fingerprint(bundle),
        datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
        version("scenewright"),
        facts | dict(subject.facts),
        figures | (comparison.figures if comparison else {}),
        list(checks.values()),
        [part for part in parts if isinstance(part, Plot)],
        [part for part in parts if isinstance(part, Table)],
    ).judged({})


def _parts(subject: Subject, bundle: Bundle, reporter: Reporter) -> Iterator[Part]:
    yield from overview.maps(bundle, subject.up, bool(subject.georeference and subject.georeference.crs))
    yield overview.placed(len(bundle.names), subject.missing)
    if subject.stale is None:
        yield skipped("stale", "It is not a project.")
    else:
        finding = f"Photos or decisions have {'' if subject.stale else 'not '}changed since the calibration."
        yield measured("stale", subject.stale, finding)
    frame_ids = [subject.model.image(each).frame_id for each in bundle.image_ids.tolist()]
    frames = np.unique(frame_ids, return_inverse=True)[1]
    yield from _of_points(subject, bundle, frames, reporter)

    reporter.progress("Posing each photo alone", 0.0)
    poses = free_poses(bundle)
    index_of = {name: index for index, name in enumerate(bundle.names)}
    sequences = [
        np.array([index_of[name] for name in each if name in index_of], np.int64) for each in subject.sequences
    ]
    # A panorama's faces are one step of the path.
    sequences = [each[np.sort(np.unique(frames[each], return_index=True)[1])] for each in sequences]
    yield path.swaps(bundle, poses, sequences)
    yield from path.jumps(bundle, sequences)
    yield from rig_deviations(bundle, poses, find_rigs(subject.model, bundle))
    adjusted = readjust(subject.model, bundle, poses, reporter)
    yield from lenses(bundle, adjusted.lenses, subject.exif_focals, subject.locked | (subject.matched or frozenset()))
    if subject.matched:
        yield skipped("pose-sigma", "The poses were not solved from these tie points.")
    else:
        yield from path.uncertainty(bundle.names, adjusted.pose_sigmas)
    yield from georeference_parts(subject.georeference)


def _of_points(subject: Subject, bundle: Bundle, frames: Array, reporter: Reporter) -> Iterator[Part]:
    if not len(bundle.photo):
        yield skipped("points", _NO_PHOTOS if subject.matched is None else _NO_MATCHES)
        return
    points = subject.model.num_points3D()
    yield from (*reprojection(bundle), *sensors(bundle))
    if subject.matched:
        finding = f"The poses came without any, so {points:,} were made by matching neighbours, with the poses held."
        yield measured("points", points, finding + only_part(len(subject.matched), len(bundle.names)))
        yield from structure(bundle, frozenset(bundle.names) - subject.matched)
        yield from (skipped(key, _NEIGHBOURS_ONLY) for key in ("pieces", "conflicts", "fold", "track-suspects"))
    else:
        yield measured("points", points, f"The model has {counted(points, 'point')}.")
        yield from (*structure(bundle, subject.followed), pieces(bundle, frames))
        yield from conflicts(subject.model, bundle, reporter)


def _fingerprint(bundle: Bundle) -> str:
    lenses = np.concatenate([camera.params for camera in bundle.cameras])
    numbers = b"".join(each.tobytes() for each in (bundle.rotations, bundle.centres, lenses))
    return hashlib.sha256("\0".join(bundle.names).encode() + numbers).hexdigest()[:16]
