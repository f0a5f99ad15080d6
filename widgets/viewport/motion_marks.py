"""What carries a moving scene, as lines and points at one time."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.camera import View
from scenewright.core.scene.motion import Motion
from scenewright.core.scene.tracks import DROPPED, KEPT, Tracks
from scenewright.widgets.state.overlays import Marks

KEPT_COLOUR, DROPPED_COLOUR = "#00d49a", "#ff6a3d"
_NODE, _EDGE = "#f0e442", "#56b4e9"
_TRAIL_COLOURS = ("#fff3b0", "#f0b341", "#b0692c")  # from new to old
_FRAMES_PER_COLOUR, _MOST_TRAILS = 3, 250
_ARM_PX = 3
_CROSS = np.array([[[-1, -1], [1, 1]], [[-1, 1], [1, -1]]])


def motion_marks(
    shown: dict[str, bool], motion: Motion, tracks: Tracks | None, view: View, distance: float, line_px: int
) -> list[Marks]:
    time_s, arms = view.time_s or 0.0, view.rotation[:2] * _ARM_PX * line_px * distance / view.camera.fx
    return [
        *(_scaffold_marks(motion, time_s, line_px) if shown["scaffold"] else []),
        *(_trail_marks(motion, time_s, line_px) if shown["trails"] else []),
        *(_track_marks(tracks, time_s, line_px, arms) if shown["tracks"] and tracks else []),
    ]


def _scaffold_marks(motion: Motion, time_s: float, line_px: int) -> list[Marks]:
    positions, _, presence = motion.nodes_at(time_s)
    present = presence > 0.5
    return [
        Marks(_EDGE, positions[motion.edges[present[motion.edges].all(axis=1)]], width_px=line_px),
        Marks(_NODE, points=positions[present], width_px=3 * line_px),
    ]


def _trail_marks(motion: Motion, time_s: float, line_px: int) -> list[Marks]:
    """Where some of the nodes have just been."""
    positions, _, presence = motion.nodes_at(time_s)
    nodes = np.flatnonzero(presence > 0.5)
    alive_at_once = len(presence) * motion.positions.shape[1] / len(motion.times_s)
    nodes = nodes[nodes % (1 + int(alive_at_once / _MOST_TRAILS)) == 0]  # the same ones from frame to frame
    ages = int(motion.frame_at(time_s)) - motion.first_frames[nodes]
    past = (ages[:, None] - np.arange(len(_TRAIL_COLOURS) * _FRAMES_PER_COLOUR)).clip(0)
    paths = np.concatenate([positions[nodes, None], motion.positions[nodes[:, None], past]], axis=1)
    parts = np.split(np.stack([paths[:, :-1], paths[:, 1:]], axis=2), len(_TRAIL_COLOURS), axis=1)
    return [
        Marks(colour, part.reshape(-1, 2, 3), width_px=line_px)
        for colour, part in zip(_TRAIL_COLOURS, parts, strict=True)
    ][::-1]


def _track_marks(tracks: Tracks, time_s: float, line_px: int, arms: Array) -> list[Marks]:
    """Dots for tracks that no camera disputes, and for the others crosses, whose `arms` (2, 3) span the screen."""
    alive, ages = tracks.at(time_s)
    points, disputed = tracks.points[alive, ages], (tracks.states[alive, ages] == DROPPED).any(axis=1)
    placed = np.isfinite(points).all(axis=1)
    crosses = points[placed & disputed, None, None] + _CROSS @ arms
    return [
        Marks(KEPT_COLOUR, points=points[placed & ~disputed], width_px=3 * line_px),
        Marks(DROPPED_COLOUR, crosses.reshape(-1, 2, 3), width_px=line_px),
    ]


def track_tally(tracks: Tracks, time_s: float) -> str:
    states = tracks.states[tracks.at(time_s)]
    return f"Observations in this frame: {(states == KEPT).sum():,} kept (•), {(states == DROPPED).sum():,} dropped (×)"
