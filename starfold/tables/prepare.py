"""From columns with roles to the distinct usable rows that the method works on."""

import hashlib
import math
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from starfold.base.arrays import ABSENT, Array, Floats, Ints
from starfold.base.errors import InputError, listed
from starfold.base.labels import read_labels
from starfold.base.threads import side_by_side
from starfold.record.schema import TableSummary
from starfold.tables.categories import Categories, with_categories
from starfold.tables.cells import Kind, RawColumn
from starfold.tables.checks import (
    check_losses,
    check_no_codes,
    check_no_sentinel,
    check_no_summaries,
    check_no_total,
    check_numeric,
    check_precision,
    finite_in,
)
from starfold.tables.encoding import Encoding
from starfold.tables.given_errors import match_errors
from starfold.tables.metric import angles, scaling_and_metric
from starfold.tables.one_hot import one_hot_blocks
from starfold.tables.options import TableOptions
from starfold.tables.others import as_covariate, other_columns, sentences
from starfold.tables.raw import RawTable, check_memory, check_size
from starfold.tables.repeats import counted_repeats, distinct_rows
from starfold.tables.roles import Roles, assign_roles
from starfold.tables.table import FILTERED, NONFINITE, Table
from starfold.tables.where import rows_where

MIN_COLUMNS = 2
_COLUMNS_AT_ONCE = 64  # so many can be interleaved without leaving the cache


def prepare(
    raw: RawTable,
    options: TableOptions,
    min_rows: int,
    *,
    name: str,
    credit: str | None = None,
    errors: Any = None,
) -> Table:
    """`errors`, where given, take the place of the table's own error columns."""
    check_size(raw.rows, len(raw.columns))
    _check_rows(raw.rows, min_rows, raw.rows)
    raw = with_missing_codes(with_unique_names(raw), options.missing)
    roles = assign_roles(raw, options)
    wanted = rows_where(raw, options.where) if options.where else np.ones(raw.rows, bool)
    _check_rows(int(wanted.sum()), min_rows, raw.rows)
    given, raw = raw, with_categories(raw, roles, wanted, options)
    used, left_out, most_blanks = _usable_rows(raw, roles, wanted, options, min_rows)

    features = roles.having("feature")
    check_memory(raw.rows, len(features), copies=2)
    values, row_of = _distinct_rows(features, used)
    check_no_total(raw, features, used)
    measured = [column for column in features if not _is_encoded(raw, column)]  # these come first
    if measured and not raw.curated:
        check_no_summaries(raw, measured, used)
        check_no_codes(measured, values[:, : len(measured)], used, are_genes=raw.genes is not None)
    jitter, repeats = np.zeros(len(features)), np.bincount(row_of[used])
    if isinstance(raw.reduction, Categories):
        for at, column in enumerate(features[len(measured) :], len(measured)):
            jitter[at] = raw.reduction.jitter[raw.columns.index(column) - len(given.columns)]
        # Rows of categories alone coincide by chance, and so their counts are the data.
        counted = counted_repeats(values, repeats) if measured else repeats
    else:
        counted = counted_repeats(values, repeats)
    _check_rows(int(counted.sum()), min_rows, raw.rows)

    if errors is not None and not measured:
        raise InputError("errors belong to columns of numbers, and this input has none")
    sigmas = roles.errors | ({} if errors is None else match_errors(errors, given, measured))
    id_columns = roles.having("id")
    truth = None if options.truth is None else _classes(raw.find_one(options.truth, "--truth"))
    covariates = [raw.find_one(column, "--against") for column in options.against]
    scaling, metric = scaling_and_metric(features, values, row_of)
    scaling = "adaptive" if jitter.any() else scaling
    counts = {FILTERED: int((~wanted).sum()), NONFINITE: int((wanted & ~used).sum())}
    others = other_columns(roles)
    texts = sentences(roles, others)
    table = Table(
        summary=TableSummary(
            name,
            "",
            credit,
            list(roles.of.values()),
            {k: n for k, n in counts.items() if n},
            options.where,
        ),
        features=[column.name for column in features],
        values=values,
        counted=counted,
        most_blanks=min(most_blanks, len(features) - 1),
        angles=angles(features),
        jitter=jitter if jitter.any() else None,
        errors=_errors(raw, [sigmas.get(column) for column in features], row_of, len(values)),
        scaling=scaling,
        metric=metric,
        row_of=row_of,
        left_out=left_out,
        ids=id_columns[0].text() if id_columns else row_numbers(raw.rows),
        truth=truth,
        audited=raw.find_one(options.labels, "--labels").labels(missing=())
        if options.labels
        else None,
        covariates={column.name: as_covariate(column) for column in covariates},
        others=others,
        texts=texts,
        genes=raw.genes,
        terms=raw.terms,
        reduction=raw.reduction,
    )
    return replace(table, summary=replace(table.summary, checksum=_checksum(table)))


def _is_encoded(raw: RawTable, column: RawColumn) -> bool:
    return isinstance(raw.reduction, Encoding) and column.vector == raw.reduction.NAME


def _classes(column: RawColumn) -> Array:
    """Only a missing value is unknown: -1 can be a known class."""
    return read_labels(column.labels(missing=()), {"": ABSENT}).text()


def _check_rows(usable: int, min_rows: int, rows: int) -> None:
    if usable < min_rows:
        raise InputError(
            f"the table has only {usable} usable distinct rows out of {rows:,}, "
            f"and the minimum is {min_rows}"
        )


def with_unique_names(raw: RawTable) -> RawTable:
    columns = [
        column if column.name else replace(column, name=f"Unnamed: {position}")
        for position, column in enumerate(raw.columns)
    ]
    counts = Counter(column.name for column in columns)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise InputError(f"several columns are named {listed(repeated)}; give each its own name")
    return replace(raw, columns=columns)


def with_missing_codes(raw: RawTable, missing: tuple[str, ...]) -> RawTable:
    codes: dict[RawColumn, list[str]] = {column: [] for column in raw.columns}
    for entry in missing:
        name, _, code = entry.rpartition("=")
        for column in raw.find(name, "--missing") if name else raw.columns:
            codes[column].append(code.strip())
    return replace(raw, columns=[replace(c, missing=tuple(codes[c])) for c in raw.columns])


def _usable_rows(
    raw: RawTable, roles: Roles, wanted: Array, options: TableOptions, min_rows: int
) -> tuple[Array, Array, int]:
    """The used rows, why each other is not, and the limit on blanks. Columns may lose a role."""
    for column in roles.having("feature"):
        check_numeric(raw, column)
        check_precision(column)
    if not (raw.curated or options.columns):
        for block in one_hot_blocks([c for c in roles.having("feature") if c.kind == Kind.PLAIN]):
            for column in block:
                roles.ignore(column, "one category, one-hot coded")
    # First, so that the blanks of a column that tells nothing cost no rows.
    _ignore_constant(roles, wanted)

    features = roles.having("feature")
    reasons = ["", FILTERED]
    reason_of, blanks = np.where(wanted, 0, 1), np.zeros(raw.rows, np.int32)
    lost = [0] * len(features)
    for at, column in enumerate(features):
        if column.finite.size < raw.rows:
            blank = wanted & ~np.isfinite(column.numbers)
            blanks += blank
            lost[at] = int(np.count_nonzero(blank))
            roles.of[column] = replace(roles.of[column], rows_lost=lost[at])
            reason_of[blank & (reason_of == 0)] = len(reasons)
            reasons.append(f"{NONFINITE} in {column.name}")
    most_blanks = 0 if options.drop_blanks else _most_blanks(blanks[wanted], len(features))
    used = wanted & (blanks <= most_blanks)
    reason_of[used] = 0
    check_losses(features, lost, wanted, used)
    if used.sum() < wanted.sum():
        _check_rows(int(used.sum()), min_rows, raw.rows)
        _ignore_constant(roles, used)
    return used, np.array(reasons[: reason_of.max() + 1])[reason_of], most_blanks


def _most_blanks(blanks: Ints, columns: int) -> int:
    """A row needs half as many cells as the median row has, and two unless that is all of them."""
    needed = max(math.ceil((columns - np.median(blanks)) / 2), min(2, columns - 1))
    return columns - needed


def _ignore_constant(roles: Roles, rows: Array) -> None:
    for column in roles.having("feature"):
        cells = finite_in(column, rows)
        if not cells.size:
            roles.ignore(column, "empty")
        # Values that differ in the last bit alone, like 0.3 and 0.1 + 0.2, are one value.
        elif cells.max() <= np.nextafter(cells.min(), np.inf):
            roles.ignore(column, "constant")
    if (count := len(roles.having("feature"))) < MIN_COLUMNS:
        others = [f"{c.name!r}: {c.reason}" for c in roles.of.values() if c.role != "feature"]
        usable = "only 1 usable numeric column" if count else "no usable numeric column"
        raise InputError(
            f"the table has {usable}, and the minimum is {MIN_COLUMNS}"
            + (f" ({'; '.join(others[:6])}); choose them with --columns" if others else "")
        )


def _distinct_rows(features: list[RawColumn], used: Array) -> tuple[Floats, Ints]:
    """The distinct used rows in lexicographic order, and each input row's place among them."""
    rows = np.flatnonzero(used)

    def read(some: Ints, columns: slice) -> Floats:
        return _cleaned(features[columns], rows[some]).T

    first, places = distinct_rows(read, len(rows), len(features))
    row_of = np.full(len(used), -1, np.int64)
    row_of[used] = places
    values = np.empty((len(first) + 1, len(features)))  # the last takes the rows that are left out

    def fill(start: int) -> None:
        columns = slice(start, start + _COLUMNS_AT_ONCE)
        values[row_of, columns] = _cleaned(features[columns], slice(None)).T

    list(side_by_side(fill, range(0, len(features), _COLUMNS_AT_ONCE)))
    return values[:-1], row_of


def _cleaned(columns: list[RawColumn], rows: Ints | slice) -> Floats:
    """Columns x rows, with NaN for whatever is not finite, and no -0.0."""
    block = np.empty((len(columns), len(columns[0].numbers[rows])))
    for cells, column in zip(block, columns, strict=True):
        np.add(column.numbers[rows], 0.0, out=cells)
        if column.finite.size < column.numbers.size:
            cells[~np.isfinite(cells)] = np.nan
    return block


def _errors(
    raw: RawTable, sigmas: list[RawColumn | None], row_of: Ints, distinct: int
) -> Floats | None:
    """Repeats of a row share the largest of their errors."""
    if not any(sigmas):
        return None
    errors = np.zeros((len(sigmas), distinct))
    for column, largest in zip(sigmas, errors, strict=True):
        if column is None:
            continue
        check_numeric(raw, column)
        rows = np.flatnonzero((row_of >= 0) & ~np.isnan(column.numbers))
        cells = column.numbers[rows] + 0.0
        if (wrong := rows[(cells < 0) | np.isinf(cells)]).size:
            raise InputError(
                f"column {column.name!r}, {raw.place(int(wrong[0]))}: an error cannot be "
                f"{column.numbers[wrong[0]]:g}; name it in --missing, or --exclude the column"
            )
        np.maximum.at(largest, row_of[rows], cells)
        check_no_sentinel(column, largest[largest > 0])
    return np.ascontiguousarray(errors.T) if errors.any() else None


def row_numbers(rows: int) -> Array:
    return np.arange(rows).astype(f"U{len(str(rows))}")


def _checksum(table: Table) -> str:
    """Of everything that a result depends on, and so not of names or of the file's format.

    Format 1 knew only the complete rows, so theirs comes first, and any other follows a "+".
    """
    whole = _digest(table, table.values, table.errors, table.row_of)
    if not np.isnan(table.values.min()):
        return whole
    complete = ~np.isnan(table.values).any(axis=1)
    errors = None if table.errors is None else table.errors[complete]
    row_of = np.append(np.where(complete, complete.cumsum() - 1, -1), -1)[table.row_of]
    return f"{_digest(table, table.values[complete], errors, row_of)}+{whole[:16]}"


def _digest(table: Table, values: Floats, errors: Floats | None, row_of: Ints) -> str:
    kind = "none" if table.scaling == "none" else "standard"
    digest = hashlib.sha256(f"{values.shape} {kind} {table.metric}".encode())
    parts = [values, errors, row_of, table.ids, table.truth]
    for part in [*parts, *table.covariates.values()]:
        if part is not None:
            digest.update(
                "\0".join(part.tolist()).encode() if part.dtype.kind in "UO" else part.data
            )
        digest.update(b"\n")
    return digest.hexdigest()
