"""First poses for a cluster: solved on its own, then carried into the block by shared frames or by GPS."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from scenewright.core.alignment.gps import UP, fit_gps
from scenewright.core.arrays import Array
from scenewright.core.calibration.database import Problem
from scenewright.core.calibration.second_start import map_with_second_start
from scenewright.core.formats.colmap import plain_model
from scenewright.core.geometry.poses import face_one_way, look_at, unit
from scenewright.core.geometry.similarity import DegenerateFit, Similarity, robust_similarity
from scenewright.core.geometry.upright import find_up
from scenewright.core.options import Lens
from scenewright.core.progress import Reporter
from scenewright.core.scene.camera import View
from scenewright.core.scene.matches import MatchGraph
from scenewright.core.scene.model import Model, moved_views
from scenewright.core.scene.photo import Photo
from scenewright.core.scene.rig import KnownLens, Setup
from scenewright.core.survey.block import Block
from scenewright.core.survey.projecting import terms_of

UNSCALED_HEIGHT = 100.0
"""How far above the ground the first cameras are put while nothing gives a scale."""

_HELD = 1e-7
_FOCAL_SHARE, _CENTRE_SHARE = 0.05, 0.003
_DISTORTION = (0.3, 0.2, 0.001, 0.001, 0.1)
_LOOKS_DOWN = np.cos(np.radians(20))


def place_cluster(
    block: Block, frames: list[int], photos: list[Photo], graph: MatchGraph, known: Setup, reporter: Reporter
) -> str:
    """`photos`, `graph` and `known` are of `frames`, in that order. What cannot be tied in is left unplaced.

    The block moves to the earth as soon as GPS gives it a scale. Returns why not, if it does not.
    """
    lenses = block.frames["lens"][frames].tolist()
    found = {
        place: KnownLens("", block.camera(frame), True)
        for place, frame in enumerate(frames)
        if block.lenses["terms"][lenses[place], 0]
    }
    guessed = [replace(photo, focal_px=photo.focal_px or _usual_focal(photo)) for photo in photos]
    problem = Problem(guessed, [lens + 1 for lens in lenses], Lens.SIMPLE_RADIAL, graph, Setup(known.lenses | found))
    quiet = Reporter(reporter.emit, reporter.should_stop)  # a cluster's own frame would only confuse the viewport
    models = [plain_model(each) for each in map_with_second_start(problem, quiet) if each.num_points3D()]
    place_of, why_no_gps = {photo.name: place for place, photo in enumerate(photos)}, ""
    for model in sorted(models, key=lambda model: -len(model.views)):
        places = [place_of[view.name] for view in model.views]
        own, pitches = np.array(frames)[places], np.array([photos[place].pitch_deg or None for place in places], float)
        model = replace(model, up=_up(model, pitches))
        if not (block_from_model := _tie(block, own, model)):
            continue
        for place, view, pitch in zip(places, moved_views(model.views, block_from_model), pitches, strict=True):
            if not block.lenses["terms"][lenses[place], 0]:
                block.lenses[lenses[place]] = _first_lens(view, photos[place], known.lenses.get(place), model)
            if not (frame := block.frames[frames[place]])["placed"]:
                gimbal = np.array([0, -np.cos(np.radians(pitch)), np.sin(np.radians(pitch))])
                frame["placed"], frame["rotation"], frame["centre"] = True, view.rotation, view.centre
                frame["up"] = view.rotation @ UP if np.isnan(pitch) else gimbal
        if block.datum and not block.on_earth:
            why_no_gps = _put_on_earth(block)
    return why_no_gps


def _put_on_earth(block: Block) -> str:
    frames = np.array(block.placed, int)
    model = Model([block.view(frame) for frame in frames], np.zeros((0, 3)), np.zeros((0, 3)), UP)
    try:
        block.move(_by_gps(block, frames, model))
    except DegenerateFit as cause:
        return f"GPS is not used: the positions {cause}."
    block.on_earth = True
    return ""


def _tie(block: Block, frames: Array, model: Model) -> Similarity | None:
    centres, rotations = np.array([view.centre for view in model.views]), np.array([v.rotation for v in model.views])
    if not block.placed:
        middle = np.median(model.points, axis=0)
        level = np.diag([1, -1, -1]) @ look_at(middle + model.up, middle, -rotations[0, 1])[:3, :3]
        scale = UNSCALED_HEIGHT / abs(np.median((centres - middle) @ model.up))
        return Similarity(scale, level, -scale * level @ middle)
    shared = block.frames["placed"][frames]
    there = block.frames[frames[shared]]
    with suppress(DegenerateFit):
        return robust_similarity(
            centres[shared], there["centre"], (rotations[shared], there["rotation"])
        ).target_from_source
    with suppress(DegenerateFit):
        earth_from_model = _by_gps(block, frames, model)
        if not block.on_earth:  # what came before, such as a take-off, has neither a place nor a tie to this
            block.frames["placed"], block.sightings, block.on_earth = False, block.sightings[:0], True
        return earth_from_model
    return None


def _by_gps(block: Block, frames: Array, model: Model) -> Similarity:
    rows = np.flatnonzero(np.isfinite(block.frames["gps"][frames, 0]))
    if not block.datum or len(rows) < 3:
        raise DegenerateFit("are too few")
    positions, trusted = block.frames["gps"][frames[rows]], np.zeros(len(rows), bool)
    return fit_gps(model, rows.tolist(), positions, block.datum.deviation_m, trusted, gimbal=True)[0]


def _up(model: Model, pitches_deg: Array) -> Array:
    """The gimbal's; else against the cameras' axes if they face the ground squarely; else square to the ground."""
    rotations, centres = np.array([v.rotation for v in model.views]), np.array([v.centre for v in model.views])
    if np.isfinite(pitches_deg).any():
        return find_up(rotations, centres, pitches_deg)
    backward, normal = -unit(rotations[:, 2].mean(axis=0)), np.linalg.eigh(np.cov(model.points.T))[1][:, 0]
    normal = normal * np.sign(normal @ (centres.mean(axis=0) - np.median(model.points, axis=0)))
    return backward if backward @ normal > _LOOKS_DOWN else normal


def _usual_focal(photo: Photo) -> float:
    """Most drones' lenses are equivalent to about 26 mm."""
    return 0.75 * max(photo.width, photo.height)


def _first_lens(view: View, photo: Photo, known: KnownLens | None, model: Model) -> tuple[Array, ...]:
    """Cameras that all face one way cannot tell focal length from depth, so they keep the one that they were given."""
    terms = terms_of(known.camera if known else view.camera)
    prior = terms.copy()
    deviations = np.array([_FOCAL_SHARE * terms[0], _HELD, *[_CENTRE_SHARE * photo.width] * 2, *_DISTORTION])
    if not known:
        prior[0], prior[4:] = photo.focal_px or _usual_focal(photo), 0
        deviations[0] *= 1 if photo.focal_px else 4
    if known and known.locked:
        deviations[:] = _HELD
    elif face_one_way(np.array([each.rotation[2] for each in model.views])):
        terms[0], terms[4], deviations[0] = prior[0], terms[4] * (prior[0] / terms[0]) ** 2, _HELD
    return np.array([photo.width, photo.height]), terms, prior, deviations
