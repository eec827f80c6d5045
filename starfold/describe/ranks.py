"""Rank statistics, in whole numbers so that the order of ties cannot show."""

import numpy as np

from starfold.base.arrays import Array, Floats, Ints


def centred_ranks(ascending: Array, weights: Ints) -> Floats:
    """For each of some sorted rows, the weight below it minus the weight above it."""
    differs = np.ones(len(ascending) + 1, bool)
    differs[1:-1] = ascending[1:] != ascending[:-1]
    bounds = np.flatnonzero(differs)
    below = np.concatenate([[0.0], weights.cumsum()])[bounds]
    return np.repeat(below[:-1] + below[1:] - below[-1], bounds[1:] - bounds[:-1])


def cliffs_deltas(column: Floats, groups: Ints, weights: Ints, n_groups: int) -> Floats:
    """Of each group against all other rows. `groups` count from 0, and blanks take no part."""
    order = np.argsort(column)[: np.count_nonzero(column == column)]
    groups, weights = groups[order], weights[order]
    sums = np.bincount(groups, weights * centred_ranks(column[order], weights), n_groups)
    sizes = np.bincount(groups, weights, n_groups)
    return np.asarray(sums / np.maximum(sizes * (sizes.sum() - sizes), 1))
