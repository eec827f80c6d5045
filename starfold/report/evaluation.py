"""The page of `starfold eval partition --report`."""

import math
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from starfold.catalogue.metrics import lookup
from starfold.catalogue.types import Metric
from starfold.indices.formats.scores import cell
from starfold.indices.names import NAMES
from starfold.indices.scoring import Evaluation, Score
from starfold.report.chart import Axis, Chart, Figure
from starfold.report.environment import render


@dataclass(frozen=True)
class Index:
    name: str
    metric: Metric
    best: list[Score]  # several if they tie, and none if no group may be ranked


def render_evaluation(
    evaluation: Evaluation, partition: str, target: str, noise: str | None, no_singletons: bool
) -> str:
    indices = []
    for name in NAMES[evaluation.family]:
        metric = lookup(f"indices.{evaluation.family}.{name}")
        indices.append(Index(name, metric, best_scores(evaluation.scores, name, metric)))
    return render(
        "evaluation.html",
        evaluation=evaluation,
        partition=PurePath(partition).name,
        target=PurePath(target).name,
        noise=noise,
        no_singletons=no_singletons,
        indices=indices,
        figures=[_figure(evaluation.scores, index) for index in indices if evaluation.is_batch],
        cell=cell,
    )


def best_scores(scores: list[Score], name: str, metric: Metric) -> list[Score]:
    """The best of the groups that are not degenerate, with any that tie."""
    ranked = [s for s in scores if not s.degenerate and math.isfinite(s.values[name])]
    pick = min if metric.better == "lower" else max
    best = pick((score.values[name] for score in ranked), default=math.nan)
    return [score for score in ranked if math.isclose(score.values[name], best)]


def _figure(scores: list[Score], index: Index) -> Figure:
    values = np.array([score.values[index.name] for score in scores])
    degenerate = np.array([score.degenerate for score in scores])
    best_groups = {score.group for score in index.best}
    best = np.array([score.group in best_groups for score in scores])
    places = np.arange(len(scores))
    chart = Chart(
        alt=f"{index.metric.title} of each group",
        x=Axis.named("Group", [str(score.group) for score in scores]),
        y=Axis.around(index.name, values),
        bottom=190,
    )
    chart.line(places, np.where(degenerate, np.nan, values))
    chart.dots(places[~degenerate], values[~degenerate], size=7 if len(scores) < 60 else 3)
    chart.crosses(places[degenerate], values[degenerate], key="degenerate")
    if index.best:
        ties = f" and {len(index.best) - 1} more" if len(index.best) > 1 else ""
        chart.rings(places[best], values[best], key=f"best: {index.best[0].group}{ties}")
    undefined = int((~np.isfinite(values)).sum())
    caption = f"{index.metric.question} {str(index.metric.better).capitalize()} is better."
    if undefined:
        caption += f" Not drawn: {undefined} where it is NA."
    return Figure(index.name, index.metric.title, caption, [chart])
