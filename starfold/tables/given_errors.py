"""Measurement errors that are passed beside a table in memory."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from starfold.base.arrays import Floats
from starfold.base.errors import InputError
from starfold.tables.cells import Kind, RawColumn
from starfold.tables.raw import RawTable


def match_errors(
    errors: Any, raw: RawTable, features: list[RawColumn]
) -> dict[RawColumn, RawColumn]:
    """Each column's errors: by name if they have the table's names, and otherwise by position."""
    named = hasattr(errors, "keys") and any(c.name in errors for c in raw.columns)
    if named or isinstance(errors, Mapping):
        columns = [raw.find_one(str(name), "`errors`") for name, _ in errors.items()]
        return {
            column: _sigmas(column, _broadcast(cells, (raw.rows,)))
            for column, (_, cells) in zip(columns, errors.items(), strict=True)
        }
    own = [column for column in raw.columns if column.kind not in (Kind.ROW_NAMES, Kind.GIVEN)]
    width = np.shape(errors)[-1:]
    columns = features if width == (len(features),) else own
    sigmas = _broadcast(errors, (raw.rows, len(columns)))
    return {column: _sigmas(column, cells) for column, cells in zip(columns, sigmas.T, strict=True)}


def _broadcast(errors: Any, shape: tuple[int, ...]) -> Floats:
    try:
        return np.broadcast_to(np.ma.asarray(errors, np.float64).filled(np.nan), shape)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"the errors must be one number, one for each column, or numbers of shape {shape}"
        ) from error


def _sigmas(column: RawColumn, cells: Floats) -> RawColumn:
    return RawColumn(f"errors of {column.name}", cells, missing=column.missing)
