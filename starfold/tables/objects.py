"""Columns from the containers that libraries hand over: NumPy, Arrow, pandas and astropy."""

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from starfold.base.arrays import Array
from starfold.base.errors import InputError
from starfold.base.threads import side_by_side
from starfold.tables.cells import Kind, RawColumn, to_numpy
from starfold.tables.precision import as_printed
from starfold.tables.raw import RawTable, check_size

_LEAST_EMBEDDING = 8  # shorter lists are coordinates or bands


def read_object(data: Any) -> RawTable:
    if isinstance(data, RawTable):
        return data
    if is_instance(data, "pandas", "DataFrame"):
        return RawTable(from_pandas(data))
    if is_instance(data, "astropy.table", "Table"):
        return RawTable(from_named({name: data[name] for name in data.colnames}))
    if isinstance(data, Mapping):
        return RawTable(from_named(data))
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns"):
        import pyarrow as pa

        return RawTable(from_arrow_table(pa.table(data)))
    if names := getattr(getattr(data, "dtype", None), "names", None):
        return RawTable(from_named({name: data[name] for name in names}))
    return RawTable(from_matrix(data), has_names=False)


def default_names(count: int) -> list[str]:
    return [f"x{index}" for index in range(count)]


def from_matrix(data: Any) -> list[RawColumn]:
    if hasattr(data, "toarray"):
        check_size(*[*data.shape, 1][:2])
        data = data.toarray()
    try:
        matrix = (
            data if hasattr(data, "mask") and isinstance(data, np.ndarray) else np.asarray(data)
        )
    except ValueError as error:
        raise InputError("the rows differ in length; give a rectangular table") from error
    if matrix.ndim != 2:
        raise InputError(
            f"expected rows and columns, but the {type(data).__name__} has shape {matrix.shape}; "
            "give a DataFrame or a 2-D array with one row for each object"
        )
    check_size(*matrix.shape)
    if matrix.dtype == bool:
        matrix = matrix.astype(np.uint8)
    return from_named(dict(zip(default_names(matrix.shape[1]), _by_column(matrix), strict=True)))


def from_named(arrays: Mapping[Any, Any]) -> list[RawColumn]:
    columns = [column for name in arrays for column in from_array(str(name), arrays[name])]
    if len({len(column.cells) for column in columns}) > 1:
        raise InputError("the columns differ in length; give a rectangular table")
    return columns


def from_array(name: str, data: Any) -> list[RawColumn]:
    """One column, or one for each element of a vector."""
    if is_instance(data, "pandas", "Series"):
        return _from_series(name, data)
    if is_instance(data, "astropy.time", "Time"):
        return [replace(column, kind=Kind.TIME) for column in from_array(name, data.mjd)]
    if is_instance(data, "astropy.time", "TimeDelta"):
        return from_array(name, data.jd)
    if is_instance(data, "astropy.coordinates", "SkyCoord"):
        parts = {f"{name}.{part}": cells for part, cells in data.to_table().columns.items()}
        return [replace(c, kind=Kind.POSITION, vector=name) for c in from_named(parts)]
    words = isinstance(data, list | tuple) and any(isinstance(cell, str) for cell in data)
    array = np.asarray(data, object if words else None)  # or the longest sets every cell's width
    if isinstance(data, np.ndarray) and np.any(mask := getattr(data, "mask", False)):
        array = np.ma.array(array, mask=mask)
    if array.ndim == 0:
        raise InputError(f"{name!r} is a single value; give one for each row")
    if array.ndim > 1:
        return _elements(name, array.reshape(len(array), math.prod(array.shape[1:])))
    if array.dtype.kind in "fiu":
        return [RawColumn(name, array)]
    if array.dtype.kind == "c":
        raise InputError(f"column {name!r} holds complex numbers; give their parts as two columns")
    if array.dtype.kind in "mM":
        return [RawColumn(name, strings(array.astype(str).tolist()), Kind.DATES)]
    return [RawColumn(name, strings(array.tolist()))]


def from_pandas(frame: Any) -> list[RawColumn]:
    import pandas as pd

    check_size(*frame.shape)
    columns = []
    if not frame.index.equals(pd.RangeIndex(len(frame))) or frame.index.name is not None:
        name = "" if frame.index.name is None or frame.index.name in frame else frame.index.name
        index = _from_series(str(name), frame.index.to_flat_index().to_series())
        columns.append(replace(index[0], kind=Kind.ROW_NAMES))
    return columns + [c for name, series in frame.items() for c in _from_series(str(name), series)]


def from_arrow_table(table: Any) -> list[RawColumn]:
    check_size(*table.shape)
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    columns = [
        replace(column, kind=Kind.ROW_NAMES) if name in index else column
        for name, chunks in zip(table.column_names, table.columns, strict=True)
        for column in _from_arrow(name, _joined(chunks))
    ]
    for stated in index:  # pandas stores a RangeIndex as its bounds
        if isinstance(stated, dict) and stated["kind"] == "range":
            ids = range(stated["start"], stated["stop"], stated["step"])
            if len(ids) == len(table) and (stated["name"] is not None or ids != range(len(ids))):
                name = "" if stated["name"] in (None, *table.column_names) else str(stated["name"])
                columns.insert(0, RawColumn(name, np.array(ids, np.int64), Kind.ROW_NAMES))
    return columns


def strings(cells: Sequence[Any]) -> Any:
    import pyarrow as pa

    return pa.array([cell_text(cell) for cell in cells], pa.large_string())


def cell_text(cell: Any) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return "" if cell is None else str(cell)


def is_instance(data: Any, module: str, name: str) -> bool:
    """isinstance, without importing a library that the caller has not."""
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def _by_column(matrix: Array) -> Array:
    """Transposed in strips that fit the cache, since a wide matrix is slow to read by column."""
    if matrix.flags.f_contiguous or hasattr(matrix, "mask") or matrix.shape[1] < 16:
        return matrix.T
    is_single = matrix.dtype == np.float32
    columns = np.empty(matrix.shape[::-1], float if is_single else matrix.dtype.newbyteorder("="))

    def fill(start: int) -> None:
        columns[:, start : start + 128] = matrix[start : start + 128].T

    def widen(at: int) -> None:
        columns[at] = as_printed(columns[at].astype(np.float32))

    list(side_by_side(fill, range(0, len(matrix), 128)))
    if is_single:  # widened here, so that `RawColumn.numbers` need not copy each column
        list(side_by_side(widen, range(len(columns))))
    return columns


def _elements(name: str, matrix: Array, kind: Kind = Kind.PLAIN) -> list[RawColumn]:
    check_size(*matrix.shape)
    if matrix.dtype.kind not in "fiu":
        return _unusable(name, len(matrix))
    return [
        RawColumn(f"{name}[{i}]", cells, kind, name) for i, cells in enumerate(_by_column(matrix))
    ]


def _from_series(name: str, series: Any) -> list[RawColumn]:
    import pyarrow as pa

    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "fiuc":
        return from_array(name, series.to_numpy())
    try:
        return _from_arrow(name, _joined(pa.chunked_array(pa.array(series))))
    except (pa.ArrowException, OverflowError, TypeError):  # cells of mixed types
        return from_array(name, series.to_numpy(object, na_value=None))


def _joined(chunks: Any) -> Any:
    """Arrow would copy even a single chunk."""
    return chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()


def _unusable(name: str, rows: int) -> list[RawColumn]:
    return [RawColumn(name, np.full(rows, np.nan), Kind.OTHER)]


def _from_arrow(name: str, array: Any) -> list[RawColumn]:
    import pyarrow as pa

    kind = array.type
    if hasattr(getattr(array, "storage", None), "value_lengths"):  # such as a tensor
        return _from_arrow(name, array.storage)
    if pa.types.is_dictionary(kind):
        return [replace(_from_arrow(name, array.dictionary_decode())[0], kind=Kind.CATEGORIES)]
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return [RawColumn(name, _masked(array))]
    if hasattr(array, "value_lengths") and not pa.types.is_map(kind):
        return _from_lists(name, array)
    try:
        text = array.cast(pa.large_string())
    except pa.ArrowException:
        return [RawColumn(name, strings(array.to_pylist()), Kind.OTHER)]
    dated = pa.types.is_temporal(kind) or "pandas.period" in str(kind)
    filled = text.fill_null("") if text.null_count else text
    return [RawColumn(name, filled, Kind.DATES if dated else Kind.PLAIN)]


def _masked(array: Any) -> Array:
    if not array.null_count:
        return to_numpy(array)
    return np.ma.array(to_numpy(array.fill_null(0)), mask=to_numpy(array.is_null()))


def _from_lists(name: str, array: Any) -> list[RawColumn]:
    import pyarrow as pa

    if not pa.types.is_floating(array.type.value_type):
        return _unusable(name, len(array))
    lengths = to_numpy(array.value_lengths().fill_null(0))
    present = lengths > 0
    width = int(lengths.max(initial=0))
    if (short := np.flatnonzero(present & (lengths < width))).size:
        if 2 * short.size > present.sum():  # light curves and the like
            return _unusable(name, len(array))
        raise InputError(
            f"column {name!r}, row {short[0]}: the list has {lengths[short[0]]} values, "
            f"but others have {width}; give every row the same number"
        )
    if not width:
        return _unusable(name, len(array))
    cells = array.flatten().to_numpy(zero_copy_only=False)
    matrix = np.full((len(array), width), np.nan, cells.dtype, order="F")
    matrix[present] = cells.reshape(-1, width)
    return _elements(name, matrix, Kind.EMBEDDING if width >= _LEAST_EMBEDDING else Kind.PLAIN)
