"""Walls and what is set into them. A facade lies in the plane y = 0, centred on x = 0, and faces -y."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from scenewright.core.synthetic import palette
from scenewright.core.synthetic.mesh import Material, Model, Triple, arc

STOREY_M = 4.2
PLINTH_M = 0.9


@dataclass(frozen=True)
class Style:
    wall: Triple
    material: Material
    roof: Triple
    shutters: Triple | None = None


def wall_height(storeys: int) -> float:
    return PLINTH_M + storeys * STOREY_M


def facade(model: Model, width: float, storeys: int, bays: int, style: Style, entrance: bool = False) -> None:
    """A wall with quoins and a window per bay and storey; an entrance takes the middle bay."""
    half, height = width / 2, wall_height(storeys)
    model.panel((-half, half), 0, (0, height), style.wall, style.material)
    model.box((-half - 0.15, half), (-0.15, 0), (0, PLINTH_M), palette.SANDSTONE, Material.STONE)
    for storey in range(1, storeys):
        z = wall_height(storey)
        model.box((-half - 0.16, half), (-0.16, 0), (z - 0.15, z + 0.15), palette.LIMESTONE, Material.STONE)
    for course, z in enumerate(np.arange(PLINTH_M, height - 0.6, 0.6)):
        length = 0.55 if course % 2 else 0.9
        for quoin in (-half - 0.07, -half + length), (half - length, half):
            model.box(quoin, (-0.07, 0), (z, z + 0.55), np.multiply(palette.LIMESTONE, model.rng.uniform(0.9, 1.02)))
    for x in np.arange(0.3 - half, half - 0.3, 0.7):
        model.box((x, x + 0.3), (-0.3, 0), (height - 0.3, height), palette.LIMESTONE)
    for bay in range(bays):
        x = (bay - (bays - 1) / 2) * (width - 1.4) / bays
        for storey in range(storeys):
            if entrance and storey == 0 and bay == bays // 2:
                door(model, x)
            else:
                window(model, x, wall_height(storey) + 0.85, arched=storey == 0, shutters=style.shutters)


def window(model: Model, x: float, sill: float, arched: bool, shutters: Triple | None) -> None:
    """Glass, curtains and flowers are drawn by lot, so that no two windows match."""
    rng, left, right, top = model.rng, x - 0.62, x + 0.62, sill + (1.9 if arched else 2.1)
    heights = np.linspace(sill, top, 4)
    for low, high in pairwise(heights):
        for pane in (left, x), (x, right):
            model.panel(pane, -0.02, (low, high), np.multiply(palette.GLASS, rng.uniform(0.65, 1.55)))
        model.panel((left, right), -0.07, (high - 0.03, high + 0.03), palette.IVORY)
    model.panel((x - 0.04, x + 0.04), -0.075, (sill, top), palette.IVORY)
    cloth, dressing = rng.choice(palette.CURTAINS) * 0.85, rng.random()
    if dressing < 0.35:
        model.panel((left, right), -0.04, (top - rng.uniform(0.3, 1.4), top), cloth)
    elif dressing < 0.7:
        for curtain in (left, left + rng.uniform(0.15, 0.5)), (right - rng.uniform(0.15, 0.5), right):
            model.panel(curtain, -0.04, (sill, top), cloth)
    for jamb in (left - 0.18, left), (right, right + 0.18):
        model.box(jamb, (-0.15, 0), (sill, top), palette.LIMESTONE)
    model.box((left - 0.3, right + 0.3), (-0.28, 0), (sill - 0.16, sill), palette.LIMESTONE)
    if arched:
        model.relief(arc(x, top, 0.82, 180, 9), (-0.12, 0), palette.LIMESTONE)
        model.relief(arc(x, top + 0.05, 0.58, 180, 9), (-0.13, 0), np.multiply(palette.GLASS, rng.uniform(0.8, 1.5)))
        model.box((x - 0.12, x + 0.12), (-0.22, 0), (top + 0.62, top + 1.0), palette.IVORY)
    else:
        model.box((left - 0.18, right + 0.18), (-0.15, 0), (top, top + 0.25), palette.LIMESTONE)
        model.box((left - 0.34, right + 0.34), (-0.3, 0), (top + 0.25, top + 0.38), palette.IVORY)
        if shutters is not None and rng.random() < 0.85:
            for leaf in (left - 0.7, left - 0.2), (right + 0.2, right + 0.7):
                model.box(leaf, (-0.08, 0), (sill, top), np.multiply(shutters, rng.uniform(0.85, 1.15)))
    if rng.random() < 0.4:
        _window_box(model, x, sill)


def _window_box(model: Model, x: float, sill: float) -> None:
    model.box((x - 0.6, x + 0.6), (-0.45, -0.2), (sill - 0.05, sill + 0.18), palette.OAK)
    bloom = model.rng.choice(palette.FLOWERS)
    for index, (dx, y, dz) in enumerate(model.rng.uniform((-0.6, -0.52, 0.05), (0.6, -0.3, 0.42), (16, 3))):
        colour = bloom if index % 2 else palette.HEDGE
        model.panel((x + dx - 0.1, x + dx + 0.1), y, (sill + dz - 0.08, sill + dz + 0.08), colour)


def door(model: Model, x: float) -> None:
    top = PLINTH_M + 2.4
    model.box((x - 1.3, x + 1.3), (-0.2, 0), (0, top), palette.IVORY, Material.STONE)
    model.relief(arc(x, top, 1.3, 180, 13), (-0.2, 0), palette.IVORY, Material.STONE)
    model.relief(arc(x, top + 0.08, 0.95, 180, 13), (-0.22, 0), palette.GLASS)
    for left in x - 0.98, x + 0.02:
        model.panel((left, left + 0.96), -0.22, (PLINTH_M, top), palette.OAK, Material.PLASTER)
        for z in (PLINTH_M + 0.2, PLINTH_M + 0.9), (PLINTH_M + 1.1, top - 0.2):
            model.panel((left + 0.18, left + 0.78), -0.24, z, np.multiply(palette.OAK, 0.7))
    for step in range(5):
        reach, z = 0.8 + 0.35 * step, (0, PLINTH_M * (1 - step / 5) - 0.01)
        model.box((x - 1 - reach, x + 1 + reach), (-reach, 0), z, palette.LIMESTONE, Material.STONE)


def clock(model: Model, y: float, z: float, radius: float) -> None:
    model.relief(arc(0, z, 1.16 * radius), (y - 0.12, y), palette.GOLD)
    model.relief(arc(0, z, radius), (y - 0.14, y), palette.NAVY)
    for x, mark_z in arc(0, z, 0.8 * radius, points=13)[:-1]:
        model.relief(arc(x, mark_z, 0.09 * radius, points=5), (y - 0.16, y), palette.IVORY)
    for angle, length in (np.radians(30), 0.72), (np.radians(145), 0.5):
        along, across = np.array([np.cos(angle), np.sin(angle)]), np.array([-np.sin(angle), np.cos(angle)])
        hand = radius * np.array([-0.15 * along, -0.09 * across, length * along, 0.09 * across])
        model.relief(hand + np.array([0, z]), (y - 0.19, y), palette.IVORY)


def lettering(model: Model, text: str, y: float, z: float, height: float, colour: Triple) -> None:
    """Capitals centred on x = 0 and on `z`, as one strip per run of ink."""
    canvas = np.zeros((48, 40 * len(text)), np.uint8)
    cv2.putText(canvas, text, (4, 38), cv2.FONT_HERSHEY_DUPLEX, 1.0, (255,), 2)
    left, top, width, rows = cv2.boundingRect((canvas > 127).astype(np.uint8))
    scale = height / rows
    for row, ink in enumerate(canvas > 127):
        upper = z + height / 2 - (row - top) * scale
        for start, end in (np.flatnonzero(np.diff(ink)).reshape(-1, 2) + 1 - left - width / 2) * scale:
            model.panel((start, end), y, (upper - scale, upper), colour)
