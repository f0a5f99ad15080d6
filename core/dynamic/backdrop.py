"""The static scene behind the action: seeds for it, and each camera's colour. A few cameras leave few sparse points."""

from dataclasses import replace

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.dynamic.stereo import TOLERANCE, Sheet, swept, verdicts
from scenewright.core.dynamic.streams import Stream
from scenewright.core.masking.shapes import grown, shrunk, texture
from scenewright.core.progress import Reporter
from scenewright.core.scene.camera import View
from scenewright.core.scene.splats import Splats, column_count

_STEREO_PX = 320
_MAX_PLATES, _WITNESSES, _MEDIAN_OF = 16, 4, 15
# As shares of the viewing distance, or radians: poses that are the same, that need a plate each, and that give depth.
_SAME_POSE, _NEW_POSE, _MIN_BASELINE = 1e-3, 0.12, 0.04
_MIN_TEXTURE, _MIN_PATCH_PX = 1.0, 100
_STRIDE, _MARGIN, _MARGIN_STRIDE = 2, 0.25, 8
_RETREAT, _RETREATS = 1.15, 8
_RADIUS, _OPACITY = 0.65, 0.7


def backdrop(streams: list[Stream], distance: float, reporter: Reporter) -> tuple[Splats, Array]:
    """Static splats in the mean camera's colours, and the gains (C, 3) that turn those into each camera's."""
    chosen = _spread_frames(streams, distance)
    owners = np.array([camera for camera, _ in chosen])
    plates = [_plate(streams[camera], index, distance) for camera, index in chosen]
    small = [plate.scaled(min(1.0, _STEREO_PX / max(plate.region.shape))) for plate in plates]
    gains = _grey_world(small, owners)
    balanced = [replace(plate, image=plate.image / gains[owner]) for plate, owner in zip(small, owners, strict=True)]
    sheets = list(reporter.map("Finding the static scene", lambda own: _matched(own, balanced, distance), balanced))
    sure = [_confirmed(sheet, sheets) for sheet in sheets]
    sure = [_mutual(sheet, sure) for sheet in sure]
    gains = gains * _remaining_gains(sure, owners)
    anywhere = np.concatenate([sheet.points(sheet.depth > 0) for sheet in sure])
    whole = [
        _completed(replace(sheet, image=plate.image / gains[owner]), anywhere, distance)
        for sheet, plate, owner in zip(sure, small, owners, strict=True)
    ]
    return _seeds(whole, sure), gains


def _pose_features(views: list[View], distance: float) -> Array:
    return np.array([[*view.centre / distance, *view.rotation[2]] for view in views])


def _spread_frames(streams: list[Stream], distance: float) -> list[tuple[int, int]]:
    """Each camera's middle frame, then whichever frames stand furthest from those chosen."""
    frames = [(camera, index) for camera, stream in enumerate(streams) for index in range(len(stream.views))]
    poses = _pose_features([view for stream in streams for view in stream.views], distance)
    chosen = [frames.index((camera, len(stream.views) // 2)) for camera, stream in enumerate(streams)]
    while len(chosen) < _MAX_PLATES:
        apart = np.linalg.norm(poses[:, None] - poses[chosen], axis=2).min(axis=1)
        if apart.max() < (_NEW_POSE if len(chosen) > _WITNESSES else _MIN_BASELINE):
            break
        chosen.append(int(apart.argmax()))
    return [frames[number] for number in chosen]


def _plate(stream: Stream, index: int, distance: float) -> Sheet:
    """The frame without what moves. A camera that stands still has seen behind most of that at other times."""
    poses = _pose_features(stream.views, distance)
    alike = np.flatnonzero(np.linalg.norm(poses - poses[index], axis=1) < _SAME_POSE)
    frames = [stream.frame(number) for number in alike[:: -(-len(alike) // _MEDIAN_OF)]]
    still = np.array([shrunk(frame.still, 2) for frame in frames])
    ranked = np.sort(np.where(still[..., None], [frame.image for frame in frames], np.uint8(255)), axis=0)
    image = np.take_along_axis(ranked, still.sum(axis=0)[None, ..., None] // 2, axis=0)[0].astype(np.float32)
    region = still.any(axis=0)
    return Sheet(frames[0].view, filled(image, region), region, region & False, np.zeros(region.shape, np.float32))


def _grey_world(plates: list[Sheet], owners: Array) -> Array:
    """A first guess at the gains: that all cameras see the same hue, on average."""
    hues = np.array([np.log(plate.image.mean(axis=(0, 1)) + 1) for plate in plates])
    hues = np.array([hues[owners == camera].mean(axis=0) for camera in range(owners.max() + 1)])
    hues -= hues.mean(axis=1, keepdims=True)
    gains: Array = np.exp(hues - hues.mean(axis=0)).astype(np.float32)
    return gains


def _matched(sheet: Sheet, sheets: list[Sheet], distance: float) -> Sheet:
    poses = _pose_features([sheet.view, *(other.view for other in sheets)], distance)
    offsets = poses[1:] - poses[0]
    nearest = np.argsort(np.linalg.norm(offsets, axis=1))
    apart = nearest[np.linalg.norm(offsets[nearest, :3], axis=1) > _MIN_BASELINE][:_WITNESSES]
    return swept(sheet, [sheets[index] for index in apart], distance) if len(apart) else sheet


def _confirmed(sheet: Sheet, sheets: list[Sheet]) -> Sheet:
    """Only the depths that other cameras found too. Blank surfaces agree by chance, so they need more of them."""
    known = sheet.depth > 0
    needed = np.where(grown(texture(sheet.image) > _MIN_TEXTURE, 2), 2, 3)[known]
    sure = np.zeros_like(known)
    sure[known] = verdicts(sheet.points(known), sheets)[0].sum(axis=1) >= needed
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


def filled(values: Array, known: Array) -> Array:
    """Float32 (H, W) or (H, W, k), made smooth wherever it is not known."""
    if known.all() or not known.any():
        return values
    weights = known.astype(np.float32)
    across = np.s_[...] if values.ndim == 2 else np.s_[..., None]
    totals = cv2.pyrDown(weights)
    coarse = filled(cv2.pyrDown(values * weights[across]) / np.maximum(totals, 1e-9)[across], totals > 1e-4)
    return np.where(known[across], values, cv2.pyrUp(coarse, dstsize=known.shape[::-1]))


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
    depth = np.where(grown(own > 0, 6), own, theirs) if seen.any() else np.full_like(own, 2 * distance)
    depth = 1 / filled(1 / np.maximum(depth, 1e-9), depth > 0)
    image = filled(np.pad(sheet.image, ((pad, pad), (pad, pad), (0, 0))), inside)
    return Sheet(view, image, inside, inside & False, depth)


def _seeds(whole: list[Sheet], sure: list[Sheet]) -> Splats:
    seeds = Splats(np.zeros((0, column_count(0)), np.float32))
    for sheet in whole:
        for part, stride in ((sheet.region, _STRIDE), (~sheet.region, _MARGIN_STRIDE)):
            where = np.zeros_like(part)
            where[::stride, ::stride] = (part & ~_covered(sheet, seeds.positions, stride))[::stride, ::stride]
            points, colours, centre = sheet.points(where), sheet.image[where] / 255, sheet.view.centre
            for _ in range(_RETREATS):
                agreed, objections = verdicts(points, sure)
                in_the_way = objections.sum(axis=1) > 0.5 * np.maximum(agreed.sum(axis=1) - 1, 0)
                points[in_the_way] = centre + _RETREAT * (points[in_the_way] - centre)
            radii = _RADIUS * stride * sheet.view.project(points)[1] / sheet.view.camera.fx
            more = Splats.spheres(points, radii, colours, _OPACITY).table
            if stride == _MARGIN_STRIDE:
                more = more[~np.any([other.look_up(points, other.region)[1] for other in whole], axis=0)]
            seeds = Splats(np.concatenate([seeds.table, more]))
    return seeds


def _covered(sheet: Sheet, seeds: Array, stride: int) -> Array:
    """The pixels that have a seed on their surface close by."""
    hit = np.zeros_like(sheet.region)
    hit[tuple(sheet.view.project(seeds[verdicts(seeds, [sheet])[0][:, 0]])[0].astype(int).T[::-1])] = True
    return grown(hit, stride // 2)
