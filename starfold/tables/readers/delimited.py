"""CSV, TSV and columns parted by spaces, compressed or not.

The first rows settle the layout. Arrow then reads every cell as text, so that ids stay as typed.
A file with comments or empty rows among its data is tidied in Python first.
"""

import bz2
import csv
import gzip
import io
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from starfold.base.errors import InputError
from starfold.tables.cells import RawColumn, matches
from starfold.tables.objects import default_names
from starfold.tables.options import TableOptions
from starfold.tables.raw import MAX_ROWS, RawTable, check_size
from starfold.tables.readers.header import Row
from starfold.tables.readers.layout import (
    COMMENT,
    find_delimiter,
    find_names,
    has_decimal_commas,
    head_of,
    is_comment,
    records_in,
)

_END = "\N{END OF TRANSMISSION}"  # follows the last line, and lands in any cell left open


def open_bytes(path: Path) -> IO[bytes]:
    opener: Any = {".gz": gzip.open, ".bz2": bz2.open}.get(path.suffix.lower(), open)
    stream: IO[bytes] = opener(path, "rb")
    return stream


def read_delimited(path: Path, options: TableOptions) -> RawTable:
    csv.field_size_limit(2**31 - 1)
    head = head_of(_lines(path))
    delimiter = find_delimiter(head)
    records = list(records_in(head, delimiter))
    names, skipped, width = find_names(records, options.header)
    check_size(0, width)

    def body() -> Iterator[tuple[int, Row]]:
        return _body(path, delimiter, skipped, width)

    def place(row: int) -> str:
        return f"line {next(islice(body(), row, None))[0]}"

    columns = _read_cells(path, delimiter, skipped, width)
    if not columns or not _is_tidy(columns):
        columns = _read_cells(_tidied(body()), ",", 0, width)
    if not columns:
        raise InputError("the file holds no rows")
    comma = has_decimal_commas([cells for line, cells in records if line > skipped], delimiter)
    named = zip(names, columns, strict=True)
    return RawTable([RawColumn(n, cells, decimal_comma=comma) for n, cells in named], place)


def _lines(path: Path) -> Iterator[str]:
    with io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig") as lines:
        yield from lines


def _body(path: Path, delimiter: str, skipped: int, width: int) -> Iterator[tuple[int, Row]]:
    """The rows of data, each after its line number."""
    lines = chain(islice(_lines(path), skipped, None), [_END])
    previous = skipped
    for line, row in records_in(lines, delimiter, skipped):
        if row == [_END]:
            return
        if row[-1].endswith(_END):
            raise InputError(f"a quote opens below line {previous} and never closes; mend it")
        previous = line
        if "#" in row[0] and is_comment(row, width):
            continue
        if len(row) != width:
            raise InputError(
                f"line {line} does not have the table's {width} cells, but {len(row)}; "
                "mend the line, or start it with # to skip it"
            )
        yield line, row


def _read_cells(source: Path | memoryview, delimiter: str, skipped: int, width: int) -> list[Any]:
    """Each column as Arrow strings, or none if some line is not a row of the table."""
    import pyarrow as pa
    from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, open_csv

    names = default_names(width)
    batches, rows = [], 0
    try:
        for batch in open_csv(
            pa.input_stream(source),
            ReadOptions(column_names=names, skip_rows=skipped, block_size=2**24),
            ParseOptions(delimiter=delimiter, newlines_in_values=True),
            ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        ):
            batches.append(batch)
            check_size(rows := rows + len(batch), width)
    except pa.ArrowInvalid:
        return []
    return [c.combine_chunks() for c in pa.Table.from_batches(batches).columns] if rows else []


def _is_tidy(columns: list[Any]) -> bool:
    """Whether Arrow can have taken no comment, empty row or unclosed quote for data."""
    empty = matches(columns[0], r"^\s*$") & matches(columns[-1], r"^\s*$")
    open_ended = "\n" in str(columns[-1][-1])
    return not (open_ended or np.any(empty | matches(columns[0], COMMENT)))


def _tidied(body: Iterator[tuple[int, Row]]) -> memoryview:
    text = io.StringIO()
    csv.writer(text).writerows(row for _, row in islice(body, MAX_ROWS + 1))
    return memoryview(text.getvalue().encode())
