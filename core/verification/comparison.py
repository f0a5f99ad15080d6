"""Two calibrations of the same photos, compared by relative pose, which needs no alignment."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.geometry.poses import unit
from scenewright.core.geometry.upright import find_up
from scenewright.core.graph.sequences import Role
from scenewright.core.verification.bundle import Bundle
from scenewright.core.verification.parts import by_photo, measured, series, worst_photos
from scenewright.core.verification.report import Part, Plot, Table, quantity
from scenewright.core.verification.reprojection import PHOTO_AXIS

THRESHOLDS_DEG = (1, 3, 10)
_MAX_PAIRS = 400_000
_NO_BASELINE = 1e-4  # of the cameras' spread: a shorter one has no direction
_LOOKING_DOWN = np.sin(np.radians(20))


@dataclass(frozen=True, eq=False)
class Comparison:
    ours: Bundle
    reference: Bundle
    match: Array
    """For each of the reference's photos, its place in ours, or -1."""
    errors: dict[str, Array]
    """For all pairs and for ground-aerial ones, (pairs, 2): degrees of rotation and of translation direction."""
    by_photo: Array
    """For each of the reference's photos, the median over its pairs."""
    roles_known: bool

    @property
    def figures(self) -> dict[str, float]:
        return {
            f"{'' if kind == 'all' else 'ground_aerial_'}auc{limit}": round(auc(errors.max(axis=1), limit), 4)
            for kind, errors in self.errors.items()
            for limit in THRESHOLDS_DEG
        }


def auc(errors_deg: Array, limit_deg: float) -> float:
    return float(np.mean(np.clip(1 - errors_deg / limit_deg, 0, 1)))


def compare(ours: Bundle, reference: Bundle, roles: Mapping[str, Role], source: str) -> Comparison:
    match = _matched(ours.names, reference.names)
    common = np.flatnonzero(match >= 0)
    if len(common) < 2:
        raise InputError(
            f"{source}: shares {len(common)} of its photos' names with the model, and a comparison needs two"
            f" (it has {reference.names[0]}, the model {ours.names[0]})"
        )
    everyone = np.arange(len(match))
    errors = {"all": _errors(ours, reference, match, *_pairs(everyone))}
    given = np.array([roles.get(ours.names[index], "") if index >= 0 else "" for index in match.tolist()])
    ground, aerial = given == Role.GROUND, given == Role.AERIAL
    if not (roles_known := bool(ground.any() and aerial.any())):
        up = find_up(reference.rotations, reference.centres, np.full(len(match), np.nan))
        aerial = reference.rotations[:, 2] @ up < -_LOOKING_DOWN
        ground = ~aerial
    if ground.any() and aerial.any():
        errors["ground-aerial"] = _errors(ours, reference, match, *_pairs(everyone[ground], everyone[aerial]))

    shifts = 1 + np.linspace(0, len(common) - 2, min(len(common) - 1, max(9, _MAX_PAIRS // len(common)))).astype(int)
    partners = common[(np.arange(len(common))[:, None] + shifts) % len(common)]
    each = _errors(ours, reference, match, common.repeat(len(shifts)), partners.ravel()).max(axis=1)
    medians = np.full(len(match), np.nan)
    medians[common] = np.median(each.reshape(partners.shape), axis=1)
    return Comparison(ours, reference, match, errors, medians, roles_known)


def _matched(ours: list[str], theirs: list[str]) -> Array:
    """By name; failing that without the extension, and then without the folder, where that is not ambiguous."""
    match = np.full(len(theirs), -1)
    keys = [ours, theirs]
    for shorten in (str, lambda name: name.rpartition(".")[0] or name, lambda name: name.rpartition("/")[2]):
        keys = [[shorten(name.replace("\\", "/")) for name in names] for names in keys]
        (own, own_at, own_count), (other, other_at, other_count) = (
            np.unique(names, return_index=True, return_counts=True) for names in keys
        )
        _, a, b = np.intersect1d(own[own_count == 1], other[other_count == 1], return_indices=True)
        match[other_at[other_count == 1][b]] = own_at[own_count == 1][a]
    return match


def _pairs(first: Array, second: Array | None = None) -> tuple[Array, Array]:
    """Within `first`, or between the two: all of them, or a random draw."""
    others = first if second is None else second
    if len(first) * len(others) <= 2 * _MAX_PAIRS:
        a, b = (each.ravel() for each in np.meshgrid(first, others))
    else:
        random = np.random.default_rng(0)
        a, b = random.choice(first, _MAX_PAIRS), random.choice(others, _MAX_PAIRS)
    return (a[a < b], b[a < b]) if second is None else (np.minimum(a, b), np.maximum(a, b))


def _errors(ours: Bundle, reference: Bundle, match: Array, a: Array, b: Array) -> Array:
    """A pair with a missing photo is 180 degrees off, so leaving photos out never helps."""
    worlds = (ours.rotations[match].transpose(0, 2, 1) @ reference.rotations).reshape(-1, 9)
    turns = 2 * np.arcsin(np.minimum(np.linalg.norm(worlds[a] - worlds[b], axis=1) / np.sqrt(8), 1))
    true = reference.centres[a] - reference.centres[b]
    found = np.einsum("nji,nj->ni", worlds[b].reshape(-1, 3, 3), ours.centres[match[a]] - ours.centres[match[b]])
    directions = np.arccos(np.einsum("ni,ni->n", unit(true), unit(found)).clip(-1, 1))
    directions[np.linalg.norm(true, axis=1) <= _NO_BASELINE * np.linalg.norm(reference.centres.std(axis=0))] = 0
    return np.where(((match[a] < 0) | (match[b] < 0))[:, None], 180, np.degrees(np.column_stack([turns, directions])))


def comparison_parts(comparison: Comparison) -> Iterator[Part]:
    match, figures, ours = comparison.match, comparison.figures, comparison.ours
    names = [ours.names[index] for index in match.tolist()]
    scores = ", ".join(f"{figures[f'auc{limit}']:.1%} at {limit}°" for limit in THRESHOLDS_DEG)
    finding = f"AUC is {scores}. The model has {np.sum(match >= 0):,} of the reference’s {len(match):,} photos."
    yield measured("agreement", 100 * figures["auc10"], finding)
    worst = worst_photos(names, comparison.by_photo)
    finding = f"{worst[0].label} differs most: the median of its pairs is {quantity(worst[0].value, '°')}."
    yield measured("reference-pose", np.nanmax(comparison.by_photo), finding, worst)
    own, true = ours.focals[match], comparison.reference.focals
    true = true * ours.sizes[match].max(axis=1) / comparison.reference.sizes.max(axis=1)
    off = np.where(match >= 0, 100 * np.abs(own / true - 1), np.nan)
    worst = worst_photos(names, off, lambda photo: f"{own[photo]:,.1f} px against {true[photo]:,.1f} px")
    yield measured("reference-focal", np.nanmax(off), f"{worst[0].label} differs most: {worst[0].note}.", worst)

    steps, curves, rows = np.linspace(0, 10, 101), [], []
    for kind, errors in comparison.errors.items():
        both = errors.max(axis=1)
        curves.append(series("line", steps, 100 * np.searchsorted(np.sort(both), steps) / len(both), f"{kind} pairs"))
        for measure, values in ("both", both), ("rotation", errors[:, 0]), ("translation", errors[:, 1]):
            areas = (f"{auc(values, limit):.3f}" for limit in THRESHOLDS_DEG)
            rows.append([kind, f"{len(values):,}", measure, quantity(np.median(values), "°"), *areas])
    caption = "A pair’s error is the larger of those in its rotation and in the direction of its translation."
    yield Plot("comparison", "Pairs within an error", caption, "degrees", "% of pairs", curves)
    marks = [by_photo(names, comparison.by_photo)]
    title, caption = "Difference by photo", "The median over each photo’s pairs."
    yield Plot("comparison", title, caption, PHOTO_AXIS, "degrees", marks, check="reference-pose")
    caption = "A pair with a photo that the model lacks counts as 180°."
    if len(comparison.errors) > 1 and not comparison.roles_known:
        caption += " No roles are set, so photos that look down by over 20° are taken as aerial."
    columns = ["Pairs", "Count", "Error in", "Median", *(f"AUC at {limit}°" for limit in THRESHOLDS_DEG)]
    yield Table("comparison", "Relative pose accuracy", columns, rows, caption)
