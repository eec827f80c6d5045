"""Identical rows: which they are, and whether their number says anything."""

from collections.abc import Callable

import numpy as np

from starfold.base.arrays import Array, Floats, Ints

_LEAST_CHANCE = 0.01  # that a row has a twin, for twins to count
_MANY_ROWS = 50
_RIVAL = 5  # the fifth commonest row shows how common a row can be by chance
_MOST_EXCESS = 2


def distinct_rows(
    read: Callable[[Ints, slice], Floats], rows: int, columns: int
) -> tuple[Ints, Ints]:
    """A row for each distinct one, in lexicographic order, and each row's place among those.

    `read` gives some rows of some columns, with no -0.0 and one kind of NaN.
    """
    order, same = np.arange(rows), np.ones(max(rows - 1, 0), bool)
    start, width = 0, 2
    # The first columns tell most rows apart, so the later ones are read for few.
    while start < columns and same.any():
        tied = np.flatnonzero(np.r_[same, False] | np.r_[False, same])
        runs = np.r_[0, (~same).cumsum()][tied]
        keys = _keys(runs, read(order[tied], slice(start, start + width)))
        ranking = np.argsort(keys, kind="stable")
        order[tied], keys = order[tied][ranking], keys[ranking]
        same[tied[:-1]] &= keys[1:] == keys[:-1]
        start, width = start + width, min(4 * width, 64)
    places = np.empty(rows, np.int64)
    places[order] = np.r_[0, (~same).cumsum()]
    return order[np.r_[True, ~same]], places


def _keys(runs: Ints, values: Floats) -> Array:
    """Flip bits so that a row's bytes compare as its numbers do: one sort then serves any width."""
    bits = np.ascontiguousarray(values).view(np.int64)
    keys = np.empty((len(runs), 1 + values.shape[1]), ">i8")
    keys[:, 0], keys[:, 1:] = runs, (bits >> 63 | np.iinfo(np.int64).min) ^ bits
    return keys.view(f"S{keys[0].nbytes}").ravel()


def counted_repeats(values: Floats, repeats: Ints) -> Ints:
    """How many rows each distinct row is fitted as.

    Where columns have so few values that rows coincide by chance, the counts are the data.
    Anywhere else a repeat is one thing recorded twice.
    """
    once, rows = np.ones_like(repeats), len(values)
    if repeats.max() == 1 or rows < 2:
        return once
    chance, expected = float(repeats.sum()), np.full(rows, float(repeats.sum()))
    for column in values.T:
        _, level, counts = np.unique(column, return_inverse=True, return_counts=True)
        expected *= (counts[level] - 1) / (rows - 1)
        chance *= int((counts * (counts - 1)).sum()) / (rows * (rows - 1))
        if chance < _LEAST_CHANCE:
            return once
    if rows < _MANY_ROWS:
        return repeats
    # A pasted row stands out from the other rows and from its own columns, as all zeros do not.
    plausible = np.maximum(2 * expected, np.sort(repeats)[-_RIVAL]).astype(np.int64)
    return np.asarray(np.minimum(repeats, _MOST_EXCESS * plausible))
