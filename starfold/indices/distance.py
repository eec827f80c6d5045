"""Indices of a partition under any distances. One sort serves every partition of the samples."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from starfold.base.arrays import Floats, Ints
from starfold.base.errors import InputError
from starfold.indices.clusters import is_degenerate, ratio, worst_overlap
from starfold.indices.external import pairs_within

MAX_SAMPLES = 25_000  # all pairs are held in memory
ROUNDING = 1e-12  # relative; sums this close differ only in how they were rounded
BLOCK = 1 << 18  # distances handled at a time
RANKED_AT_ONCE = 1 << 23  # ranks are found faster in long sorted runs, which cost memory
SEARCHED_AT_ONCE = 1 << 11


@dataclass(frozen=True)
class Distances:
    """A symmetric matrix that need not exist whole."""

    count: int
    rows: Callable[[Ints], Floats]
    tolerance: float = 0.0  # distances this close, relatively, are ties


class DistanceIndices:
    """Scores partitions of one set of samples."""

    def __init__(self, distances: Distances) -> None:
        self._distances = distances
        self._sorted = _sorted_pairs(distances)
        self._tied = _tied_pairs(self._sorted, distances.tolerance)
        self._mean, self._deviation = _moments(self._sorted)

    def __call__(self, labels: Ints, precedence: Ints | None = None) -> dict[str, float]:
        """All six, for clusters numbered from 0 without gaps.

        Of equally central members, the first in `precedence`, an ordering, is the medoid.
        """
        order = np.arange(len(labels)) if precedence is None else precedence
        order = order[np.argsort(labels[order], kind="stable")]
        scan = _Scan(self._distances, labels[order], order)
        within_sum, widest, concordance = 0.0, 0.0, 0
        for within in scan.within_distances():
            within_sum += _sum(within)
            widest = max(widest, float(within[-1]))
            concordance += sum(map(self._concordance, _pieces(within, SEARCHED_AT_ONCE)))

        pairs, inside = len(self._sorted), pairs_within(scan.sizes)
        untied = pairs * (pairs - 1) // 2 - self._tied
        c_index = gamma = tau = 0.0
        if untied and 0 < inside < pairs:
            least, most = _sum(self._sorted[:inside]), _sum(self._sorted[-inside:])
            c_index = min(1.0, max(0.0, ratio(within_sum - least, most - least)))
            shortfall = ratio(self._mean - within_sum / inside, self._deviation)
            gamma = shortfall * math.sqrt(inside / (pairs - inside))
            tau = concordance / math.sqrt(untied * inside * (pairs - inside))
        return {
            "silhouette": 0.0 if is_degenerate(labels) else scan.silhouette(),
            "dunn": ratio(scan.narrowest, widest) if inside < pairs else 0.0,
            "c_index": c_index,
            "gamma": gamma,
            "tau": tau,
            "davies_bouldin": scan.davies_bouldin(),
        }

    def _concordance(self, within: Floats) -> int:
        """Pairs longer than each of these, less pairs shorter.

        Summed over all within-cluster pairs, their comparisons with each other cancel.
        """
        slack = within * self._distances.tolerance
        low, high = within - slack, within + slack
        # These are sorted and close together, so only a short stretch needs searching.
        start = int(self._sorted.searchsorted(low[0]))
        stretch = self._sorted[start : self._sorted.searchsorted(high[-1], "right")]
        ranks = stretch.searchsorted(low).sum() + stretch.searchsorted(high, "right").sum()
        return len(within) * (len(self._sorted) - 2 * start) - int(ranks)


class _Scan:
    """One pass over the matrix, with rows and columns arranged cluster by cluster."""

    def __init__(self, distances: Distances, labels: Ints, order: Ints) -> None:
        self._distances, self._labels, self._order = distances, labels, order
        self.sizes = np.bincount(labels)
        self._starts = np.cumsum(self.sizes) - self.sizes
        self._own_sum, self._rival_mean = np.empty((2, len(labels)))
        self.narrowest = math.inf  # the least distance between clusters

    def within_distances(self) -> Iterator[Floats]:
        """Make the pass, which yields the distances within clusters in sorted batches."""
        batch: list[Floats] = []
        waiting = 0
        for rows in row_blocks(len(self._order)):
            batch.append(self._visit(rows))
            waiting += len(batch[-1])
            if waiting >= RANKED_AT_ONCE or (waiting and rows[-1] == len(self._order) - 1):
                yield np.sort(np.concatenate(batch))
                batch, waiting = [], 0

    def _visit(self, rows: Ints) -> Floats:
        block = self._distances.rows(self._order[rows]).take(self._order, axis=1)
        own = np.arange(len(rows)), self._labels[rows]
        sums = np.add.reduceat(block, self._starts, axis=1, dtype=np.float64)
        self._own_sum[rows] = sums[own]
        sums[own] = np.inf
        self._rival_mean[rows] = (sums / self.sizes).min(axis=1)
        least = np.minimum.reduceat(block, self._starts, axis=1)
        least[own] = np.inf
        self.narrowest = min(self.narrowest, float(least.min()))
        starts = self._starts[self._labels[rows]]
        return np.concatenate([row[a:b] for row, a, b in zip(block, starts, rows, strict=True)])

    def silhouette(self) -> float:
        mates = self.sizes[self._labels] - 1
        own, rival = self._own_sum / np.maximum(mates, 1), self._rival_mean
        larger = np.maximum(own, rival)
        scored = (mates > 0) & (larger > 0)
        return float(((rival - own)[scored] / larger[scored]).sum() / len(own))

    def davies_bouldin(self) -> float:
        least = np.minimum.reduceat(self._own_sum, self._starts)
        central = np.flatnonzero(self._own_sum <= least[self._labels] * (1 + ROUNDING))
        medoids = self._order[central[central.searchsorted(self._starts)]]
        scatter = least / self.sizes
        gaps = (self._distances.rows(medoid)[0, medoids] for medoid in medoids[:, None])
        return float(np.mean([worst_overlap(i, scatter, row) for i, row in enumerate(gaps)]))


def refuse_too_many(count: int, source: str) -> None:
    if count > MAX_SAMPLES:
        raise InputError(
            f"{source}: the distance indices take at most {MAX_SAMPLES:,} samples; "
            "give a random subset of them, or use coordinates"
        )


def row_blocks(count: int) -> list[Ints]:
    """The row numbers of a square matrix, in pieces that fit the processor's cache."""
    return np.array_split(np.arange(count), min(count, 1 + count * count // BLOCK))


def _sorted_pairs(distances: Distances) -> Floats:
    count = distances.count
    pairs = np.empty(count * (count - 1) // 2, distances.rows(np.arange(1)).dtype)
    for rows in row_blocks(count):
        for i, row in zip(rows.tolist(), distances.rows(rows), strict=True):
            pairs[i * (i - 1) // 2 : i * (i + 1) // 2] = row[:i]
    pairs.sort()
    return pairs


def _tied_pairs(ordered: Floats, tolerance: float) -> int:
    """The sum of t(t-1)/2 over runs of t tied values."""
    tied, run_start = 0, 0
    for start in range(1, len(ordered), BLOCK):
        piece = ordered[start - 1 : start + BLOCK]
        run_starts = start + np.flatnonzero(piece[1:] > piece[:-1] * (1 + tolerance))
        if len(run_starts):
            tied += pairs_within(np.diff(run_starts, prepend=run_start))
            run_start = int(run_starts[-1])
    return tied + math.comb(len(ordered) - run_start, 2)


def _moments(values: Floats) -> tuple[float, float]:
    """The mean and standard deviation, without a copy of the values."""
    count = max(1, len(values))
    mean = _sum(values) / count
    squares = math.fsum(_sum(np.square(x - np.float64(mean))) for x in _pieces(values, BLOCK))
    return mean, math.sqrt(squares / count)


def _pieces(values: Floats, size: int) -> Iterator[Floats]:
    return (values[start : start + size] for start in range(0, len(values), size))


def _sum(values: Floats) -> float:
    return float(values.sum(dtype=np.float64))
