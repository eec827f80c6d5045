"""Array types, and what every layer does with labels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Outcome = dict[str, Array]  # what one task hands back

NOISE = -1
ABSENT = -2  # a row that was left out of the table, or that a refit did not draw


def cross_cells(first: Ints, second: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """The contingency table of two arrays of non-negative labels, without its empty cells.

    Gives each cell's first label, second label and count, and each row's cell.
    """
    width = int(second.max(initial=0)) + 1
    keys = np.multiply(first, width, dtype=np.int64) + second
    if keys.max(initial=0) < 8 * len(keys):  # counting is many times faster than sorting
        counts = np.bincount(keys)
        cells = np.flatnonzero(counts)
        cell_of, counts = (np.cumsum(counts > 0) - 1)[keys], counts[cells]
    else:
        cells, cell_of, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return cells // width, cells % width, counts, cell_of


def members(labels: Ints) -> dict[int, Ints]:
    """Each group's rows, in order."""
    sizes = np.bincount(labels - NOISE)
    # NumPy sorts integers of up to 16 bits by radix, many times faster.
    order = np.argsort(labels.astype(np.min_scalar_type(-1 - len(sizes))), kind="stable")
    parts = np.split(order, sizes.cumsum())[1:]
    return {group: rows for group, rows in enumerate(parts) if len(rows)}


def compact(labels: Ints) -> Ints:
    """The same groups in the same order, with no number unused."""
    used = np.bincount(labels - NOISE)[1:] > 0
    return np.append(used.cumsum() - 1, NOISE).astype(np.int32)[labels]


def largest_first(labels: Ints, weights: Ints) -> Ints:
    """Renumber the groups by their total weight."""
    sizes = np.bincount(labels - NOISE, weights)[1:]
    numbers = np.argsort(np.argsort(-sizes, kind="stable"), kind="stable")
    return np.append(NOISE, numbers).astype(np.int32)[labels - NOISE]


def majority_homes(labels: Ints, others: Ints) -> Ints:
    """For each group of `labels`, the group of `others` that holds most of it, or else NOISE."""
    both = (labels >= 0) & (others >= 0)
    own, home, overlaps, _ = cross_cells(labels[both], others[both])
    sizes = np.bincount(labels[labels >= 0])
    homes, most = np.full(len(sizes), NOISE, np.int32), 2 * overlaps > sizes[own]
    homes[own[most]] = home[most]
    return homes
