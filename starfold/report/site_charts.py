"""The charts of histories and studies, which only the site has."""

from itertools import cycle

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from starfold.record.study import Study, StudyTable
from starfold.report import colours, text
from starfold.report.drawing import PLAIN, Figure, chart, ink, key, name_ticks
from starfold.report.site_content import History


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

        return chart(draw, f"{title} of each run, by date.", (3.3, 2.2 if together else 1.2))

    charts = [drawn([*titles], together)] if together else [drawn([t], t) for t in titles]
    caption = "One point for each run, oldest first. A dashed line marks the baseline."
    return [Figure("history", "Over time", caption, charts)]


def study_curves(name: str, study: Study) -> list[Figure]:
    """Each table whose first column is a scale, as that column against the rest."""
    return [
        Figure(name, table.title, "The table above, as a curve.", [_curve(table)])
        for table in study.tables
        if table.rows and not any(isinstance(cell, str) for row in table.rows for cell in row)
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
