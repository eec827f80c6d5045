"""From a registry name, a file or an object in memory to a `Table`."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from starfold.base.config import Distance
from starfold.base.errors import InputError, nearest
from starfold.tables import registry
from starfold.tables.annotated import from_annotated, is_annotated
from starfold.tables.cells import Kind, RawColumn
from starfold.tables.objects import from_array, read_object
from starfold.tables.options import DEFAULTS, TableOptions
from starfold.tables.precomputed import check_no_distances, from_distances
from starfold.tables.prepare import prepare
from starfold.tables.raw import RawTable
from starfold.tables.readers import read_file, table_name
from starfold.tables.readers.distances import read_distances
from starfold.tables.sparse import from_sparse, needs_reducing
from starfold.tables.table import Table

TRUTH = "(truth)"  # the column of known classes that are passed beside a table


def load_table(
    source: str | Path,
    options: TableOptions = DEFAULTS,
    *,
    min_rows: int = 50,
    metric: Distance | None = None,
) -> Table:
    """A registry name wins over a file of that name; write ./NAME for the file."""
    if entry := registry.entries().get(source) if isinstance(source, str) else None:
        return _registered(entry, options, min_rows, metric)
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
        raw, options = _with_truth(raw, truth), replace(options, truth=TRUTH)
    return prepare(raw, options, min_rows, name="table", errors=errors)


def _registered(
    entry: registry.Entry, given: TableOptions, min_rows: int, metric: Distance | None
) -> Table:
    options = entry.with_defaults(given)
    raw = _as_columns(registry.read_entry(entry), options, metric)
    table = prepare(raw, options, min_rows, name=entry.name, credit=entry.credit)
    unused_flags = {f"named in --{name}" for name, value in vars(given).items() if not value}
    columns = [
        replace(column, reason="by the registry") if column.reason in unused_flags else column
        for column in table.summary.columns
    ]
    return replace(table, summary=replace(table.summary, columns=columns))


def _as_columns(data: Any, options: TableOptions, metric: Distance | None) -> RawTable:
    """From a file's contents or an object in memory."""
    if is_annotated(data):
        data = from_annotated(data, options)
    elif options.obsm or options.layer:
        raise InputError("--obsm and --layer apply only to AnnData; leave them out")
    if metric == "precomputed":
        return from_distances(data, options)
    reduced = needs_reducing(data) and not options.columns
    if not reduced:
        data = read_object(data)
    if metric is None:
        check_no_distances(data, options)
    return from_sparse(data) if reduced else data


def _with_truth(raw: RawTable, truth: Any) -> RawTable:
    flat = np.ravel(truth) if np.shape(truth)[1:] == (1,) else truth
    columns = from_array(TRUTH, flat)
    if len(columns) != 1 or len(columns[0].cells) != raw.rows:
        raise InputError(f"truth has shape {np.shape(truth)}; give one class for each of the rows")
    return replace(raw, columns=[*raw.columns, RawColumn(TRUTH, columns[0].cells, Kind.GIVEN)])
