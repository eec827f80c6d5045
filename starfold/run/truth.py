"""The groups against known classes, which only a finished run may read."""

import numpy as np

from starfold.base.arrays import ABSENT, NOISE, Array, Ints, cross_cells
from starfold.describe.covariates import categories
from starfold.indices.external import adjusted_rand
from starfold.record.findings import Metrics
from starfold.record.schema import CrossTable

MOST_CLASSES = 1_000


def against_truth(
    truth: Array, levels: Ints, default: int
) -> tuple[Ints, Metrics, CrossTable | None]:
    """Each row's class, or -1; the recovery of the classes; and their table by group."""
    classes, codes = _known_classes(truth, levels[default])
    by_level = [truth_metrics(level[codes >= 0], codes[codes >= 0]) for level in levels]
    best = max((r for each in by_level if (r := each["truth.recovery"]) is not None), default=None)
    metrics = by_level[default] | {"truth.best_recovery": best}
    return codes, metrics, _cross_table(levels[default], codes, classes)


def _known_classes(truth: Array, labels: Ints) -> tuple[list[str], Ints]:
    """The classes' names, and each row's number among them: -1 if unknown or left out."""
    known = (truth != "") & (labels != ABSENT)
    codes = np.full(len(truth), -1)
    classes, codes[known] = categories(truth[known])
    return classes, codes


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


def _cross_table(labels: Ints, truth: Ints, classes: list[str]) -> CrossTable | None:
    if not 0 < len(classes) <= MOST_CLASSES:
        return None
    counts = np.zeros((labels.max() + 2, len(classes)), np.int64)
    group, known, rows, _ = cross_cells(labels[truth >= 0] - NOISE, truth[truth >= 0])
    counts[group + NOISE, known] = rows  # NOISE indexes the last row
    return CrossTable(classes, counts.tolist())
