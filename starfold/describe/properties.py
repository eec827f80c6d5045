"""What each group is: the columns that set it apart, and its typical rows."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from starfold.base.arrays import ABSENT, NOISE, Array, Floats, Ints, members
from starfold.base.compiling import kernel
from starfold.base.threads import side_by_side
from starfold.describe.ranks import cliffs_deltas, delta_of_ranks
from starfold.record.schema import Property
from starfold.stability.refits import Refits

MOST_COLUMNS = 12  # kept for each group, so that a wide table's record stays small
TYPICAL_ROWS = 5
_SCREENED_CELLS = 2_000_000  # that are read to choose the columns
_LEAST_SCREENED = 100  # rows of each group


def properties(
    values: Floats, features: Sequence[str], weights: Ints, labels: Ints, refits: Refits
) -> list[list[Property]]:
    """Each group's most distinctive columns. A row counts by its weight, and a blank not at all."""
    n_groups = int(labels.max()) + 1
    if n_groups == 0 or not features:
        return [[] for _ in range(n_groups)]
    rows = np.arange(len(labels)).repeat(weights)
    chosen, inside = _screened(values, rows, labels[rows]), members(labels[rows])
    matched = _MatchedGroups(refits, rows)

    def describe(column: int) -> dict[int, Property]:
        cells, groups = values[rows, column], np.flatnonzero(chosen[:, column]).tolist()
        ascending, bands = _sorted(cells), percentile_bands(matched.medians(cells, groups))
        return {
            group: _property(features[column], own, ascending, band)
            for group, band in zip(groups, bands, strict=True)
            if len(own := _sorted(cells[inside.get(group, [])]))
        }

    found = [*side_by_side(describe, np.flatnonzero(chosen.any(axis=0)).tolist())]
    return [
        sorted((each[group] for each in found if group in each), key=lambda p: -abs(p.effect or 0))
        for group in range(n_groups)
    ]


def _screened(values: Floats, rows: Ints, labels: Ints) -> Array:
    """Groups x columns: whether the effect is among the group's largest, in a stratified sample."""
    strata, count, width = members(labels - NOISE).values(), labels.max() + 2, values.shape[1]
    if width <= MOST_COLUMNS:
        return np.ones((count - 1, width), bool)
    most = max(_SCREENED_CELLS // (count * width), _LEAST_SCREENED)
    steps = [-(-len(stratum) // most) for stratum in strata]
    parts = [stratum[::step] for stratum, step in zip(strata, steps, strict=True)]
    some, weights = np.concatenate(parts), np.repeat(steps, [*map(len, parts)])
    columns, groups = np.ascontiguousarray(values[rows[some]].T), labels[some] - NOISE
    deltas = side_by_side(lambda column: cliffs_deltas(column, groups, weights, count), [*columns])
    effects = np.array([*deltas])[:, 1:]
    return np.argsort(np.argsort(-np.abs(effects.T), kind="stable")) < MOST_COLUMNS


def _sorted(cells: Floats) -> Floats:
    ascending = np.sort(cells)
    return ascending[: ascending.searchsorted(np.nan)]


def _property(name: str, own: Floats, every: Floats, band: tuple[float, float] | None) -> Property:
    """`own` are a group's cells and `every` the column's, both sorted."""
    size, others = len(own), len(every) - len(own)
    median = float(own[(size - 1) // 2] + own[size // 2]) / 2
    if not others:
        return Property(name, median, band, None, None)
    below, through = every.searchsorted(own), every.searchsorted(own, "right")
    effect = float(delta_of_ranks((below + through - len(every)).sum(), size, len(every)))
    # The other rows' middle cells lie further on by the number of members before them.
    middle = np.array([(others - 1) // 2, others // 2])
    middle += np.maximum.accumulate(below - np.arange(size)).searchsorted(middle, "right")
    return Property(name, median, band, float(every[middle].sum()) / 2, effect)


class _MatchedGroups:
    """The refits' groups, in one run of numbers, and which of them match the table's best."""

    def __init__(self, refits: Refits, rows: Ints) -> None:
        most = max(refits.labels.max(initial=0), refits.best_match.max(initial=0))
        width, count = int(most) - ABSENT + 1, len(refits.labels)
        self._starts = width * np.arange(count)
        # The last number has no rows, and stands for no match.
        matches = refits.best_match - ABSENT + self._starts[:, None]
        self._matches = np.where(refits.best_match < 0, width * count, matches)
        numbers = np.empty((count, len(rows)), np.uint16 if width * count < 2**16 else np.uint32)
        self._sizes = np.zeros(width * count + 1, np.int64)
        for own, labels, start in zip(numbers, refits.labels, self._starts, strict=True):
            own[:] = labels[rows] + (start - ABSENT)
            self._sizes += np.bincount(own, minlength=len(self._sizes))
        self._numbers = np.ascontiguousarray(numbers.T)

    @cached_property
    def _rows(self) -> dict[int, Ints]:
        return {
            start + offset: rows
            for start, numbers in zip(self._starts.tolist(), self._numbers.T, strict=True)
            for offset, rows in members(numbers.astype(np.int32) - start).items()
        }

    def medians(self, cells: Floats, groups: list[int]) -> Floats:
        """Refits x `groups`, with NaN where there is no match."""
        matches, blank = self._matches[:, groups], np.isnan(cells)
        read = np.full(len(cells), everyone := len(groups) == self._matches.shape[1])
        for number in () if everyone else np.unique(matches).tolist():
            read[self._rows.get(number, [])] = True
        rows = np.flatnonzero(read & ~blank)
        sizes = self._sizes - np.bincount(self._numbers[blank].ravel(), minlength=len(self._sizes))
        middle = np.full((len(sizes), 2), np.nan)
        _count_down(cells, rows[np.argsort(cells[rows])], self._numbers, sizes // 2 + 1, middle)
        upper, lower = middle[matches, 0], middle[matches, 1 - sizes[matches] % 2]
        return np.where(sizes[matches] > 0, (upper + lower) / 2, np.nan)


@kernel
def _count_down(cells: Floats, order: Ints, numbers: Ints, left: Ints, middle: Floats) -> None:
    """One pass in ascending order finds the middle cells of every group of every refit."""
    for row in order:
        for refit in range(numbers.shape[1]):
            number = numbers[row, refit]
            left[number] -= 1
            if np.uint64(left[number]) < 2:
                middle[number, left[number]] = cells[row]


def typical_rows(points: Floats, rows: Ints, own_support: Floats) -> Ints:
    """The members nearest their group's mean, among the better supported half."""
    support = np.nan_to_num(own_support[rows])
    inside = points[rows].astype(np.float64)
    distance = np.square(inside - inside.mean(axis=0)).sum(axis=1)
    distance[support < np.median(support)] = np.inf
    return rows[np.argsort(distance, kind="stable")[:TYPICAL_ROWS]]


def percentile_bands(samples: Floats) -> list[tuple[float, float] | None]:
    """The 5th and 95th percentile of each column without its NaNs, far faster than NumPy's."""
    if not len(samples):
        return [None] * samples.shape[1]
    ordered = np.sort(samples, axis=0)
    last = np.maximum(np.count_nonzero(~np.isnan(samples), axis=0) - 1, 0)
    position = np.array([[0.05], [0.95]]) * last
    below = np.take_along_axis(ordered, np.floor(position).astype(int), axis=0)
    above = np.take_along_axis(ordered, np.ceil(position).astype(int), axis=0)
    bands = below + (above - below) * (position % 1)
    return [None if np.isnan(low) else (low, high) for low, high in bands.T.tolist()]
