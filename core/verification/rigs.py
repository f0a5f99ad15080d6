"""How far each camera strays from its rig, frame by frame."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from scenewright.core.arrays import Array
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.graph.sequences import natural_key
from scenewright.core.verification.bundle import Bundle
from scenewright.core.verification.free_poses import FreePoses
from scenewright.core.verification.limits import RULES
from scenewright.core.verification.parts import by_photo, measured, skipped, spread_over, worst_photos
from scenewright.core.verification.report import Part, Plot, quantity

_MIN_FRAMES, _MAX_CAMERAS, _PLOTTED = 4, 64, 8
_RIGID, _RIGID_SHARE = 0.01, 0.4  # radians, and the share of frames that agree so well


@dataclass(frozen=True, eq=False)
class Rig:
    cameras: list[str]
    photos: Array
    """(frames, cameras), with -1 where there is none. The first camera is the reference."""
    stored: bool
    """The model holds its cameras to the rig. Otherwise only their names suggest one."""


def find_rigs(model: Reconstruction, bundle: Bundle) -> list[Rig]:
    index_of = {image_id: index for index, image_id in enumerate(bundle.image_ids.tolist())}
    stored: dict[int, dict[str, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    for frame in map(model.frame, model.reg_frame_ids()):
        if frame.rig.num_sensors() > 1:
            photos = sorted(
                (not frame.rig.is_ref_sensor(each.sensor_id), index_of[each.id]) for each in frame.image_ids
            )
            for _, photo in photos:
                label = f"lens {bundle.cameras[bundle.camera_of[photo]].camera_id}"
                stored[frame.rig_id][label][bundle.names[photos[0][1]]] = photo
    rigs = [_rig(cameras, True) for cameras in stored.values()]
    held = {photo for rig in rigs for photo in rig.photos.ravel().tolist()}
    folders: dict[str, dict[str, int]] = defaultdict(dict)
    for photo, name in enumerate(bundle.names):
        folder, _, file = name.rpartition("/")
        if folder and photo not in held:
            folders[folder][file.rpartition(".")[0].replace(folder.rpartition("/")[2], "", 1)] = photo
    siblings: dict[str, dict[str, dict[str, int]]] = defaultdict(dict)
    for folder, frames in folders.items():
        if len(frames) >= _MIN_FRAMES:
            siblings[folder.partition("/")[0] if folder.count("/") and not _ends_alike(folder) else ""][folder] = frames
    rigs += [_rig(cameras, False) for cameras in siblings.values() if len(cameras) <= _MAX_CAMERAS]
    return [rig for rig in rigs if len(rig.cameras) > 1]


def _ends_alike(folder: str) -> bool:
    """Some data sets keep each camera's photos one level down, as in image_02/data."""
    return folder.rpartition("/")[2].lower() in ("data", "images", "rgb")


def _rig(cameras: dict[str, dict[str, int]], stored: bool) -> Rig:
    labels = sorted(cameras, key=lambda label: -len(cameras[label]))
    frames = sorted({frame for each in cameras.values() for frame in each}, key=natural_key)
    photos = np.array([[cameras[label].get(frame, -1) for label in labels] for frame in frames])
    return Rig(labels, photos[photos[:, 0] >= 0], stored)


def rig_deviations(bundle: Bundle, poses: FreePoses, rigs: list[Rig]) -> Iterator[Part]:
    values, noise = np.full((len(bundle.names), 2), np.nan), np.zeros((len(bundle.names), 2))
    tracks: list[tuple[str, Array, Array]] = []
    in_model = replace(poses, rotations=bundle.rotations, centres=bundle.centres)
    for rig in rigs:
        # Without a rig to hold them, the model's own poses may stray too.
        for each in [poses] if rig.stored else [poses, in_model]:
            cameras, deviations, sigmas = _deviations(bundle, each, rig)
            known = np.isfinite(deviations[..., 0])
            photos = rig.photos[:, cameras].T[known]
            values[photos], noise[photos] = np.fmax(values[photos], deviations[known]), sigmas[known]
        for camera, photos in enumerate(rig.photos.T):
            if len(frames := np.flatnonzero((photos >= 0) & np.isfinite(values[photos, 0]))):
                tracks.append((_label(bundle, rig, camera, photos[frames]), frames + 1, photos[frames]))
    for column, (key, verb) in enumerate((("rig-rotation", "turned"), ("rig-position", "shifted"))):
        if not tracks:
            yield skipped(key, "The model has no rig, and the photos’ names and poses show none.")
            continue
        unit, value, sigma = RULES[key].unit, values[:, column], noise[:, column]
        excess = np.maximum(value - 3 * sigma, 1e-6 * value)  # within the noise, they still rank by size
        yield _check(key, verb, bundle.names, excess, value, sigma)
        worst = sorted(range(len(tracks)), key=lambda track: -excess[tracks[track][2]].max())[:_PLOTTED]
        marks = [
            by_photo([bundle.names[photo] for photo in photos], value[photos], label, frames)
            for label, frames, photos in (tracks[track] for track in sorted(worst))
        ]
        caption = "Each photo is posed from its own observations, then compared with the rig. A step is a slip."
        y_label = "degrees" if unit == "°" else "% of the distance to the scene"
        yield Plot("rig", f"{RULES[key].title} over time", caption, "frame", y_label, marks, check=key)


def _check(key: str, verb: str, names: list[str], excess: Array, values: Array, sigmas: Array) -> Part:
    unit = RULES[key].unit
    items = worst_photos(names, excess, lambda at: f"{quantity(values[at], unit)} ± {quantity(sigmas[at], unit)}")
    finding = f"{items[0].label} is {verb} from its place in the rig by {items[0].note}."
    if len(like_it := np.flatnonzero((excess > np.nanmax(excess) / 2) & (values > 3 * sigmas))) > 1:
        finding += f" {len(like_it):,} photos, from {names[like_it[0]]} on, are off by over half as much."
    return measured(key, np.nanmax(excess), finding, items)


def _label(bundle: Bundle, rig: Rig, camera: int, photos: Array) -> str:
    return bundle.names[photos[0]].rpartition("/")[0] or rig.cameras[camera]


def _deviations(bundle: Bundle, poses: FreePoses, rig: Rig) -> tuple[list[int], Array, Array]:
    """The cameras that move as one; for each and by frame, degrees and percent off the rig; and the noise in those."""
    reference = rig.photos[:, 0]
    depths = bundle.depths[reference]
    cameras, offsets = [0], [np.zeros((len(reference), 6))]
    for camera in range(1, len(rig.cameras)):
        seen = rig.photos[:, camera] >= 0
        own, first = rig.photos[seen, camera], reference[seen]
        turns, places = _relative(poses.rotations, poses.centres, own, first)
        if rig.stored:
            usual_turn, usual_place = _relative(bundle.rotations, bundle.centres, own, first)
        elif (usual := _usual_frame(turns, places / np.median(depths))) is not None:
            usual_turn, usual_place = turns[usual], places[usual]
        else:
            continue
        offset = np.full((len(reference), 6), np.nan)
        offset[seen] = np.hstack([(usual_turn.inv() * turns).as_rotvec(), (places - usual_place) / depths[seen, None]])
        offset[seen] -= 0 if rig.stored else _centre_of_usual(offset[seen])
        cameras.append(camera)
        offsets.append(offset)
    relative = np.array(offsets)
    # Of three cameras or more, the odd one out has slipped, even if it is the reference.
    voting = np.isfinite(relative[..., 0]).sum(axis=0) >= 3
    relative -= np.nanmedian(relative, axis=0) * voting[:, None]
    relative[0, ~voting] = np.nan
    photos, units = rig.photos[:, cameras].T, np.array([np.degrees(1), 100])
    sigmas = np.hypot(poses.sigmas[photos], poses.sigmas[reference]) / np.column_stack([depths**0, depths])
    return cameras, np.linalg.norm(relative.reshape(len(cameras), -1, 2, 3), axis=3) * units, sigmas * units


def _relative(rotations: Array, centres: Array, own: Array, first: Array) -> tuple[Rotation, Array]:
    turns = Rotation.from_matrix(rotations[own] @ rotations[first].transpose(0, 2, 1))
    return turns, np.einsum("nij,nj->ni", rotations[first], centres[own] - centres[first])


def _usual_frame(turns: Rotation, places: Array) -> int | None:
    """The frame that most others agree with. Folders that only number their photos alike have none."""
    if len(places) < _MIN_FRAMES:
        return None
    sample = spread_over(len(places), 300)
    poses = np.hstack([turns[sample].as_matrix().reshape(-1, 9) / np.sqrt(2), places[sample]])
    distances = np.quantile(cdist(poses, poses), _RIGID_SHARE, axis=1, method="higher")
    return int(sample[distances.argmin()]) if distances.min() < _RIGID else None


def _centre_of_usual(offsets: Array) -> Array:
    """Takes out the noise of the one frame that was chosen."""
    sizes = np.linalg.norm(offsets, axis=1)
    centre: Array = np.median(offsets[sizes <= np.quantile(sizes, _RIGID_SHARE, method="higher")], axis=0)
    return centre
