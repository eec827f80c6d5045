"""The default rule: which cut of each layout is worth keeping."""

import numpy as np

from starfold.base.arrays import Floats, Ints
from starfold.methods.search.valleys import splits_at_a_valley
from starfold.samples.score import ScoreTerms

N_FINALISTS = 8
CONTENDER_SHARE = 0.5  # of the best score
FAIR_SHARE = 0.8  # of the contenders' best reproducibility
FLAWLESS = 0.99  # reproducibility


def merits(layouts: list[ScoreTerms]) -> list[Floats]:
    """For each layout, the merit of each cut.

    Modularity rewards carving a group into equal pieces, but such pieces mostly reproduce badly.
    So a cut's score is halved unless it reproduces nearly as well as the best contenders do.
    """
    pairs = [(each.score, each.reproducibility) for each in layouts]
    contending = CONTENDER_SHARE * max(score.max() for score, _ in pairs)
    attained = sorted((repeats * (score >= contending)).max() for score, repeats in pairs)
    needed = FAIR_SHARE * np.mean(attained[-N_FINALISTS:])
    return [score / (1 + (repeats < needed)) for score, repeats in pairs]


def final_merits(layouts: list[ScoreTerms], partitions: list[Ints], points: Floats) -> list[Floats]:
    """As `merits`, but if the best cuts add no real split to some flawless ones, only the
    coarsest of those keep any merit. Each layout's `partitions` are cuts x rows of `points`."""
    values = merits(layouts)
    contending = CONTENDER_SHARE * max(row.max() for row in values)
    flawless = [
        row * (terms.reproducibility >= FLAWLESS) * (row >= contending)
        for row, terms in zip(values, layouts, strict=True)
    ]
    counts = [labels.max(axis=1) + 1 for labels in partitions]
    finest = [labels[row.argmax()] for labels, row in zip(partitions, values, strict=True)]
    for count in np.unique(np.concatenate(counts)[np.concatenate(flawless) > 0]):
        level = [row * (groups == count) for row, groups in zip(flawless, counts, strict=True)]
        best = int(np.argmax([row.max() for row in level]))
        coarse = partitions[best][level[best].argmax()]
        if np.mean([splits_at_a_valley(points, coarse, fine) for fine in finest]) < 0.5:
            return level
    return values
