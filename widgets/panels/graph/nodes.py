"""Photos as dots and pairs as lines."""

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from scenewright.core.arrays import Array
from scenewright.widgets.common.pictures import to_qimage
from scenewright.widgets.common.theme import colour
from scenewright.widgets.common.zooming import Framing, dashed, nearest, points_of, thinned
from scenewright.widgets.panels.graph.canvas import GraphCanvas, Picture, group_colours, rgb
from scenewright.widgets.panels.graph.look import STROKES, Link, Look, Stroke

_MAX_LINES, _MAX_SMOOTH_LINES, _MAX_DISCS, _MAX_NAMED = 6000, 2500, 2500, 40
_MAX_INK, _SHORT_PX, _FEW_LINES = 0.4, 30, 400
_FRACTION_BITS = 3


class NodeView(GraphCanvas):
    def __init__(self) -> None:
        super().__init__()
        self.places = np.zeros((0, 2))
        self.neighbours = np.zeros(0, np.int64)
        """Those of the selected photo."""

    def reveal(self, photo: int) -> None:
        if not self.framing.box.contains(QPointF(*self.framing.to_screen(self.places[photo]))):
            self.framing.centre = self.places[photo]
            self.redraw()

    def render_picture(self, look: Look, framing: Framing, size: Array, ratio: float) -> Picture:
        # A new project's places may have arrived since this was asked for; its picture is then dropped.
        pixels = framing.to_screen(np.resize(self.places, (len(look.group_of), 2)))
        outside = np.packbits(np.hstack([pixels < 0, pixels > size]), axis=1)[:, 0]
        among = None
        if outside.any():
            ends = outside.take(look.pairs)
            among = (ends[:, 0] & ends[:, 1]) == 0
        strokes, ground = _legible(look.strokes(_MAX_LINES, among), pixels, look.pairs, size), rgb(colour("base"))
        rows = np.concatenate([np.zeros(0, np.int64), *(rows for _, _, rows in strokes)])
        width, height = np.ceil(size * ratio).astype(int)
        image = cv2.rectangle(np.empty((height, width, 3), np.uint8), (0, 0), (width, height), ground.tolist(), -1)
        smooth = cv2.LINE_AA if len(rows) <= _MAX_SMOOTH_LINES else cv2.LINE_8
        for link, tint, batch in strokes:
            _, tone, thickness, dashes = STROKES[link]
            lines = pixels[look.pairs[batch]] * ratio
            lines = (dashed(lines, 30 if len(batch) < _FEW_LINES else 9) if dashes else lines).clip(-1e7, 1e7) * (
                1 << _FRACTION_BITS
            )
            strength = 0.5 if link in (Link.IN_USE, Link.RULED_OUT) else 0.85
            ink = (ground + strength * (rgb(tint or colour(tone)) - ground)).tolist()
            thickness = round(ratio * (thickness if len(batch) < 40 else 1))
            cv2.polylines(image, lines.astype(np.int32), False, ink, thickness, smooth, _FRACTION_BITS)
        _draw_photos(image, look, np.flatnonzero(outside == 0), pixels * ratio, ratio)
        total = int(np.count_nonzero(look.links if among is None else look.links * among))
        caption = f"{len(rows):,} of the {total:,} pairs in view; zoom or filter for the rest" * (len(rows) < total)
        corners = framing.to_picture(np.array([(0, 0), (width, height)]) / ratio)
        return Picture(look, to_qimage(image), corners, sorted({link for link, _, _ in strokes}), rows, caption)

    def under(self, at: Array) -> tuple[int, ...]:
        assert self.picture
        pixels = self.framing.to_screen(self.places)
        if (photo := nearest(pixels, at, 8)) is not None:
            return (photo,)
        pairs = self.picture.look.pairs[self.picture.rows]
        start, along = pixels[pairs[:, 0]], pixels[pairs[:, 1]] - pixels[pairs[:, 0]]
        share = (((at - start) * along).sum(axis=1) / (np.square(along).sum(axis=1) + 1e-9)).clip(0, 1)
        line = nearest(start + share[:, None] * along, at, 5)
        return () if line is None else tuple(pairs[line].tolist())

    def paint_over(self, painter: QPainter) -> None:
        pixels, chosen = self.framing.to_screen(self.places), list(self.pair or ())
        if self.photo is not None:
            painter.setPen(QPen(colour("accent"), 1))
            others = pixels[thinned(self.neighbours, 300)]
            painter.drawLines(points_of(np.hstack([others, np.broadcast_to(pixels[self.photo], others.shape)])))
            chosen.append(self.photo)
        painter.setPen(QPen(colour("text"), 2.5))
        painter.drawLines(points_of(pixels[list(self.pair or ())]))
        for at in points_of(pixels[chosen]):
            painter.drawEllipse(at, 8, 8)
        seen = np.flatnonzero((np.abs(pixels - self.rect().center().toTuple()) * 2 < self.size().toTuple()).all(axis=1))
        taken: list[QRectF] = []
        for photo in dict.fromkeys([*chosen, *(seen.tolist() if len(seen) <= _MAX_NAMED else [])]):
            words = self.names[photo].rpartition("/")[2]
            box = QRectF(QPointF(*pixels[photo]), painter.fontMetrics().size(0, words).toSizeF())
            box.translate(11 if self.places[photo, 0] >= 0.5 else -11 - box.width(), -box.height() / 2)
            if not any(box.intersects(other) for other in taken):
                taken.append(box)
                painter.setPen(colour("text" if photo in chosen else "muted"))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, words)


def _legible(strokes: list[Stroke], pixels: Array, pairs: Array, size: Array) -> list[Stroke]:
    """With the long lines of each kind thinned, where together they would blot out the view."""
    lengths = [np.hypot(*np.diff(pixels[pairs[rows]], axis=1)[:, 0].T).clip(0, size.min()) for _, _, rows in strokes]
    ink = np.bincount([link for link, _, _ in strokes], [each.sum() for each in lengths]) if strokes else np.zeros(0)
    strides = 1 + (ink / (_MAX_INK * size.min() ** 2)).astype(int)
    return [
        (link, tint, rows[(length < _SHORT_PX) | (np.arange(len(rows)) % strides[link] == 0)])
        for (link, tint, rows), length in zip(strokes, lengths, strict=True)
    ]


def _draw_photos(image: Array, look: Look, photos: Array, pixels: Array, ratio: float) -> None:
    colours, ground = group_colours(look)[photos], rgb(colour("base"))
    if look.found is not None:
        colours = np.where(look.found[photos, None], colours, 0.25 * colours + 0.75 * ground)
    if len(photos) > _MAX_DISCS:
        x, y = pixels[photos].astype(int).clip(1, np.array(image.shape[1::-1]) - 2).T
        for down, right in np.ndindex(3, 3):
            image[y + down - 1, x + right - 1] = colours
        return
    radius = round(ratio * (5 if len(photos) < 150 else 3) * (1 << _FRACTION_BITS))
    centres = (pixels[photos] * (1 << _FRACTION_BITS)).astype(int).tolist()
    for centre, ink, hollow in zip(centres, colours.tolist(), look.hollow[photos], strict=True):
        cv2.circle(image, centre, radius, ink, -1, cv2.LINE_AA, _FRACTION_BITS)
        if hollow:
            cv2.circle(image, centre, radius * 3 // 5, ground.tolist(), -1, cv2.LINE_AA, _FRACTION_BITS)
