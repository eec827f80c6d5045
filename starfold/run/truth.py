"""The groups against known classes, which only a finished run may read."""

import numpy as np

from starfold.base.arrays import ABSENT, NOISE, Array, Ints
from starfold.describe.covariates import categories
from starfold.indices.external import adjusted_rand
from starfold.record.findings import Metrics
from starfold.record.schema import CrossTable

MOST_CLASSES = 1_000


def against_truth(
    truth: Array, levels: Ints, default: int
) -> tuple[Ints, Metrics, CrossTable | None]:
    """Each row's class, or -1; the recovery of the classes; and their table by group."""
    known = (truth != "") & (levels[default] != ABSENT)
    codes = np.full(len(truth), -1)
    classes, codes[known] = categories(truth[known])
    by_level = [truth_metrics(labels[known], codes[known]) for labels in levels]
    best = max(each["truth.recovery"] or 0.0 for each in by_level) if classes else None
    cross_table = None
    if 0 < len(classes) <= MOST_CLASSES:
        counts = np.zeros((levels[default].max() + 2, len(classes)), int)
        np.add.at(counts, (levels[default, known], codes[known]), 1)  # NOISE indexes the last row
        cross_table = CrossTable(classes, counts.tolist())
    return codes, by_level[default] | {"truth.best_recovery": best}, cross_table


def truth_metrics(labels: Ints, truth: Ints) -> Metrics:
    if not len(labels):
        return {"truth.recovery": None, "truth.coverage": None}
    assigned = labels != NOISE
    coverage = float(assigned.mean())
    agreement = adjusted_rand(labels[assigned], truth[assigned]) if assigned.sum() > 1 else 0.0
    return {"truth.recovery": max(0.0, agreement) * coverage, "truth.coverage": coverage}


def rare_f1(labels: Ints, truth: Ints) -> float:
    """The F1 score of the smallest class, with the group that matches it best."""
    classes, rows = np.unique(truth, return_counts=True)
    sizes = np.bincount(labels - NOISE)
    hits = np.bincount(labels[truth == classes[rows.argmin()]] - NOISE, minlength=len(sizes))
    return float((2 * hits / (sizes + rows.min()))[1:].max(initial=0))
