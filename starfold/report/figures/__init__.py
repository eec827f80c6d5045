"""A run's figures, each declared once for the pages, `result.plot` and `starfold figures`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from matplotlib.axes import Axes

from starfold.base.arrays import NOISE
from starfold.record.schema import Run
from starfold.report.drawing import SIZE, Figure, Size
from starfold.report.figures import evidence, maps, structure
from starfold.report.levels import borders_of, levels_of


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    draw: Callable[..., None]  # takes a run, an ax and its own options
    needs: str  # what a run must have, in words
    has_data: Callable[[Run], object]
    size: Callable[[Run], Size] = lambda run: SIZE
    panels: Callable[[Run], list[dict[str, str]]] = lambda run: [{}]  # the options of each
    adapts_to_page: bool = False  # whether `draw` takes `on_page`


def _refitted(run: Run) -> bool:
    has_figures = "figure.association.pairs" in run.arrays
    return has_figures and any(group.recurrence is not None for group in run.record.groups)


def _lines(count: int, inches: float, most: int) -> float:
    return 0.5 + inches * min(count, most)


def _tree_size(run: Run) -> Size:
    levels = levels_of(run.record)
    return min(2.3 * len(levels), 4.8), _lines(max(map(len, levels)), 0.24, 32)


def _borders_size(run: Run) -> Size:
    return 2.0, _lines(len(borders_of(run.record, structure.bordered_level(run.record))), 0.32, 20)


PLOTS = {
    "map": Plot(
        "The map",
        "Rows that lie close here are alike. The map is a separate layout, for the eye only: the "
        "sizes of its islands and the gaps between them mean little.",
        maps.groups,
        "a map",
        lambda run: "figure.map.cell" in run.arrays,
        size=lambda run: (4.2, 3.7),
        adapts_to_page=True,
    ),
    "support": Plot(
        "The map, by support",
        "Own support is how firmly the refits keep a row with its group. Low support along a "
        "border is usual; low support across a whole group means that it merges or dissolves.",
        maps.support,
        "groups that were refitted",
        _refitted,
        size=lambda run: (4.2, 3.7),
        adapts_to_page=True,
    ),
    "tree": Plot(
        "How the groups nest",
        "Each box is a group, with its rows, beside the coarser group that holds it. ● is "
        "distinct, ◐ a slice and ○ undecided.",
        structure.tree,
        "levels",
        lambda run: run.record.tree,
        size=_tree_size,
        adapts_to_page=True,
    ),
    "borders": Plot(
        "Between the groups",
        "The rows across each border, weakest first. A separated border has a valley or a peak.",
        structure.borders,
        "tested borders",
        lambda run: run.record.borders,
        size=_borders_size,
    ),
    "profiles": Plot(
        "What sets each group apart",
        "Orange where a group's rows lie above the other rows, and blue where below, by Cliff's "
        "delta. Any numbers are the group's medians. A dot is a column that is not among the "
        "group's most telling.",
        structure.profiles,
        "groups that differ from other rows",
        lambda run: structure.telling_columns(run.record),
        size=lambda run: (
            min(1.6 + 0.45 * len(run.record.groups), 3.6),
            0.8 + 0.2 * len(structure.telling_columns(run.record)),
        ),
    ),
    "genes": Plot(
        "Genes that are higher in each group",
        "The share of each group's cells in which a gene is found, against that of all other "
        "cells. Of the group's marker genes, these differ most in that share.",
        structure.genes,
        "the genes of an AnnData table",
        lambda run: structure.marker_rows(run.record),
        size=lambda run: (2.0, _lines(len(structure.marker_rows(run.record)), 0.15, 30)),
    ),
    "calibration": Plot(
        "The table against its copies",
        "The same statistic on the table and on each copy. Copies level with the table, or to "
        "its right, count against it. The distance shows what p cannot: how wide the margin is.",
        evidence.calibration,
        "a test against copies",
        lambda run: any(test.copy_statistics for test in run.record.calibration),
        size=lambda run: (3.9, 0.75 * len(run.record.calibration)),
    ),
    "copies": Plot(
        "What the copies look like",
        "The density of rows over two columns that tell the groups apart, each with its own "
        "histogram in grey. What the table shows and a copy lacks is what the test can see.",
        evidence.copies,
        "copies",
        lambda run: "figure.copies.counts" in run.arrays,
        size=lambda run: (2.3, 2.1),
        panels=lambda run: [{"family": n} for n in run.arrays["figure.copies.names"].tolist()],
    ),
    "trials": Plot(
        "The search",
        "Each point is one layout that the search tried. Where a copy without groups was scored "
        "too, a point's height above the dashed line is its gap: what the table has and the copy "
        "lacks. The fresh gap is measured again, so it can differ from the ringed one.",
        evidence.trials,
        "a search",
        lambda run: run.record.search,
    ),
    "recurrence": Plot(
        "How well each group comes back",
        "How closely each group matches its best counterpart in a refit, by the Jaccard index. "
        "A long bar is a group that comes back whole in some refits and not in others.",
        evidence.recurrence,
        "groups that were refitted",
        _refitted,
    ),
    "association": Plot(
        "How often two rows stay together",
        "Co-association, over equally many rows of each group. Firm groups give one spike at each "
        "end. Bars in the middle are pairs on which the refits are divided.",
        evidence.association,
        "groups that were refitted",
        lambda run: _refitted(run) and run.arrays["figure.association.pairs"].any(),
    ),
    "heat_map": Plot(
        "Which groups merge or split",
        "Each solid square on the diagonal is a group that holds together. Colour off the "
        "diagonal marks groups that some refits merge; a chequered square, one that they split.",
        evidence.heat_map,
        "groups that were refitted",
        lambda run: _refitted(run) and run.arrays["figure.association.group"].max() != NOISE,
        size=lambda run: (3.1, 2.8) if len(run.record.groups) < 20 else (4.2, 4.2),
    ),
}


def available(run: Run) -> list[str]:
    return [name for name, plot in PLOTS.items() if plot.has_data(run)]


def run_figures(run: Run, on_page: bool = True) -> dict[str, Figure]:
    """Those that the run has data for."""

    def draw(plot: Plot, options: dict[str, str], ax: Axes) -> None:
        plot.draw(run, ax, **options, **({"on_page": on_page} if plot.adapts_to_page else {}))
        if on_page and not options:
            ax.set_title("")  # the page has a heading for it

    figures = {}
    for name in available(run):
        plot = PLOTS[name]
        panels = {" ".join(each.values()): partial(draw, plot, each) for each in plot.panels(run)}
        figures[name] = Figure(plot.title, plot.caption, panels, plot.size(run))
    return figures
