"""One index across a batch of partitions."""

import numpy as np
from matplotlib.axes import Axes

from starfold.catalogue.types import Metric
from starfold.indices.scoring import Score
from starfold.report import text
from starfold.report.colours import GREY, RED
from starfold.report.drawing import Figure, Style, curves, key


def index_figure(scores: list[Score], name: str, metric: Metric, best: list[Score]) -> Figure:
    values = np.array([score.values[name] for score in scores], dtype=float)
    values[~np.isfinite(values)] = np.nan
    groups, places = [str(score.group) for score in scores], np.arange(len(scores))
    degenerate = np.array([score.degenerate for score in scores])
    ringed = np.isin(groups, [str(score.group) for score in best])

    def draw(ax: Axes) -> None:
        curves(ax, {"": np.where(degenerate, np.nan, values)}, groups)
        if degenerate.any():
            ax.plot(places[degenerate], values[degenerate], "x", color=GREY, label="degenerate")
        if best:
            ties = f" and {len(best) - 1} more" if len(best) > 1 else ""
            first = text.labels(groups, 28)[ringed.argmax()]
            ring: Style = {"color": RED, "ms": 10, "mfc": "none", "mew": 1.5}
            ax.plot(places[ringed], values[ringed], "o", label=f"best: {first}{ties}", **ring)
        ax.set_ylabel(name)
        ax.locator_params("y", nbins=4)
        key(ax, columns=2)

    caption = f"{metric.question} {str(metric.better).capitalize()} is better."
    if undefined := int(np.isnan(values).sum()):
        caption += f" Not drawn: {undefined} where it is NA."
    return Figure(metric.title, caption, {"": draw}, (3.5, 1.8))
