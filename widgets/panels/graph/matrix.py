"""Every photo against every other, in order of capture. Look-alikes show as streaks away from the diagonal."""

import numpy as np
from PySide6.QtGui import QPainter, QPen

from scenewright.core.arrays import Array
from scenewright.widgets.common.pictures import to_qimage
from scenewright.widgets.common.theme import colour
from scenewright.widgets.common.zooming import Framing, points_of, thinned
from scenewright.widgets.panels.graph.canvas import GraphCanvas, Picture, group_colours, rgb
from scenewright.widgets.panels.graph.look import STROKES, Link, Look

_CROSSED_FROM_PX = 7


class MatrixView(GraphCanvas):
    def __init__(self) -> None:
        super().__init__()
        self._order = self._rank = self._starts = np.zeros(0, np.int64)

    def set_sequences(self, sequences: list[Array]) -> None:
        self._order = np.concatenate(sequences)
        self._rank, self._starts = np.argsort(self._order), np.cumsum([0, *map(len, sequences)])

    def render_picture(self, look: Look, framing: Framing, size: Array, ratio: float) -> Picture:
        count = len(look.group_of)
        rank = np.resize(self._rank, count)  # another project's may have arrived; this picture is then dropped
        low, high = (framing.to_picture(np.array([(0, 0), size])) * count).astype(int).clip(0, count - 1)
        step = max(1, int(np.ceil(count / framing.scale)))
        width, height = (high - low) // step + 1
        # Photos out of view fall in a spare last row or column.
        x, y = (
            np.where((low[k] <= rank) & (rank <= high[k]), (rank - low[k]) // step, n)
            for k, n in enumerate((width, height))
        )
        rows = np.flatnonzero(look.links)
        first, second = look.pairs.take(rows, axis=0).T
        places = [(y * (width + 1)).take(down) + x.take(across) for across, down in ((first, second), (second, first))]
        links, inliers = look.links.take(rows), look.table.inliers.take(rows).astype(float)
        top_kinds, totals = np.zeros((height + 1) * (width + 1), np.uint8), np.zeros((height + 1) * (width + 1))
        for cells in places:
            np.maximum.at(top_kinds, cells, links)
            totals += np.bincount(cells, inliers, len(totals))
        kinds, totals = (each.reshape(height + 1, -1)[:-1, :-1] for each in (top_kinds, totals))
        shade = np.sqrt(totals / max(totals.max(), 1))

        ground, tints = rgb(colour("window")), group_colours(look)
        inks = np.array([ground, *(rgb(colour(tone)) for _, tone, _, _ in STROKES.values())])[kinds]
        if look.tints_links:
            columns, lines = np.zeros((width + 1, 3)), np.zeros((height + 1, 1, 3))
            columns[x], lines[y, 0] = tints, tints
            one_group = (kinds == Link.IN_USE) & (columns[:-1] == lines[:-1]).all(axis=2)
            inks = np.where(one_group[..., None], columns[:-1], inks)
        faintest = np.where(kinds > Link.IN_USE, 0.35, 0.12)
        strength = np.where(kinds == Link.FAILED, 1, faintest + (1 - faintest) * shade)
        image = np.zeros((height + 1, width + 1, 3), np.uint8)
        image[:-1, :-1] = ground + strength[..., None] * (inks - ground)
        image[y, x] = tints
        image = image[:-1, :-1]
        if framing.scale / count >= _CROSSED_FROM_PX:
            image = _crossed(image, (kinds == Link.REJECTED) | (kinds == Link.RULED_OUT), ground, framing.scale / count)
        corners = np.array([low, low + step * np.array([width, height])]) / count
        present = [Link(kind) for kind in np.flatnonzero(np.bincount(kinds.ravel())).tolist() if kind]
        return Picture(look, to_qimage(image), corners, present, caption="The stronger the shade, the more inliers")

    def under(self, at: Array) -> tuple[int, ...]:
        cell = np.floor(self.framing.to_picture(at) * len(self._order)).astype(int)
        return tuple(np.unique(self._order[cell]).tolist()) if ((cell >= 0) & (cell < len(self._order))).all() else ()

    def paint_over(self, painter: QPainter) -> None:
        count = len(self._order)
        painter.setPen(QPen(colour("line"), 1))
        for edge in thinned(self._starts, 200) / count:
            painter.drawLines(points_of(self.framing.to_screen(np.array([(edge, 0), (edge, 1), (0, edge), (1, edge)]))))
        if self.photo is not None:
            painter.setPen(QPen(colour("accent"), 1))
            start, end = (self._rank[self.photo] + np.arange(2)) / count
            for band in (start, 0, end, 1), (0, start, 1, end):
                painter.drawRect(self.framing.rect_on_screen(np.array(band)))
        painter.setPen(QPen(colour("text"), 2))
        for cell in (self._rank[list(self.pair)], self._rank[list(self.pair[::-1])]) if self.pair else ():
            painter.drawRect(self.framing.rect_on_screen(np.array([cell, cell + 1]) / count).adjusted(-1, -1, 1, 1))


def _crossed(image: Array, unused: Array, ground: Array, cell_px: float) -> Array:
    """Enlarged, with the pairs that are not in use as crosses, so that colour is not the only sign."""
    side = min(int(cell_px), 32)
    down, across = np.indices((side, side))
    blank = np.minimum(abs(down - across), abs(down + across - side + 1)) > side // 10
    image = image.repeat(side, axis=0).repeat(side, axis=1)
    image[np.kron(unused, blank)] = ground
    return image
