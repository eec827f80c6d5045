"""Which of many overlapping clusters hold more new rows than chance would put there."""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from starfold.base.arrays import NOISE, Array, Floats, Ints
from starfold.base.compiling import kernel
from starfold.replication.design import excess_p, reported

_ODDS = 24  # that a row of a new group is new, over those of any row
_OWN_SHARE = 2 / 3  # of a cluster's rows, for which it must be the best
_PERMUTATIONS = 400
_AT_ONCE = 40


class Clusters(NamedTuple):
    points: csr_array  # clusters x points
    cuts: int  # the partitions that they come from
    recurrence: Array  # of each: about how many of those have its like

    @classmethod
    def of(cls, labels: Ints) -> "Clusters":
        """`labels` is cuts x points."""
        starts, (cut, point) = np.r_[0, (labels.max(axis=1) + 1).cumsum()], np.nonzero(labels >= 0)
        entries = np.ones(len(cut), np.float32), (labels[cut, point] + starts[cut], point)
        points = csr_array(entries, (max(starts[-1], 1), labels.shape[1]))
        shared, sizes = (points @ points.T).tocoo(), np.diff(points.indptr)
        jaccard = shared.data / (sizes[shared.row] + sizes[shared.col] - shared.data)
        likeness = np.square(np.square(jaccard))
        return cls(points, len(labels), np.bincount(shared.row, likeness, len(sizes)))

    def new_groups(
        self, is_new: Array, alpha: float, rng: np.random.Generator
    ) -> tuple[Ints, Ints, Floats]:
        """Each point's group, and each group's cluster and adjusted p, which is at most alpha.

        Null hypothesis: the two samples are exchangeable.
        Statistic: a point's evidence is the mean, over the cuts, of its cluster's likelihood ratio
        for being mostly new. A group's is that of its best point, and must be 1 / alpha or more.
        Adjustment: the groups that permutations give at that evidence, over those found: a false
        discovery rate, in which one group counts once however many clusters show it.
        None passes unless one does at half of alpha, since a false one fails a user's check.
        Reference: Storey and Tibshirani (2003), "Statistical significance for genomewide studies".
        """
        gain = round(math.log(_ODDS), 4)
        cost = round(math.log(1 + (_ODDS - 1) * is_new.mean()), 4)
        sizes, matrix = np.diff(self.points.indptr), (self.points.indptr, self.points.indices)

        def groups(new_rows: Floats) -> tuple[Ints, Floats]:
            logs = gain * new_rows.astype(float) - cost * sizes
            return _groups(*matrix, len(is_new), logs, logs * self.recurrence, self.cuts, 1 / alpha)

        best, evidence = groups(held := self.points @ is_new)
        tops = np.argsort(-evidence, kind="stable")[: np.count_nonzero(evidence)]
        chance, ranks = np.zeros(len(tops)), np.arange(len(tops)) + 1
        for _ in range(_PERMUTATIONS // _AT_ONCE):
            if (chance > alpha * (_PERMUTATIONS + 1) * ranks).all():  # none can pass any more
                break
            shuffled = rng.permuted(np.tile(is_new, (_AT_ONCE, 1)), axis=1)
            for new_rows in (self.points @ shuffled.T).T:
                found = groups(new_rows)[1]
                chance += (found[found > 0, None] >= evidence[tops]).sum(axis=0)
        rates, new = (chance + 1) / (_PERMUTATIONS + 1), held[tops].astype(int)
        # Beyond the reach of the permutations, Fisher's test with Bonferroni's rule gives a bound.
        bound = len(sizes) * excess_p(sizes[tops] - new, new, (~is_new).sum(), is_new.sum())
        rates = np.where(chance > 0, rates, np.minimum(rates, bound)) / ranks
        rates = np.minimum.accumulate(rates[::-1])[::-1]
        p_values = reported(np.maximum(rates, 2 * rates[:1]))
        labels, tops = np.full(len(evidence) + 1, NOISE, np.int32), tops[p_values <= alpha]
        labels[tops] = np.arange(len(tops))
        return labels[best], tops, p_values[: len(tops)]


@kernel
def _groups(
    starts: Ints, points: Ints, size: int, logs: Floats, merit: Floats, cuts: int, least: float
) -> tuple[Ints, Floats]:
    """Each point's best cluster, and the evidence of each cluster that is a group.

    Merit counts recurrence, or two new groups would be one if a single cut joined them.
    """
    best, sums, evidence = np.full(size, NOISE), np.zeros(size), np.zeros(len(logs))
    telling = np.flatnonzero(logs > 0)
    for cluster in telling:
        # Near exp, but without overflow, and with the same bits everywhere: numba multiplies.
        ratio = (1 + logs[cluster] / 32) ** 32
        for point in points[starts[cluster] : starts[cluster + 1]]:
            sums[point] += ratio / cuts
            if best[point] < 0 or merit[cluster] > merit[best[point]]:
                best[point] = cluster
    for cluster in telling:
        own, top = 0, 0.0
        for point in points[starts[cluster] : starts[cluster + 1]]:
            if best[point] == cluster:
                own, top = own + 1, max(top, sums[point])
        if top >= least and own >= _OWN_SHARE * (starts[cluster + 1] - starts[cluster]):
            evidence[cluster] = top
    return best, evidence
