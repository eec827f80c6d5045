"""Indices that compare a partition with a reference."""

from typing import Any

import numpy as np

from starfold.arrays import Ints


def adjusted_rand(a: Ints, b: Ints) -> float:
    """The adjusted Rand index of two arrays of small non-negative integers."""
    sizes = (_overlaps(a, b), np.bincount(a), np.bincount(b))
    both, in_a, in_b = map(pairs_within, sizes)
    return float(adjusted_rand_from_pairs(both, in_a, in_b, len(a) * (len(a) - 1) // 2))


def adjusted_rand_from_pairs(
    together_both: Any, together_a: Any, together_b: Any, pairs: Any
) -> Any:
    """The adjusted Rand index from pair counts: numbers, or arrays taken elementwise."""
    both, a, b = 1.0 * together_both, 1.0 * together_a, 1.0 * together_b  # products overflow int64
    excess = 2 * (both * (pairs - a - b + both) - (a - both) * (b - both))
    room = a * (pairs - b) + b * (pairs - a)
    trivial = room == 0  # both are one cluster, or both all singletons: identical, so 1
    return (excess + trivial) / (room + trivial)


def pairs_within(sizes: Ints) -> int:
    """How many pairs of samples share a cluster."""
    return int(sizes.dot(sizes - 1)) // 2


def _overlaps(a: Ints, b: Ints) -> Ints:
    """The contingency table's cells in no stated order; empty ones may be among them."""
    width = int(b.max(initial=0)) + 1
    cells = np.multiply(a, width, dtype=np.int64)
    cells += b
    if cells.max(initial=0) < 8 * len(a):
        return np.bincount(cells)
    return np.unique(cells, return_counts=True)[1]
