"""The page of `starfold eval partition --report`."""

import math
from pathlib import PurePath

from starfold.catalogue.indices import INDICES
from starfold.catalogue.types import Metric
from starfold.indices.formats.scores import cell
from starfold.indices.scoring import Evaluation, Score
from starfold.report.environment import render


def render_evaluation(
    evaluation: Evaluation, partition: str, target: str, noise: str | None, no_singletons: bool
) -> str:
    scores, named = evaluation.scores, INDICES[evaluation.family].items()
    indices = [(name, metric, best_scores(scores, name, metric)) for name, metric in named]
    figures = []
    if evaluation.is_batch:  # only a batch pays for matplotlib
        from starfold.report.figures.indices import index_figure

        figures = [index_figure(scores, *index) for index in indices]
    return render(
        "evaluation.html",
        evaluation=evaluation,
        partition=PurePath(partition).name,
        target=PurePath(target).name,
        noise=noise,
        no_singletons=no_singletons,
        indices=indices,
        figures=figures,
        cell=cell,
    )


def best_scores(scores: list[Score], name: str, metric: Metric) -> list[Score]:
    """The best of the groups that are not degenerate, with any that tie."""
    ranked = [s for s in scores if not s.degenerate and math.isfinite(s.values[name])]
    pick = min if metric.better == "lower" else max
    best = pick((score.values[name] for score in ranked), default=math.nan)
    return [score for score in ranked if math.isclose(score.values[name], best)]
