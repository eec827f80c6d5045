"""Measurement errors that are passed beside a table in memory."""

from dataclasses import replace
from typing import Any

import numpy as np

from starfold.errors import InputError
from starfold.tables.cells import Kind, RawColumn
from starfold.tables.memory import has_names, read_object
from starfold.tables.raw import RawTable


def match_errors(
    errors: Any, raw: RawTable, features: list[RawColumn]
) -> dict[RawColumn, RawColumn]:
    """Each column's errors: by name if they have the table's names, and otherwise by position."""
    if has_names(errors) and np.ndim(errors) != 1:
        given = [c for c in read_object(errors).columns if c.kind != Kind.ROW_NAMES]
        names = {column.name for column in raw.columns}
        if any(column.name in names for column in given):
            if len(given[0].cells) != raw.rows:
                raise InputError(f"the errors have {len(given[0].cells)} rows, not {raw.rows}")
            return {
                raw.find_one(column.name, "the errors"): replace(column, name=_name(column))
                for column in given
            }
    try:
        sigmas = np.ma.filled(np.ma.asarray(errors, dtype=np.float64), np.nan)
    except (TypeError, ValueError) as error:
        raise InputError("the errors are not an array of numbers; give one sigma a cell") from error
    own = [column for column in raw.columns if column.kind not in (Kind.ROW_NAMES, Kind.GIVEN)]
    columns = own if sigmas.shape[-1:] == (len(own),) else features
    try:
        sigmas = np.broadcast_to(sigmas, (raw.rows, len(columns)))
    except ValueError as error:
        raise InputError(
            f"the errors have shape {sigmas.shape}; give one number, one for each column, "
            f"or the table's shape {(raw.rows, len(own))}"
        ) from error
    return {c: RawColumn(_name(c), cells) for c, cells in zip(columns, sigmas.T, strict=True)}


def _name(column: RawColumn) -> str:
    return f"errors of {column.name}"
