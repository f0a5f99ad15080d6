"""The synthetic event through the tracker and the trainer, with no project: it needs no pycolmap, Qt or PyAV."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from scenewright.core.dynamic.assembly import DEGREE, assembled
from scenewright.core.dynamic.corners import follow_corners
from scenewright.core.dynamic.generations import Methods, sketched
from scenewright.core.dynamic.movers import moving_masks
from scenewright.core.dynamic.scaffold_part import Recipe
from scenewright.core.dynamic.streams import Stream
from scenewright.core.options import Device, TrainingOptions
from scenewright.core.progress import SILENT
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.scene.model import Model
from scenewright.core.stages.training_plan import choose_backend
from scenewright.core.synthetic.event import Event
from scenewright.core.synthetic.mesh import UP
from scenewright.core.training.budget import plan_budget
from scenewright.core.training.starting import first_checkpoint
from scenewright.core.training.trainer import Trainer
from scenewright.core.training.training_set import TrainingSet

NO_POINTS = np.zeros((0, 3))
REGIONS = ("whole", "moving", "seen", "moving_seen")


@dataclass
class Dance:
    """The last of the crew is held out."""

    event: Event
    crew: list
    true_masks: bool = False
    decoded: dict | None = None
    """Each operator's pictures, by name, if they are not to be the event's own."""

    def pictures(self, operator):
        if self.decoded:
            return self.decoded[operator.name]
        return [self.event.render(view).image for view in self.event.views(operator)]

    @cached_property
    def streams(self):
        return [self._stream(operator) for operator in self.crew[:-1]]

    def _stream(self, operator):
        views, pictures = self.event.views(operator), self.pictures(operator)
        if self.true_masks:
            masks = [cv2.dilate(self.event.render(view).moving.view(np.uint8), np.ones((3, 3))) > 0 for view in views]
        else:
            corners = follow_corners(pictures, 1.0, operator.rate_hz)
            masks = list(moving_masks(pictures.__getitem__, corners, 1.0, operator.rate_hz))
        return Stream(operator.name, views, lambda n: (cv2.cvtColor(pictures[n], cv2.COLOR_RGB2RGBA), masks[n]))

    def sketch(self, **methods):
        return sketched(self.streams, NO_POINTS, 0.0, Methods(**methods), SILENT)

    def trainer(self, sketch, steps, device=Device.CPU, start=None, **recipe):
        views = [view for stream in self.streams for view in stream.views]
        data = TrainingSet(views, [stream.load(n)[0] for stream in self.streams for n in range(len(stream.views))])
        options = TrainingOptions(steps=steps, degree=DEGREE, device=device, dynamic=True)
        backend = choose_backend(options, SILENT)
        budget = plan_budget(options, len(views), backend.speed, backend.free_bytes)
        parts, budget = assembled(sketch, self.streams, budget, backend.device, Recipe(**recipe))
        start = start or first_checkpoint(Model(views, NO_POINTS, NO_POINTS, UP), data, budget, DEGREE, parts)
        return Trainer(backend, data, start, budget, options, parts)

    def noisy_depth(self, frame, _static_points, share=0.03):
        """Wrong as a monocular model is: by a scale that flickers, and by smooth bumps."""
        random = np.random.default_rng([round(1000 * frame.view.time_s) % 2**32, *frame.view.name.encode()])
        depth = np.nan_to_num(self.event.render(frame.view).depth, posinf=0)
        bumps = cv2.resize(random.normal(size=(9, 16)), depth.shape[::-1], interpolation=cv2.INTER_CUBIC)
        return (depth * np.exp(share * (random.normal() + bumps))).astype(np.float32)

    def scores(self, scene, views=None, every=1):
        """Of the held-out camera, at its true views unless others are given."""
        true, renderer, rows = self.event.views(self.crew[-1]), Renderer(scene), []
        for number, photo in list(enumerate(self.pictures(self.crew[-1])))[::every]:
            view, sight = true[number], self.event.render(true[number])
            others = [self.event.views(replace(each, start_s=view.time_s, frames=1))[0] for each in self.crew[:-1]]
            seen = seen_by(view, sight.depth, others, [self.event.render(other).depth for other in others])
            rows.append(region_scores(renderer.render((views or true)[number]).rgb, photo, sight.moving, seen))
        return mean_scores(rows)


def seen_by(view, depth, others, their_depths):
    """The pixels whose surface one of the other views shows too."""
    pixels, seen = np.argwhere(np.isfinite(depth) & (depth > 0)), np.zeros(depth.shape, bool)
    points = view.unproject(pixels[:, ::-1] + 0.5, depth[tuple(pixels.T)])
    for other, theirs in zip(others, their_depths, strict=True):
        there, depths = other.project(points)
        inside = other.contains(there, depths)
        seen[tuple(pixels[inside].T)] |= depths[inside] < 1.03 * theirs[tuple(there[inside].astype(int).T[::-1])]
    return seen


def region_scores(render, photo, moving, seen):
    errors = np.square(render.astype(float) - photo).mean(axis=2)
    regions = (np.ones_like(seen), moving, seen, moving & seen)
    return [10 * np.log10(255**2 / errors[region].mean()) if region.any() else np.nan for region in regions]


def mean_scores(rows):
    return dict(zip(REGIONS, np.nanmean(rows, axis=0).round(2).tolist(), strict=True))
