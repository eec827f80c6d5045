"""Scaled rows with what every fit of them shares: a neighbour graph and start positions."""

import math
from dataclasses import dataclass

import numpy as np

from starfold.base.arrays import Floats, Ints
from starfold.base.compiling import kernel
from starfold.engine.components import principal_components
from starfold.engine.neighbours import Neighbours, nearest_neighbours


@dataclass(frozen=True)
class Geometry:
    """The rows must be in random order."""

    table: Floats
    rows: Ints  # those of `table` that are in this geometry
    neighbours: Neighbours
    components: Floats

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def points(self) -> Floats:
        return self.table[self.rows]

    @classmethod
    def of(cls, points: Floats, k: int, share: float = 1, seed: int = 0) -> "Geometry":
        """A geometry whose graph is deep enough for `k` neighbours in subsets of this `share`."""
        depth = math.ceil((k + 3 * math.sqrt(k * (1 - share))) / share)
        neighbours = nearest_neighbours(points, min(depth, len(points) - 1), seed)
        return cls(points, np.arange(len(points)), neighbours, principal_components(points))

    def neighbours_among(self, rows: Ints, k: int, of: Ints) -> Neighbours:
        """For each row in `of`, its `k` nearest among the sorted `rows`, numbered as in `rows`."""
        position = np.full(len(self), -1, np.int32)
        position[rows] = np.arange(len(rows))
        index, distance, exact = self.neighbours
        return Neighbours(*_filter(index, distance, position, of, min(k, len(rows) - 1)), exact)

    def subset(self, rows: Ints, k: int) -> "Geometry":
        neighbours = self.neighbours_among(rows, k, rows)
        return Geometry(self.table, self.rows[rows], neighbours, self.components[:, rows])


@kernel
def _filter(index: Ints, distance: Floats, position: Ints, of: Ints, k: int) -> tuple[Ints, Floats]:
    kept, lengths = np.empty((len(of), k), np.int32), np.empty((len(of), k), np.float32)
    for at, row in enumerate(of):
        found = 0
        for rank in range(index.shape[1]):
            kept[at, found], lengths[at, found] = position[index[row, rank]], distance[row, rank]
            found += kept[at, found] >= 0
            if found == k:
                break
        if found == 0:
            kept[at, 0], found = at == 0, 1
        # About one list in a thousand runs out, and repeats its last neighbour.
        for rank in range(found, k):
            kept[at, rank], lengths[at, rank] = kept[at, found - 1], lengths[at, found - 1]
    return kept, lengths
