"""The part of the trainer that fits the scaffold along with the splats, after MoSca (Lei et al. 2025)."""

from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import torch
from torch import Tensor

from scenewright.core.arrays import Array
from scenewright.core.dynamic.carrier import Carrier, Moment
from scenewright.core.dynamic.scaffold_losses import disorder, strain, track_error, unsteadiness
from scenewright.core.dynamic.sketch import Sketch
from scenewright.core.scene.camera import View
from scenewright.core.scene.splats import Splats, column_count
from scenewright.core.scene.tracks import KEPT
from scenewright.core.training.backend import Adam
from scenewright.core.training.parts import Shot
from scenewright.core.training.steering import Attributes, Drawing

# Per node, and per share of the picture that a node covers, so that they weigh alike against the pixels at any size.
_TRACKS, _RIGIDITY, _VELOCITY, _ACCELERATION = 0.03, 0.02, 0.001, 0.01
_DEPTH_ORDER = 0.002
_FIRST_RATE, _LAST_RATE, _TURN_RATE = 0.06, 0.007, 0.25  # in node spacings; the last is a quaternion's share of that
_BETA1, _BETA2 = 0.6, 0.95
_DROPOUT = 0.2
_STATIC_PULL = 0.1
_BRISK_PASSES = 20
# Adam would blow up the faint gradients of what is hidden behind a mover, and paint the mover on it. Those of positions
# shrink as the units do, so the floor follows them.
_FAINT_GRADIENT, _USUAL_DISTANCE = 3e-7, 30.0


@dataclass(frozen=True)
class Recipe:
    """What can be put in or left out, to see what it is worth."""

    depth_loss: bool = False
    """For depths from a pretrained model. Those from stereo are in the seeds already, errors and all."""
    mixed_batches: bool = True
    silhouettes: bool = True


class ScaffoldPart(Carrier):
    def __init__(self, sketch: Sketch, cameras: dict[str, int], device: str, recipe: Recipe) -> None:
        """`cameras` gives each view's camera, by name, in the order of the sketch's."""
        super().__init__(sketch.motion, device)
        self._sketch, self._cameras, self._distance, self._recipe = sketch, cameras, sketch.guides.distance, recipe
        self._first_edges = np.searchsorted(sketch.motion.edges[:, 0], np.arange(len(sketch.motion.anchors) + 1))
        self._moments = torch.zeros((3, *self._paths.shape), device=device)  # Adam's two, and the weight gathered

    def seed(self, splats: Splats) -> Splats:
        table = self._sketch.splats.table
        return Splats(np.pad(table, ((0, 0), (0, splats.table.shape[1] - column_count(0)))))

    def order(self, indices: list[int], views: list[View], progress: float) -> list[int]:
        """Adam's momentum makes a batch of a few steps in a row. Each gets another camera, at another time."""
        queues: dict[int, list[int]] = {}
        for index in indices:
            queues.setdefault(self._cameras.get(views[index].name, -1), []).append(index)
        if not self._recipe.mixed_batches:
            return [index for queue in queues.values() for index in sorted(queue)]
        return [index for batch in zip_longest(*queues.values()) for index in batch if index is not None]

    def tune(self, adam: Adam, shot: Shot) -> Adam:
        """A run that passes over the views many times takes shorter steps, or it would only learn to fool them."""
        passes = shot.step / max(shot.progress, 1e-3) / len(self._cameras)
        rates = adam.rates * np.float32(min(1.0, (_BRISK_PASSES / max(passes, 1)) ** 0.5))
        return adam._replace(rates=rates, epsilon=_FAINT_GRADIENT * min(1.0, _USUAL_DISTANCE / self._distance))

    def penalty(self, splats: Attributes, drawing: Drawing, shot: Shot) -> Tensor | None:
        if not self._moment:
            return None
        loss = self._node_loss(self._moment, shot.view)
        if self._recipe.depth_loss and shot.view.name in self._cameras:
            for pixels, depths in self._known_depths(self._moment, shot):
                columns, rows = self._tensor(pixels.astype(int).T)
                places = rows * drawing.depth.shape[1] + columns
                drawn = (drawing.depth.take(places) + 1e-3 * self._distance) / (
                    drawing.alpha.take(places).detach() + 1e-3
                )
                loss = loss + _DEPTH_ORDER * disorder(drawn, self._tensor(depths))
        return loss

    def update(self, shot: Shot, d_pose: Array) -> None:
        """Adam, on the frames that this step touched."""
        moment, self._moment = self._moment, None
        if not moment or (slope := moment.paths.grad) is None:
            return
        first, second, gathered = self._moments[..., moment.nodes]
        touched = moment.nearness
        first += (1 - _BETA1) * touched * (slope - first)
        second += (1 - _BETA2) * touched * (slope * slope - second)
        gathered += (1 - _BETA2) * touched * (1 - gathered)
        rate = _FIRST_RATE ** (1 - shot.progress) * _LAST_RATE**shot.progress
        step = rate * touched * first * (gathered / (second + 1e-30)).sqrt()
        self._paths[:3, :, moment.nodes] -= step[:3] * self._tensor(self._sketch.guides.spacings[moment.nodes])
        self._paths[3:, :, moment.nodes] -= step[3:] * _TURN_RATE

    def weigh(self, geometry: Array, statistics: Array) -> None:
        """Static splats are in every frame, and would otherwise win every split."""
        pulls = statistics[self._motion.moving, 0]
        statistics[:, 0] *= _STATIC_PULL
        statistics[self._motion.moving, 0] = pulls

    def state(self) -> dict[str, Array]:
        return super().state() | {"moments": self._moments.cpu().numpy().copy()}

    def restore(self, state: dict[str, Array]) -> None:
        super().restore(state)
        self._moments = self._tensor(state["moments"])

    def _shown(self, presence: Tensor, shot: Shot) -> Tensor:
        """Some sit each step out, so that none can lean on a neighbour to fit one camera."""
        return presence * self._tensor(np.random.default_rng(shot.step).random(presence.shape) >= _DROPOUT)

    def _node_loss(self, moment: Moment, view: View) -> Tensor:
        guides, nodes, near = self._sketch.guides, moment.nodes, moment.nearness
        spacings, targets = self._tensor(guides.spacings[nodes]), self._tensor(guides.targets[nodes].T)
        positions, rotations = moment.paths.split_with_sizes([3, 4])
        positions, tracked = positions / spacings, near * targets[0].isfinite()
        misses = track_error(positions, targets.nan_to_num() / spacings, self._tensor(guides.slack[nodes].T))
        edges = self._motion.edges[self._first_edges[nodes.start] : self._first_edges[nodes.stop]]
        strains = strain(
            self._anchors[:, nodes] / spacings,
            moment.positions / spacings,
            moment.rotations,
            self._tensor(edges.T - nodes.start),
        )
        speeds, accelerations = unsteadiness(torch.cat([positions, 2 * rotations]))
        turning = (near[:-2] + near[1:-1] + near[2:]) * accelerations
        loss = _TRACKS * (tracked * misses).sum() + _RIGIDITY * strains.sum() / 4
        loss = loss + _VELOCITY * ((near[:-1] + near[1:]) * speeds).sum() + _ACCELERATION * turning.sum()
        spacing_px = float(guides.spacings[nodes].mean()) * view.camera.fx / self._distance
        return loss * spacing_px**2 / (view.camera.width * view.camera.height)

    def _known_depths(self, moment: Moment, shot: Shot) -> list[tuple[Array, Array]]:
        """Shuffled pixels with their depths: the tracks that this camera sees, and the dense depths of a key frame."""
        view, random = shot.view, np.random.default_rng(shot.step)
        tracks, guides, camera = self._sketch.tracks, self._sketch.guides, self._cameras[view.name]
        frame, nodes = (
            round(self._motion.frame_at(view.time_s or 0.0)),
            np.arange(moment.nodes.start, moment.nodes.stop),
        )
        ages = frame - tracks.first_frames[nodes]
        points = tracks.points[nodes, ages][tracks.states[nodes, ages, camera] == KEPT]
        found = [view.project(points[np.isfinite(points[:, 0])])]
        for hints in guides.hints[guides.keys == frame, camera]:
            found.append((hints[:, :2] * (view.camera.width, view.camera.height), hints[:, 2]))
        chosen = [random.permutation(np.flatnonzero(view.contains(*each))) for each in found]
        return [(pixels[own], depths[own]) for (pixels, depths), own in zip(found, chosen, strict=True) if len(own) > 1]
