"""From a registry name, a file or an object in memory to a `Table`."""

import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from starfold.base.arrays import Array, Floats
from starfold.base.config import Distance
from starfold.base.errors import InputError, nearest
from starfold.record.schema import TableSummary
from starfold.tables import registry
from starfold.tables.annotated import Annotated, features_of, from_annotated, is_annotated
from starfold.tables.categories import Categories
from starfold.tables.cells import Kind, RawColumn
from starfold.tables.checks import check_numeric
from starfold.tables.objects import default_names, from_array, has_names, read_object
from starfold.tables.options import DEFAULTS, TableOptions
from starfold.tables.precomputed import (
    ClassicalScaling,
    check_no_distances,
    from_distances,
)
from starfold.tables.prepare import prepare
from starfold.tables.raw import RawTable
from starfold.tables.readers import read_file, suffix_of, table_name
from starfold.tables.readers.distances import read_distances
from starfold.tables.reduction import Reduction
from starfold.tables.sparse import SparseSvd, from_sparse, needs_reducing
from starfold.tables.table import Table

_TRUTH = "(truth)"


def load_table(
    source: str | Path,
    options: TableOptions = DEFAULTS,
    *,
    min_rows: int = 50,
    metric: Distance | None = None,
) -> Table:
    """A registry name wins over a file of that name; write ./NAME for the file."""
    if entry := registry.entries().get(source) if isinstance(source, str) else None:
        raw, options = registry.read_entry(entry), entry.with_defaults(options)
        raw = _as_columns(raw, options, metric)
        return prepare(raw, options, min_rows, name=entry.name, credit=entry.credit)
    path = existing_path(source)
    try:
        read = read_distances if metric == "precomputed" else read_file
        raw = _as_columns(read(path, options), options, metric)
        table = prepare(raw, options, min_rows, name=table_name(path))
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    if "pyarrow" in sys.modules:
        import pyarrow as pa

        pa.default_memory_pool().release_unused()  # or it keeps several times the table's size
    return table


def existing_path(source: str | Path) -> Path:
    path = Path(source).expanduser()
    if not os.path.exists(path):  # noqa: PTH110 (Path raises on a name too long for a file)
        alike = path.suffix and os.path.isdir(path.parent)  # noqa: PTH112
        files = [str(file) for file in path.parent.glob(f"*{path.suffix}")] if alike else []
        raise InputError(
            f"{source} is neither a file nor a table in the registry; "
            f"the nearest names are {nearest(str(source), files or registry.entries())}"
        )
    return path


def table_from_memory(
    X: Any,
    options: TableOptions = DEFAULTS,
    *,
    errors: Any = None,
    truth: Any = None,
    min_rows: int = 50,
    metric: Distance | None = None,
) -> Table:
    """`errors` is one sigma: named like X's columns, or broadcast against its numeric ones.

    `truth` is a column's name, or one known class for each row.
    """
    options = replace(options, truth=truth) if isinstance(truth, str) else options
    raw = _as_columns(X, options, metric)
    if not isinstance(truth, str | None):
        raw, options = _with_truth(raw, truth), replace(options, truth=_TRUTH)
    return prepare(raw, options, min_rows, name="table", errors=errors)


def feature_values(X: Any, summary: TableSummary, arrays: Mapping[str, Array] = {}) -> Floats:
    """The features of a fitted table, taken from new rows: float64, with NaN for blanks.

    `arrays` are the run's. Columns are matched by name if both tables have names, and otherwise
    by position.
    """
    if isinstance(X, str | Path):
        if suffix_of(path := Path(X).expanduser()) not in (".fcs", ".arff"):
            raise InputError(f"{X} is a path; read the file, and give its DataFrame or array")
        X = read_file(path, DEFAULTS)
    if svd := SparseSvd.stored_in(arrays):
        return svd.components(X)
    if is_annotated(X):
        X = features_of(Annotated.of(X), summary, Reduction.stored_in(arrays))
    raw = X if isinstance(X, RawTable) else read_object(X)
    if coordinates := ClassicalScaling.stored_in(arrays):
        return coordinates.of_table(raw)
    raw = named_as_fitted(raw, has_names(X), summary, arrays)
    if categories := Categories.stored_in(arrays):
        raw = replace(raw, columns=raw.columns + categories.columns(raw, Kind.COMPONENTS))
    columns = [
        raw.find_one(c.name, "the fitted table") for c in summary.columns if c.role == "feature"
    ]
    for column in columns:
        check_numeric(raw, column)
    return np.stack([column.numbers for column in columns], axis=1)


def named_as_fitted(
    raw: RawTable, is_named: bool, summary: TableSummary, arrays: Mapping[str, Array]
) -> RawTable:
    """Where either table lacks names, the new columns take the fitted ones' by position."""
    categories = Categories.stored_in(arrays)
    made = [] if categories is None else categories.component_names
    fitted = [c for c in summary.columns if c.name not in (_TRUTH, *made)]
    given = [column.name for column in fitted if column.reason != Kind.ROW_NAMES]
    needed = [column.name for column in fitted if column.role in ("feature", "category")]
    if not is_named or given == default_names(len(given)):
        columns = [column for column in raw.columns if column.kind != Kind.ROW_NAMES]
        names = given if len(columns) == len(given) else needed
        if len(columns) != len(names):
            raise InputError(
                f"the new rows have {len(columns)} columns, but the fitted table has "
                f"{len(given)}, of which {len(needed)} are features; give either set"
            )
        raw = RawTable([replace(c, name=name) for c, name in zip(columns, names, strict=True)])
    return raw


def _as_columns(data: Any, options: TableOptions, metric: Distance | None) -> RawTable:
    """From a file's contents or an object in memory."""
    if is_annotated(data):
        data = from_annotated(Annotated.of(data), options)
    if metric == "precomputed":
        return from_distances(data, options)
    reduced = needs_reducing(data) and not options.columns
    if not (reduced or isinstance(data, RawTable)):
        data = read_object(data)
    if metric is None:
        check_no_distances(data, options)
    return from_sparse(data) if reduced else data


def _with_truth(raw: RawTable, truth: Any) -> RawTable:
    flat = np.ravel(truth) if np.shape(truth)[1:] == (1,) else truth
    columns = from_array(_TRUTH, flat)
    if len(columns) != 1 or len(columns[0].cells) != raw.rows:
        raise InputError(f"truth has shape {np.shape(truth)}; give one class for each of the rows")
    return replace(raw, columns=[*raw.columns, RawColumn(_TRUTH, columns[0].cells, Kind.GIVEN)])
