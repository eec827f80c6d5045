"""From a registry name, a file or an object in memory to a `Table`."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from starfold.base.arrays import Floats
from starfold.base.errors import InputError, nearest
from starfold.record.schema import TableSummary
from starfold.tables import registry
from starfold.tables.annotated import Annotated, features_of, from_annotated, is_annotated
from starfold.tables.cells import Kind, RawColumn
from starfold.tables.checks import check_numeric
from starfold.tables.objects import default_names, from_array, has_names, read_object
from starfold.tables.options import DEFAULTS, TableOptions
from starfold.tables.prepare import prepare
from starfold.tables.raw import RawTable
from starfold.tables.readers import read_file, table_name
from starfold.tables.reduction import Reduction
from starfold.tables.table import Table

_TRUTH = "(truth)"


def load_table(
    source: str | Path, options: TableOptions = DEFAULTS, *, min_rows: int = 50
) -> Table:
    """A registry name wins over a file of that name; write ./NAME for the file."""
    if entry := registry.entries().get(source) if isinstance(source, str) else None:
        raw, options = registry.read_entry(entry), entry.with_defaults(options)
        return prepare(raw, options, min_rows, name=entry.name, credit=entry.credit)
    path = Path(source).expanduser()
    if not os.path.exists(path):  # noqa: PTH110 (Path raises on a name too long for a file)
        alike = path.suffix and os.path.isdir(path.parent)  # noqa: PTH112
        files = [str(file) for file in path.parent.glob(f"*{path.suffix}")] if alike else []
        raise InputError(
            f"{source} is neither a file nor a table in the registry; "
            f"the nearest names are {nearest(str(source), files or registry.entries())}"
        )
    try:
        table = prepare(read_file(path, options), options, min_rows, name=table_name(path))
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    if "pyarrow" in sys.modules:
        import pyarrow as pa

        pa.default_memory_pool().release_unused()  # or it keeps several times the table's size
    return table


def table_from_memory(
    X: Any,
    options: TableOptions = DEFAULTS,
    *,
    errors: Any = None,
    truth: Any = None,
    min_rows: int = 50,
) -> Table:
    """`errors` is one sigma: named like X's columns, or broadcast against its numeric ones.

    `truth` is a column's name, or one known class for each row.
    """
    raw = from_annotated(Annotated.of(X), options) if is_annotated(X) else read_object(X)
    if isinstance(truth, str):
        options = replace(options, truth=truth)
    elif truth is not None:
        raw, options = _with_truth(raw, truth), replace(options, truth=_TRUTH)
    return prepare(raw, options, min_rows, name="table", errors=errors)


def feature_values(X: Any, summary: TableSummary, reduction: Reduction | None = None) -> Floats:
    """The features of a fitted table, taken from new rows: float64, with NaN for blanks.

    Columns are matched by name if both tables have names, and otherwise by position.
    """
    if isinstance(X, str | Path):
        raise InputError(f"{X} is a path; read the file, and give its DataFrame or array")
    features = [column.name for column in summary.columns if column.role == "feature"]
    if is_annotated(X):
        X = features_of(Annotated.of(X), summary, reduction)
    raw = read_object(X)
    given = [c.name for c in summary.columns if c.name != _TRUTH and c.reason != Kind.ROW_NAMES]
    if has_names(X) and given != default_names(len(given)):
        columns = [raw.find_one(name, "the fitted table") for name in features]
    else:
        columns = [column for column in raw.columns if column.kind != Kind.ROW_NAMES]
        names = given if len(columns) == len(given) else features
        if len(columns) != len(names):
            raise InputError(
                f"the new rows have {len(columns)} columns, but the fitted table has "
                f"{len(given)}, of which {len(features)} are features; give either set"
            )
        by_name = dict(zip(names, columns, strict=True))
        columns = [by_name[name] for name in features]
    for column in columns:
        check_numeric(raw, column)
    return np.stack([column.numbers for column in columns], axis=1)


def _with_truth(raw: RawTable, truth: Any) -> RawTable:
    flat = np.ravel(truth) if np.shape(truth)[1:] == (1,) else truth
    columns = from_array(_TRUTH, flat)
    if len(columns) != 1 or len(columns[0].cells) != raw.rows:
        raise InputError(f"truth has shape {np.shape(truth)}; give one class for each of the rows")
    return replace(raw, columns=[*raw.columns, RawColumn(_TRUTH, columns[0].cells, Kind.GIVEN)])
