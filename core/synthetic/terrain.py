"""Open country to fly over: hills, sheds, a stockpile, a pond and painted check points. Metres, with z up."""

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.kernels.jit import inlined, kernel
from scenewright.core.rendering.lens import slopes_of
from scenewright.core.scene.camera import Camera, View

TARGET_COLOUR, TARGET_RADIUS_M = (255, 0, 255), 0.6
POND_RADIUS_M, PILE_RADIUS_M, PILE_HEIGHT_M = 9.0, 6.0, 3.0
_CELL_M, _MARGIN_M, _STEP_M = 0.25, 60.0, 0.5
_PLOT_M = 30.0
_GRAIN_PX, _GRAIN_M = 512, 0.07


class Terrain:
    """It covers x from 0 to `size_m[0]` and y from 0 to `size_m[1]`, and a wide margin."""

    def __init__(self, size_m: tuple[float, float], seed: int = 0) -> None:
        random = np.random.default_rng(seed)
        x, y = (np.arange(-_MARGIN_M, side + _MARGIN_M, _CELL_M, dtype=np.float32) for side in size_m)
        x, y = x[None], y[:, None]
        self._heights = 2.5 * np.sin(x / 37 + 1) * np.cos(y / 29) + 0.6 * np.sin(x / 9 + y / 13)
        patches = random.uniform((70, 90, 50), (150, 150, 100), (len(y) // 40, x.size // 40, 3)).astype(np.float32)
        self._colours = cv2.resize(patches, (x.size, len(y)), interpolation=cv2.INTER_CUBIC)
        self.pond, self.pile = np.array([0.3, 0.7]) * size_m, np.array([0.7, 0.3]) * size_m
        for place in self.pond, self.pile:
            level = ((np.hypot(x - place[0], y - place[1]) - POND_RADIUS_M - 1) / 8).clip(0, 1).astype(np.float32)
            self._heights = level * self._heights + (1 - level) * np.float32(self.height_at(place[None])[0])
        self._heights += PILE_HEIGHT_M * (1 - np.hypot(x - self.pile[0], y - self.pile[1]) / PILE_RADIUS_M).clip(0)

        plots = np.mgrid[0 : size_m[0] + 1 : _PLOT_M, 0 : size_m[1] + 1 : _PLOT_M].reshape(2, -1).T
        for place in self._clear_of_features(plots[::2] + _PLOT_M / 2 + random.uniform(-3, 3, plots[::2].shape), 17):
            column, row = ((place + _MARGIN_M) / _CELL_M).astype(int)
            wide, long = (random.uniform(3, 6, 2) / _CELL_M).astype(int)
            roof = np.s_[row - long : row + long, column - wide : column + wide]
            self._heights[roof] = self._heights[row, column] + random.uniform(3, 6)
            self._colours[roof] = random.uniform((130, 90, 80), (180, 150, 140))
        targets = self._clear_of_features(plots + random.uniform(-2, 2, plots.shape), POND_RADIUS_M + 3)
        self.check_points = np.column_stack([targets, self.height_at(targets)])
        self._grains = [_grain(random) for _ in range(3)]
        self._rays: dict[Camera, Array] = {}

    def height_at(self, places: Array) -> Array:
        """For (N, 2)."""
        columns, rows = ((places + _MARGIN_M) / _CELL_M).astype(np.float32).T[:, :, None]
        return cv2.remap(self._heights, columns, rows, cv2.INTER_LINEAR)[:, 0]

    def render(self, view: View) -> tuple[Array, Array]:
        """RGB bytes through the view's lens, and depth. The camera must look down from above the highest roof."""
        camera, centre = view.camera, view.centre.astype(np.float32)
        if camera not in self._rays:
            slopes = slopes_of(camera, np.mgrid[: camera.height, : camera.width][::-1].reshape(2, -1).T + 0.5)
            self._rays[camera] = np.column_stack([slopes, np.ones(len(slopes))]).astype(np.float32)
        rays = self._rays[camera] @ view.rotation.astype(np.float32)
        depth = np.empty(len(rays), np.float32)
        _march(self._heights, float(self._heights.max()), centre, rays, depth)
        x, y, z = (centre[:, None] + rays.T * depth).reshape(3, camera.height, camera.width)
        colour = cv2.remap(self._colours, (x + _MARGIN_M) / _CELL_M, (y + _MARGIN_M) / _CELL_M, cv2.INTER_LINEAR)
        # Two grains at odd angles never repeat together, and leaning them gives the walls some too.
        grain = self._grain_at(0, x + 0.7 * z, y) + self._grain_at(
            1, 0.61 * x - 0.53 * y, 0.53 * x + 0.61 * y + 0.7 * z
        )
        if (water := np.hypot(x - self.pond[0], y - self.pond[1]) < POND_RADIUS_M).any():
            waves = self._grain_at(2, x + 7.3 * centre[1], y + 5.1 * centre[0] + 3.3 * centre[1])  # they move
            colour[water], grain[water] = (40, 75, 100), 0.5 * waves[water]
        colour *= 1 + grain[..., None]
        pixels, depths = view.project(self.check_points)
        for point in self.check_points[(np.abs(pixels - (camera.cx, camera.cy)) < camera.width).all(axis=1)]:
            near = np.nonzero((np.abs(x - np.float32(point[0])) < 1) & (np.abs(y - np.float32(point[1])) < 1))
            inward = (TARGET_RADIUS_M - np.hypot(x[near] - point[0], y[near] - point[1])) * camera.fx / depths.mean()
            colour[near] += (inward + 0.5).clip(0, 1)[:, None] * (TARGET_COLOUR - colour[near])
        return cv2.convertScaleAbs(colour), depth.reshape(x.shape)

    def _grain_at(self, which: int, x: Array, y: Array) -> Array:
        return cv2.remap(self._grains[which], x / _GRAIN_M, y / _GRAIN_M, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)

    def _clear_of_features(self, places: Array, reach_m: float) -> Array:
        clear: Array = places[np.linalg.norm(places[:, None] - [self.pond, self.pile], axis=2).min(axis=1) > reach_m]
        return clear


def _grain(random: np.random.Generator) -> Array:
    """Noise that tiles, with detail at every size from a few texels up."""
    frequency = np.hypot(np.fft.fftfreq(_GRAIN_PX)[:, None], np.fft.rfftfreq(_GRAIN_PX))
    spectrum = np.fft.rfft2(random.normal(size=(_GRAIN_PX, _GRAIN_PX))) * np.exp(-((frequency / 0.25) ** 2))
    noise = np.fft.irfft2(spectrum / (frequency + 0.02))
    return np.asarray(0.13 * noise / noise.std(), np.float32)


@inlined
def _clearance(heights: Array, centre: Array, rays: Array, ray: int, depth: float) -> float:
    u = min(max((centre[0] + depth * rays[ray, 0] + _MARGIN_M) / _CELL_M, 0), heights.shape[1] - 1.001)
    v = min(max((centre[1] + depth * rays[ray, 1] + _MARGIN_M) / _CELL_M, 0), heights.shape[0] - 1.001)
    column, row = int(u), int(v)
    lower = heights[row, column] + (heights[row, column + 1] - heights[row, column]) * (u - column)
    upper = heights[row + 1, column] + (heights[row + 1, column + 1] - heights[row + 1, column]) * (u - column)
    return float(centre[2] + depth * rays[ray, 2] - lower - (upper - lower) * (v - row))


@kernel
def _march(heights: Array, top: float, centre: Array, rays: Array, depths: Array) -> None:
    for ray in range(len(rays)):
        depth = (top - centre[2]) / rays[ray, 2]
        above = below = _clearance(heights, centre, rays, ray, depth)
        while below >= 0:
            depth += _STEP_M
            above, below = below, _clearance(heights, centre, rays, ray, depth)
        depths[ray] = depth + _STEP_M * below / max(above - below, 1e-6)
