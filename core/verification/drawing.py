"""A plot as SVG, in the subset that both browsers and Qt draw."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, SubElement, tostring

from scenewright.core.verification.report import Check, Plot, Series

WIDTH, HEIGHT = 480, 290
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, WIDTH - 14, 10, HEIGHT - 42
_LEGEND_COLUMNS, _LEGEND_ROW = 4, 16
_DASHES = ("none", "6,3", "2,2", "8,3,2,3")


@dataclass(frozen=True)
class Palette:
    text: str
    muted: str
    line: str
    bad: str
    series: Sequence[str]


@dataclass
class Drawing:
    """`marks` says where each photo's dot is."""

    plot: Plot
    palette: Palette
    check: Check | None = None
    highlighted: frozenset[str] = frozenset()
    marks: dict[str, tuple[float, float]] = field(default_factory=dict)

    def svg(self) -> str:
        self._root = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {WIDTH} {HEIGHT}", role="img")
        self._root.attrib |= {"font-size": "11.5", "font-family": "sans-serif", "aria-label": _clean(self.plot.title)}
        labelled = [each for each in self.plot.series if each.label]
        self._top = _TOP + _LEGEND_ROW * math.ceil(len(labelled) / _LEGEND_COLUMNS)
        self._fit()
        self._axes()
        for each in (each for each in self.plot.series if each.x):
            self._series(each, labelled.index(each) if each.label else 0)
        for index, each in enumerate(labelled):
            self._legend(each, index, min(len(labelled), _LEGEND_COLUMNS))
        if self.check:
            self._limit(self.check)
        return tostring(self._root, "unicode")

    def _fit(self) -> None:
        xs, ys = ([value for each in self.plot.series for value in getattr(each, axis)] or [0] for axis in "xy")
        spans: list[tuple[float, float]]
        if self.plot.shape == "sensor":
            spans = [(0, min(xs) + max(xs)), (0, min(ys) + max(ys))]
        elif self.plot.shape == "map":
            spans = [_padded(min(each), max(each), 0.08) for each in (xs, ys)]
        else:
            # A limit far above the data would flatten them.
            limit = [self.check.limit] if self.check and self.check.limit < 12 * max(ys) else []
            low, high = _padded(min(0, *ys), max(0, *ys, *limit), 0.08)
            bars = self.plot.series[0].kind == "bars"
            spans = [
                _padded(min(xs), max(xs), 0.6 / (len(xs) - 1) if bars else 0.02),
                (low if min(ys) < 0 else 0, high),
            ]
        self._box: list[float] = [_LEFT, self._top, _RIGHT, _BOTTOM]
        sizes = (_RIGHT - _LEFT, _BOTTOM - self._top)
        scale = min(size / (high - low) for size, (low, high) in zip(sizes, spans, strict=True))
        if self.plot.shape == "map":
            spans = [
                (sum(s) / 2 - n / scale / 2, sum(s) / 2 + n / scale / 2) for s, n in zip(spans, sizes, strict=True)
            ]
        elif self.plot.shape == "sensor":
            margin = (sizes[0] - spans[0][1] * scale) / 2
            self._box = [_LEFT + margin, _BOTTOM - spans[1][1] * scale, _RIGHT - margin, _BOTTOM]
        self._spans = spans

    def _at(self, x: float, y: float) -> tuple[float, float]:
        (left, top, right, bottom), ((x0, x1), (y0, y1)) = self._box, self._spans
        down = (y - y0) / (y1 - y0) if self.plot.shape == "sensor" else (y1 - y) / (y1 - y0)
        return round(left + (x - x0) / (x1 - x0) * (right - left), 1), round(top + down * (bottom - top), 1)

    def _add(self, tag: str, text: str = "", parent: Element | None = None, **attributes: object) -> Element:
        named: Mapping[str, str] = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
        element = SubElement(self._root if parent is None else parent, tag, dict(named))
        element.text = _clean(text)
        return element

    def _axes(self) -> None:
        (left, top, right, bottom), grid, muted = self._box, "", self.palette.muted
        for tick in _ticks(*self._spans[0], 7):
            x = self._at(tick, 0)[0]
            grid += f"M{x} {top}V{bottom}" * (self.plot.shape == "map")
            self._add("text", f"{tick:,.6g}", x=x, y=bottom + 16, text_anchor="middle", fill=muted)
        for tick in _ticks(*self._spans[1], 6):
            y = self._at(0, tick)[1]
            grid += f"M{left} {y}H{right}" * (self.plot.shape != "sensor")
            self._add("text", f"{tick:,.6g}", x=left - 6, y=y + 4, text_anchor="end", fill=muted)
        outline = f"M{left} {top}H{right}V{bottom}H{left}Z"
        self._add("path", d=grid + outline, stroke=self.palette.line, stroke_width=0.7, fill="none")
        self._add("text", self.plot.x_label, x=(left + right) / 2, y=HEIGHT - 7, text_anchor="middle", fill=muted)
        turned = f"translate({left - 46} {(top + bottom) / 2}) rotate(-90)"
        self._add("text", self.plot.y_label, transform=turned, text_anchor="middle", fill=muted)

    def _series(self, series: Series, style: int) -> None:
        colour, places = self._colour(style), list(map(self._at, series.x, series.y))
        match series.kind:
            case "specks":
                path = "".join(f"M{x:.0f} {y:.0f}h1" for x, y in places)
                self._add("path", d=path, stroke=self.palette.muted, stroke_opacity=0.6)
            case "line":
                self._line(places, style)
            case "arrows":
                ends = (
                    self._at(x + u, y + v) for x, y, u, v in zip(series.x, series.y, series.u, series.v, strict=True)
                )
                path = "".join(f"M{x} {y}L{a} {b}" for (x, y), (a, b) in zip(places, ends, strict=True))
                on_sensor = self.plot.shape == "sensor"
                self._add("path", d=path, stroke=self.palette.text if on_sensor else colour)
                if on_sensor:
                    roots = "".join(f"M{x} {y}h.01" for x, y in places)
                    self._add("path", d=roots, stroke=self.palette.text, stroke_width=2.2, stroke_linecap="round")
            case "bars":
                half, floor = 0.44 * (places[1][0] - places[0][0]), self._box[3]
                path = "".join(f"M{x - half:.1f} {floor}V{y}h{2 * half:.1f}V{floor}Z" for x, y in places)
                self._add("path", d=path, fill=colour)
            case "cells":
                a, b = places[0][0] - self._box[0], places[0][1] - self._box[1]
                for (x, y), shade in zip(places, series.u, strict=True):
                    cell = f"M{x - a:.1f} {y - b:.1f}h{2 * a:.1f}v{2 * b:.1f}h{-2 * a:.1f}Z"
                    self._add("path", d=cell, fill=colour, fill_opacity=f"{0.55 * shade:.2f}")
            case "dots":
                self._dots(series, places, style)

    def _dots(self, series: Series, places: list[tuple[float, float]], style: int) -> None:
        size = 3 if len(places) < 100 else 2
        for place, value, photo in zip(places, series.y, series.photos or [""] * len(places), strict=True):
            dot = self._dot(place, size, style)
            if photo:
                self.marks[photo] = place
                self._add("title", f"{photo}: {value:.3g}" if self.plot.shape == "chart" else photo, dot)
            if photo in self.highlighted:
                self._add(
                    "circle", cx=place[0], cy=place[1], r=6.5, fill="none", stroke=self.palette.bad, stroke_width=1.5
                )

    def _dot(self, place: tuple[float, float], size: float, style: int) -> Element:
        """Series differ in shape as well as colour."""
        (x, y), r = place, size + 0.6
        if not (shape := style % 4):
            return self._add("circle", cx=x, cy=y, r=size, fill=self._colour(style))
        outlines = (f"m0 -{r}l{r} {2 * r}h-{2 * r}z", f"m-{size} -{size}h{2 * size}v{2 * size}h-{2 * size}z")
        outline = (*outlines, f"m0 -{r}l{r} {r}l-{r} {r}l-{r} -{r}z")[shape - 1]
        return self._add("path", d=f"M{x} {y}{outline}", fill=self._colour(style))

    def _line(self, places: list[tuple[float, float]], style: int) -> None:
        points, dashes = " ".join(f"{x},{y}" for x, y in places), _DASHES[style % len(_DASHES)]
        self._add(
            "polyline",
            points=points,
            fill="none",
            stroke=self._colour(style),
            stroke_width=1.8,
            stroke_dasharray=dashes,
        )

    def _legend(self, series: Series, index: int, columns: int) -> None:
        x, y = _LEFT + index % columns * (_RIGHT - _LEFT) // columns, _TOP + index // columns * _LEGEND_ROW + 2
        if series.kind == "line":
            self._line([(x, y), (x + 20, y)], index)
        else:
            self._dot((x + 14, y), 3, index)
        room = 48 // columns
        text = series.label if len(series.label) <= room else "…" + series.label[-room + 1 :]
        self._add("text", text, x=x + 25, y=y + 4, fill=self.palette.text)

    def _limit(self, check: Check) -> None:
        """The page moves it when the limit is edited."""
        top, zero = self._box[1], self._at(0, 0)[1]
        per_unit, y = (zero - top) / self._spans[1][1], self._at(0, check.limit)[1]
        group = self._add("g", data_limit=check.key, data_zero=zero, data_top=top, data_per_unit=per_unit)
        group.attrib |= {"transform": f"translate(0 {y})", "visibility": "visible" if y >= top else "hidden"}
        self._add("path", parent=group, d=f"M{_LEFT} 0H{_RIGHT}", stroke=self.palette.bad, stroke_dasharray="5,4")
        self._add("text", "limit", group, x=_RIGHT - 4, y=-4, text_anchor="end", fill=self.palette.bad)

    def _colour(self, style: int) -> str:
        return self.palette.series[style % len(self.palette.series)]


def _clean(text: str) -> str:
    """XML has no way to hold control characters."""
    return "".join(char if char.isprintable() else "?" for char in text)


def _padded(low: float, high: float, share: float) -> tuple[float, float]:
    margin = share * (high - low) if high - low > 1e-9 else 0.5
    return low - margin, high + margin


def _ticks(low: float, high: float, most: int) -> list[float]:
    power = 10 ** math.floor(math.log10((high - low) / most))
    step = next(power * each for each in (1, 2, 5, 10) if (high - low) / (power * each) <= most)
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
