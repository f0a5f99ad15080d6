"""The cameras' places: their uncertainty, jumps along each sequence, and pairs that have changed places."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import maximum_filter, median_filter
from scipy.spatial.distance import cdist

from scenewright.core.arrays import Array
from scenewright.core.verification.bundle import Bundle
from scenewright.core.verification.free_poses import FreePoses
from scenewright.core.verification.parts import by_photo, measured, only_part, skipped, worst_photos
from scenewright.core.verification.report import Item, Part, Plot, counted, quantity
from scenewright.core.verification.reprojection import PHOTO_AXIS

_MIN_SEQUENCE = 6
_STILL = 0.02  # of the distance to the scene: shorter steps are not compared with each other
_EXPLAINED = 0.25  # of a misfit, what may be left once two cameras change places
_MAX_STEP = 3  # times the usual one, to and from a camera that is back in its place
_MAX_SUSPECTS, _MAX_DETOUR_SHARE = 500, 0.1


def uncertainty(names: list[str], sigmas: Array) -> Iterator[Part]:
    worst = worst_photos(names, sigmas[:, 0], lambda photo: f"position ± {quantity(sigmas[photo, 1], '%')}")
    if not worst:
        yield skipped("pose-sigma", "No three photos share enough points to adjust.")
        return
    finding = f"The least certain rotation is that of {worst[0].label}, ± {quantity(worst[0].value, '°')}."
    caption = "One standard deviation in a free network, without rigs or GPS."
    finding += only_part(int(np.isfinite(sigmas[:, 0]).sum()), len(names))
    yield measured("pose-sigma", np.nanmax(sigmas[:, 0]), finding, worst)
    rotation, position = ([by_photo(names, each)] for each in sigmas.T)
    yield Plot("path", "Uncertainty of rotation", caption, PHOTO_AXIS, "degrees", rotation, check="pose-sigma")
    yield Plot("path", "Uncertainty of position", caption, PHOTO_AXIS, "% of the distance to the scene", position)


def jumps(bundle: Bundle, sequences: list[Array]) -> Iterator[Part]:
    ratios, before = np.full(len(bundle.names), np.nan), np.zeros(len(bundle.names), np.int64)
    for photos in (each for each in sequences if len(each) >= _MIN_SEQUENCE):
        steps = np.linalg.norm(np.diff(bundle.centres[photos], axis=0), axis=1)
        usual = np.maximum(median_filter(steps, 9, mode="mirror"), _STILL * bundle.depths[photos[1:]])
        ratios[photos[1:]], before[photos[1:]] = steps / usual, photos[:-1]
    worst = worst_photos(bundle.names, ratios, lambda photo: f"from {bundle.names[before[photo]]}")
    if not worst:
        yield skipped("jump", "The photos are in no known order.")
        return
    finding = f"The step to {worst[0].label} is {np.nanmax(ratios):.1f} times those around it."
    yield measured("jump", np.nanmax(ratios), finding, worst)
    caption = "Each step along a sequence, over the median of the nine around it."
    marks = [by_photo(bundle.names, ratios)]
    yield Plot("path", "Steps along the path", caption, PHOTO_AXIS, "times the usual step", marks, check="jump")


def swaps(bundle: Bundle, poses: FreePoses, sequences: list[Array]) -> Part:
    if not len(bundle.photo) and not any(len(each) >= _MIN_SEQUENCE for each in sequences):
        return skipped("swapped", "There are no points, and the photos are in no known order.")
    found = dict.fromkeys(_by_order(bundle, sequences), "Each stands in the other’s place in the sequence.")
    found |= dict.fromkeys(_by_observations(bundle, poses), "What each saw puts it at the other’s pose.")
    named = {(bundle.names[a], bundle.names[b]): note for (a, b), note in sorted(found.items())}
    items = [Item(" and ".join(pair), None, note, pair) for pair, note in named.items()]
    if not items:
        return measured("swapped", 0, "No two photos fit better in each other’s place.")
    more = f" So have {counted(len(items) - 1, 'other pair')}." if len(items) > 1 else ""
    return measured("swapped", len(items), f"{items[0].label} have changed places. {items[0].note}{more}", items)


def _by_observations(bundle: Bundle, poses: FreePoses) -> list[tuple[int, int]]:
    lost, reach = poses.lost, np.median(bundle.depths)
    stored, found = (
        np.hstack([each.centres[lost], reach * each.rotations[lost].reshape(-1, 9)]) for each in (bundle, poses)
    )
    return _exchanges(lost, cdist(found, stored))


def _by_order(bundle: Bundle, sequences: list[Array]) -> list[tuple[int, int]]:
    """Names that were swapped before solving leave no residual, but two detours in a path that has few others."""
    suspects, around, detours, usual = [], [], [], []
    for photos in (each for each in sequences if len(each) >= _MIN_SEQUENCE):
        centres = bundle.centres[photos]
        steps = np.linalg.norm(np.diff(centres, axis=0), axis=1)
        detour = steps[:-1] + steps[1:] - np.linalg.norm(centres[2:] - centres[:-2], axis=1)
        out = np.flatnonzero(detour > np.maximum(np.median(steps), _STILL * bundle.depths[photos[1:-1]])) + 1
        if len(out) <= max(6, _MAX_DETOUR_SHARE * len(photos)) and np.median(detour) < 2 * np.median(steps):
            out = out[detour[out - 1] == maximum_filter(detour, 3)[out - 1]]  # a stray bends its neighbours' way too
            suspects += photos[out].tolist()
            around += [(centres[place - 1], centres[place + 1]) for place in out]
            detours += detour[out - 1].tolist()
            usual += [np.median(steps)] * len(out)
    if not suspects:
        return []
    kept = np.argsort(detours)[-_MAX_SUSPECTS:]
    photos, (before, after) = np.array(suspects)[kept], np.array(around)[kept].transpose(1, 0, 2)
    via = cdist(before, bundle.centres[photos]), cdist(after, bundle.centres[photos])
    misfits = via[0] + via[1] - np.linalg.norm(after - before, axis=1)[:, None]
    fits = (np.minimum(*via) > 0) & (np.maximum(*via) < _MAX_STEP * np.array(usual)[kept, None])
    return _exchanges(photos, np.where(fits | np.eye(len(photos), dtype=bool), misfits, np.inf))


def _exchanges(photos: Array, misfits: Array) -> list[tuple[int, int]]:
    """`misfits[a, b]` is how badly the place of b would suit a."""
    explained = misfits < _EXPLAINED * np.diag(misfits)[:, None]
    candidates = np.argwhere(np.triu(explained & explained.T)).tolist()
    pairs, taken = [], set[int]()
    for a, b in sorted(candidates, key=lambda pair: misfits[pair[0], pair[1]] + misfits[pair[1], pair[0]]):
        if taken.isdisjoint((a, b)):
            taken |= {a, b}
            pairs.append((int(min(photos[a], photos[b])), int(max(photos[a], photos[b]))))
    return pairs
