"""What the distance and coordinate indices have in common."""

import numpy as np

from starfold.base.arrays import Floats, Ints

COINCIDENT_OVERLAP = 1e10  # stands in for infinity where two clusters share a centre


def is_degenerate(labels: Ints) -> bool:
    """Whether labels without gaps are one cluster or only singletons."""
    return int(labels.max(initial=0)) + 1 in (1, len(labels))


def worst_overlap(cluster: int, scatter: Floats, gaps: Floats) -> float:
    """One cluster's Davies-Bouldin term, from the distances between its centre and all centres."""
    spread = scatter[cluster] + scatter
    overlap = np.divide(spread, gaps, out=COINCIDENT_OVERLAP * (spread > 0), where=gaps > 0)
    overlap[cluster] = 0
    return float(overlap.max())


def ratio(numerator: float, denominator: float) -> float:
    """A quotient that is 0 for 0/0, and NaN where it would be infinite."""
    if denominator == 0:
        return np.nan if numerator > 0 else 0.0
    return float(numerator / denominator)
