"""Tests shortcuts against a trial model that was solved without them."""

from collections import defaultdict
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.calibration.resection import resect
from scenewright.core.doppelgangers.backbone import Backbone
from scenewright.core.doppelgangers.placement import MIN_POINTS, Placement

_MAX_POINTS = 80


class Outcome(IntEnum):
    FOLLOWS = 0
    """Not a shortcut."""
    FITS = 1
    CLOSES_LOOP = 2
    """It disagrees by no more than the way round may have drifted."""
    UNTESTED = 3
    """No trial model holds both photos."""
    CONTRADICTS = 4


class Move(NamedTuple):
    """Where a link would put one of its cameras, compared with the trial."""

    shift: float
    """As a share of the reach of the backbone between the two photos."""
    turn_deg: float


_MAX_DRIFT = Move(0.2, 20.0)
_MAX_SLACK = Move(0.05, 5.0)  # between photos that fitting links already join


def try_shortcuts(backbone: Backbone, trial: Placement, settled: Array) -> tuple[Array, dict[int, Move]]:
    """An `Outcome` for each link, and the moves asked for by those that do not fit and are not `settled`."""
    links = backbone.links
    outcome = np.where(backbone.follows, Outcome.FOLLOWS, Outcome.UNTESTED)
    for link in np.flatnonzero(~backbone.follows & trial.together).tolist():
        outcome[link] = Outcome.FITS if trial.fits(link) else Outcome.CONTRADICTS
    near: dict[int, set[int]] = defaultdict(set)
    for a, b in links.pairs[outcome <= Outcome.FITS].tolist():
        near[a] |= {a, b}
        near[b] |= {a, b}
    moves = {}
    for link in np.flatnonzero((outcome == Outcome.CONTRADICTS) & ~settled).tolist():
        if move := _move(backbone, trial, link):
            moves[link], (a, b) = move, links.keys[link]
            limit = _MAX_DRIFT if near[a].isdisjoint(near[b]) else _MAX_SLACK
            if move.shift < limit.shift and move.turn_deg < limit.turn_deg:
                outcome[link] = Outcome.CLOSES_LOOP
    return outcome, moves


def _move(backbone: Backbone, trial: Placement, link: int) -> Move | None:
    links = backbone.links
    keypoints, points = max(trial.sightings(link), key=lambda sighting: len(sighting[0]))
    if len(points) < MIN_POINTS:
        return None
    photo, stride = links.photo_of[keypoints[0]], 1 + len(points) // _MAX_POINTS
    rays = trial.rays[keypoints[::stride]] @ trial.rotations[photo].T
    pose = resect(rays[:, :2] / rays[:, 2:], points[::stride], 2 * trial.tolerance_rad[photo])
    if pose is None:
        return None
    between = np.append(links.pairs[backbone.path(*links.keys[link])], photo)
    between = between[trial.model[between] == trial.model[photo]]
    reach = np.linalg.norm(trial.centres[between] - trial.centres[photo], axis=1).max()
    shift = np.linalg.norm(pose.inverse().translation - trial.centres[photo]) / max(reach, 1e-9)
    cosine = (np.sum(pose.rotation.matrix() * trial.rotations[photo]) - 1) / 2
    return Move(float(shift), float(np.degrees(np.arccos(cosine.clip(-1, 1)))))
