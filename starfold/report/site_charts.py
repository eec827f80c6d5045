"""The charts of histories and studies, which only the site has."""

from functools import partial

from matplotlib.axes import Axes

from starfold.record.benchmark import BenchmarkRecord
from starfold.record.study import Study, StudyTable
from starfold.report.drawing import Figure, curves, ink, key
from starfold.report.site_content import History

Series = dict[str, list[float | None]]


def over_time(history: History, together: str = "") -> list[Figure]:
    """A chart for each key number, or one for all of them under the title `together`."""
    moments = history.moments
    titles = dict.fromkeys(title for moment in moments for title in moment.numbers)
    series = {title: [moment.numbers.get(title) for moment in moments] for title in titles}
    series = {title: values for title, values in series.items() if set(values) != {None}}
    if len(moments) < 2 or not series:
        return []

    def draw(title: str, ax: Axes) -> None:
        lines = _by_title(history.record, series) if together else {"": series[title]}
        curves(ax, lines, [moment.started[:10] for moment in moments], most=4)
        for place, moment in enumerate(moments):
            if moment.standing == "baseline":
                ax.axvline(place, color=ink(), lw=0.8, ls="--", zorder=0)
        ax.set(title=title, ylim=(0, 1.08 * ax.get_ylim()[1]))
        is_count = all(isinstance(value, int | None) for line in lines.values() for value in line)
        ax.locator_params("y", nbins=5, integer=is_count)
        key(ax, columns=2)

    panels = {title: partial(draw, title) for title in ([together] if together else series)}
    caption = "One point for each run, oldest first. A dashed line marks the baseline."
    return [Figure("Over time", caption, panels, (3.3, 2.2 if together else 1.2))]


def _by_title(record: BenchmarkRecord, series: Series) -> Series:
    """In the record's order, which gives the colours, and named as in the ranking."""
    titles = {name: each.title + " (told k)" * each.told_k for name, each in record.methods.items()}
    if len(set(titles.values())) < len(titles):
        titles = {name: name for name in titles}
    return {titles.get(name, name): series[name] for name in titles | series if name in series}


def study_curves(study: Study) -> list[Figure]:
    """Each table whose first column is a scale, as that column against the rest."""
    return [
        Figure(table.title, "The table above, as a curve.", {"": partial(_curve, table)})
        for table in study.tables
        if table.rows and not any(isinstance(cell, str) for row in table.rows for cell in row)
    ]


def _curve(table: StudyTable, ax: Axes) -> None:
    steps, *series = zip(*table.rows, strict=True)
    curves(ax, dict(zip(table.columns[1:], series, strict=True)), [*map(str, steps)])
    ax.set_xlabel(table.columns[0])
    key(ax, columns=2)
