"""The columns that are no features, but may explain the groups."""

import numpy as np

from starfold.base.arrays import Array
from starfold.tables.cells import NO_CATEGORY, Kind, RawColumn, matches
from starfold.tables.roles import ID_REASONS, Roles

MOST_COLUMNS = 100
_MOST_LEVELS = 20  # a column with no more whole values than this is a batch, not a quantity
_ROWS_A_CATEGORY = 10  # fewer on average, and the text names single rows
# Three words, or five letters of a script without spaces.
_SENTENCE = (
    r"(\pL\S*\s+){2}\PL?\pL"
    r"|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{5}"
)


def as_covariate(column: RawColumn) -> Array:
    """Text with "" for categories, and float64 with NaN for a quantity."""
    if _is_categorical(column):
        return column.labels()
    return np.where(np.isfinite(column.numbers), column.numbers, np.nan)


def other_columns(roles: Roles, most: int | None = MOST_COLUMNS) -> dict[str, Array]:
    """Not ids, errors, vectors, free text, or columns of one value."""
    others: dict[str, Array] = {}
    for column in roles.having("known class") + roles.having("category") + roles.having("ignored"):
        reason = roles.of[column].reason
        unfit = column.kind in (Kind.OTHER, Kind.NOTES, Kind.ROW_NAMES, Kind.COMPONENTS)
        part = column.vector is not None and column.kind != Kind.POSITION
        if unfit or part or "error of" in reason or len(others) == most:
            continue
        if roles.of[column].role == "category":
            others[column.name] = column.labels(NO_CATEGORY)
        elif _is_categorical(column) or reason in ID_REASONS:
            cells = column.labels()
            if 1 < len(set(cells.tolist()) - {""}) <= np.sum(cells != "") / _ROWS_A_CATEGORY:
                others[column.name] = cells
        elif column.finite.size and column.finite.min() < column.finite.max():
            others[column.name] = as_covariate(column)
    return others


def sentences(roles: Roles, others: dict[str, Array]) -> Array | None:
    """The longest unused column that is mostly sentences, unless the user excluded it."""
    found = [
        column
        for column in roles.having("ignored") + roles.having("id")
        if column.name not in others
        and column.kind != Kind.NOTES
        and "--exclude" not in roles.of[column].reason
        and column.is_text
        and 2 * matches(column.cells, _SENTENCE).sum() > column.words.size
    ]
    if not found:
        return None
    longest = max(found, key=lambda column: sum(map(len, column.text())))
    if roles.of[longest].role == "ignored":
        roles.ignore(longest, "sentences, which describe the groups")
    return longest.labels()


def _is_categorical(column: RawColumn) -> bool:
    few_levels = column.is_whole and np.unique(column.finite).size <= _MOST_LEVELS
    return column.is_text or few_levels or column.kind == Kind.CATEGORIES
