"""The static scene behind the action: seeds for it, and each camera's colour. A few cameras leave few sparse points."""

from dataclasses import replace

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.dynamic.plates import MIN_BASELINE, filled, plate_of, pose_features, spread_frames
from scenewright.core.dynamic.stereo import TOLERANCE, Sheet, swept, verdicts
from scenewright.core.dynamic.streams import Stream
from scenewright.core.geometry.ordering import morton_order
from scenewright.core.masking.shapes import grown, shrunk, texture
from scenewright.core.progress import Reporter
from scenewright.core.scene.splats import Splats, column_count
from scenewright.core.training.seeding import distance_to_cameras

_STEREO_PX, _WITNESSES = 320, 4
_MIN_TEXTURE, _MIN_PATCH_PX = 1.0, 100
_STRIDE, _MARGIN, _COARSE_STRIDE = 2, 0.25, 8
_NEAR = 0.7  # of the viewing distance
_RETREAT, _RETREATS = 1.15, 8
_RADIUS, _OPACITY = 0.65, 0.7


def backdrop(streams: list[Stream], points: Array, distance: float, reporter: Reporter) -> tuple[Splats, Array]:
    """Static splats in the mean camera's colours, and the gains (C, 3) that turn those into each camera's."""
    chosen = spread_frames(streams, distance)
    owners = np.array([camera for camera, _ in chosen])
    plates = [plate_of(streams[camera], index, distance) for camera, index in chosen]
    small = [plate.scaled(min(1.0, _STEREO_PX / max(plate.region.shape))) for plate in plates]
    gains = _grey_world(small, owners)
    balanced = [replace(plate, image=plate.image / gains[owner]) for plate, owner in zip(small, owners, strict=True)]
    sure = _sure_depths(_sure_depths(balanced, distance, reporter), distance, reporter)
    gains = gains * _remaining_gains(sure, owners)
    anywhere = np.concatenate([points, *(sheet.points(sheet.depth > 0) for sheet in sure)])
    anywhere = anywhere[~_is_near(anywhere, sure, distance)]
    whole = [
        _completed(replace(sheet, image=plate.image / gains[owner]), anywhere, distance)
        for sheet, plate, owner in zip(sure, small, owners, strict=True)
    ]
    return _seeds(whole, sure), gains


def _grey_world(plates: list[Sheet], owners: Array) -> Array:
    """A first guess at the gains: that all cameras see the same hue, on average."""
    hues = np.array([np.log(plate.image.mean(axis=(0, 1)) + 1) for plate in plates])
    hues = np.array([hues[owners == camera].mean(axis=0) for camera in range(owners.max() + 1)])
    hues -= hues.mean(axis=1, keepdims=True)
    gains: Array = np.exp(hues - hues.mean(axis=0)).astype(np.float32)
    return gains


def _sure_depths(sheets: list[Sheet], distance: float, reporter: Reporter) -> list[Sheet]:
    found = list(reporter.map("Finding the static scene", lambda sheet: _matched(sheet, sheets, distance), sheets))
    confirmed = [_confirmed(sheet, found, distance) for sheet in found]
    return [_mutual(sheet, confirmed) for sheet in confirmed]


def _is_near(points: Array, sheets: list[Sheet], distance: float) -> Array:
    """Between the cameras and their subject, where a false surface would hide everything."""
    return distance_to_cameras(points, [sheet.view for sheet in sheets]) < _NEAR * distance


def _matched(sheet: Sheet, sheets: list[Sheet], distance: float) -> Sheet:
    poses = pose_features([sheet.view, *(other.view for other in sheets)], distance)
    offsets = poses[1:] - poses[0]
    nearest = np.argsort(np.linalg.norm(offsets, axis=1))
    apart = nearest[np.linalg.norm(offsets[nearest, :3], axis=1) > MIN_BASELINE][:_WITNESSES]
    return swept(sheet, [sheets[index] for index in apart], distance) if len(apart) else sheet


def _confirmed(sheet: Sheet, sheets: list[Sheet], distance: float) -> Sheet:
    """Only the depths that other cameras found too. Blank surfaces agree by chance, so they need more of them."""
    known = sheet.depth > 0
    needed = np.where(grown(texture(sheet.image) > _MIN_TEXTURE, 2), 2, 3)[known]
    sure, points = np.zeros_like(known), sheet.points(known)
    sure[known] = verdicts(points, sheets)[0].sum(axis=1) >= needed + _is_near(points, sheets, distance)
    return replace(sheet, depth=sheet.depth * (sure & grown(shrunk(sure, 2), 2)))


def _mutual(sheet: Sheet, sheets: list[Sheet]) -> Sheet:
    """Only patches of some size that are sure in another camera too. One false patch would bend all that is filled."""
    known = sheet.depth > 0
    levels = np.zeros(known.shape, np.int16)
    shared = verdicts(sheet.points(known), sheets)[0].sum(axis=1) >= 2
    levels[known] = shared * (1000 + np.log(sheet.depth[known]) / TOLERANCE)
    return replace(sheet, depth=sheet.depth * (cv2.filterSpeckles(levels, 0, _MIN_PATCH_PX, 1)[0] > 0))


def _remaining_gains(sheets: list[Sheet], owners: Array) -> Array:
    """From the colours that cameras give to the same points. Their geometric mean is 1."""
    identity = np.eye(owners.max() + 1)
    rows, ratios = [*(0.05 * identity)], [np.zeros(3)] * len(identity)
    for sheet, owner in zip(sheets, owners, strict=True):
        points, colours = sheet.points(sheet.depth > 0), sheet.image[sheet.depth > 0]
        for other, other_owner, shared in zip(sheets, owners, verdicts(points, sheets)[0].T, strict=True):
            if shared.any():
                weight, theirs = np.sqrt(shared.sum() / 1000), other.look_up(points[shared], other.image)[1]
                rows.append(weight * (identity[owner] - identity[other_owner]))
                ratios.append(weight * np.median(np.log((colours[shared] + 1) / (theirs + 1)), axis=0))
    gains: Array = np.exp(np.linalg.lstsq(np.array(rows), np.array(ratios))[0]).astype(np.float32)
    return gains


def _completed(sheet: Sheet, anywhere: Array, distance: float) -> Sheet:
    """With a depth everywhere, and a margin around the picture for viewers who look a little past its edge."""
    camera, pad = sheet.view.camera, round(_MARGIN * max(sheet.region.shape))
    wider = replace(
        camera, width=camera.width + 2 * pad, height=camera.height + 2 * pad, cx=camera.cx + pad, cy=camera.cy + pad
    )
    view, inside = replace(sheet.view, camera=wider), np.pad(np.ones_like(sheet.region), pad)
    pixels, depths = view.project(anywhere)
    seen, theirs = view.contains(pixels, depths), np.zeros(inside.shape, np.float32)
    # The furthest wins: a guess that is too far hides behind the true surface, while a near one floats.
    np.maximum.at(theirs, tuple(pixels[seen].astype(int).T[::-1]), depths[seen])
    own = np.pad(sheet.depth, pad)
    far = np.where(grown(own > 0, 6), own * (own > _NEAR * distance), theirs)
    guess = 1 / filled(1 / np.maximum(far, 1e-9), far > 0) if far.any() else np.full_like(own, 2 * distance)
    depth = np.where(own > 0, own, np.maximum(guess, _NEAR * distance))
    image = filled(np.pad(sheet.image, ((pad, pad), (pad, pad), (0, 0))), inside)
    return Sheet(view, image, inside, inside & False, depth)


def _seeds(whole: list[Sheet], sure: list[Sheet]) -> Splats:
    """Fine ones on the surfaces, and coarse ones behind and around them, so that no gap looks out into the dark."""
    layers = []
    for stride, depth_factor in ((_STRIDE, 1.0), (_COARSE_STRIDE, _RETREAT)):
        seeds = np.zeros((0, column_count(0)), np.float32)
        for own in whole:
            sheet, where = replace(own, depth=own.depth * depth_factor), np.zeros_like(own.region)
            where[::stride, ::stride] = ~_covered(sheet, Splats(seeds).positions, stride)[::stride, ::stride]
            where &= sheet.region | (stride == _COARSE_STRIDE)
            points = _out_of_the_way(sheet.points(where), sheet.view.centre, sure)
            radii = _RADIUS * stride * sheet.view.project(points)[1] / sheet.view.camera.fx
            pictured = np.any([other.look_up(points, other.region)[1] for other in whole], axis=0)
            more = Splats.spheres(points, radii, sheet.image[where] / 255, _OPACITY).table
            seeds = np.concatenate([seeds, more[sheet.region[where] | ~pictured]])
        layers.append(seeds)
    splats = Splats(np.concatenate(layers))
    return Splats(splats.table[morton_order(splats.positions)])


def _out_of_the_way(points: Array, centre: Array, sure: list[Sheet]) -> Array:
    """Moved back along their rays for as long as they hide what other cameras are sure of."""
    for _ in range(_RETREATS):
        agreed, objections = verdicts(points, sure)
        in_the_way = objections.sum(axis=1) > 0.5 * np.maximum(agreed.sum(axis=1) - 1, 0)
        points[in_the_way] = centre + _RETREAT * (points[in_the_way] - centre)
    return points


def _covered(sheet: Sheet, seeds: Array, stride: int) -> Array:
    """The pixels that have a seed on their surface close by."""
    hit = np.zeros_like(sheet.region)
    hit[tuple(sheet.view.project(seeds[verdicts(seeds, [sheet])[0][:, 0]])[0].astype(int).T[::-1])] = True
    return grown(hit, stride // 2)
