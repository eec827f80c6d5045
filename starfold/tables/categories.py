"""Categories as the components along which their columns agree.

Each category is a 0/1 indicator. The axes come from the covariances between different columns, so
a column counts as far as others agree with it, and only axes that exceed chance are kept.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from starfold.base import portable
from starfold.base.arrays import Array, Floats, Ints
from starfold.base.errors import InputError
from starfold.record.schema import Column
from starfold.tables import names
from starfold.tables.cells import Kind, RawColumn
from starfold.tables.encoding import Encoding
from starfold.tables.options import TableOptions
from starfold.tables.raw import RawTable
from starfold.tables.roles import Roles

MOST_LEVELS = 50  # of one column
MAX_INDICATORS = 2_000
_ROWS_A_LEVEL = 5
_MOST_COMPONENTS = 20
_ITERATIONS = 30
_MARGIN = 1.2  # over the largest eigenvalue that independent columns would give
_STEPS = 2**10  # of an indicator, which is held as a whole number
_BLOCK = 4096  # rows
_UNIT = 4.0  # a balanced indicator then spreads twice as far as a scaled number
_SHIFT = 0.5


@dataclass(frozen=True, eq=False)
class Categories(Encoding):
    NAME = "categories"
    names: Array  # for each indicator, its column
    levels: Array  # and its category, in lower case
    shares: Floats  # of the rows that are not blank
    axes: Floats  # indicators x components, as whole numbers
    step: float
    most_blanks: int
    jitter: Floats  # half the widest step that one column makes along each component

    @property
    def component_names(self) -> list[str]:
        return [f"{self.NAME}[{at}]" for at in range(len(self.jitter))]

    def components(self, data: Any) -> Floats:
        """`data` is a `RawTable`. A category that the fitted table lacked is blank."""
        columns = [data.find_one(name, "the fitted table") for name in dict.fromkeys(self.names)]
        codes = _codes(columns, self.names, self.levels)
        blocks = _indicators(codes, self.names, self.shares)
        scores: Floats = np.vstack([block @ self.axes for block in blocks]) * self.step
        scores[(codes < 0).sum(axis=1) > self.most_blanks] = np.nan
        return scores


def with_categories(raw: RawTable, roles: Roles, wanted: Array, options: TableOptions) -> RawTable:
    """Adds their components to the table and to `roles`, if any categories shape the groups."""
    chosen = _chosen(raw, roles, wanted, options)
    for column in chosen:
        roles.ignore(column, "constant")  # until it proves to vary; any error of it goes too
    if not (columns := [column for column in chosen if len(_levels(column, wanted)) > 1]):
        return raw
    for column in columns:
        spellings, places = column.spellings
        blanks = int(np.count_nonzero((np.array(spellings, object) == "")[places[wanted]]))
        roles.of[column] = Column(column.name, "category", "compared as categories", blanks)
    categories = _fit(
        columns, [*filter(_varies, roles.having("feature"))], wanted, options.drop_blanks
    )
    origin = f"components along which {len(columns):,} columns of categories agree with others"
    made = categories.columns(raw, Kind.COMPONENTS, origin)
    roles.of |= {column: Column(column.name, "feature", origin) for column in made}
    return replace(raw, columns=raw.columns + made, reduction=categories)


def _chosen(raw: RawTable, roles: Roles, wanted: Array, options: TableOptions) -> list[RawColumn]:
    features = roles.having("feature")
    if raw.reduction or raw.genes or any(c.kind == Kind.EMBEDDING for c in features):
        if options.categories:
            raise InputError("--categories cannot join an embedding or components; leave it out")
        return []
    if options.columns:
        named = (c for c in features if c.is_text or (options.categories and _is_typed(c)))
        return [column for column in named if _has_few_levels(column, wanted)]
    unused = [
        column
        for column in roles.having("ignored")
        if roles.of[column].reason in ("text or dates", "true or false", Kind.CATEGORIES)
        and not names.is_class_name(column.name)
        and _has_few_levels(column, wanted)
    ]
    if not (unused or options.categories):
        return []
    # Such as 2, 3, 4 and "more". Among numbers that stay features, a word is refused.
    worded = [c for c in features if c.words.size and _has_few_levels(c, wanted)]
    numeric = (column for column in features if column not in worded and _varies(column))
    varied = [column for column in unused if len(_levels(column, wanted)) > 1]
    if len(varied + features) >= 2 and (options.categories or sum(1 for _ in numeric) < 2):
        return [column for column in raw.columns if column in {*unused, *worded}]
    for column in [] if options.categories else varied:
        roles.ignore(column, "categories, which shape the groups only with --categories")
    return []


def _varies(column: RawColumn) -> bool:
    return bool(column.finite.size and column.finite.min() < column.finite.max())


def _is_typed(column: RawColumn) -> bool:
    return column.kind == Kind.CATEGORIES or column.is_flag or column.words.size > 0


def _has_few_levels(column: RawColumn, wanted: Array) -> bool:
    most = min(MOST_LEVELS, np.count_nonzero(wanted) / _ROWS_A_LEVEL)
    return 0 < len(_levels(column, wanted)) <= most


def _levels(column: RawColumn, wanted: Array) -> list[str]:
    spellings, places = column.spellings
    return sorted({spellings[at] for at in np.flatnonzero(np.bincount(places[wanted]))} - {""})


def _codes(columns: list[RawColumn], names: Array, levels: Array) -> Ints:
    """Rows x columns: each cell's indicator, or -1."""
    codes = []
    for column, name in zip(columns, dict.fromkeys(names), strict=True):
        indicator = {levels[at]: at for at in np.flatnonzero(names == name).tolist()}
        spellings, places = column.spellings
        codes.append(np.array([indicator.get(each, -1) for each in spellings], np.int16)[places])
    return np.column_stack(codes)


def _indicators(codes: Ints, names: Array, shares: Floats) -> Iterator[Floats]:
    """Some rows at a time, centred, so that a blank is 0."""
    column_of = np.cumsum(np.r_[0, names[1:] != names[:-1]])
    for start in range(0, len(codes), _BLOCK):
        cells = codes[start : start + _BLOCK, column_of]
        yield ((cells == np.arange(len(names))) * _STEPS - np.rint(shares * _STEPS)) * (cells >= 0)


def _fit(
    columns: list[RawColumn], numbers: list[RawColumn], wanted: Array, drop_blanks: bool
) -> Categories:
    """The numbers help to find the axes, by their ranks, but are no part of the components."""
    from starfold.base.eigen import leading_eigenpairs  # numba is slow to import

    pairs = [(c.name, level) for c in columns for level in _levels(c, wanted)]
    if (count := len(pairs)) + len(numbers) > MAX_INDICATORS:
        raise InputError(
            f"the table has {count + len(numbers):,} categories and numeric columns in all, and "
            f"the limit is {MAX_INDICATORS:,}; choose fewer with --columns"
        )
    names, levels = np.array(pairs, object).T
    codes = _codes(columns, names, levels)[wanted]
    counts, same = np.bincount(codes[codes >= 0], minlength=count), names[:, None] == names
    shares = counts / (same @ counts)
    ranks = np.array([_ranks(c.numbers[wanted]) for c in numbers]).reshape(-1, len(codes)).T
    covariance = np.zeros((count + len(numbers),) * 2)
    for at, block in enumerate(_indicators(codes, names, shares)):
        block = np.hstack([block, ranks[at * _BLOCK : (at + 1) * _BLOCK]])
        covariance += block.T @ block
    covariance /= len(codes) * _STEPS**2
    own = np.diag(covariance.diagonal())
    own[:count, :count] = covariance[:count, :count] * same
    shared = covariance - own
    shared[count:, count:] = 0
    # The edge of the spectrum of a random matrix with these variances.
    chance = 2 * math.sqrt(np.square(own).sum() / len(codes)) + own.trace() / len(codes)
    # No column has an eigenvalue above the shift, so the shifted matrix has none below 0.
    times = portable.multiplier(shared + np.eye(len(own)) * _SHIFT)
    values, axes = leading_eigenpairs(times, 2 * _MOST_COMPONENTS, len(own), _ITERATIONS)
    values -= _SHIFT
    kept = np.count_nonzero(values[:_MOST_COMPONENTS] > _MARGIN * chance)
    values = values[: max(kept, 1 if numbers else 2), None].clip(chance)
    # Weaker axes weigh less, but for the second: a layout breaks a thin line into pieces.
    axes = axes[: len(values), :count] * np.sqrt(values / values[:2].min()).clip(0, 1) * _UNIT
    steps = [np.ptp(axes[:, names == column.name], axis=1) for column in columns]
    jitter = np.max(steps, axis=0) / 2
    whole, step = portable.on_grid(axes.T, 24)
    most_blanks = 0 if drop_blanks else len(columns) // 2
    return Categories(names, levels, shares, whole, step / _STEPS, most_blanks, jitter)


def _ranks(numbers: Floats) -> Floats:
    """Centred, with 0 for a blank, and with the variance of a balanced indicator."""
    ascending = np.sort(numbers[known := np.isfinite(numbers)])
    twice = sum(np.searchsorted(ascending, numbers, side) for side in ("left", "right"))
    return np.asarray(np.rint((twice / max(len(ascending), 1) - 1) * _STEPS * 0.866) * known)
