"""Refuse cells that would give a wrong result without a word."""

import numpy as np

from starfold.base.arrays import Array, Floats
from starfold.base.errors import InputError
from starfold.tables.cells import Kind, RawColumn
from starfold.tables.raw import RawTable

_LARGEST = 1e305  # differences and short sums must not overflow
# 9.99, 99, 99.9, 999.99, 9999 and the like
_NINES = frozenset(
    float(f"{'9' * whole}.{'9' * decimals}") for whole in range(1, 13) for decimals in range(7)
) - {9.0, 9.9}


def check_numeric(raw: RawTable, column: RawColumn) -> None:
    if column.fault:
        raise InputError(f"column {column.name!r}: {column.fault}, or leave it out with --exclude")
    if column.kind in (Kind.DATES, Kind.OTHER):
        raise InputError(f"column {column.name!r} holds {column.kind}; leave it out with --exclude")
    if column.words.size:
        row = int(column.words[0])
        word = str(column.cells[row]).strip()
        raise InputError(
            f"column {column.name!r}, {raw.place(row)}: {word[:40]!r} is not a plain number; "
            "correct it, name it in --missing, or leave the column out with --exclude"
        )


def check_precision(column: RawColumn) -> None:
    largest = np.abs(column.finite).max(initial=0)
    if largest > _LARGEST:
        raise InputError(
            f"column {column.name!r} reaches {largest:.3g}, past the limit of {_LARGEST:g}; "
            "rescale it, or name that value in --missing"
        )
    if largest > 2**53 and column.is_code and np.ptp(column.finite) < 1000 * np.spacing(largest):
        raise InputError(
            f"column {column.name!r} holds integers too long for their spread to survive as "
            "floats; subtract their offset, or leave it out of --columns"
        )


def check_no_sentinel(column: RawColumn, values: Floats) -> None:
    """`values` are the column's in the distinct rows, so that a repeated row counts once."""
    if "" in column.missing:
        return
    for extreme in (float(values.min()), float(values.max())):
        if _is_sentinel(extreme, values):
            code = repr(extreme).removesuffix(".0")
            raise InputError(
                f"column {column.name!r} holds {code}, far from its other values, which looks like "
                f"a code for a missing value; pass --missing={code} if it is, "
                f"or --missing={column.name}= if it is real"
            )


def _is_sentinel(extreme: float, values: Floats) -> bool:
    is_extreme = values == extreme
    repeated = np.count_nonzero(is_extreme) >= 3
    if abs(extreme) in _NINES:
        others = values[~np.isin(np.abs(values), list(_NINES))]
        if not others.size:
            return False
        if extreme < 0:
            return bool(others.min() >= 0) or _is_far(extreme, others, 1)
        # A long tail of counts can end at 99 by chance.
        by_chance = not repeated and extreme < 9999 and np.all(others == np.floor(others))
        return not by_chance and _is_far(extreme, others, 3)
    if not repeated or extreme == 0:  # a heap of zeros is usually real
        return False
    others = values[~is_extreme]
    return others.size > 0 and _is_far(extreme, others, 40) and np.unique(others).size >= 10


def _is_far(value: float, others: Floats, times: float) -> bool:
    """Whether the gap to the others is so many times their own reach on that side of the median."""
    edge = float(np.clip(value, others.min(), others.max()))
    return abs(value - edge) > times * abs(edge - float(np.median(others)))


def check_no_total(raw: RawTable, features: list[RawColumn]) -> None:
    """A spreadsheet's closing row of sums would stretch every column's scale."""
    with np.errstate(all="ignore"):
        sums = np.array([column.finite[:-1].sum() for column in features])
        last = np.array([column.numbers[-1] for column in features])
        summed = np.count_nonzero(np.abs(last - sums) < 1e-3 * np.abs(sums))
    if raw.rows >= 20 and 2 * summed > len(features):
        raise InputError(f"{raw.place(raw.rows - 1)} holds the totals of the others; remove it")


def check_losses(features: list[RawColumn], lost: list[int], wanted: Array, used: Array) -> None:
    """Refuse to go on with less than half of the rows."""
    if 2 * used.sum() >= wanted.sum():
        return
    worst = sorted(zip(lost, (column.name for column in features), strict=True), reverse=True)
    counts = ", ".join(f"{name!r} in {rows:,}" for rows, name in worst[:5] if rows)
    raise InputError(
        f"blanks would leave {used.sum():,} of {wanted.sum():,} rows ({counts}); leave such "
        f"columns out with --exclude, or keep rows by --where 'present(`{worst[0][1]}`)'"
    )
