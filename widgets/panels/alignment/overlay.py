"""Draws the blocks over each other, with their residuals."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from scenewright.core.alignment.blocks import Block
from scenewright.core.alignment.site import Site
from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import look_at
from scenewright.core.geometry.similarity import DegenerateFit, Similarity, robust_similarity, spread
from scenewright.core.scene.framing import bounding_sphere
from scenewright.core.scene.model import Model
from scenewright.widgets.common.gizmo import Gizmo
from scenewright.widgets.common.theme import CATEGORY_COLOURS
from scenewright.widgets.state.overlays import Marks

USED, LEFT_OUT = "#ffffff", "#f4756c"
_MAX_POINTS, _MAX_CAMERAS, _MAX_VECTORS = 120_000, 1500, 4000
_PYRAMID = np.array([[0, 0, 0], [-0.6, -0.4, 1], [0.6, -0.4, 1], [0.6, 0.4, 1], [-0.6, 0.4, 1]])
_EDGES = np.array([[0, 1], [0, 2], [0, 3], [0, 4], [1, 2], [2, 3], [3, 4], [4, 1]])
_SHOWN_RADIUS = 2.0


def block_colour(index: int) -> str:
    return CATEGORY_COLOURS[index % len(CATEGORY_COLOURS)]


@dataclass(frozen=True, eq=False)
class Display:
    """How the site's frame is shown and measured."""

    shown_from_site: Similarity
    radius: float
    """As shown."""
    unit: str
    per_site_unit: float


def display_of(anchor: Block, model: Model | None) -> Display:
    """In the frame of the model that the viewport knows, if it has the anchor's cameras; else upright at the origin."""
    middle, radius = bounding_sphere(np.concatenate([np.resize(each, (1000, 3)) for each in _bulk(anchor)]))
    shown = {view.name: view for view in model.views} if model else {}
    rows = [row for row, view in enumerate(anchor.model.views) if view.name in shown][:: 1 + len(shown) // 500]
    twins = [shown[anchor.model.views[row].name] for row in rows]
    level = look_at(middle, middle + np.cross(anchor.model.up, anchor.rotations[0, 0]), anchor.model.up)
    frame, metric = Similarity.from_matrix(_SHOWN_RADIUS / radius * level[:3]), False
    with suppress(DegenerateFit):
        rotations = anchor.rotations[rows], np.array([view.rotation for view in twins])
        frame = robust_similarity(
            anchor.centres[rows], np.array([v.centre for v in twins]), rotations
        ).target_from_source
        metric = bool(model and model.georeference)
    unit = ("m", frame.scale) if metric else ("%", 100 / (spread(anchor.centres) or radius))
    return Display(frame, radius * frame.scale, *unit)


def _bulk(block: Block) -> list[Array]:
    return [each[:: 1 + len(each) // 1000] for each in (block.centres, block.model.points) if len(each)]


def block_marks(blocks: dict[int, Block], site: Site, display: Display) -> list[Marks]:
    """A block that is not placed is drawn where its own frame puts it."""
    marks = []
    point_step = 1 + sum(len(block.model.points) for block in blocks.values()) // _MAX_POINTS
    camera_step = 1 + sum(len(block.photos) for block in blocks.values()) // _MAX_CAMERAS
    for index, block in blocks.items():
        frame = display.shown_from_site @ site.placed.get(index, Similarity())
        corners = 0.04 * display.radius * _PYRAMID @ frame.turn(block.rotations[::camera_step])
        lines = (corners + frame.apply(block.centres[::camera_step])[:, None])[:, _EDGES].reshape(-1, 2, 3)
        marks.append(Marks(block_colour(index), lines))
        marks.append(Marks(block_colour(index), points=frame.apply(block.model.points[::point_step]), width_px=2))
    return marks


def vector_marks(ends: Array, used: Array, radius: float) -> tuple[list[Marks], int]:
    """Lines (N, 2, 3), and the power of ten by which those in use are lengthened to be seen."""
    lengths = np.linalg.norm(ends[used, 1] - ends[used, 0], axis=1)
    typical = max(float(np.quantile(lengths, 0.9)) if len(lengths) else radius, 1e-5 * radius)
    gain, marks = 10 ** max(0, int(np.log10(0.3 * radius / typical))), []
    for rows, colour, factor in (ends[used], USED, gain), (ends[~used], LEFT_OUT, 1):
        rows = rows[:: 1 + len(rows) // _MAX_VECTORS]
        lines = np.stack([rows[:, 0], rows[:, 0] + factor * (rows[:, 1] - rows[:, 0])], axis=1)
        marks += [Marks(colour, lines, width_px=2), Marks(colour, points=rows[:, 0], width_px=5)]
    return marks, gain


def gizmo_for(block: Block, placed: Similarity, display: Display) -> Gizmo:
    return Gizmo((display.shown_from_site @ placed).apply(block.centres.mean(axis=0)), 0.35 * display.radius)
