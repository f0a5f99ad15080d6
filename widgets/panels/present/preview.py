"""What a clean-up step would do, as a scene to show. This runs off the UI thread."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtGui import QColor

from scenewright.core.arrays import Array
from scenewright.core.cleanup.cleaner import Cleaner, with_rows_moved
from scenewright.core.cleanup.selecting import selected
from scenewright.core.cleanup.steps import Delete, Move, RemoveFloaters, Step
from scenewright.core.scene.framing import bounding_sphere
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import CONSTANT_HARMONIC, Splats
from scenewright.widgets.panels.present.tools import MARKED

Draft = Delete | Move | RemoveFloaters

_MARKED_HARMONIC = (np.array(QColor(MARKED).toTuple())[:3] / 255 - 0.5) / CONSTANT_HARMONIC
_OWN_COLOUR = 0.35


@dataclass(frozen=True)
class Outcome:
    scene: SplatScene | None
    """None if it would look no different."""
    count: int
    total: int
    centre: Array
    """Of the splats concerned, before the step."""


def outcome_of(cleaner: Cleaner, steps: Sequence[Step], draft: Draft, finished: bool) -> Outcome:
    """Splats that would go are marked, or with `finished` gone."""
    scene = cleaner.scene_after(steps)
    if isinstance(draft, RemoveFloaters):
        mask = cleaner.floaters_after(steps, draft.strength)
    else:
        mask = selected(draft.selection, scene) if draft.selection else np.ones(len(scene.splats), bool)
    rows, shown = np.flatnonzero(mask), None
    if isinstance(draft, Move) and draft.selection:
        shown = _marked(with_rows_moved(scene, mask, draft.similarity), rows)
    elif isinstance(draft, Move):
        shown = replace(scene.moved(draft.similarity), up=scene.up)
    elif finished and 0 < len(rows) < len(mask):
        shown = scene.rows(np.flatnonzero(~mask))
    elif len(rows):
        shown = _marked(replace(scene, splats=Splats(scene.splats.table.copy())), rows)
        if isinstance(draft, RemoveFloaters):  # most are too faint to find otherwise
            shown.splats.logit_opacities[rows] = shown.splats.logit_opacities[rows].clip(0)
    centre = bounding_sphere(scene.splats.positions[rows[:: 1 + len(rows) // 20_000]])[0]
    return Outcome(shown, len(rows), len(mask), centre)


def _marked(copy: SplatScene, rows: Array) -> SplatScene:
    colours = copy.splats.harmonics[:, 0]
    colours[rows] = _OWN_COLOUR * colours[rows] + (1 - _OWN_COLOUR) * _MARKED_HARMONIC
    return copy
