"""A small chart: two axes, and marks that become SVG paths in `chart.svg`.

Ink is `currentColor` and shades are opacities, so one drawing serves light, dark, print and a
file of its own.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from starfold.base.arrays import Array, Floats
from starfold.report import text

INK = "currentColor"
GREY = "#999999"
# Okabe and Ito's colours for colour-blind readers, then four of Paul Tol's.
PALETTE = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#999933",
    "#aa4499",
    "#44aa99",
    "#cc6677",
)
BLUE, ORANGE, GREEN, PINK, SKY, RED = PALETTE[:6]

WIDTH = 400
_LETTER_WIDTH = 6.4
_SHADES = 10
_SQUARE = "M1-6h12v12H1z"

Style = dict[str, str | float]


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]] = ()

    @classmethod
    def between(cls, label: str, low: float, high: float, least_step: float = 0) -> "Axis":
        """An axis with a few round ticks."""
        span = high - low
        unit = 10.0 ** math.floor(math.log10(span / 6))
        step = max(least_step, next(unit * n for n in (1, 2, 5, 10) if span / (unit * n) <= 6))
        places = step * np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
        digits = max(4, math.ceil(math.log10(max(abs(low), abs(high)) / step)) + 1)
        ticks = [(place, f"{place:z.{digits}g}") for place in places]
        return cls(label, low, high, ticks if max(len(t) for _, t in ticks) < 8 else ticks[::2])

    @classmethod
    def around(cls, label: str, values: ArrayLike) -> "Axis":
        """An axis that holds every finite value, with a margin."""
        finite = np.ma.masked_invalid(np.asarray(values, dtype=float)).compressed()
        low, high = (finite.min(), finite.max()) if finite.size else (0, 1)
        margin = 0.06 * (high - low) or 0.1 * abs(high) or 1
        return cls.between(label, low - margin, high + margin)

    @classmethod
    def named(cls, label: str, names: Sequence[str], room: float = 0) -> "Axis":
        """Items at 0, 1, 2..., with as many names as fit. `room` adds that share at the end."""
        short = [text.label(name, 12) for name in names]
        fitting = 320 / (1 + room) // (_LETTER_WIDTH * max(map(len, short)) + 8)
        ticks = [*enumerate(short)][:: math.ceil(len(names) / fitting)]
        return cls(label, -0.5, len(names) * (1 + room) - 0.5, ticks)

    def share(self, values: ArrayLike) -> Floats:
        places: Floats = np.array(values, dtype=float, ndmin=1)
        return (places - self.low) / (self.high - self.low)


@dataclass
class Chart:
    """Marks are given in the axes' units. A mark with a `key` enters the legend."""

    alt: str
    x: Axis
    y: Axis
    title: str = ""
    bottom: int = 250  # of the plot; the legend hangs below it
    marks: list[tuple[str, Style]] = field(default_factory=list)
    texts: list[tuple[float, float, str, Style]] = field(default_factory=list)
    legend: list[tuple[str, str, Style]] = field(default_factory=list)

    @property
    def left(self) -> float:
        widest = max((len(name) for _, name in self.y.ticks), default=0)
        return round(28 + _LETTER_WIDTH * widest) if self.y.label or widest else 12

    @property
    def right(self) -> float:
        return WIDTH - 12

    @property
    def top(self) -> float:
        return 26 if self.title else 10

    def across(self, xs: ArrayLike) -> list[float]:
        return list(np.round(self.left + self.x.share(xs) * (self.right - self.left), 1).tolist())

    def down(self, ys: ArrayLike) -> list[float]:
        return list(np.round(self.bottom - self.y.share(ys) * (self.bottom - self.top), 1).tolist())

    def dots(
        self, xs: ArrayLike, ys: ArrayLike, colour: str = BLUE, key: str = "", size: float = 7
    ) -> None:
        style: Style = {"stroke": colour, "stroke-width": size, "stroke-linecap": "round"}
        self._add(self._stamped(xs, ys, "h0"), style, key, "M7 0h0", {"stroke-width": 7})

    def rings(self, xs: ArrayLike, ys: ArrayLike, colour: str = RED, key: str = "") -> None:
        self._strokes(xs, ys, "m-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0", colour, key)

    def crosses(
        self, xs: ArrayLike, ys: ArrayLike, colour: str = GREY, key: str = "", size: float = 6
    ) -> None:
        cross = f"m-{size / 2:g}-{size / 2:g}l{size} {size}m0-{size}l-{size} {size}"
        self._strokes(xs, ys, cross, colour, key)

    def slashes(
        self, xs: ArrayLike, ys: ArrayLike, colour: str = GREY, key: str = "", size: float = 6
    ) -> None:
        self._strokes(xs, ys, f"m-{size / 2:g} {size / 2:g}l{size}-{size}", colour, key)

    def line(
        self,
        xs: ArrayLike,
        ys: ArrayLike,
        colour: str = BLUE,
        key: str = "",
        dash: str = "none",
        width: float = 1.5,
    ) -> None:
        """A line through the points, broken wherever one is undefined."""
        points = zip(self.across(xs), self.down(ys), strict=True)
        joined = " ".join(f"{x:g},{y:g}" if math.isfinite(x + y) else "|" for x, y in points)
        path = "".join(f"M{part.strip()}" for part in joined.split("|") if part.strip())
        style: Style = {"stroke": colour, "stroke-width": width, "stroke-dasharray": dash}
        self._add(path, style, key, "M0 0h14")

    def boxes(
        self,
        xs: tuple[ArrayLike, ArrayLike],
        ys: tuple[ArrayLike, ArrayLike],
        colour: str = BLUE,
        key: str = "",
        opacity: float = 1,
    ) -> None:
        """Rectangles, each from the first of `xs` and of `ys` to the second."""
        sides = np.broadcast_arrays(*map(self.across, xs), *map(self.down, ys))
        corners = np.column_stack(sides).tolist()
        path = "".join(
            f"M{a:g} {c:g}H{b:g}V{d:g}H{a:g}z" for a, b, c, d in corners if a != b and c != d
        )
        # Smoothed edges would show as seams between the cells of a heat map.
        style: Style = {"fill": colour, "fill-opacity": opacity, "shape-rendering": "crispEdges"}
        self._add(path, style, key, _SQUARE)

    def swatch(self, colour: str, key: str, opacity: float) -> None:
        self.legend.append((key, _SQUARE, {"fill": colour, "fill-opacity": opacity}))

    def heat(self, shares: Array, xs: Floats, ys: Floats, colour: str = BLUE) -> None:
        """Shade the cells between the edges `xs` and `ys` by `shares[x, y]`, from 0 to 1."""
        levels = np.rint(shares * _SHADES)
        for level in range(1, _SHADES + 1):
            # Runs of equal cells share one rectangle, which keeps the file small.
            steps = np.diff((levels == level).astype(int), prepend=0, append=0)
            (column, start), (_, end) = np.nonzero(steps == 1), np.nonzero(steps == -1)
            sides = (xs[column], xs[column + 1]), (ys[start], ys[end])
            self.boxes(*sides, colour, opacity=level / _SHADES)

    def write(
        self, x: float, y: float, words: str, anchor: str = "middle", bold: bool = True
    ) -> None:
        style: Style = {"text-anchor": anchor}
        if bold:
            style |= {"font-weight": "bold", "font-size": 14}
        self.texts.append((self.across(x)[0], self.down(y)[0] + 4, words, style))

    def placed_legend(self) -> list[tuple[float, float, str, str, Style]]:
        """The legend's entries at their places, wrapped into lines."""
        x, y = self.left, self._legend_top
        placed = []
        for key, path, style in self.legend:
            width = 30 + _LETTER_WIDTH * len(key)
            if x + width > WIDTH + 10 and x > self.left:
                x, y = self.left, y + 18
            placed.append((round(x, 1), y, key, path, style))
            x += width
        return placed

    @property
    def height(self) -> float:
        return max((y + 10 for _, y, *_ in self.placed_legend()), default=self._legend_top - 12)

    @property
    def _legend_top(self) -> float:
        return self.bottom + (54 if self.x.label else 20)

    def _stamped(self, xs: ArrayLike, ys: ArrayLike, shape: str) -> str:
        points = zip(self.across(xs), self.down(ys), strict=True)
        return "".join(f"M{x:g} {y:g}{shape}" for x, y in points if math.isfinite(x + y))

    def _strokes(self, xs: ArrayLike, ys: ArrayLike, shape: str, colour: str, key: str) -> None:
        style: Style = {"stroke": colour, "stroke-width": 1.6}
        self._add(self._stamped(xs, ys, shape), style, key, f"M7 0{shape}")

    def _add(
        self, path: str, style: Style, key: str, symbol: str, symbol_style: Style | None = None
    ) -> None:
        if path:
            self.marks.append((path, style))
            if key:
                self.legend.append((text.label(key), symbol, style | (symbol_style or {})))


@dataclass(frozen=True)
class Figure:
    """What the `figure` macro shows: charts side by side under one caption."""

    name: str  # also names the saved file
    title: str
    caption: str
    charts: Sequence[Chart]
