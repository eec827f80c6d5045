"""The table of scores."""

import math

from starfold.indices.samples import quote
from starfold.indices.scoring import Evaluation
from starfold.record.labels import text_cell


def scores_tsv(evaluation: Evaluation) -> str:
    rows = [list(evaluation.scores[0].values)]
    rows += [list(map(cell, score.values.values())) for score in evaluation.scores]
    if evaluation.is_batch:
        groups = ["Group", *(text_cell(str(score.group), "\t") for score in evaluation.scores)]
        rows = [[group, *row] for group, row in zip(groups, rows, strict=True)]
    return "".join("\t".join(row) + "\n" for row in rows)


def cell(value: float) -> str:
    return f"{value:.6f}" if math.isfinite(value) else "NA"


def degeneracy_note(evaluation: Evaluation) -> str | None:
    """Names the partitions whose zeros could pass for perfect scores."""
    groups = [quote(score.group) for score in evaluation.scores if score.degenerate]
    if not groups or evaluation.family == "external":
        return None
    subject = f"in {', '.join(groups)} there is" if evaluation.is_batch else "the partition has"
    return f"{subject} one cluster or only singletons, so a 0 is a convention and not a good score"
