"""Refuse cells that would give a wrong result without a word."""

import warnings
from itertools import product

import numpy as np

from starfold.base.arrays import Array, Floats, Ints
from starfold.base.errors import InputError
from starfold.tables.cells import Kind, RawColumn
from starfold.tables.raw import RawTable

_LARGEST = 1e305  # differences and short sums must not overflow
# 9.99, 99, 99.9, 999.99, 9999 and the like
_NINES = frozenset(
    float(f"{'9' * whole}.{'9' * decimals}") for whole in range(1, 13) for decimals in range(7)
) - {9.0, 9.9}
_INTEGER_LIMITS = frozenset(float(2**bits - less) for bits in (15, 16, 31, 32) for less in (0, 1))
_CODES = _NINES | _INTEGER_LIMITS
_SMALL_CODES = frozenset(map(float, range(-9, 1)))
_MOST_NEGATIVE_CODES = 6  # surveys tell refused, not known, not asked and more apart
_LEAST_MISSED = 20  # rows; a thin tail of whole numbers leaves smaller gaps by chance
_LEAST_REPEATS = 3
_MOST_CODES = 3  # at each end of a column
_LEAST_MEASURED = 10  # distinct values; a column with fewer is made of codes
_LEAST_SUMMED = 20  # rows
_MOST_SUMMED = 64  # columns, that are searched for totals
_MOST_SUMMARIES = 8  # rows at either end of a table, as many as pandas' describe() has
_STATISTICS = ("totals", "means", "standard deviations")
_ROUNDED, _EXACT = 0.02, 1e-4  # how near a summary lies to its statistic, in standard deviations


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
    largest = max(column.finite.max(initial=0), -column.finite.min(initial=0))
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


def check_no_codes(features: list[RawColumn], values: Floats, used: Array, are_genes: bool) -> None:
    """`values` are those of the distinct `used` rows, so that a repeated row counts once."""
    suspects = [at for at, column in enumerate(features) if _ends_in_codes(finite_in(column, used))]
    zero_is_real = are_genes or bool(suspects and 2 * np.count_nonzero(values) < values.size)
    for at in suspects:
        check_no_sentinel(features[at], values[:, at], zero_is_real)


def finite_in(column: RawColumn, rows: Array) -> Floats:
    """The finite numbers in the rows of a mask."""
    return column.finite if rows.all() else column.numbers[rows & np.isfinite(column.numbers)]


def _ends_in_codes(cells: Floats) -> bool:
    """Whether it may, by a look that is quicker than sorting."""
    low, high = float(cells.min(initial=np.inf)), float(cells.max(initial=-np.inf))
    return (low < 0 and low.is_integer()) or any(
        abs(end) in _CODES or np.count_nonzero(cells == end) >= _LEAST_REPEATS
        for end in (low, high)
    )


def check_no_sentinel(column: RawColumn, values: Floats, zero_is_real: bool = False) -> None:
    if "" in column.missing:
        return
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    codes = _negative_codes(levels, counts)
    codes += _sentinels(levels[len(codes) :], counts[len(codes) :], zero_is_real)
    if codes:
        shown = [repr(code).removesuffix(".0") for code in codes]
        # In another column, a small number may well be real.
        where = ["" if abs(code) in _NINES else f"{column.name}=" for code in codes]
        raise InputError(
            f"column {column.name!r} holds {' and '.join(shown)}, far from its other values, which "
            "looks like a code for a missing value; "
            f"pass --missing={','.join(map(str.__add__, where, shown))} if it is, "
            f"or --missing={column.name}= if it is real"
        )


def _negative_codes(levels: Floats, counts: Ints) -> list[float]:
    """A few whole numbers below a column of positive values, unless they continue its scale."""
    codes, rest = levels[levels < 0], levels[levels >= 0]
    round_numbers = all(
        code.is_integer() or -code in _NINES for code in codes[:_MOST_NEGATIVE_CODES].tolist()
    )
    if len(codes) > _MOST_NEGATIVE_CODES or len(rest) < 3 or not round_numbers:
        return []
    rows = counts[: len(codes)] * (counts[: len(codes)] >= _LEAST_REPEATS)
    steps = (rest[0] - codes) / np.diff(rest).min()
    skipped = steps - np.arange(len(codes), 0, -1)  # the unused values between each and the rest
    if len(rest) < _LEAST_MEASURED:
        skipped -= 2  # a short scale may have no 0, or uneven steps
    # Were a code a real value, each skipped value would hold about as many rows as it does.
    apart = (rows * skipped >= _LEAST_MISSED) | ((rows > 0) & (steps < 0.5))
    return codes.tolist() if apart.any() else []


def _sentinels(levels: Floats, counts: Ints, zero_is_real: bool) -> list[float]:
    """One code can hide another, so a few values at each end are set aside together."""
    suspect = (counts >= _LEAST_REPEATS) | np.isin(np.abs(levels), list(_CODES))
    if zero_is_real:
        suspect &= levels != 0
    low, high = (int(np.cumprod(side[:_MOST_CODES]).sum()) for side in (suspect, suspect[::-1]))
    for below, above in sorted(product(range(low + 1), range(high + 1)), key=sum, reverse=True):
        kept = slice(below, len(levels) - above)
        if not 0 < below + above < len(levels):
            continue
        others = levels[kept], counts[kept]
        ends = [*range(below), *range(len(levels) - above, len(levels))]
        if all(_is_sentinel(float(levels[at]), int(counts[at]), *others) for at in ends):
            return [float(levels[at]) for at in ends]
    return []


def _is_sentinel(value: float, count: int, levels: Floats, counts: Ints) -> bool:
    """`levels` are the column's other values, and `counts` theirs."""
    below = counts.cumsum()
    median = float(levels[np.searchsorted(below, below[-1] / 2)])
    edge = float(np.clip(value, levels[0], levels[-1]))
    gap, reach, repeated = abs(value - edge), abs(edge - median), count >= _LEAST_REPEATS
    if abs(value) in _CODES:
        if value < 0:
            return bool(levels[0] >= 0) or gap > reach
        # A long tail of counts can end at 99 by chance.
        by_chance = not repeated and value < 9999 and np.all(levels == np.floor(levels))
        return not by_chance and gap > 3 * reach
    if not repeated or len(levels) < _LEAST_MEASURED:
        return False
    if value not in _SMALL_CODES:
        return gap > 40 * reach and reach > 0
    # Zeros that adjoin the rest are data. A code lies beyond where the rest has thinned out.
    step = float(np.median(np.diff(levels[:_LEAST_MEASURED])))
    return gap > reach and gap > 10 * step


def check_no_total(raw: RawTable, features: list[RawColumn], used: Array) -> None:
    """A spreadsheet's row of sums, wherever it stands, is no object."""
    if raw.rows < _LEAST_SUMMED:
        return
    votes, telling = np.zeros((2, raw.rows), np.int32)
    for column in (asked := features[:_MOST_SUMMED]):
        with np.errstate(all="ignore"):
            half = column.finite.sum() / 2  # a total is half the sum of its column, itself included
            is_total = np.abs(column.numbers - half) < 5e-4 * abs(half)
            # A centred column's sum is an ordinary value, which a cell can equal by chance.
            is_ordinary = np.count_nonzero(np.abs(column.finite) >= abs(half) / 2) > 1
            votes, telling = votes + is_total, telling + (is_total & (not is_ordinary))
    # Among sparse counts, two rows of 1 are each half of a column's sum.
    if (
        len(totals := np.flatnonzero(used & ((2 * telling > len(asked)) | (votes == len(asked)))))
        == 1
    ):
        raise InputError(f"{raw.place(int(totals[0]))} holds the totals of the others; remove it")


def check_no_summaries(raw: RawTable, features: list[RawColumn], used: Array) -> None:
    """Rows of sums, means and standard deviations above or below the data are no objects."""
    if raw.rows < _LEAST_SUMMED + 2 * _MOST_SUMMARIES:
        return
    ends = np.r_[:_MOST_SUMMARIES, raw.rows - _MOST_SUMMARIES : raw.rows]
    cells = np.stack([column.numbers[ends] for column in features[:_MOST_SUMMED]], axis=1)
    inner = [column.numbers[_MOST_SUMMARIES:-_MOST_SUMMARIES] for column in features[:_MOST_SUMMED]]
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        moments = np.array([(np.sum(~np.isnan(c)), np.nanmean(c), np.nanvar(c)) for c in inner]).T
        for size, end in product(range(1, _MOST_SUMMARIES + 1), (1, -1)):
            rows, ordered = ends[::end][:size], cells[::end]
            misses = _misses(ordered[:size], ordered[size:], *moments)
            near = (2 * (misses < _ROUNDED).sum(axis=2) > len(inner)) & used[rows]
            exact = near & (np.nanmax(misses, axis=2) < _EXACT)
            # One row can lie near one statistic by chance, but not two rows near two.
            if exact.any() or min(near.any(axis=0).sum(), near.any(axis=1).sum()) > 1:
                found = (
                    f"{raw.place(int(rows[at]))} holds the {_STATISTICS[statistic]}"
                    for at, statistic in np.argwhere(near.T)
                )
                raise InputError(f"{' and '.join(found)} of the others; remove every such row")


def _misses(rows: Floats, others: Floats, count: Floats, mean: Floats, variance: Floats) -> Floats:
    """Statistics x rows x columns: how far each cell lies from a statistic of the data.

    The data are `others`, and further rows of the given moments.
    """
    total = count + (~np.isnan(others)).sum(axis=0)
    shift = np.nansum(others - mean, axis=0) / total
    squares = count * variance + np.nansum(np.square(others - mean), axis=0) - total * shift**2
    mean, sample_sd = mean + shift, np.sqrt(squares / (total - 1))
    from_sd = np.minimum(abs(rows - sample_sd), abs(rows - np.sqrt(squares / total)))
    misses: Floats = np.array([abs(rows - mean * total), abs(rows - mean), from_sd]) / sample_sd
    misses[1:, rows == np.floor(rows)] = np.nan  # counts and ratings meet these by chance
    return misses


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
