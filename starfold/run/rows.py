"""From the table's distinct rows back to the rows of the input."""

import numpy as np

from starfold.base.arrays import ABSENT, NOISE, Array, Ints
from starfold.record.labels import MEMBERSHIP, MISPLACED
from starfold.run.evidence import Evidence
from starfold.tables.table import Table


def repeats(table: Table) -> Ints:
    """How many input rows each distinct row stands for."""
    return np.bincount(table.row_of[table.row_of >= 0])


def row_arrays(table: Table, evidence: Evidence) -> dict[str, Array]:
    """One entry for each input row, along the last axis. A repeat gets its row's result."""

    def spread(distinct: Array, dtype: np.typing.DTypeLike, left_out: float) -> Array:
        result = distinct.astype(dtype).take(table.row_of, axis=-1)
        result[..., table.row_of < 0] = left_out
        return result

    refits, levels = evidence.refits, _input_levels(table, evidence)
    smallest_type = np.min_scalar_type(-int(refits.labels.max(initial=1)) - 1)
    arrays = {
        "ids": table.ids.astype(object, copy=False),
        "left_out": table.left_out.astype(object, copy=False),
        "labels": levels[evidence.levels.default],
        "levels": levels,
        "own_support": spread(refits.own_support, np.float32, np.nan),
        "unresolved": spread(refits.unresolved, np.float32, np.nan),
        "strength": spread(evidence.strengths, np.float32, np.nan),
        "map": spread(evidence.map.T, np.float32, np.nan),
        "refit_labels": spread(refits.labels, smallest_type, ABSENT),
    }
    if evidence.consensus:
        arrays["consensus_labels"] = spread(evidence.consensus.labels, np.int32, ABSENT)
    if evidence.levels.membership.any():
        arrays[MEMBERSHIP] = spread(evidence.levels.membership, np.float32, np.nan)
    if table.audited is not None:
        arrays[MISPLACED] = spread(evidence.levels.misplaced, np.int32, ABSENT)
    return arrays


def _input_levels(table: Table, evidence: Evidence) -> Ints:
    """Levels x input rows. A row keeps its given label even if its repeats have another."""
    found, used = evidence.levels, table.row_of >= 0
    levels = np.where(used, found.labels[:, table.row_of], ABSENT).astype(np.int32)
    if evidence.input_labels is not None:
        outvoted = levels[found.default, used] != evidence.input_labels
        rows, labels = np.flatnonzero(used)[outvoted], evidence.input_labels[outvoted]
        levels[:, rows] = NOISE
        for level in range(found.default, -1, -1):
            levels[level, rows] = labels
            parents = [each.parent or 0 for each in found.tree if each.level == level]
            labels = np.array([*parents, NOISE])[labels]
    return levels
