"""The distance from each point to the nearest of some centres, the same on every CPU."""

import numpy as np

from starfold.base.arrays import Array, Floats

CACHED_VALUES = 1 << 16
MOST_VALUES = 1 << 24  # held at once, if every centre is equally near


def least_distances(points: Floats, centres: Floats) -> Floats:
    """Both are (dimensions, n) arrays. BLAS only makes a shortlist, to be measured exactly."""
    origin = points[:, :1].astype(np.float64)  # a large offset makes every centre a close call
    shifted = centres - origin
    step = max(1, min(CACHED_VALUES // centres.shape[1], MOST_VALUES // centres.size))
    least = np.full(points.shape[1], np.inf)
    for start in range(0, len(least), step):
        piece = points[:, start : start + step]
        point, centre = np.nonzero(_may_be_nearest(piece - origin, shifted))
        squares = np.square(centres.take(centre, axis=1) - piece.take(point, axis=1))
        # NumPy's own sum adds up a lone column in another order.
        np.minimum.at(least, start + point, sum(squares))
    return np.asarray(np.sqrt(least))


def _may_be_nearest(points: Floats, centres: Floats) -> Array:
    """A mask of points x centres. Its margin covers all rounding, so no BLAS drops the nearest."""
    margin = 4 * (len(centres) + 4) * np.finfo(float).eps
    own, theirs = (np.einsum("ij,ij->j", each, each) for each in (points, centres))
    # Half the squared distance, less the point's own share: first at its most, then at its least.
    bound = (1 + margin) / 2 * theirs - points.T @ centres
    limit = bound.min(axis=1) + margin * (own + np.finfo(float).tiny)
    return np.asarray(~(bound - margin * theirs > limit[:, None]))  # an overflow rules nothing out
