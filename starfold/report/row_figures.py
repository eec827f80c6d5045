"""Figures of the rows themselves, drawn from a run's binned arrays."""

from collections.abc import Mapping

import numpy as np

from starfold.base.arrays import NOISE, Array, Floats
from starfold.catalogue.calibration import FAMILIES
from starfold.catalogue.metrics import lookup
from starfold.record.figure_data import MAP_CELLS
from starfold.report.chart import BLUE, GREY, INK, ORANGE, PALETTE, RED, Axis, Chart, Figure
from starfold.report.text import counted, label

Arrays = Mapping[str, Array]

MOST_NUMBERED = 30
_MAP_AXIS = Axis("", -0.04 * MAP_CELLS, 1.07 * MAP_CELLS)
_MARGIN = 0.2  # the room for a column's own histogram, as a share of the joint one


def group_colour(group: int) -> str:
    return PALETTE[group % len(PALETTE)]


def map_of_groups(arrays: Arrays) -> Figure:
    cells, groups, rows = (arrays[f"figure.map.{name}"] for name in ("cell", "group", "rows"))
    count = int(groups.max()) + 1
    alt = f"A two-dimensional map of the rows, showing {counted(count, 'group')} by colour."
    chart, shown = _map_with_noise(arrays, alt)
    for index, colour in enumerate(PALETTE):
        xs, ys = cells[shown & (groups % len(PALETTE) == index)].T
        chart.dots(xs, ys, colour, size=3.6)
    for group in range(min(count, MOST_NUMBERED)):
        places, weights = cells[groups == group], rows[groups == group]
        centre = np.average(places, axis=0, weights=weights)
        x, y = places[np.square(places - centre).sum(axis=1).argmin()]
        chart.write(x, y + 0.045 * MAP_CELLS, str(group))
    numbered = f" The {MOST_NUMBERED} largest groups are numbered." if count > MOST_NUMBERED else ""
    caption = (
        "Rows that lie close here are alike. The map is for the eye only: the sizes of its "
        f"islands and the distances between them mean little.{numbered}"
    )
    return Figure("map-groups", "The map, by group", caption, [chart])


def map_of_support(arrays: Arrays) -> Figure:
    cells, support = arrays["figure.map.cell"], arrays["figure.map.support"]
    alt = "A map of the rows, with each place marked by the own support of its rows."
    chart, shown = _map_with_noise(arrays, alt)
    metric = lookup("refits.own_support")
    values, which = np.unique(support, return_inverse=True)
    names = np.array([str(metric.band(value)) for value in values.tolist()])[which]
    marks = ((chart.dots, BLUE), (chart.slashes, ORANGE), (chart.crosses, RED))
    for band, (draw, colour) in zip(metric.bands, marks, strict=True):
        xs, ys = cells[shown & (names == band.name)].T
        draw(xs, ys, colour, f"{band.name} ({band.rule})", size=4)
    caption = (
        "Own support is how firmly the refits keep a row with its group. Low support along a "
        "border is usual; low support across a whole group means that it merges or dissolves."
    )
    return Figure("map-support", "The map, by support", caption, [chart])


def _map_with_noise(arrays: Arrays, alt: str) -> tuple[Chart, Array]:
    """The chart, and which entries are still to be drawn: a cell shows its commonest group."""
    cells, noise = arrays["figure.map.cell"], arrays["figure.map.group"] == NOISE
    order = np.argsort(-arrays["figure.map.rows"], kind="stable")
    first = np.unique(np.ravel_multi_index(cells[order].T, (MAP_CELLS,) * 2), return_index=True)[1]
    commonest = np.isin(np.arange(len(cells)), order[first])
    chart = Chart(alt, _MAP_AXIS, _MAP_AXIS, bottom=320)
    xs, ys = cells[commonest & noise].T
    chart.dots(xs, ys, GREY, "noise", size=2.5)
    return chart, commonest & ~noise


def table_and_copies(arrays: Arrays) -> Figure:
    columns = [label(name) for name in arrays["figure.copies.columns"].tolist()]
    names = arrays["figure.copies.names"].tolist()
    counts = arrays["figure.copies.counts"]
    shares = counts / np.maximum(counts.sum(axis=(1, 2), keepdims=True), 1)
    (left, right), (bottom, top) = arrays["figure.copies.limits"].tolist()
    xs, ys = (
        np.linspace(left, right, counts.shape[1] + 1),
        np.linspace(bottom, top, counts.shape[2] + 1),
    )
    x, y = map(_with_margin, columns, (xs, ys))
    across, up = (_heights(shares.sum(axis=2), ys), _heights(shares.sum(axis=1), xs))
    # A few crowded cells must not leave the rest blank.
    darkest = np.quantile(shares[shares > 0], 0.97)
    charts = []
    for index, name in enumerate(names):
        title = f"Copy: {name}" if index else "The table"
        alt = f"{title}: the density of rows over {columns[0]} and {columns[1]}, with histograms."
        chart = Chart(alt, x, y, title, bottom=320)
        chart.heat(np.sqrt(np.minimum(shares[index] / darkest, 1)), xs, ys)
        chart.boxes((xs[:-1], xs[1:]), (ys[-1], across[index]), GREY, opacity=0.7)
        chart.boxes((xs[-1], up[index]), (ys[:-1], ys[1:]), GREY, opacity=0.7)
        charts.append(chart)
    kept = " ".join(f"`{name}` keeps {FAMILIES[name].keeps}." for name in names[1:])
    caption = (
        "Two columns that tell the groups apart, each with its own histogram in grey. "
        f"What the table shows and a copy lacks is what a test against that copy can see. {kept}"
    )
    return Figure("copies", "The table beside its copies", caption, charts)


def _with_margin(name: str, edges: Floats) -> Axis:
    axis = Axis.between(name, edges[0], edges[-1])
    return Axis(name, axis.low, axis.high + _MARGIN * (axis.high - axis.low), axis.ticks)


def _heights(histograms: Floats, edges: Floats) -> Floats:
    """Where bars end that stand on the last edge. All panels share one scale."""
    return np.asarray(edges[-1] + 0.9 * _MARGIN * np.ptp(edges) * histograms / histograms.max())


def association_histogram(arrays: Arrays) -> Figure | None:
    pairs = arrays["figure.association.pairs"]
    if not pairs.any():
        return None
    shares = 100 * pairs / np.maximum(pairs.sum(axis=1, keepdims=True), 1)
    edges = np.linspace(0, 1, pairs.shape[1] + 1)
    middles = (edges[:-1] + edges[1:]) / 2
    alt = "Histograms of co-association, for pairs within a group and pairs between groups."
    x = Axis.between("co-association of a pair of rows", 0, 1)
    chart = Chart(alt, x, Axis.between("% of such pairs", 0, 1.08 * shares.max()), bottom=286)
    chart.boxes((middles, edges[1:]), (0, shares[0]), BLUE, "same group")
    chart.boxes((edges[:-1], middles), (0, shares[1]), ORANGE, "different groups")
    caption = (
        "How often the refits put two rows together, over a sample of rows. Firm groups give one "
        "spike at each end. Bars in the middle are pairs on which the refits are divided."
    )
    return Figure("association", "Co-association", caption, [chart])


def heat_map(arrays: Arrays) -> Figure | None:
    groups = arrays["figure.association.group"]
    if groups.max() == NOISE:
        return None
    cells = len(groups)
    starts = np.flatnonzero(np.diff(groups, prepend=NOISE - 1))
    ends = np.append(starts[1:], cells)
    wide = [(a, b) for a, b in zip(starts, ends, strict=True) if b - a > cells / 28]
    ticks = [((a + b) / 2, "n" if groups[a] == NOISE else str(groups[a])) for a, b in wide]
    alt = "A heat map of co-association, with rows and columns ordered by group."
    x, y = Axis("group (n: noise)", 0, cells, ticks), Axis("group", cells, 0, ticks)
    chart = Chart(alt, x, y, bottom=286)
    edges = np.arange(cells + 1.0)
    chart.heat(arrays["figure.association.percent"] / 100, edges, edges)
    for a, b in wide:
        chart.line([a, b, b, a, a], [a, a, b, b, a], INK, width=0.6)
    for share, key in ((1, "always together"), (0.5, "half the time"), (0.1, "seldom")):
        chart.swatch(BLUE, key, share)
    caption = (
        "Each solid square on the diagonal is a group that holds together. Colour off the "
        "diagonal marks groups that some refits merge; a chequered square, a group that they split."
    )
    return Figure("heat-map", "Which groups merge or split", caption, [chart])
