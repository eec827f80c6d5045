"""A tree as a source of distances: the lengths of the paths between its leaves."""

import math
from dataclasses import dataclass

import numpy as np

from starfold.base.arrays import Floats, Ints
from starfold.indices.distance import ROUNDING, Distances
from starfold.indices.samples import Samples

HELD_LEAVES = 6_000  # the paths of so many (290 MB) are measured once, not on every pass


@dataclass(frozen=True, kw_only=True)
class Tree(Samples):
    """Nodes are numbered in preorder, so an ancestor precedes its descendants."""

    parents: list[int]
    lengths: list[float]  # of the branch above each node
    leaves: Ints  # the node of each sample, in rising order

    def among(self, positions: Ints) -> Distances:
        """The distances among some of the samples, given in rising order."""
        leaves = self.leaves[positions]
        # The common ancestor of two leaves is the first parent of any node after one and up to
        # the other. `forks` has it for neighbouring leaves, and a running minimum for the rest.
        forks = np.minimum.reduceat(self.parents[: leaves[-1] + 1], leaves[:-1] + 1)
        depths = self._depths()
        leaf_depths = depths[:, leaves]

        def row(i: int) -> Floats:
            before = np.minimum.accumulate(forks[:i][::-1])[::-1]
            ancestors = np.concatenate(
                [before, leaves[i : i + 1], np.minimum.accumulate(forks[i:])]
            )
            shared = depths.take(ancestors, axis=1)
            paths: Floats = ((leaf_depths - shared) + (leaf_depths[:, i, None] - shared)).sum(
                axis=0
            )
            return paths

        def rows(chosen: Ints) -> Floats:
            return np.fromiter(map(row, chosen), np.dtype((float, (len(leaves),))), len(chosen))

        if len(leaves) > HELD_LEAVES:
            return Distances(len(leaves), rows, ROUNDING)
        return Distances(len(leaves), rows(np.arange(len(leaves))).__getitem__, ROUNDING)

    def _depths(self) -> Floats:
        """Each node's depth, and beneath it what rounding lost from that depth.

        Without the second, a short path far from the root would lose its ties with its equals.
        """
        depths, errors = [0.0], [0.0]
        for parent, length in zip(self.parents[1:], self.lengths[1:], strict=True):
            above = depths[parent]
            depths.append(above + length)
            errors.append(errors[parent] + math.fsum((above, length, -depths[-1])))
        return np.array([depths, errors])
