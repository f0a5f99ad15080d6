"""Takes finished splats through the end of the training schedule again."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.options import TrainingOptions
from scenewright.core.progress import Reporter
from scenewright.core.repair.effort import Effort
from scenewright.core.scene.camera import View
from scenewright.core.scene.splats import Splats
from scenewright.core.training.backend import Backend
from scenewright.core.training.budget import Budget
from scenewright.core.training.parts import Part
from scenewright.core.training.starting import rewound_checkpoint
from scenewright.core.training.trainer import Trainer
from scenewright.core.training.training_set import TrainingSet

DEEPEST_REWIND, SHALLOWEST_REWIND = 0.25, 0.8
_FEWEST_PER_REAL, _MOST_PER_REAL, _REPEATS = 0.2, 0.8, 4
"""Steps on generated views: so many for each of them, within those bounds."""
_OLDER_SHARE = 0.15


class Pacing(Part):
    """Gives the generated views their share of the steps, however many there are, and most of it to the `newest`."""

    name = "pacing"

    def __init__(self, real: frozenset[str], newest: frozenset[str]) -> None:
        self._real, self._newest, self._random = real, newest, np.random.default_rng(0)
        self._known = real | newest

    def order(self, indices: list[int], views: list[View], progress: float) -> list[int]:
        real, newest = ([at for at in indices if views[at].name in names] for names in (self._real, self._newest))
        count = round(np.clip(_REPEATS * len(newest), _FEWEST_PER_REAL * len(real), _MOST_PER_REAL * len(real)))
        older = [at for at in indices if views[at].name not in self._known][: int(_OLDER_SHARE * count)]
        order: list[int] = self._random.permutation(
            [*real, *older, *islice(cycle(newest), count - len(older))]
        ).tolist()
        return order


class _Joined(Sequence[Array]):
    """The real photos may stream from disk, so they are not copied."""

    def __init__(self, first: Sequence[Array], second: Sequence[Array]) -> None:
        self._first, self._second = first, second

    def __len__(self) -> int:
        return len(self._first) + len(self._second)

    def __getitem__(self, index: int) -> Array:  # type: ignore[override]
        return self._first[index] if index < len(self._first) else self._second[index - len(self._first)]


def joined(data: TrainingSet, views: list[View], pictures: list[Array]) -> TrainingSet:
    return TrainingSet(data.views + views, _Joined(data.photos, pictures))


def retrained(
    backend: Backend,
    splats: Splats,
    data: TrainingSet,
    budget: Budget,
    parts: Sequence[Part],
    rewind: float,
    effort: Effort,
    reporter: Reporter,
) -> Trainer:
    """From progress `rewind` to the end, in that `effort`."""
    options = (effort * (1 / (1 - rewind))).as_options(TrainingOptions(degree=splats.degree))
    budget = replace(budget, seconds=options.seconds or 0, splats=max(budget.splats, len(splats)))
    trainer = Trainer(backend, data, rewound_checkpoint(splats, data, budget, rewind), budget, options, parts)
    trainer.run(reporter)
    return trainer
