"""The repairer that needs no download: a small diffusion model, fitted to the scene by rehearsing its repair."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scenewright.core.errors import InputError
from scenewright.core.progress import Reporter
from scenewright.core.project.hdf5 import reading, writing
from scenewright.core.repair.drawing import Drawer, matte, resized, shrunk
from scenewright.core.repair.effort import Effort, Phase, Timetable
from scenewright.core.repair.evidence import Opinions, Pair, evidence_of
from scenewright.core.repair.options import BUILT_IN
from scenewright.core.repair.repairer import Repair, Request
from scenewright.core.repair.understudies import Understudies
from scenewright.core.repair.warping import Warper
from scenewright.core.scene.splats import Splats
from scenewright.core.training.training_set import TrainingSet

if TYPE_CHECKING:
    from scenewright.core.repair.denoiser import Denoiser

_FOLDS, _FRESH = 2, 3
_REHEARSING, _OPINING, _DENOISING = 0.38, 0.42, 0.2
_SMALL_STEPS_PER_STEP, _NETWORK_STEPS_PER_STEP = 5.0, 0.6
_USUAL_ERROR, _MAX_PIXELS = 0.15, 300_000
_TASK = "Fitting the repairer"


@dataclass(frozen=True, eq=False)
class Fitted:
    denoiser: "Denoiser"
    fresh: list[Splats]
    pixels: float
    """What the fresh scenes were trained at."""

    @classmethod
    def to(cls, understudies: Understudies, effort: Effort, reporter: Reporter) -> "Fitted":
        timetable, done = Timetable(effort, 1.0), 0.0

        def next_part(share: float, pace: float) -> tuple[Effort, Reporter]:
            nonlocal done
            part, done = timetable.take(share), done + share
            return replace(part, steps=part.steps and part.steps * pace), Phase(reporter, _TASK, (done - share, done))

        pairs: list[Pair] = []
        for fold in range(_FOLDS):
            pairs += understudies.rehearse(fold, *next_part(_REHEARSING / _FOLDS, _SMALL_STEPS_PER_STEP))
        if not pairs:
            raise InputError("the built-in repairer needs training photos from at least two places")
        fresh = [understudies.fresh(*next_part(_OPINING / _FRESH, _SMALL_STEPS_PER_STEP)) for _ in range(_FRESH)]

        from scenewright.core.repair.denoiser import Denoiser

        denoiser = Denoiser()
        denoiser.fit(pairs, *next_part(_DENOISING, _NETWORK_STEPS_PER_STEP))
        return cls(denoiser, fresh, understudies.pixels)

    def write(self, path: Path) -> None:
        with writing(path) as file:
            file.update({f"weights/{name}": values for name, values in self.denoiser.weights().items()})
            file.update({f"fresh/{index}": each.table for index, each in enumerate(self.fresh)}, pixels=self.pixels)

    @classmethod
    def read(cls, path: Path) -> "Fitted":
        from scenewright.core.repair.denoiser import Denoiser

        with reading(path) as file:
            denoiser = Denoiser({name: values[()] for name, values in file["weights"].items()})
            return cls(denoiser, [Splats(each[()]) for each in file["fresh"].values()], float(file["pixels"][()]))


class BuiltIn:
    """`earlier` draws the scene as trained. The fresh scenes stand still, so they speak only for the `moment`."""

    name = BUILT_IN

    def __init__(self, fitted: Fitted, earlier: Drawer, data: TrainingSet, moment: tuple[float, float]) -> None:
        self._denoiser, self._earlier, self._data, self._moment = fitted.denoiser, earlier, data, moment
        self._fresh = [Drawer(each, fitted.pixels, earlier.gsplat) for each in fitted.fresh]
        self._of_round: tuple[Warper, Drawer] | None = None

    def repair(self, request: Request) -> Repair:
        view, draw = request.view, request.draw
        if not self._of_round or self._of_round[0].draw is not draw:
            scene = replace(request.scene, splats=matte(request.scene.splats))
            self._of_round = (
                Warper(self._data, draw, request.witnesses, _MAX_PIXELS),
                Drawer(scene, draw.pixels, draw.gsplat),
            )
        warper, draw_matte = self._of_round
        in_time = view.time_s is None or self._moment[0] <= view.time_s <= self._moment[1]
        opinions = Opinions(self._earlier, draw_matte, self._fresh if in_time else [])
        change, error = self._denoiser.denoise(evidence_of(shrunk(view, _MAX_PIXELS), warper, opinions))
        return Repair(request.render + resized(change, view), resized(1 / (1 + np.square(error / _USUAL_ERROR)), view))
