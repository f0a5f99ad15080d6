"""Cameras as little pyramids, and finding the camera or the surface under the pointer."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.camera import View
from scenewright.core.scene.framing import bounding_sphere
from scenewright.core.scene.model import Model
from scenewright.core.scene.splats import Splats
from scenewright.widgets.state.overlays import Marks

_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0.35, 0], [0.5, -0.18], [0.65, 0]])  # the last three mark the top
_EDGES = np.array([[7, 0], [7, 1], [7, 2], [7, 3], [0, 1], [1, 2], [2, 3], [3, 0], [4, 5], [5, 6]])
_PICK_PX = 14
_MOST_PYRAMIDS = 2000  # the nearest; the other cameras are dots
_SOLID_SAMPLE, _CELLS = 12_000, 28
_CLEARANCE = 8  # in sizes of a pyramid


class Frusta:
    def __init__(self, model: Model) -> None:
        self.names = [view.name for view in model.views]
        self.index = {name: index for index, name in enumerate(self.names)}
        poses = np.array([view.cam_from_world for view in model.views])
        lenses = np.array([(c.width, c.height, c.fx, c.fy, c.cx, c.cy) for c in (view.camera for view in model.views)])
        self.centres = -np.einsum("nji,nj->ni", poses[:, :3, :3], poses[:, :3, 3])
        self.size = max(bounding_sphere(self.centres)[1], 0.3 * bounding_sphere(model.points)[1]) * 0.05
        self.size *= min(1.5, (60 / len(poses)) ** 0.3)
        slopes = (_CORNERS * lenses[:, None, :2] - lenses[:, None, 4:]) / lenses[:, None, 2:4]
        rays = np.dstack([slopes, np.ones(slopes.shape[:2])])
        rays *= self.size / np.abs(slopes).max(axis=(1, 2), keepdims=True).clip(0.5, None)
        corners = (
            np.concatenate([rays @ poses[:, :3, :3], np.zeros((len(poses), 1, 3))], axis=1) + self.centres[:, None]
        )
        self._lines, self._middles = corners[:, _EDGES], corners[:, [0, 2, 7]].mean(axis=1)
        self._groups: dict[str, Array] = {}
        self._drawn: tuple[Array, list[Marks]] | None = None

    def recolour(self, colours: dict[str, str], usual: str) -> None:
        number_of = {colour: number for number, colour in enumerate(dict.fromkeys([usual, *colours.values()]))}
        numbers = np.array([number_of[colours.get(name, usual)] for name in self.names] if colours else [0])
        numbers = np.broadcast_to(numbers, len(self.names))
        self._groups = {colour: np.flatnonzero(numbers == number) for colour, number in number_of.items()}
        self._drawn = None

    def marks(self, width_px: int, detail: Array | None = None) -> list[Marks]:
        """`detail` is 0 for a camera that is left out, 1 for a dot and 2 for a pyramid."""
        detail = np.full(len(self.names), 1 + (len(self.names) <= _MOST_PYRAMIDS)) if detail is None else detail
        marks = []
        for colour, rows in self._groups.items():
            if len(dots := rows[detail[rows] == 1]):
                marks.append(Marks(colour, points=self.centres[dots], width_px=3 * width_px))
            marks.append(Marks(colour, self._lines[rows[detail[rows] == 2]].reshape(-1, 2, 3), width_px=width_px))
        return marks

    def marks_seen_from(
        self, view: View, solid: Array | None, width_px: int, among: list[str] | None = None
    ) -> list[Marks]:
        """All but those hidden behind `solid` points, and those so close that they would only cross the picture."""
        offsets = self.centres - view.centre
        distances = np.sqrt(np.einsum("ni,ni->n", offsets, offsets))
        clear = distances > _CLEARANCE * self.size
        if among is not None:
            clear &= np.isin(np.arange(len(clear)), [self.index.get(name, -1) for name in among])
        if solid is not None:
            clear &= ~_hidden(self.centres, solid, view)
        detail = 2 * clear.astype(np.uint8)
        if len(shown := np.flatnonzero(clear)) > _MOST_PYRAMIDS:
            detail[shown[np.argpartition(distances[shown], _MOST_PYRAMIDS)[_MOST_PYRAMIDS:]]] = 1
        if not self._drawn or not np.array_equal(detail, self._drawn[0]):
            self._drawn = detail, self.marks(width_px, detail)
        return self._drawn[1]

    def highlight(self, name: str, colour: str, width_px: int) -> Marks:
        return Marks(colour, self._lines[self.index[name]], width_px=width_px)

    def under(self, view: View, pixel: Array, pixel_ratio: float) -> str | None:
        places, depths = view.project(self._middles)
        reach = np.maximum(_PICK_PX * pixel_ratio, view.camera.fx * self.size / np.maximum(depths, 1e-9))
        misses = np.where(depths > _CLEARANCE * self.size, np.linalg.norm(places - pixel, axis=1) / reach, np.inf)
        if self._drawn:
            misses[self._drawn[0] == 0] = np.inf
        return self.names[misses.argmin()] if misses.min() < 1 else None


def solid_points(splats: Splats) -> Array:
    """A sample of where the scene is opaque."""
    sample = Splats(splats.table[:: 1 + len(splats) // _SOLID_SAMPLE])
    solid: Array = sample.positions[sample.logit_opacities > -1].astype(float)
    return solid


def _hidden(points: Array, solid: Array, view: View) -> Array:
    """Splats leave no depth buffer, so this makes a coarse one."""
    coarse = View(view.camera.resized(_CELLS, _CELLS), view.cam_from_world)
    places, depths = coarse.project(np.concatenate([points, solid]))
    cells = np.where(coarse.contains(places, depths), places.clip(0, _CELLS).astype(int) @ (1, _CELLS), _CELLS**2)
    count = len(points)
    sums, counts = (np.bincount(cells[count:], each, _CELLS**2 + 1) for each in (1 / depths[count:].clip(1e-9), None))
    nearness = sums / (counts + 0.3)
    hidden: Array = (nearness[cells[:count]] * depths[:count] > 1.1) & (cells[:count] < _CELLS**2)
    return hidden


def point_under(view: View, pixel: Array, points: Array) -> Array | None:
    """Among the points nearest the pointer on screen, one towards the front, where the visible surface is."""
    places, depths = view.project(points)
    misses = np.where(depths > 0, np.abs(places - pixel).max(axis=1), np.inf)
    near = np.argpartition(misses, min(8, len(points) - 1))[:8] if len(points) else np.zeros(0, int)
    near = near[misses[near] < min(0.04 * view.camera.height, misses[near].min(initial=np.inf) + 4)]
    return points[near[np.argsort(depths[near])[len(near) // 4]]] if len(near) else None
