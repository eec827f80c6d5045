"""Labels for new rows, from their neighbours among the fitted rows."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from starfold.base.arrays import NOISE, Array, Floats, Ints, members
from starfold.engine.components import Components
from starfold.engine.neighbours import searcher, squared_distances
from starfold.points.blanks import like_nearest
from starfold.points.extend import REACH

VOTERS = 15
_INSIDE = 0.99  # of fresh rows from the fitted table's source get a label
_INSIDE_EACH = 0.9  # and so many of each group's, however diffuse it is
_PROBES = 2000  # fitted rows that stand for fresh ones
_BEYOND_ANY_TABLE = 1e15  # float32 cannot hold squared distances much past this


class Votes(NamedTuple):
    winners: Ints  # the label that a row's voters choose, however far off they are
    inside: Array  # whether it is like the fitted rows
    placed: Array  # whether it is near enough to be measured at all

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
        points = self.space.project(queries)
        kept = squared_distances(points, np.zeros(points.shape[1], np.float32))
        return points, (squared_distances(queries, self.space.centre) - kept).clip(0)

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
        most = max(_BEYOND_ANY_TABLE, np.abs(self.points).max())
        placed = np.asarray((np.abs(queries) <= most).all(axis=1))
        votes = Votes(np.full(len(queries), NOISE, np.int32), placed.copy(), placed)
        if not placed.any():
            return votes
        found = self._search(queries[placed])
        index, distance = without_own(*found, -1 if own is None else own[placed, None])
        votes.winners[placed] = _vote((self.labels if labels is None else labels)[index], distance)
        nearest, squared = index[:, 0], np.square(distance[:, 0]) + left_out[placed]
        inside = squared <= self._limits[self.labels[nearest]]

        # Beside a tight group, a row must be within its nearest row's reach too. That row's radius
        # is at least the span of the voters' distances, and is known if it was a query itself.
        needed = (squared + self.usual) / (REACH * REACH) - 2 * self.usual
        doubtful = inside & (needed > np.square(distance[:, -1] - distance[:, 0]))
        radii, is_fitted = np.full(len(self.points), np.nan), found[1][:, 0] == 0
        radii[found[0][is_fitted, 0]] = found[1][is_fitted, -2]
        if len(unknown := np.unique(nearest[doubtful & np.isnan(radii[nearest])])):
            radii[unknown] = self._search(self.points[unknown])[1][:, -2]
        votes.inside[placed] = inside & ~(doubtful & (needed > radii[nearest]))
        return votes

    @cached_property
    def _search(self) -> Callable[[Floats], tuple[Ints, Floats]]:
        return searcher(self.points, min(VOTERS + 1, len(self.points)))

    @cached_property
    def _limits(self) -> Floats:
        """The largest squared distance of a row inside, by its nearest row's label, noise last."""
        limits = np.full(self.labels.max() + 2, np.inf)
        if self.space and self.lengths is None:  # an earlier release stored too little to tell
            return limits
        probes = np.arange(0, len(self.points), math.ceil(len(self.points) / _PROBES))
        queries, left_out = self.place_fitted(probes)
        squared = (
            np.square(without_own(*self._search(queries), probes[:, None])[1][:, 0]) + left_out
        )
        limits[:] = _bound(squared, _INSIDE)
        for group, rows in members(self.labels[probes]).items():
            limits[group] = max(limits[NOISE], _bound(squared[rows], _INSIDE_EACH))
        return limits


def _bound(values: Floats, share: float) -> float:
    """The order statistic that this share of fresh values stay within, or else the largest."""
    return float(np.sort(values)[min(math.ceil(share * (len(values) + 1)), len(values)) - 1])


def without_own(index: Ints, squared: Floats, own: Ints | int) -> tuple[Ints, Floats]:
    """Each list of neighbours without the query's own row, or else without its last."""
    is_past = np.logical_or.accumulate(index[:, :-1] == own, axis=1)
    index, squared = (np.where(is_past, each[:, 1:], each[:, :-1]) for each in (index, squared))
    return index, np.sqrt(squared).astype(float)


def _vote(votes: Ints, distance: Floats) -> Ints:
    """The label with the most weight in each row; a tie goes to the nearer voter."""
    winners, split = votes[:, 0].copy(), (votes != votes[:, :1]).any(axis=1)
    votes, weights = votes[split], 1 / np.maximum(np.square(distance[split]), 1e-100)
    totals = np.zeros(votes.shape)
    for voter in range(votes.shape[1]):
        totals += (votes == votes[:, voter, None]) * weights[:, voter, None]
    winners[split] = votes[np.arange(len(votes)), totals.argmax(axis=1)]
    return winners
