"""The charts of a benchmark's ranking, for its page and for a paper."""

from collections import defaultdict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from starfold.record.benchmark import BenchmarkRecord, Sweep
from starfold.report import colours, text
from starfold.report.drawing import PLAIN, Figure, curves, ink, key, paper
from starfold.report.ranking import Ranking, Results
from starfold.report.ranking_table import as_latex, as_markdown

_LEAST_SECONDS = 1e-3
_NAME_WIDTH = 28


def ranking_charts(part: Results) -> dict[str, Figure]:
    if part.ranked is None or not part.ranked.pair_p:
        return {}
    charts = {"differences": _differences(part, part.ranked)}
    charts["time"] = _score_against_time(part, part.ranked)
    swept = {name: each.sweep for name, each in part.record.methods.items() if each.sweep}
    for best in part.hindsight:
        name = swept[best].name
        charts[f"sweep_{name}"] = _sweep(part, {m: swept[m] for m in part.sweeps[name]}, best)
    return charts


def ranking_files(record: BenchmarkRecord, file_format: str) -> dict[str, bytes]:
    """The tables and charts for a paper, by file name."""
    files = {}
    for part in Results(record).parts:
        kind = f"_{part.kind}" if part.kind else ""
        files[f"ranking{kind}.tex"] = as_latex(part).encode()
        files[f"ranking{kind}.md"] = as_markdown(part).encode()
        for name, each in ranking_charts(part).items():
            files[f"{name}{kind}.{file_format}"] = each.file(file_format)
    return files


def _look(part: Results, method: str) -> tuple[str, str]:
    """A method's colour and marker, which are the same in every chart of its benchmark."""
    place = list(part.record.methods).index(method)
    return colours.nth(place), colours.marker(place)


def _differences(part: Results, ranking: Ranking) -> Figure:
    """Demsar's diagram, stood upright so that names of any length fit a phone."""
    standings, cliques = ranking.standings, ranking.cliques
    shown = text.labels([*map(part.title, part.methods)], _NAME_WIDTH)

    def draw(ax: Axes) -> None:
        bend = len(cliques) + 1
        for place, (each, name) in enumerate(zip(standings, shown, strict=True)):
            height, colour = each.mean_rank, _look(part, each.method)[0]
            ax.plot([0, bend, 1.6 * bend], [height, height, place + 1], color=colour, lw=1.2)
            ax.text(1.67 * bend, place + 1, f"{height:.1f}  {name}", va="center", **PLAIN)
        for column, ends in enumerate(cliques, 1):
            heights = [standings[end].mean_rank for end in ends]
            ax.plot([column] * 2, heights, "o-", color=ink(), lw=2.5, ms=3.5)
        ax.set(xlim=(0, 1.6 * bend), ylim=(len(shown) + 0.3, 0.7), xticks=[], ylabel="Mean rank")
        ax.yaxis.set_major_locator(MaxNLocator(10, integer=True, min_n_ticks=1))
        ax.spines["bottom"].set_visible(False)

    caption = (
        "A critical-difference diagram; rank 1 is best. A thick bar joins methods that these "
        f"tables cannot tell apart. {part.tests_in_words}"
    )
    size = 1.3, max(1.2, 0.3 * len(shown))
    return Figure("Which differences are beyond chance", caption, {"": draw}, size)


def _score_against_time(part: Results, ranking: Ranking) -> Figure:
    shown = text.labels([*map(part.title, part.methods)], _NAME_WIDTH - 4)

    def draw(ax: Axes) -> None:
        times = [max(part.seconds(name), _LEAST_SECONDS) for name in part.methods]
        for each, x, name in zip(ranking.standings, times, shown, strict=True):
            colour, marker = _look(part, each.method)
            ax.plot([x, x], each.interval or [each.mean] * 2, color=colour, lw=0.8)
            fill = paper() if part.record.methods[each.method].told_k else colour
            ax.plot(x, each.mean, marker, color=colour, mfc=fill, ms=7, mew=1.3, label=name)
        ax.set(xscale="log", xlim=(min(times) / 4, max(times) * 4))
        ax.set(xlabel="CPU seconds for a table", ylabel="Mean recovery")
        ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
        key(ax, columns=2)

    lines = "Lines are 95% intervals over the tables. " * (len(part.scored) > 1)
    times = "Times are means, on one core, without imports and compilation."
    return Figure("Score against time", f"Up and to the left is better. {lines}{times}", {"": draw})


def _sweep(part: Results, sweep: dict[str, Sweep], best: str) -> Figure:
    """Along the parameter with the most values, with a line for each setting of the others."""
    grid = {
        name: [*dict.fromkeys(str(each.setting[name]) for each in sweep.values())]
        for name in sweep[best].setting
    }
    across = max(grid, key=lambda name: len(grid[name]))
    lines = defaultdict(list)
    for method, each in sweep.items():
        others = (f"{name}={value}" for name, value in each.setting.items() if name != across)
        lines[", ".join(others)].append(method)

    def draw(ax: Axes) -> None:
        means = {name: [part.scores[m].mean() for m in line] for name, line in lines.items()}
        curves(ax, means, grid[across])
        if part.record.seeds[1:]:
            for place, line in enumerate(lines.values()):
                low, high = np.array([part.spread("recovery", m, part.scored) for m in line]).T
                ax.fill_between(range(len(line)), low, high, fc=colours.nth(place), alpha=0.2)
        step = grid[across].index(str(sweep[best].setting[across]))
        ring = {"mfc": "none", "color": ink(), "ms": 11, "label": "Best, picked with hindsight"}
        ax.plot(step, part.scores[best].mean(), "o", **ring)
        ax.set_xlabel(across, **PLAIN)
        ax.set(ylabel="Mean recovery", ymargin=0.1)
        key(ax, columns=2)

    caption = (
        "The ringed setting was picked with hindsight, by the known classes, so expect less of it "
        "on other tables." + " A band spans the seeds." * (len(part.record.seeds) > 1)
    )
    return Figure(f"The sweep of {sweep[best].title}", caption, {"": draw})
