"""From columns with roles to the distinct usable rows that the method works on."""

import hashlib
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from starfold.base.arrays import Array, Floats, Ints
from starfold.base.errors import InputError, listed
from starfold.record.schema import TableSummary
from starfold.tables.cells import RawColumn
from starfold.tables.checks import (
    check_losses,
    check_no_sentinel,
    check_no_total,
    check_numeric,
    check_precision,
)
from starfold.tables.distances import geometry
from starfold.tables.given_errors import match_errors
from starfold.tables.options import TableOptions
from starfold.tables.others import as_covariate, other_columns
from starfold.tables.raw import RawTable, check_memory, check_size
from starfold.tables.roles import Roles, assign_roles
from starfold.tables.table import FILTERED, NONFINITE, Table
from starfold.tables.where import rows_where

MIN_COLUMNS = 2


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
    raw = _with_missing_codes(_with_unique_names(raw), options.missing)
    roles = assign_roles(raw, options)
    wanted = rows_where(raw, options.where) if options.where else np.ones(raw.rows, bool)
    _check_rows(int(wanted.sum()), min_rows, raw.rows)
    used, left_out = _usable_rows(raw, roles, wanted, min_rows)

    features = roles.having("feature")
    check_memory(raw.rows, len(features), copies=4)  # while the rows are sorted
    if used[-1]:
        check_no_total(raw, features)
    values, row_of = _distinct_rows(features, used)
    if not raw.curated:
        for column, cells in zip(features, values.T, strict=True):
            check_no_sentinel(column, cells)
    _check_rows(len(values), min_rows, raw.rows)

    sigmas = roles.errors | ({} if errors is None else match_errors(errors, raw, features))
    id_columns = roles.having("id")
    truth = None if options.truth is None else raw.find_one(options.truth, "--truth").labels()
    covariates = [raw.find_one(column, "--against") for column in options.against]
    scaling, metric = geometry(features, values, row_of)
    counts = {FILTERED: int((~wanted).sum()), NONFINITE: int((wanted & ~used).sum())}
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
        errors=_errors(raw, [sigmas.get(column) for column in features], row_of, len(values)),
        scaling=scaling,
        metric=metric,
        row_of=row_of,
        left_out=left_out,
        ids=id_columns[0].text() if id_columns else _row_numbers(raw.rows),
        truth=truth,
        audited=raw.find_one(options.labels, "--labels").labels() if options.labels else None,
        covariates={column.name: as_covariate(column) for column in covariates},
        others=other_columns(roles),
        genes=raw.genes,
        reduction=raw.reduction,
    )
    return replace(table, summary=replace(table.summary, checksum=_checksum(table)))


def _check_rows(usable: int, min_rows: int, rows: int) -> None:
    if usable < min_rows:
        raise InputError(
            f"the table has only {usable} usable distinct rows out of {rows:,}, "
            f"and the minimum is {min_rows}"
        )


def _with_unique_names(raw: RawTable) -> RawTable:
    columns = [
        column if column.name else replace(column, name=f"Unnamed: {position}")
        for position, column in enumerate(raw.columns)
    ]
    counts = Counter(column.name for column in columns)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise InputError(f"several columns are named {listed(repeated)}; give each its own name")
    return replace(raw, columns=columns)


def _with_missing_codes(raw: RawTable, missing: tuple[str, ...]) -> RawTable:
    codes: dict[RawColumn, list[str]] = {column: [] for column in raw.columns}
    for entry in missing:
        name, _, code = entry.rpartition("=")
        for column in raw.find(name, "--missing") if name else raw.columns:
            codes[column].append(code.strip())
    return replace(raw, columns=[replace(c, missing=tuple(codes[c])) for c in raw.columns])


def _usable_rows(raw: RawTable, roles: Roles, wanted: Array, min_rows: int) -> tuple[Array, Array]:
    """Which rows are used, and why each other is not. Constant columns lose their role."""
    for column in roles.having("feature"):
        check_numeric(raw, column)
        check_precision(column)
    # First, so that the blanks of a column that tells nothing cost no rows.
    _ignore_constant(roles, wanted)

    features = roles.having("feature")
    reasons = ["", FILTERED]
    reason_of = np.where(wanted, 0, 1)
    lost = []
    for column in features:
        blank = wanted & ~np.isfinite(column.numbers)
        lost.append(int(np.count_nonzero(blank)))
        if lost[-1]:
            roles.of[column] = replace(roles.of[column], rows_lost=lost[-1])
            reason_of[blank & (reason_of == 0)] = len(reasons)
            reasons.append(f"{NONFINITE} in {column.name}")
    used = reason_of == 0
    check_losses(features, lost, wanted, used)
    if any(lost):
        _check_rows(int(used.sum()), min_rows, raw.rows)
        _ignore_constant(roles, used)
    return used, np.array(reasons[: reason_of.max() + 1])[reason_of]


def _ignore_constant(roles: Roles, rows: Array) -> None:
    for column in roles.having("feature"):
        cells = column.numbers[rows & np.isfinite(column.numbers)]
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
    values = np.stack([column.numbers[used] for column in features], axis=1)
    values += 0.0  # turns -0.0 into 0.0
    # Flip bits so that a row's bytes compare as its numbers do: one sort then serves any width.
    keys = values.view(np.int64) >> 63
    keys |= np.iinfo(np.int64).min
    keys ^= values.view(np.int64)
    rows = keys.astype(">i8").view(f"S{keys[0].nbytes}").ravel()
    del keys
    _, first, inverse = np.unique(rows, return_index=True, return_inverse=True)
    row_of = np.full(len(used), -1, np.int64)
    row_of[used] = inverse
    return values[first], row_of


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
        check_no_sentinel(column, largest)
    return np.ascontiguousarray(errors.T) if errors.any() else None


def _row_numbers(rows: int) -> Array:
    return np.arange(rows).astype(f"U{len(str(rows))}")


def _checksum(table: Table) -> str:
    """Of everything that a result depends on, and so not of names or of the file's format."""
    digest = hashlib.sha256(f"{table.values.shape} {table.scaling} {table.metric}".encode())
    parts = [table.values, table.errors, table.row_of, table.ids, table.truth]
    for part in [*parts, *table.covariates.values()]:
        if part is not None:
            digest.update(
                "\0".join(part.tolist()).encode() if part.dtype.kind in "UO" else part.data
            )
        digest.update(b"\n")
    return digest.hexdigest()
