"""Labels for new rows, from their neighbours among the fitted rows."""

import numpy as np

from starfold.arrays import NOISE, Floats, Ints
from starfold.engine.neighbours import query_neighbours

VOTERS = 15
REACH = 2.0  # of a fitted row, in units of the distance to the farthest of its own neighbours
_BEYOND_ANY_TABLE = 1e15  # float32 cannot hold squared distances much past this


def predict(points: Floats, labels: Ints, queries: Floats) -> Ints:
    """Nearer rows weigh more, and noise votes too. No query's label depends on another query."""
    predicted = np.full(len(queries), NOISE, np.int32)
    measurable = (np.abs(queries) <= max(_BEYOND_ANY_TABLE, np.abs(points).max())).all(axis=1)
    if not measurable.any():
        return predicted
    voters = min(VOTERS, len(points))
    near = query_neighbours(points, queries[measurable], voters)
    nearest, which = np.unique(near.index[:, 0], return_inverse=True)
    reach = REACH * query_neighbours(points, points[nearest], voters).distance[which, -1]
    winners = _vote(labels[near.index], near.distance.astype(np.float64))
    predicted[measurable] = np.where(near.distance[:, 0] <= reach, winners, NOISE)
    return predicted


def _vote(votes: Ints, distance: Floats) -> Ints:
    """The label with the most weight in each row; a tie goes to the nearer voter."""
    weights = 1 / np.maximum(np.square(distance), 1e-100)
    totals = np.zeros(votes.shape)
    for voter in range(votes.shape[1]):
        totals += (votes == votes[:, voter, None]) * weights[:, voter, None]
    winners: Ints = votes[np.arange(len(votes)), totals.argmax(axis=1)]
    return winners
