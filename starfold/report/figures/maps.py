"""The map of the rows, by group and by support."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from starfold.base.arrays import NOISE, Floats, Ints
from starfold.base.errors import InputError
from starfold.catalogue.metrics import lookup
from starfold.record.schema import Run
from starfold.report import text
from starfold.report.colours import GREY, RAMP
from starfold.report.drawing import PLAIN, key, paper
from starfold.report.levels import Node, level_or_default, levels_of
from starfold.report.points import Points, name_places, points_of

MOST_IN_LEGEND = 24
MOST_NAMED = 100
MOST_NAMED_ON_PAGE = 40
_MOST_AS_VECTORS = 5_000


def groups(run: Run, ax: Axes, level: int | None = None, on_page: bool = False) -> None:
    """On a page, the table of groups is the legend."""
    points, levels = points_of(run), levels_of(run.record)
    level = level_or_default(run.record, level)
    if level not in points.labels:
        raise InputError(f"a slim record holds only the map of level {run.record.level}")
    labels, nodes = points.labels[level], levels[level]
    found = text.counted(len(nodes), "group")
    found = "No supported groups" if run.record.verdict == "not_supported" else found
    _frame(ax, points, f"{found} in {run.record.table.name}", on_page)
    _dots(ax, points, labels == NOISE, GREY, on_page, 0.7)
    for node in sorted(nodes, key=lambda node: -node.size):  # or a field would bury its cluster
        _dots(ax, points, labels == node.group, node.colour, on_page)
    _name_groups(ax, nodes, points.places, labels, MOST_NAMED_ON_PAGE if on_page else MOST_NAMED)
    if on_page:
        return
    names = text.labels([node.tag for node in nodes], 30)
    for node, name in zip(nodes[:MOST_IN_LEGEND], names, strict=False):
        status = f", {node.status}" if node.status else ""
        _swatch(ax, node.colour, f"{name} (n = {node.size:,}{status})")
    if nodes[MOST_IN_LEGEND:]:
        _swatch(ax, "none", f"and {len(nodes) - MOST_IN_LEGEND} more")
    if (labels == NOISE).any():
        _swatch(ax, GREY, "in no group")
    key(ax, beside="Group")


def support(run: Run, ax: Axes, on_page: bool = False) -> None:
    points = points_of(run)
    assert points.support is not None
    _frame(ax, points, "How firmly each row stays with its group", on_page)
    noise = points.labels[run.record.level] == NOISE
    _dots(ax, points, noise, GREY, on_page, 0.7)
    metric = lookup("refits.own_support")
    values, which = np.unique(np.floor(points.support * 1000 + 1e-3) / 1000, return_inverse=True)
    bands = np.array([str(metric.band(value)) for value in values.tolist()])[which]
    for band, colour in zip(metric.bands, (RAMP[-1], RAMP[2], RAMP[0]), strict=True):
        _dots(ax, points, ~noise & (bands == band.name), colour, on_page)
        _swatch(ax, colour, f"{band.name} ({band.rule})")
    if noise.any():
        _swatch(ax, GREY, "in no group")
    key(ax, columns=2)


def _frame(ax: Axes, points: Points, title: str, on_page: bool) -> None:
    low, high = points.places.min(axis=1), points.places.max(axis=1)
    margin = np.where(high > low, 0.06 * (high - low), 1)
    (left, bottom), (right, top) = low - margin, high + margin
    ax.set(xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[])
    if on_page:
        ax.set_axis_off()
        return
    drawn = f" ({points.places.shape[1]:,} of {points.of_rows:,} rows)" if points.sampled else ""
    ax.set_title(text.label(title, 52) + drawn, **PLAIN)
    ax.set(xlabel="Map x (no units)", ylabel="Map y (no units)")


def _dots(
    ax: Axes, points: Points, which: np.ndarray, colour: str, on_page: bool, scale: float = 1
) -> None:
    """As a line's markers, which draw many times faster than a scatter's."""
    size = 2.6 if points.rows is None else np.clip(26 / len(points.rows) ** 0.3, 1.1, 4.5)
    dots = Line2D(
        *points.places[:, which],
        linestyle="",
        marker="o",
        markersize=scale * size,
        markeredgewidth=0,
        color=colour,
        rasterized=on_page or len(which) > _MOST_AS_VECTORS,
    )
    ax.add_artist(dots)


def _name_groups(ax: Axes, nodes: list[Node], places: Floats, labels: Ints, most: int) -> None:
    short = text.labels([node.tag for node in nodes], 18)
    largest = sorted(nodes, key=lambda node: -node.size)[:most]
    names = {node.group: short[node.group] for node in largest}
    size = 8 if len(nodes) <= 30 else 6.5
    pixels = ax.transData.transform(places.T).T
    style = {"ha": "center", "va": "center", "size": size, "in_layout": False, **PLAIN}
    for group, *place in name_places(pixels, labels, names, size * ax.figure.dpi / 72):
        box = {"boxstyle": "round,pad=0.18", "fc": paper(), "ec": nodes[group].colour, "alpha": 0.8}
        x, y = ax.transData.inverted().transform(place)
        ax.text(x, y, names[group], bbox=box, **style)


def _swatch(ax: Axes, colour: str, name: str) -> None:
    """An entry for the key, larger than the map's own dots."""
    ax.add_artist(Line2D([], [], linestyle="", marker="o", ms=6, mew=0, color=colour, label=name))
