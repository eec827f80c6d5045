"""A shortlist of near points from one matrix product, for callers that then measure exactly."""

import numpy as np

from starfold.base.arrays import Array, Floats


def may_be_nearest(queries: Floats, points: Floats, k: int) -> Array:
    """A mask of queries x points, true for each query's `k` nearest points and for close calls.

    The margin covers all rounding, the caller's too, so no BLAS can drop one of the nearest.
    """
    precision = np.finfo(points.dtype)
    margin = 4 * (points.shape[1] + 4) * precision.eps
    with np.errstate(over="ignore", invalid="ignore"):
        own, theirs = (np.einsum("ij,ij->i", rows, rows) for rows in (queries, points))
        # Half the squared distance, less the query's own share: first at its most, then least.
        bound = queries @ points.T
        np.subtract((1 + margin) / 2 * theirs, bound, out=bound)
        kth = bound.min(axis=1) if k == 1 else np.partition(bound, k - 1, axis=1)[:, k - 1]
        limit = kth + margin * (own + precision.tiny)
        bound -= margin * theirs
        return np.asarray(~(bound > limit[:, None]))  # an overflow rules nothing out
