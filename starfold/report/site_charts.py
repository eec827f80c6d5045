"""The charts that only the site has: rankings, histories and studies."""

from collections.abc import Collection, Mapping
from itertools import cycle

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from starfold.record.study import Study, StudyTable
from starfold.report import colours, text
from starfold.report.drawing import PLAIN, Figure, chart, ink, key, name_ticks, paper
from starfold.report.ranking import ALPHA, Ranking
from starfold.report.site_content import History

_MARKERS = "osD^vP<X>p"
_LEAST_SECONDS = 1e-3
_NAME_WIDTH = 28


def critical_differences(ranking: Ranking, names: Mapping[str, str]) -> Figure:
    """Demsar's diagram, stood upright so that names of any length fit a phone."""
    standings, cliques = ranking.standings, ranking.cliques
    count = len(standings)
    shown = text.labels([names[each.method] for each in standings], _NAME_WIDTH)

    def draw(ax: Axes) -> None:
        bend = len(cliques) + 1
        for place, (each, name) in enumerate(zip(standings, shown, strict=True)):
            height, colour = each.mean_rank, colours.nth(place)
            ax.plot([0, bend, 1.6 * bend], [height, height, place + 1], color=colour, lw=1.2)
            ax.text(1.67 * bend, place + 1, f"{height:.1f}  {name}", va="center", **PLAIN)
        for column, ends in enumerate(cliques, 1):
            heights = [standings[end].mean_rank for end in ends]
            ax.plot([column] * 2, heights, "o-", color=ink(), lw=2.5, ms=3.5)
        ax.set(xlim=(0, 1.6 * bend), ylim=(count + 0.3, 0.7), xticks=[], ylabel="Mean rank")
        ax.yaxis.set_major_locator(MaxNLocator(10, integer=True, min_n_ticks=1))
        ax.spines["bottom"].set_visible(False)

    alt = "Mean ranks: " + ", ".join(f"{names[s.method]} {s.mean_rank:.1f}" for s in standings)
    caption = (
        "A critical-difference diagram; rank 1 is best. A thick bar joins methods that these "
        "tables cannot tell apart: Friedman's test over all methods, then Wilcoxon's signed-rank "
        f"test for each pair, with Holm's correction, at {ALPHA}."
    )
    drawn = chart(draw, alt, (1.3, max(1.2, 0.3 * count)))
    return Figure("differences", "Which differences are beyond chance", caption, [drawn])


def score_against_time(
    ranking: Ranking, seconds: Mapping[str, float], names: Mapping[str, str], told: Collection[str]
) -> Figure:
    shown = text.labels([names[each.method] for each in ranking.standings], _NAME_WIDTH - 4)

    def draw(ax: Axes) -> None:
        times = [max(seconds[each.method], _LEAST_SECONDS) for each in ranking.standings]
        for place, (each, x, name) in enumerate(zip(ranking.standings, times, shown, strict=True)):
            colour, marker = colours.nth(place), _MARKERS[place % len(_MARKERS)]
            ax.plot([x, x], each.interval or [each.mean] * 2, color=colour, lw=0.8)
            fill = paper() if each.method in told else colour
            ax.plot(x, each.mean, marker, color=colour, mfc=fill, ms=7, mew=1.3, label=name)
        ax.set(xscale="log", xlim=(min(times) / 4, max(times) * 4))
        ax.set(xlabel="CPU seconds for a table", ylabel="Mean recovery")
        ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
        key(ax, columns=2)

    caption = (
        "Up and to the left is better. Lines are 95% intervals over the tables. "
        "Times are means, on one core, without imports and compilation."
    )
    drawn = chart(draw, "Each method's mean recovery against its mean time.")
    return Figure("time", "Score against time", caption, [drawn])


def over_time(history: History, together: str = "") -> list[Figure]:
    """A chart for each key number, or one for all of them under the title `together`."""
    moments = history.moments
    titles = dict.fromkeys(
        t for m in moments for t, value in m.numbers.items() if value is not None
    )
    if len(moments) < 2 or not titles:
        return []

    def drawn(lines: list[str], title: str) -> Markup:
        def draw(ax: Axes) -> None:
            for place, line in enumerate(lines):
                values = np.array([moment.numbers.get(line) for moment in moments], float)
                style = _MARKERS[place % len(_MARKERS)] + "-"
                ax.plot(values, style, color=colours.nth(place), ms=4, label=text.label(line, 24))
            for place, moment in enumerate(moments):
                if moment.standing == "baseline":
                    ax.axvline(place, color=ink(), lw=0.8, ls="--", zorder=0)
            step = -(-len(moments) // 4)
            dates = [moment.started[:16].replace("T", "\n") for moment in moments]
            ax.set_xticks(range(0, len(moments), step), dates[::step], **PLAIN)
            ax.set(xlim=(-0.4, len(moments) - 0.6), title=title, ylim=(0, None))
            if all(isinstance(m.numbers.get(lines[0]), int | None) for m in moments):
                ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
            ax.set_ylim(0, 1.08 * ax.get_ylim()[1])
            if together:
                ax.set_xlabel(" ")  # room for the dates' second line
                key(ax, columns=2)

        return chart(draw, f"{title} of each run, by date.", (3.3, 2.2 if together else 1.2))

    charts = [drawn([*titles], together)] if together else [drawn([t], t) for t in titles]
    caption = "One point for each run, oldest first. A dashed line marks the baseline."
    return [Figure("history", "Over time", caption, charts)]


def study_curves(name: str, study: Study) -> list[Figure]:
    """Each table that holds only numbers, as its first column against the rest."""
    return [
        Figure(name, table.title, "The table above, as a curve.", [_curve(table)])
        for table in study.tables
        if table.rows and not any(isinstance(cell, str) for row in table.rows for cell in row[1:])
    ]


def _curve(table: StudyTable) -> Markup:
    steps, *series = zip(*table.rows, strict=True)

    def draw(ax: Axes) -> None:
        for name, values, dash in zip(table.columns[1:], series, cycle(("-", "--", ":", "-."))):
            ax.plot(np.array(values, dtype=float), marker="o", ms=4, linestyle=dash, label=name)
        name_ticks(ax, "x", [str(step) for step in steps])
        ax.set_xlabel(table.columns[0])
        key(ax, columns=2)

    return chart(draw, f"{table.title}: {', '.join(table.columns[1:])} against {table.columns[0]}.")
