"""Which rows belong to a peak, and which to the field under it."""

import math

import numpy as np

from starfold.base import portable
from starfold.base.arrays import Floats
from starfold.borders.binomial import rounded
from starfold.borders.parameters import PARAMETERS
from starfold.engine.projections import whitened


def memberships(offsets: Floats, field_rows: float) -> Floats:
    """Each row's probability of being the peak's: a Student's t on an even field, fitted by EM.

    `offsets` is rows x columns, from the centre of the peak's ball and in units of its radius.
    `field_rows` is how many of the field's rows such a ball holds.
    """
    columns = np.ascontiguousarray(offsets.T, np.float64)
    freedom, dimensions = PARAMETERS.freedom, len(columns)
    # The density of a Student's t of unit scale at its centre, times the volume of the ball.
    height = math.gamma((freedom + dimensions) / 2) / math.gamma(dimensions / 2 + 1)
    height = rounded(height / math.gamma(freedom / 2) / freedom ** (dimensions / 2))
    weights = membership = (np.square(columns).sum(axis=0) <= 1).astype(float)
    for _ in range(PARAMETERS.rounds):
        centred = columns - (columns * weights).sum(axis=1, keepdims=True) / weights.sum()
        scatter = portable.gram((centred * np.sqrt(weights / weights.sum())).T)
        scatter += np.eye(dimensions) * scatter.trace() * portable.PRECISION
        base = freedom / (freedom + np.square(whitened(scatter, centred)).sum(axis=0))
        density = portable.power(np.sqrt(base), freedom + dimensions) / scatter.diagonal().prod()
        density *= height * membership.sum()
        membership = density / (density + field_rows)
        weights = membership * base
    return np.asarray(membership)
