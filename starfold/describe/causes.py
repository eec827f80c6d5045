"""Ways in which groups can be real in the table, and yet come from how it was made."""

import math

import numpy as np

from starfold.base import portable
from starfold.base.arrays import Floats, Ints, members
from starfold.base.eigen import leading_eigenpairs
from starfold.record.treatments import Cause

_MOST_ROWS, _MOST_CELLS = 20_000, 2_000_000  # that are read
_TELLING = 0.25  # of a column's variance lies between the groups
_NEGLIGIBLE = 0.05
_NEAR = 0.005  # of the table's radius
_TYPICAL = 200  # rows of a group, that settle its median
_LEAST_COUNTED_COLUMNS = 5
_HIGHEST_RATING = 10
_DRIFT = 0.35  # of the squared step between unrelated rows
_RUNS = 0.7  # Cohen's kappa of each row's group with the next one's
_BLOCKS = 16  # of consecutive rows, for each group
_GAPPY = 0.05  # of a column's cells are blank, and as many are not
_LEAST_SHARING = 3  # columns


def find_causes(
    values: Floats, points: Floats, labels: Ints, row_of: Ints, names: list[str] | None
) -> list[Cause]:
    """`points` are the scaled `values`, and `row_of` gives the input's order.

    `names` is None where a single column means nothing, as in an embedding.
    """
    most = min(_MOST_ROWS, _MOST_CELLS // points.shape[1])
    blanks = _shared_blanks(values[:: max(1, len(values) // most)], names) if names else []
    grouped = np.flatnonzero(labels >= 0)
    rows = grouped[:: max(1, len(grouped) // most)]
    found, some = labels[rows], points[rows]
    if len(np.unique(found)) < 2:
        return blanks
    causes = []
    if names:
        shares = _between(some, found)
        second, first = np.argsort(shares, kind="stable")[-2:]
        if shares[first] >= _TELLING and shares[second] <= _NEGLIGIBLE * shares[first]:
            causes.append(Cause("one_column", column=names[first]))
        if _follow_totals(np.nan_to_num(values[rows], copy=False), found):
            causes.append(Cause("row_totals"))
    if copies := _near_copies(points, labels, some.var(axis=0, dtype=float).sum()):
        causes.append(Cause("near_copies", groups=copies))
    elif _drift(points, labels, row_of[row_of >= 0][: _MOST_CELLS // points.shape[1]]):
        causes.append(Cause("row_order"))
    return causes + blanks


def _residuals(table: Floats, labels: Ints) -> Floats:
    _, group, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    sums = np.add.reduceat(
        table[np.argsort(group, kind="stable")], sizes.cumsum() - sizes, dtype=float
    )
    return np.asarray(table - (sums / sizes[:, None])[group])


def _between(table: Floats, labels: Ints) -> Floats:
    """The share of each column's variance that lies between the groups, 0 by chance."""
    rows, groups = len(labels), len(np.unique(labels))
    within = np.square(_residuals(table, labels)).sum(axis=0) / max(rows - groups, 1)
    total = table.var(axis=0, ddof=1, dtype=float)
    return np.asarray(1 - np.divide(within, total, out=np.ones_like(total), where=total > 0))


def _follow_totals(values: Floats, labels: Ints) -> bool:
    """Whether these are counts, whose groups differ in their totals and not in their make-up."""
    if values.shape[1] < _LEAST_COUNTED_COLUMNS or values.min() < 0:
        return False
    if not _HIGHEST_RATING < values.max() < 2**53 or (values != np.floor(values)).any():
        return False
    totals = np.maximum(values.sum(axis=1, keepdims=True), 1)
    return bool(
        _between(np.sqrt(totals), labels)[0] >= 2 * _TELLING
        and _between(values / totals, labels).mean() <= _NEGLIGIBLE
    )


def _shared_blanks(values: Floats, names: list[str]) -> list[Cause]:
    """Columns that are blank in the same rows, by the first principal component of the blanks."""
    blank = np.isnan(values)
    shares = blank.mean(axis=0)
    gappy = np.flatnonzero(np.minimum(shares, 1 - shares) >= _GAPPY)
    if len(gappy) < _LEAST_SHARING:
        return []
    shares = shares[gappy]
    standard = (blank[:, gappy] - shares) / np.sqrt(shares * (1 - shares) * len(blank))
    correlate = portable.multiplier(np.ascontiguousarray(standard), and_back=True)
    [variance], [axis] = leading_eigenpairs(correlate, 1, len(gappy), steps=30)
    by_chance = (1 + math.sqrt(len(gappy) / len(blank))) ** 2  # the Marchenko-Pastur bound
    explained = variance * np.square(axis)
    count = int(np.count_nonzero(explained >= _TELLING))
    if variance < 1.5 * by_chance or count < _LEAST_SHARING:
        return []
    return [Cause("shared_blanks", column=names[gappy[explained.argmax()]], count=count)]


def _near_copies(points: Floats, labels: Ints, variance: float) -> tuple[int, ...]:
    """The groups in which most rows all but coincide, on the scale of the table's `variance`."""
    groups = []
    for group, rows in members(labels).items():
        inside = points[rows[:: 1 + len(rows) // _TYPICAL]].astype(float)
        centre = np.sort(inside, axis=0)[len(inside) // 2]
        near = np.square(inside - centre).sum(axis=1) < _NEAR**2 * variance
        if len(inside) > 2 and near.mean() > 0.5:
            groups.append(group)
    return tuple(groups)


def _drift(points: Floats, labels: Ints, sequence: Ints) -> bool:
    """Whether groups are runs of rows that also creep inside them, as a sorted file's do not."""
    sequence = sequence[np.r_[True, sequence[1:] != sequence[:-1]] & (labels[sequence] >= 0)]
    found = labels[sequence]
    stays = found[1:] == found[:-1]
    chance = np.square(np.bincount(found) / max(len(found), 1)).sum()
    if not stays.any() or stays.mean() - chance < _RUNS * (1 - chance):
        return False
    residuals = _residuals(points[sequence], found)
    steps = np.square(np.diff(residuals, axis=0)[stays]).mean(axis=0)
    unrelated = 2 * np.square(residuals).mean(axis=0)
    if (steps < _DRIFT * unrelated).mean() <= 0.5:
        return False
    # A sorted group that holds several kinds moves in a few jumps, which the median passes over.
    size = max(len(found) // (_BLOCKS * len(np.unique(found))), 2)
    means = np.add.reduceat(residuals, np.arange(0, len(found), size)) / size
    return bool(np.median(np.square(np.diff(means, axis=0)).sum(axis=1)) > 2 * steps.sum() / size)
