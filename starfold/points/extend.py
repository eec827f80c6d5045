"""Rows that have no label of their own follow their neighbours."""

import numpy as np

from starfold.base.arrays import ABSENT, NOISE, Array, Floats, Ints, majority_homes
from starfold.base.compiling import kernel
from starfold.engine.neighbours import Neighbours, nearest_among
from starfold.points.sample import Sample
from starfold.points.score import NEIGHBOURS

_VOTERS = 9
_NEAR_VOTERS = 3  # so few that a small group outvotes the rows around it
REACH = 2.0  # of a row, in units of the distance to the farthest of its nearest rows


def voters(sample: Sample, fitted: int) -> Ints:
    """For each row after the `fitted` ones, its nearest among them."""

    def find() -> Ints:
        points = sample.points
        return nearest_among(points[:fitted], points[fitted:], min(_VOTERS, fitted), sample.seed)

    return sample.memo.get(("voters", fitted), find)


def extended(sample: Sample, labels: Ints) -> Ints:
    """Labels for all rows, from those of the first. Noise votes too, and ABSENT does not."""
    if len(labels) == len(sample):
        return labels
    nearest = voters(sample, len(labels))
    rest = _vote(labels.astype(np.int32), nearest, np.arange(len(nearest)), _VOTERS, ABSENT)
    return np.concatenate([labels, rest])


def propagated(labels: Ints, neighbours: Ints) -> Ints:
    """Noise takes its neighbours' label, step by step. What no group can reach stays noise."""
    labels, waiting = labels.astype(np.int32), np.flatnonzero(labels < 0)
    while len(waiting):
        labels[waiting] = found = _vote(labels, neighbours, waiting, _NEAR_VOTERS, NOISE)
        waiting = waiting[found < 0] if found.max() >= 0 else waiting[:0]
    return labels


def is_outlier(neighbours: Neighbours) -> Array:
    """Whether a row lies beyond the reach of its nearest row."""
    radius = neighbours.distance[:, :NEIGHBOURS][:, -1]
    return np.asarray(neighbours.distance[:, 0] > REACH * radius[neighbours.index[:, 0]])


def extended_strengths(sample: Sample, labels: Ints, strengths: Floats) -> Floats:
    """The mean over a row's voters, where one of another group counts as 0."""
    if (fitted := len(strengths)) == len(sample):
        return strengths
    nearest = voters(sample, fitted).T
    total = sum(strengths[voter] * (labels[voter] == labels[fitted:]) for voter in nearest)
    return np.concatenate([strengths, np.divide(total, len(nearest))])


@kernel
def _vote(labels: Ints, nearest: Ints, rows: Ints, n_voters: int, abstains: int) -> Ints:
    """For each of `rows`, among its nearest that do not abstain. A tie goes to the nearer voter."""
    winners, cast = np.full(len(rows), NOISE, np.int32), np.empty(n_voters, np.int32)
    for at, row in enumerate(rows):
        count = most = 0
        for rank in range(min(nearest.shape[1], NEIGHBOURS)):
            cast[count] = labels[nearest[row, rank]]
            count += cast[count] != abstains
            if count == n_voters:
                break
        for first in range(count):
            if most >= count - first:
                break
            votes = 0
            for other in range(first, count):
                votes += cast[other] == cast[first]
            if votes > most:
                winners[at], most = cast[first], votes
    return winners


def surrounding_groups(neighbours: Neighbours, labels: Ints) -> Ints:
    """For a row that lies inside another label's group, that group; for the rest, NOISE.

    Over half of its nearest rows have that label, and under a quarter its own. A row of a small
    group consults no more rows than the group has, and a far outlier lies inside nothing.
    """
    index = neighbours.index
    most = min(NEIGHBOURS, index.shape[1])
    count = np.bincount(labels - NOISE)[labels - NOISE].clip(max=most)
    around = np.where(np.arange(most) < count[:, None], labels[index[:, :most]], NOISE)
    alone = 4 * np.count_nonzero(around == labels[:, None], axis=1) < count
    rows = np.flatnonzero(alone & (labels >= 0) & ~is_outlier(neighbours))
    found = np.full(len(labels), NOISE, np.int32)
    voters = np.repeat(np.arange(len(rows)), most).reshape(-1, most)
    voters[np.arange(most) >= count[rows, None]] = NOISE
    found[rows] = majority_homes(voters.ravel(), around[rows].ravel())
    return found
