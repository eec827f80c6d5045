"""The charts of histories and studies, which only the site has."""

from functools import partial
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from starfold.record.study import Study, StudyTable
from starfold.report import colours, text
from starfold.report.drawing import PLAIN, Figure, ink, key, name_ticks
from starfold.report.site_content import History


def over_time(history: History, together: str = "") -> list[Figure]:
    """A chart for each key number, or one for all of them under the title `together`."""
    moments = history.moments
    titles = dict.fromkeys(
        t for m in moments for t, value in m.numbers.items() if value is not None
    )
    if len(moments) < 2 or not titles:
        return []

    def draw(lines: list[str], title: str, ax: Axes) -> None:
        for place, line in enumerate(lines):
            values = np.array([moment.numbers.get(line) for moment in moments], float)
            style = colours.marker(place) + "-"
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

    groups = {together: [*titles]} if together else {title: [title] for title in titles}
    panels = {title: partial(draw, lines, title) for title, lines in groups.items()}
    caption = "One point for each run, oldest first. A dashed line marks the baseline."
    return [Figure("Over time", caption, panels, (3.3, 2.2 if together else 1.2))]


def study_curves(study: Study) -> list[Figure]:
    """Each table whose first column is a scale, as that column against the rest."""
    return [
        Figure(table.title, "The table above, as a curve.", {"": partial(_curve, table)})
        for table in study.tables
        if table.rows and not any(isinstance(cell, str) for row in table.rows for cell in row)
    ]


def _curve(table: StudyTable, ax: Axes) -> None:
    steps, *series = zip(*table.rows, strict=True)
    for name, values, dash in zip(table.columns[1:], series, cycle(("-", "--", ":", "-."))):
        ax.plot(np.array(values, dtype=float), marker="o", ms=4, linestyle=dash, label=name)
    name_ticks(ax, "x", [str(step) for step in steps])
    ax.set_xlabel(table.columns[0])
    key(ax, columns=2)
