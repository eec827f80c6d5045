"""Labels for new rows, from their neighbours among the fitted rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from starfold.base.arrays import NOISE, Array, Floats, Ints, members
from starfold.engine.components import Components
from starfold.engine.neighbours import Neighbours, query_neighbours
from starfold.indices.nearest import may_be_nearest
from starfold.points.blanks import like_nearest
from starfold.points.extend import REACH

VOTERS = 15
_INSIDE = 0.99  # of fresh rows from the fitted table's source get a label
_INSIDE_EACH = 0.9  # and so many of each group's, however diffuse it is
_PROBES = 2000  # fitted rows that stand for fresh ones
_BEYOND_ANY_TABLE = 1e15  # float32 cannot hold squared distances much past this
_WIDE = 256  # from this many columns, a matrix product beats the tree
_PAIRS_AT_ONCE = 1 << 24


class Votes(NamedTuple):
    winners: Ints  # the label that a row's voters choose, however far off they are
    inside: Array  # whether it is like the fitted rows
    nearest: Ints  # of those
    distance: Floats  # to that one

    @property
    def labels(self) -> Ints:
        return np.where(self.inside, self.winners, NOISE).astype(np.int32)


@dataclass(frozen=True, eq=False)
class Model:
    """The fitted rows of a run. No query's label depends on another query."""

    points: Floats
    labels: Ints
    space: Components | None = None
    usual: float = 0  # a fitted row's squared distance from the space of the components
    lengths: Floats | None = None  # and each one's from their centre, in all columns

    @classmethod
    def stored_in(cls, arrays: Mapping[str, Array]) -> "Model":
        points, labels = arrays["model.points"], arrays["model.labels"]
        usual = float(arrays.get("model.components.left_out", 0))
        lengths = arrays.get("model.components.lengths")
        return cls(points, labels, Components.stored_in(arrays), usual, lengths)

    def place(self, queries: Floats) -> tuple[Floats, Floats]:
        """Scaled rows as points, with blanks filled, and the squared distance that this omits."""
        if np.isnan(queries).any():
            like_nearest(queries, self.space.restore(self.points) if self.space else self.points)
        if self.space is None:
            return queries, np.zeros(len(queries))
        return self.space.project(queries), self.space.left_out(queries)

    def place_fitted(self, rows: Ints) -> tuple[Floats, Floats]:
        """As `place`, for fitted rows as if they were fresh.

        A row draws the components towards itself. Without it, its score on each shrinks by its
        squared length over that component's sum of squares.
        """
        if self.lengths is None:
            return self.points[rows], np.full(len(rows), self.usual)
        sums = np.square(self.points).sum(axis=0, dtype=float).clip(1e-30)
        points = self.points[rows] * (1 - self.lengths[rows, None] / sums).clip(0)
        return points.astype(np.float32), self.lengths[rows] - np.square(points).sum(axis=1)

    def vote(
        self, queries: Floats, left_out: Floats, labels: Ints | None = None, own: Ints | None = None
    ) -> Votes:
        """Nearer rows weigh more, and noise votes too. A query's `own` fitted row has no vote."""
        rows = len(queries)
        winners = np.full(rows, NOISE, np.int32)
        votes = Votes(winners, np.zeros(rows, bool), winners.copy(), np.full(rows, np.inf))
        most = max(_BEYOND_ANY_TABLE, np.abs(self.points).max())
        if not len(some := np.flatnonzero((np.abs(queries) <= most).all(axis=1))):
            return votes
        index, distance = self._nearest(queries[some], None if own is None else own[some])
        votes.winners[some] = _vote((self.labels if labels is None else labels)[index], distance)
        votes.nearest[some], votes.distance[some] = index[:, 0], distance[:, 0]
        squared = np.square(distance[:, 0]) + left_out[some]
        limits, least_radius = self._limits
        inside = squared <= limits[self.labels[index[:, 0]]]

        # Beside a tight group, a row must be within its nearest row's reach too. A lower bound on
        # that row's radius spares most rows the search for it.
        needed = (squared + self.usual) / (REACH * REACH) - 2 * self.usual
        least = np.maximum(distance[:, -1] - distance[:, 0], least_radius)
        doubtful = np.flatnonzero(inside & (needed > np.square(least)))
        nearest, which = np.unique(index[doubtful, 0], return_inverse=True)
        radius = _neighbours(self.points, self.points[nearest], index.shape[1]).distance[which, -1]
        inside[doubtful] = needed[doubtful] <= np.square(radius, dtype=float)
        votes.inside[some] = inside
        return votes

    def _nearest(self, queries: Floats, own: Ints | None) -> tuple[Ints, Floats]:
        count = min(VOTERS, len(self.points) - 1)
        index, distance, _ = _neighbours(self.points, queries, count + (own is not None))
        if own is not None:
            kept = np.argsort(index == own[:, None], axis=1, kind="stable")[:, :count]
            index, distance = (np.take_along_axis(each, kept, 1) for each in (index, distance))
        return index, distance.astype(float)

    @cached_property
    def _limits(self) -> tuple[Floats, float]:
        """The largest squared distance of a row inside, by its nearest row's label with noise last.

        Also the radius of the tightest neighbourhood among the probes.
        """
        limits = np.full(self.labels.max() + 2, np.inf)
        if self.space and self.lengths is None:  # an earlier release stored too little to tell
            return limits, 0
        probes = np.arange(0, len(self.points), math.ceil(len(self.points) / _PROBES))
        queries, left_out = self.place_fitted(probes)
        distance = self._nearest(queries, probes)[1]
        squared = np.square(distance[:, 0]) + left_out
        limits[:] = _bound(squared, _INSIDE)
        for group, rows in members(self.labels[probes]).items():
            limits[group] = max(limits[NOISE], _bound(squared[rows], _INSIDE_EACH))
        return limits, distance[:, -1].min()


def _bound(values: Floats, share: float) -> float:
    """The order statistic that this share of fresh values stay within, or else the largest."""
    return float(np.sort(values)[min(math.ceil(share * (len(values) + 1)), len(values)) - 1])


def _neighbours(points: Floats, queries: Floats, k: int) -> Neighbours:
    if points.shape[1] < _WIDE:
        return query_neighbours(points, queries, k)
    index, squared = np.empty((len(queries), k), np.int32), np.empty((len(queries), k), np.float32)
    step = max(1, _PAIRS_AT_ONCE // len(points))
    for start in range(0, len(queries), step):
        for row, mask in enumerate(may_be_nearest(queries[start : start + step], points, k), start):
            listed = np.flatnonzero(mask)
            with np.errstate(over="ignore"):
                measured = np.square(points[listed] - queries[row]).sum(axis=1)
            nearest = np.argsort(measured, kind="stable")[:k]
            index[row], squared[row] = listed[nearest], measured[nearest]
    return Neighbours(index, np.sqrt(squared), True)


def _vote(votes: Ints, distance: Floats) -> Ints:
    """The label with the most weight in each row; a tie goes to the nearer voter."""
    weights = 1 / np.maximum(np.square(distance), 1e-100)
    totals = np.zeros(votes.shape)
    for voter in range(votes.shape[1]):
        totals += (votes == votes[:, voter, None]) * weights[:, voter, None]
    winners: Ints = votes[np.arange(len(votes)), totals.argmax(axis=1)]
    return winners
