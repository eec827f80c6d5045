"""How far a group's numbers vary over the refits."""

from functools import cached_property

import numpy as np

from starfold.base.arrays import ABSENT, NOISE, Floats, Ints
from starfold.base.compiling import kernel
from starfold.stability.refits import Refits

Band = tuple[float, float] | None


def percentile_bands(samples: Floats) -> list[Band]:
    """The 5th and 95th percentile of each column without its NaNs, far faster than NumPy's."""
    if not len(samples):
        return [None] * samples.shape[1]
    ordered, columns = np.sort(samples, axis=0), np.arange(samples.shape[1])
    last = np.maximum(np.count_nonzero(~np.isnan(samples), axis=0) - 1, 0)
    position = np.array([[0.05], [0.95]]) * last
    below = ordered[np.floor(position).astype(int), columns]
    above = ordered[np.ceil(position).astype(int), columns]
    bands = below + (above - below) * (position % 1)
    return [None if np.isnan(low) else (low, high) for low, high in bands.T.tolist()]


class Matches:
    """Each group's best match in each refit."""

    def __init__(self, refits: Refits, rows: Ints) -> None:
        self._count = int(max(refits.labels.max(initial=0), refits.best_match.max(initial=0))) + 1
        small = np.min_scalar_type(ABSENT - self._count)
        self._best = refits.best_match.astype(small)
        self._by_refit = refits.labels.astype(small).take(rows, axis=1)
        self._by_row = np.ascontiguousarray(self._by_refit.T)

    @cached_property
    def _reach(self) -> list[Ints]:
        """For each group, the rows that any of its matches holds."""
        return [np.flatnonzero((self._by_refit == best[:, None]).any(0)) for best in self._best.T]

    def median_bands(self, cells: Floats, groups: list[int]) -> list[Band]:
        """For each of `groups`, the band of the medians of `cells` in its matches."""
        read = ~np.isnan(cells)
        if len(groups) < self._best.shape[1]:  # a column of a wide table describes few groups
            reached = np.zeros(len(cells), bool)
            for group in groups:
                reached[self._reach[group]] = True
            read &= reached
        order = np.flatnonzero(read)[np.argsort(cells[read])]
        medians = _medians(cells[order], self._by_row.take(order, axis=0), self._count - ABSENT)
        best = self._best[:, groups]
        matched = np.take_along_axis(medians, best - ABSENT, axis=1)
        return percentile_bands(np.where(best == NOISE, np.nan, matched))


@kernel
def _medians(ascending: Floats, labels: Ints, count: int) -> Floats:
    """Refits x labels from ABSENT up, given the labels as rows x refits."""
    rows, refits = labels.shape
    sizes = np.zeros((refits, count), np.int32)
    for row in range(rows):
        for refit in range(refits):
            sizes[refit, np.uint32(labels[row, refit] - ABSENT)] += 1
    medians, ahead = np.full((refits, count), np.nan), sizes // 2 + 1
    for row in range(rows):
        for refit in range(refits):
            at = refit, np.uint32(labels[row, refit] - ABSENT)
            ahead[at] -= 1
            if ahead[at] == 1 or (ahead[at] == 0 and sizes[at] % 2):
                medians[at] = ascending[row]
            elif ahead[at] == 0:  # the second of two middle cells
                medians[at] = (medians[at] + ascending[row]) / 2
    return medians
