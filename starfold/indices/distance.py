"""Indices of a partition under any distances. Partitions of the same samples share a sort."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from starfold.base.arrays import Array, Floats, Ints
from starfold.base.errors import InputError
from starfold.indices.clusters import is_degenerate, ratio, worst_overlap
from starfold.indices.external import pairs_within

MAX_SAMPLES = 25_000  # all pairs are held in memory
ROUNDING = 1e-12  # relative; sums this close differ only in how they were rounded
BLOCK = 1 << 18  # distances handled at a time
CACHED = 1 << 15  # sorted distances handled at a time
RANKED_AT_ONCE = 1 << 23  # ranks are found faster in long sorted runs, which cost memory
SEARCHED_AT_ONCE = 1 << 13
# The share of all pairs within clusters from which marking them in a sort beats searching for
# each: when the sort is due anyway, and when it is not.
MARKED_SHARES = (0.08, 0.2)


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
        self._sorted: Floats = np.empty(0)

    def __call__(self, labels: Ints, precedence: Ints | None = None) -> dict[str, float]:
        """All six, for clusters numbered from 0 without gaps.

        Of equally central members, the first in `precedence`, an ordering, is the medoid.
        """
        order = np.arange(len(labels)) if precedence is None else precedence
        order = order[np.argsort(labels[order], kind="stable")]
        scan = _Scan(self._distances, labels[order], order)
        pairs, inside = math.comb(len(labels), 2), pairs_within(scan.sizes)
        marked = inside > pairs * MARKED_SHARES[len(self._sorted) > 0]
        concordance = 0
        if marked or not len(self._sorted):
            concordance = self._sort(labels.astype(np.int16) if marked else None)
        for batch in scan.within_distances(wanted=not marked):
            concordance += sum(map(self._concordance, _pieces(batch, SEARCHED_AT_ONCE)))
        within_sum = _sum(scan.own_sum) / 2

        untied = pairs * (pairs - 1) // 2 - self._tied
        c_index = gamma = tau = 0.0
        if untied and 0 < inside < pairs:
            least, most = _sum(self._sorted[:inside]), _sum(self._sorted[-inside:])
            c_index = min(1.0, max(0.0, ratio(within_sum - least, most - least)))
            effect = ratio(self._mean - within_sum / inside, self._deviation)
            gamma = effect * math.sqrt(inside / (pairs - inside))
            tau = concordance / math.sqrt(untied * inside * (pairs - inside))
        return {
            "silhouette": 0.0 if is_degenerate(labels) else scan.silhouette(),
            "dunn": ratio(scan.narrowest, scan.widest) if inside < pairs else 0.0,
            "c_index": c_index,
            "gamma": gamma,
            "tau": tau,
            "davies_bouldin": scan.davies_bouldin(),
        }

    def _sort(self, labels: Ints | None) -> int:
        """Sort all pairs. With `labels`, gives the concordance of those within clusters."""
        self._sorted = np.empty(0)  # the next sort needs its memory
        self._sorted, marks = _sorted_pairs(self._distances, labels)
        self._mean, self._deviation = _moments(self._sorted)
        self._tied = concordance = 0
        for bounds in _runs_of_ties(self._sorted, self._distances.tolerance):
            self._tied += pairs_within(sizes := np.diff(bounds))
            if marks is not None:
                # Each run's marks times the pairs above it less those below, summed by parts.
                so_far = marks[bounds[0] : bounds[-1]].cumsum(dtype=np.int32)
                concordance += int(so_far[-1]) * int(len(marks) - bounds[-2] - bounds[-1])
                so_far = so_far.take(bounds[1:-1] - (bounds[0] + 1))
                concordance += int(so_far.dot(sizes[:-1] + sizes[1:]))
        return concordance

    def _concordance(self, some: Floats) -> int:
        """Pairs longer than each of these, less pairs shorter.

        Summed over all pairs of one kind, their comparisons with each other cancel.
        """
        slack = some * self._distances.tolerance
        low, high = some - slack, some + slack
        # These are sorted and close together, so only a short stretch needs searching.
        start = int(self._sorted.searchsorted(low[0]))
        stretch = self._sorted[start : self._sorted.searchsorted(high[-1], "right")]
        ranks = stretch.searchsorted(low).sum() + stretch.searchsorted(high, "right").sum()
        return len(some) * (len(self._sorted) - 2 * start) - int(ranks)


class _Scan:
    """One pass over the matrix, cluster by cluster. Samples are numbered as `order` lists them."""

    def __init__(self, distances: Distances, labels: Ints, order: Ints) -> None:
        self._distances, self._labels, self._order = distances, labels, order
        self.sizes = np.bincount(labels)
        self._starts = np.cumsum(self.sizes) - self.sizes
        self.own_sum = np.empty(len(labels))
        self._rival_mean = np.full(len(labels), np.inf)
        self.narrowest = math.inf  # the least distance between clusters
        self.widest = 0.0  # the greatest within one

    def within_distances(self, wanted: bool) -> Iterator[Floats]:
        """Make the pass. If `wanted`, it yields sorted batches of the distances within clusters."""
        batch: list[Floats] = []
        waiting = 0
        for start, size in zip(self._starts.tolist(), self.sizes.tolist(), strict=True):
            for found in self._visit(start, start + size, wanted):
                batch.append(found)
                waiting += len(found)
                if waiting >= RANKED_AT_ONCE:
                    yield np.sort(np.concatenate(batch))
                    batch, waiting = [], 0
        if waiting:
            yield np.sort(np.concatenate(batch))

    def _visit(self, start: int, stop: int, wanted: bool) -> Iterator[Floats]:
        """Read one cluster's rows. By symmetry, a column of them is one sample's distances."""
        members, earlier = self._order[start:stop], self._order[:start]
        sums = np.zeros(len(self._order))
        step = max(1, BLOCK // len(sums))
        for done in range(0, len(members), step):
            rows = members[done : done + step]
            block = self._distances.rows(rows)
            sums += block.sum(axis=0, dtype=np.float64)
            least = block.min(axis=0)[earlier].min(initial=np.inf)
            self.narrowest = min(self.narrowest, float(least))
            self.widest = max(self.widest, float(block.max(axis=0)[members].max()))
            if wanted:
                yield block.take(members[:done], axis=1).ravel()
                yield block.take(rows, axis=1)[np.tri(len(rows), k=-1, dtype=bool)]
        sums = sums[self._order]
        self.own_sum[start:stop] = sums[start:stop]
        sums[start:stop] = np.inf
        np.minimum(self._rival_mean, sums / len(members), out=self._rival_mean)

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


def _sorted_pairs(distances: Distances, labels: Ints | None) -> tuple[Floats, Array | None]:
    """All distances in ascending order, and with `labels`, 1 for each within a cluster."""
    pairs = np.empty(math.comb(distances.count, 2), distances.rows(np.arange(1)).dtype)
    # Distances sort as their bits do. Doubling drops the sign of -0, and frees a bit for the mark.
    keys = pairs.view(f"u{pairs.itemsize}")
    for rows in row_blocks(distances.count):
        block = distances.rows(rows)[:, : rows[-1]].view(keys.dtype) << 1
        if labels is not None:
            block |= labels[rows, None] == labels[: rows[-1]]
        for i, row in zip(rows.tolist(), block, strict=True):
            keys[i * (i - 1) // 2 : i * (i + 1) // 2] = row[:i]
    keys.sort()
    marks = None if labels is None else np.bitwise_and(keys, 1, dtype=np.uint8, casting="unsafe")
    keys >>= 1
    return pairs, marks


def _runs_of_ties(ordered: Floats, tolerance: float) -> Iterator[Ints]:
    """Some runs at a time: where each starts, and where the last ends."""
    last = 0
    for start in range(1, len(ordered), CACHED):
        piece = ordered[start - 1 : start + CACHED]
        if len(starts := start + np.flatnonzero(piece[1:] > piece[:-1] * (1 + tolerance))):
            yield np.append(last, starts)
            last = int(starts[-1])
    if len(ordered):
        yield np.array([last, len(ordered)])


def _moments(values: Floats) -> tuple[float, float]:
    """The mean and standard deviation, without a copy of the values."""
    count = max(1, len(values))
    mean = _sum(values) / count
    squares = math.fsum(_sum(np.square(x - np.float64(mean))) for x in _pieces(values, CACHED))
    return mean, math.sqrt(squares / count)


def _pieces(values: Floats, size: int) -> Iterator[Floats]:
    return (values[start : start + size] for start in range(0, len(values), size))


def _sum(values: Floats) -> float:
    return float(values.sum(dtype=np.float64))
