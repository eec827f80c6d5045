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
SEARCHED_AT_ONCE = 1 << 13
MERGED_PER_SEARCH = 16  # a merge gets through so many values in the time of one search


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
        # Over all pairs the concordances cancel, so the rarer kind of pair tells that of the other.
        concordance = (1 if scan.yields_within else -1) * sum(
            self._concordance(piece)
            for batch in scan.rarer_distances()
            for piece in _pieces(batch, SEARCHED_AT_ONCE)
        )
        within_sum = _sum(scan.own_sum) / 2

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
            "dunn": ratio(scan.narrowest, scan.widest) if inside < pairs else 0.0,
            "c_index": c_index,
            "gamma": gamma,
            "tau": tau,
            "davies_bouldin": scan.davies_bouldin(),
        }

    def _concordance(self, some: Floats) -> int:
        """Pairs longer than each of these, less pairs shorter.

        Summed over all pairs of one kind, their comparisons with each other cancel.
        """
        slack = some * self._distances.tolerance
        low, high = some - slack, some + slack
        # These are sorted and close together, so only a short stretch needs searching.
        start = int(self._sorted.searchsorted(low[0]))
        stretch = self._sorted[start : self._sorted.searchsorted(high[-1], "right")]
        return len(some) * (len(self._sorted) - 2 * start) - _rank_sum(stretch, low, high)


def _rank_sum(ordered: Floats, low: Floats, high: Floats) -> int:
    """How many of `ordered` lie below each `low`, and how many up to each `high`, in all."""
    if len(ordered) > MERGED_PER_SEARCH * len(low):
        return int(ordered.searchsorted(low).sum() + ordered.searchsorted(high, "right").sum())
    # Distances sort as their bits do. Doubling drops the sign of -0, and frees a bit for a mark.
    keys = np.concatenate([low, high, ordered]).view(f"u{ordered.itemsize}")
    keys <<= 1
    bounds = 2 * len(low)
    keys[len(low) : bounds] += 2
    keys[bounds:] += 1
    keys.sort()
    return int(np.flatnonzero(keys & 1 == 0).sum()) - math.comb(bounds, 2)


class _Scan:
    """One pass over the matrix, cluster by cluster. Samples are numbered as `order` lists them."""

    def __init__(self, distances: Distances, labels: Ints, order: Ints) -> None:
        self._distances, self._labels, self._order = distances, labels, order
        self.sizes = np.bincount(labels)
        self._starts = np.cumsum(self.sizes) - self.sizes
        self.yields_within = 2 * pairs_within(self.sizes) <= math.comb(len(labels), 2)
        self.own_sum = np.empty(len(labels))
        self._rival_mean = np.full(len(labels), np.inf)
        self.narrowest = math.inf  # the least distance between clusters
        self.widest = 0.0  # the greatest within one

    def rarer_distances(self) -> Iterator[Floats]:
        """Make the pass. It yields sorted batches of the distances within clusters or between."""
        batch: list[Floats] = []
        waiting = 0
        for start, size in zip(self._starts.tolist(), self.sizes.tolist(), strict=True):
            for found in self._visit(start, start + size):
                batch.append(found)
                waiting += len(found)
                if waiting >= RANKED_AT_ONCE:
                    yield self._merged(batch)
                    batch, waiting = [], 0
        if waiting:
            yield self._merged(batch)

    def _visit(self, start: int, stop: int) -> Iterator[Floats]:
        """Read one cluster's rows. By symmetry, a column of them is one sample's distances."""
        members, earlier = self._order[start:stop], self._order[:start]
        sums = np.zeros(len(self._order))
        step = max(1, BLOCK // len(sums))
        for done in range(0, len(members), step):
            rows = members[done : done + step]
            block = self._distances.rows(rows)
            sums += block.sum(axis=0, dtype=np.float64)
            if self.yields_within:
                least = block.min(axis=0)[earlier].min(initial=np.inf)
                self.narrowest = min(self.narrowest, float(least))
                yield block.take(members[:done], axis=1).ravel()
                yield block.take(rows, axis=1)[np.tri(len(rows), k=-1, dtype=bool)]
            else:
                self.widest = max(self.widest, float(block.max(axis=0)[members].max()))
                yield block.take(earlier, axis=1).ravel()
        sums = sums[self._order]
        self.own_sum[start:stop] = sums[start:stop]
        sums[start:stop] = np.inf
        np.minimum(self._rival_mean, sums / len(members), out=self._rival_mean)

    def _merged(self, batch: list[Floats]) -> Floats:
        values = np.concatenate(batch)
        values.sort()
        if self.yields_within:
            self.widest = max(self.widest, float(values[-1]))
        else:
            self.narrowest = min(self.narrowest, float(values[0]))
        return values

    def silhouette(self) -> float:
        mates = self.sizes[self._labels] - 1
        own, rival = self.own_sum / np.maximum(mates, 1), self._rival_mean
        larger = np.maximum(own, rival)
        scored = (mates > 0) & (larger > 0)
        return float(((rival - own)[scored] / larger[scored]).sum() / len(own))

    def davies_bouldin(self) -> float:
        least = np.minimum.reduceat(self.own_sum, self._starts)
        central = np.flatnonzero(self.own_sum <= least[self._labels] * (1 + ROUNDING))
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
