"""What each group is: the columns that set it apart, and its typical rows."""

from collections.abc import Sequence

import numpy as np

from starfold.base.arrays import NOISE, Array, Floats, Ints, members
from starfold.base.threads import side_by_side
from starfold.describe.bands import Band, Matches
from starfold.describe.ranks import cliffs_deltas
from starfold.record.schema import Property
from starfold.stability.refits import Refits

MOST_COLUMNS = 12  # kept for each group, so that a wide table's record stays small
EMBEDDING_COLUMNS = 3  # likewise for an embedding, whose single columns mean little
TYPICAL_ROWS = 5
_SCREENED_CELLS = 2_000_000  # that are read to choose the columns
_LEAST_SCREENED = 100  # rows of each group
_COLUMNS_AT_ONCE = 8  # a cache line of each row


def properties(
    values: Floats,
    features: Sequence[str],
    weights: Ints,
    labels: Ints,
    refits: Refits,
    embedding: bool = False,
) -> list[list[Property]]:
    """Each group's most distinctive columns. A row counts by its weight, and a blank not at all."""
    n_groups = int(labels.max()) + 1
    if n_groups == 0 or not features:
        return [[] for _ in range(n_groups)]
    rows = np.arange(len(labels)).repeat(weights)
    chosen = _screened(values, rows, labels, embedding)
    inside, matches = members(labels[rows]), Matches(refits, rows)

    def describe(column: int) -> dict[int, Property]:
        cells, groups = values[:, column][rows], np.flatnonzero(chosen[:, column]).tolist()
        ascending, bands = _sorted(cells), matches.median_bands(cells, groups)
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


def _screened(values: Floats, rows: Ints, labels: Ints, embedding: bool) -> Array:
    """Groups x columns: whether the effect is among the group's largest, in a stratified sample."""
    slots, width = labels - NOISE, values.shape[1]  # noise is a stratum too
    count, kept = slots.max() + 1, EMBEDDING_COLUMNS if embedding else MOST_COLUMNS
    if width <= kept:
        return np.ones((count - 1, width), bool)
    most = max(_SCREENED_CELLS // (count * width), _LEAST_SCREENED)
    strata = members(slots[rows]).values()
    steps = [-(-len(stratum) // most) for stratum in strata]
    parts = [rows[stratum[::step]] for stratum, step in zip(strata, steps, strict=True)]
    if embedding:  # its columns are bell-shaped, so means tell as much as ranks, for far less work
        usual, effects = np.nan_to_num(values[:: 1 + len(values) // 500]), np.zeros((count, width))
        for part in parts:
            effects[slots[part[0]]] = np.nansum(values[part], axis=0) / len(part)
        effects = (effects - usual.mean(axis=0)) / usual.std(axis=0).clip(1e-30)
    else:
        some, weights = np.concatenate(parts), np.repeat(steps, [*map(len, parts)])
        groups = slots[some]

        def deltas(first: int) -> list[Floats]:
            columns = values[some, first : first + _COLUMNS_AT_ONCE].T.copy()
            return [cliffs_deltas(column, groups, weights, count) for column in columns]

        effects = np.concatenate([*side_by_side(deltas, range(0, width, _COLUMNS_AT_ONCE))]).T
    return np.argsort(np.argsort(-np.abs(effects[1:]), kind="stable")) < kept


def _sorted(cells: Floats) -> Floats:
    ascending = np.sort(cells)
    return ascending[: ascending.searchsorted(np.nan)]


def _property(name: str, own: Floats, every: Floats, band: Band) -> Property:
    """`own` are a group's cells and `every` the column's, both sorted."""
    size, others = len(own), len(every) - len(own)
    median = float(own[(size - 1) // 2] + own[size // 2]) / 2
    if not others:
        return Property(name, median, band, None, None)
    below = every.searchsorted(own)
    through = below + 1
    tied = every.take(through, mode="clip") == own  # only these need a second search
    through[tied] = every.searchsorted(own[tied], "right")
    effect = float((below + through - len(every)).sum() / (size * others))
    # The other rows' middle cells lie further on by the number of members before them.
    middle = np.array([(others - 1) // 2, others // 2])
    middle += np.maximum.accumulate(below - np.arange(size)).searchsorted(middle, "right")
    return Property(name, median, band, float(every[middle].sum()) / 2, effect)


def typical_rows(points: Floats, rows: Ints, own_support: Floats) -> Ints:
    """The members nearest their group's mean, among the better supported half."""
    support, offsets = np.nan_to_num(own_support[rows]), points[rows].astype(np.float64)
    offsets -= offsets.mean(axis=0)
    distance = np.square(offsets, out=offsets).sum(axis=1)
    distance[support < np.median(support)] = np.inf
    return rows[np.argsort(distance, kind="stable")[:TYPICAL_ROWS]]
