"""Which other frames can best tell a frame's depth."""

import numpy as np

from scenewright.core.depth.frames import Frame
from scenewright.core.geometry.poses import unit

MIN_STEREO_ANCHORS = 8
_CANDIDATES, _CELLS, _SAMPLED = 48, 12, 400
_ENOUGH_DEG, _TOO_WIDE_DEG, _MIN_DEG = 9.0, 25.0, 0.7
_MIN_GAIN = 0.01


def best_neighbours(frame: Frame, others: list[Frame], count: int) -> list[int]:
    """Places in `others`, best first. Each is the one that adds most where those before it see least."""
    pixels, depths = frame.anchors_in_view()
    if len(depths) < MIN_STEREO_ANCHORS:
        return []
    size = frame.view.camera.width, frame.view.camera.height
    grid = (np.mgrid[:_CELLS, :_CELLS].reshape(2, -1).T + 0.5) / _CELLS * size
    pixels, depths = (each[:: 1 + len(depths) // _SAMPLED] for each in (pixels, depths))
    depths = depths[np.square(grid[:, None] - pixels).sum(axis=2).argmin(axis=1)]
    points = frame.view.unproject(grid, depths)
    own_rays, own_sizes = unit(points - frame.view.centre), depths / frame.view.camera.fx
    distances = [np.linalg.norm(other.view.centre - frame.view.centre) for other in others]
    candidates, merits = np.argsort(distances)[:_CANDIDATES].tolist(), []
    for view in (others[place].view for place in candidates):
        seen_at, seen_depths = view.project(points)
        angles = np.degrees(np.arccos((own_rays * unit(points - view.centre)).sum(axis=1).clip(-1, 1)))
        zoom = np.abs(seen_depths) / view.camera.fx / own_sizes + 1e-9
        merit = np.minimum(angles / _ENOUGH_DEG, 1) / (1 + (angles / _TOO_WIDE_DEG) ** 3) * np.minimum(zoom, 1 / zoom)
        merits.append(merit * (angles > _MIN_DEG) * view.contains(seen_at, seen_depths))
    table, need, chosen = np.array(merits), np.ones(len(points)), list[int]()
    while len(chosen) < min(count, len(table)) and (gains := table @ need).max() > _MIN_GAIN * len(points):
        best = int(gains.argmax())
        chosen.append(candidates[best])
        need, table[best] = need * (1 - 0.6 * table[best]), 0
    return chosen
