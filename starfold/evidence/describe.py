"""What each group is: the columns that set it apart, and its typical rows."""

from collections.abc import Sequence

import numpy as np

from starfold.base.arrays import NOISE, Array, Floats, Ints
from starfold.base.compiling import kernel
from starfold.evidence.findings import Refits
from starfold.record.schema import Property

MOST_COLUMNS = 12  # kept for each group, so that a wide table's record stays small
TYPICAL_ROWS = 5


def properties(
    values: Floats, features: Sequence[str], weights: Ints, labels: Ints, refits: Refits
) -> list[list[Property]]:
    """Each group's most distinctive columns. A row counts by its weight, and a blank not at all."""
    n_groups = int(labels.max()) + 1
    if n_groups == 0:
        return []
    orders = [_ascending_rows(np.ascontiguousarray(column)) for column in values.T]
    effects = _cliffs_deltas(values, orders, weights, labels)
    kept = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :MOST_COLUMNS]
    slots, offsets = _number_all_groups([labels, *refits.labels])
    all_sizes = _sizes(slots, weights, offsets[-1] + 1)
    matches = np.where(refits.best_match >= 0, refits.best_match + offsets[1:-1, None], -1)

    found: dict[tuple[int, int], Property] = {}
    for column in np.unique(kept).tolist():
        order = np.repeat(orders[column], weights[orders[column]])
        ascending, ascending_labels = values[order, column], labels[order]
        blank = np.flatnonzero(np.isnan(values[:, column]))
        sizes = all_sizes - _sizes(slots[blank], weights[blank], len(all_sizes))
        medians = ascending[_middle_positions(order, slots, sizes)].mean(axis=1)
        medians[-1] = medians[sizes == 0] = np.nan
        groups = np.flatnonzero((kept == column).any(axis=1) & (sizes[:n_groups] > 0))
        bands = percentile_bands(medians[matches[:, groups]])
        for group, band in zip(groups.tolist(), bands, strict=True):
            others = _median_without(ascending, np.flatnonzero(ascending_labels == group))
            effect = None if others is None else float(effects[group, column])
            found[group, column] = Property(
                features[column], float(medians[group]), band, others, effect
            )
    return [
        [found[group, column] for column in row if (group, column) in found]
        for group, row in enumerate(kept.tolist())
    ]


def _ascending_rows(column: Floats) -> Ints:
    """Without the blanks, which sort last."""
    return np.argsort(column)[: np.count_nonzero(column == column)].astype(np.int32)


def _sizes(slots: Ints, weights: Ints, count: int) -> Ints:
    sizes = np.zeros(count, np.int64)
    for labelling in slots.T:
        sizes += np.bincount(labelling, weights, count).astype(np.int64)
    return sizes


def typical_rows(points: Floats, members: Ints, own_support: Floats) -> Ints:
    """The members nearest their group's mean, among the better supported half."""
    support = np.nan_to_num(own_support[members])
    inside = points[members].astype(np.float64)
    distance = np.square(inside - inside.mean(axis=0)).sum(axis=1)
    distance[support < np.median(support)] = np.inf
    return members[np.argsort(distance, kind="stable")[:TYPICAL_ROWS]]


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


def centred_ranks(ascending: Array, weights: Ints) -> Floats:
    """For each of some sorted rows, the weight below it minus the weight above it."""
    starts = np.flatnonzero(np.concatenate([[True], ascending[1:] != ascending[:-1]]))
    tied = np.add.reduceat(weights, starts)
    ranks = 2.0 * np.cumsum(tied) - tied - tied.sum()
    return np.repeat(ranks, np.diff(starts, append=len(ascending)))


def _cliffs_deltas(values: Floats, orders: Sequence[Ints], weights: Ints, labels: Ints) -> Floats:
    """Groups x columns. The sums are of whole numbers, so the order of ties cannot show."""
    count, deltas = int(labels.max()) + 2, []
    for column, order in zip(values.T, orders, strict=True):
        bins, counts = labels[order] - NOISE, weights[order]
        sizes = np.bincount(bins, counts, count)
        sums = np.bincount(bins, counts * centred_ranks(column[order], counts), count)
        deltas.append(sums / np.maximum(sizes * (sizes.sum() - sizes), 1))
    return np.array(deltas).T[1:]


def _number_all_groups(labellings: Sequence[Ints]) -> tuple[Ints, Ints]:
    """Rows x labellings, with one run of numbers for all groups; the last stands for no group."""
    offsets = np.cumsum([0, *(max(int(labels.max()) + 1, 0) for labels in labellings)])
    slots = np.empty((len(labellings), len(labellings[0])), np.int32)
    for row, labels, offset in zip(slots, labellings, offsets, strict=False):
        row[:] = np.where(labels >= 0, labels + offset, offsets[-1])
    return np.ascontiguousarray(slots.T), offsets


def _middle_positions(order: Ints, slots: Ints, sizes: Ints) -> Ints:
    """Where in `order` each group's lower and upper middle member lies."""
    positions = np.zeros((len(sizes), 2), np.int64)
    _count_down(order, slots, sizes // 2 + 1, positions)
    return np.where(sizes[:, None] % 2 == 1, positions[:, :1], positions)


@kernel
def _count_down(order: Ints, slots: Ints, left: Ints, positions: Ints) -> None:
    """One pass finds the medians of every group of every refit."""
    for position in range(len(order)):
        row = order[position]
        for labelling in range(slots.shape[1]):
            slot = np.uint32(slots[row, labelling])
            left[slot] -= 1
            if np.uint64(left[slot]) < 2:
                positions[slot, left[slot]] = position


def _median_without(ascending: Floats, skipped: Ints) -> float | None:
    count = len(ascending) - len(skipped)
    if count == 0:
        return None
    middle = np.array([(count - 1) // 2, count // 2])
    middle += np.searchsorted(skipped - np.arange(len(skipped)), middle, side="right")
    low, high = ascending[middle].tolist()
    return float(low + high) / 2
