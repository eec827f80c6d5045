"""Figures of the evidence: the search, the test against copies, and the refits."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, PowerNorm, to_rgba
from matplotlib.patches import StepPatch
from matplotlib.ticker import MaxNLocator

from starfold.base.arrays import NOISE
from starfold.base.errors import InputError
from starfold.catalogue.calibration import FAMILIES
from starfold.catalogue.metrics import lookup
from starfold.record.schema import Run
from starfold.report import text
from starfold.report.colours import BLUE, GREY, ORANGE, RED
from starfold.report.drawing import PLAIN, Style, ink, key, name_ticks
from starfold.report.levels import levels_of

# From clear to blue, so that it shades any paper.
_SHADES = LinearSegmentedColormap.from_list("starfold", [to_rgba(BLUE, 0), to_rgba(BLUE, 1)])
_MARGIN = 0.2  # the room for a column's own histogram, as a share of the joint one


def trials(run: Run, ax: Axes) -> None:
    """Without copies there is no gap, and the trials are shown in their order."""
    search = run.record.search
    assert search
    done = [trial for trial in search.trials if trial.state != "failed"]
    chosen = {candidate.trial for candidate in search.candidates if candidate.chosen}
    scores = np.array([trial.score for trial in done])
    ax.set(title="The search", ylabel="Score on the table", ylim=(-0.04, 1.04), yticks=(0, 0.5, 1))
    if any(trial.copy_score is not None for trial in done):
        xs = np.array([trial.copy_score for trial in done], dtype=float)
        ax.set(xlabel="Score on a copy without groups", xlim=(-0.04, 1.04), xticks=(0, 0.5, 1))
        ax.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1)
    else:
        xs = np.array([trial.number for trial in done])
        ax.set_xlabel("Trial")
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    pruned = np.array([trial.state == "pruned" for trial in done], dtype=bool)
    picked = np.array([trial.number in chosen for trial in done], dtype=bool)
    marks: tuple[tuple[np.ndarray, str, Style], ...] = (
        (~pruned, "o", {"color": BLUE, "ms": 4, "label": "trial"}),
        (pruned, "x", {"color": GREY, "ms": 4, "label": "stopped early"}),
        (picked, "o", {"color": RED, "ms": 10, "mfc": "none", "mew": 1.5, "label": "chosen"}),
    )
    for which, marker, style in marks:
        if which.any():
            ax.plot(xs[which], scores[which], marker, **style)
    key(ax)


def calibration(run: Run, ax: Axes) -> None:
    tests = [test for test in run.record.calibration if test.copy_statistics]
    for row, test in enumerate(tests):
        copies, first = test.copy_statistics, row == 0
        heights = row + 0.3 * (np.arange(len(copies)) * 0.618 % 1 - 0.5)
        ax.plot(copies, heights, "o", color=BLUE, ms=4, alpha=0.7, mew=0, label=first * "a copy")
        ax.plot(test.statistic, row, "D", color=RED, ms=7, label=first * "the table")
        words = f"Against {FAMILIES[test.family].title}: p = {text.p_value(test.p)}"
        ax.text(0.02, row - 0.3, words, transform=ax.get_yaxis_transform())
    ax.set(title="The table against its copies", xlabel="Structure found (the test's statistic)")
    ax.set(ylim=(len(tests) - 0.6, -0.6), yticks=[])
    ax.spines["left"].set_visible(False)
    ax.locator_params("x", nbins=4)
    key(ax)


def copies(run: Run, ax: Axes, family: str = "table") -> None:
    """The density over two columns, of the table or of one family's copy. All share one scale."""
    names = run.arrays["figure.copies.names"].tolist()
    if family not in names:
        raise InputError(f"this run holds no copy named {family!r}; it has {', '.join(names)}")
    counts, index = run.arrays["figure.copies.counts"], names.index(family)
    shares = 100 * counts / np.maximum(counts.sum(axis=(1, 2), keepdims=True), 1)
    (left, right), (bottom, top) = run.arrays["figure.copies.limits"].tolist()
    # A few crowded cells must not leave the rest blank.
    darkest = float(f"{np.quantile(shares[shares > 0], 0.97):.2g}")
    image = ax.imshow(
        shares[index].T,
        _SHADES,
        PowerNorm(0.5, 0, darkest),
        aspect="auto",
        interpolation="none",
        origin="lower",
        extent=(left, right, bottom, top),
    )
    for across, span, (start, end), orientation in (
        (2, (left, right), (bottom, top), "vertical"),
        (1, (bottom, top), (left, right), "horizontal"),
    ):
        sums = shares.sum(axis=across)
        heights = end + 0.9 * _MARGIN * (end - start) * sums[index] / sums.max()
        edges = np.linspace(*span, len(heights) + 1)
        style: Style = {"color": GREY, "alpha": 0.6, "linewidth": 0, "orientation": orientation}
        ax.add_artist(StepPatch(heights, edges, baseline=end, **style))  # `stairs` is slower
    ax.set_xlim(left, right + _MARGIN * (right - left))
    ax.set_ylim(bottom, top + _MARGIN * (top - bottom))
    ax.locator_params(nbins=3)
    x_name, y_name = text.labels(run.arrays["figure.copies.columns"].tolist(), 32)
    ax.set_xlabel(x_name, **PLAIN)
    ax.set_ylabel(y_name, **PLAIN)
    ax.set_title(FAMILIES[family].title.capitalize() if index else "The table")
    colour_bar(ax, image, "% of rows in a cell", {0: "0", darkest: f"{darkest:g}+"})


def recurrence(run: Run, ax: Axes) -> None:
    groups, nodes = run.record.groups, levels_of(run.record)[run.record.level]
    places, few = np.arange(len(groups)), len(groups) <= 30
    lows, highs = np.array([group.recurrence_band for group in groups], dtype=float).T
    span: Style = {"color": BLUE, "alpha": 0.35, "linewidth": 5 if few else 1.5}
    ax.vlines(
        places, lows, highs, rasterized=len(groups) > 400, label="5th to 95th percentile", **span
    )
    means = np.array([group.recurrence for group in groups], dtype=float)
    ax.plot(places, means, "o", color=BLUE, ms=5 if few else 2, label="mean")
    beside, lines = ax.get_yaxis_transform(), []
    for band in lookup("refits.recurrence_mean").bands:
        marks = dict(clause.split() for clause in band.rule.split(" and "))
        low, high = float(marks.get("≥", 0)), float(marks.get("<", 1))
        lines += [low] * (low > 0)
        ax.text(1.02, (low + high) / 2, band.name, transform=beside, va="center", size="small")
    ax.hlines(lines, 0, 1, GREY, "dotted", transform=beside, linewidth=0.8)
    ax.set(title="How well each group comes back", xlabel="Group", ylabel="Recurrence")
    ax.set(xlim=(-0.6, len(groups) - 0.4), ylim=(0, 1.04), yticks=(0, 0.5, 1))
    name_ticks(ax, "x", [node.name for node in nodes], most=13)
    key(ax)


def association(run: Run, ax: Axes) -> None:
    pairs = run.arrays["figure.association.pairs"]
    shares = 100 * pairs / np.maximum(pairs.sum(axis=1, keepdims=True), 1)
    edges = np.linspace(0, 1, pairs.shape[1] + 1)
    kinds = (BLUE, "pairs in one group"), (ORANGE, "pairs in different groups")
    for heights, (colour, name) in zip(shares, kinds, strict=True):
        ax.stairs(heights, edges, fill=True, color=colour, alpha=0.65, label=name)
    ax.set(title="How often two rows stay together", ylabel="% of such pairs", xlim=(0, 1))
    ax.set(xlabel="Share of refits that put the pair together", xticks=(0, 0.5, 1))
    ax.locator_params("y", nbins=3)
    key(ax)


def heat_map(run: Run, ax: Axes) -> None:
    groups = run.arrays["figure.association.group"]
    cells, percent = len(groups), run.arrays["figure.association.percent"]
    extent = (0, cells, cells, 0)
    image = ax.imshow(
        percent, _SHADES, vmin=0, vmax=100, aspect="auto", interpolation="none", extent=extent
    )
    starts = np.flatnonzero(np.diff(groups, prepend=NOISE - 1))
    ends, gaps = np.append(starts[1:], cells), np.full(len(starts), np.nan)
    xs, ys = (starts, ends, ends, starts, starts, gaps), (starts, starts, ends, ends, starts, gaps)
    ax.plot(np.ravel(xs, "F"), np.ravel(ys, "F"), color=ink(), linewidth=0.5)
    nodes = levels_of(run.record)[run.record.level]
    names = [*text.labels([node.name for node in nodes], 14), "none"]  # NOISE takes the last
    named: dict[float, str] = {}
    points = 72 * ax.bbox.height / ax.figure.dpi / cells  # of one cell
    size = float(np.clip(0.85 * points * cells / len(starts), 5.5, 9))
    for middle, group in zip((starts + ends) / 2, groups[starts], strict=True):
        if (middle - max(named, default=-cells)) * points >= size:
            named[middle] = names[group]
    ax.set_yticks([*named], [*named.values()], size=size, **PLAIN)
    count = len({*named.values()} - {"none"})
    some = f" ({count} of {len(nodes):,} are named)" * (count < len(nodes))
    ax.set(title="Which groups merge or split", ylabel=f"Some rows of each group{some}", xticks=[])
    ax.set_xlabel("The same rows, in the same order")
    colour_bar(ax, image, "Refits that join the pair", {0: "0%", 100: "100%"})


def colour_bar(ax: Axes, shaded: ScalarMappable, name: str, ends: dict[float, str]) -> None:
    """A key to the shades. `colorbar` would add axes of its own, which doubles the time."""
    low, high = ends
    steps = shaded.to_rgba(np.linspace(low, high, 32)[:, None])
    limits = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
    beside: Style = {"transform": ax.transAxes, "clip_on": False}
    box = (1.04, 1.075, 0.1, 0.9)
    ax.imshow(steps, aspect="auto", interpolation="none", origin="lower", extent=box, **beside)
    ax.set(**limits)
    small = {"size": "small", **beside}
    ax.text(1.04, 0.08, ends[low], va="top", **small)
    ax.text(1.04, 0.92, ends[high], va="bottom", **small)
    ax.text(1.09, 0.5, name, rotation=90, rotation_mode="anchor", ha="center", va="top", **small)
