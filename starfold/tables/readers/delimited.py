"""CSV, TSV and columns parted by spaces, compressed or not.

The first rows settle the layout. Arrow then reads every cell as text, so that ids stay as typed.
A file with comments or empty rows among its data is tidied in Python first.
"""

import bz2
import csv
import gzip
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from starfold.errors import InputError
from starfold.tables.cells import RawColumn, matches
from starfold.tables.memory import default_names
from starfold.tables.options import TableOptions
from starfold.tables.raw import MAX_ROWS, RawTable, check_size
from starfold.tables.readers.header import HEAD_ROWS, Row, find_header, number_in, usual_width

_SPACE = " "
_END = "\N{END OF TRANSMISSION}"  # follows the last line, and lands in any cell left open
_DELIMITERS = ("\t", ";", "|", ",")  # a tie goes to the first, since 1,5 may be one number
_HEAD_LINES = 10_000
_HEAD_CHARACTERS = 100_000
# In a row of the table's own width. "#12" and "#N/A" are cells.
_COMMENT = r"^\s*#+(\s|$)"


def open_bytes(path: Path) -> IO[bytes]:
    opener: Any = {".gz": gzip.open, ".bz2": bz2.open}.get(path.suffix.lower(), open)
    stream: IO[bytes] = opener(path, "rb")
    return stream


def read_delimited(path: Path, options: TableOptions) -> RawTable:
    csv.field_size_limit(2**31 - 1)
    head = _head(path)
    delimiter = _delimiter(head)
    records = list(_records(head, delimiter))
    names, skipped, width = _names(records, options.header)
    check_size(0, width)

    def body() -> Iterator[tuple[int, Row]]:
        return _body(path, delimiter, skipped, width)

    def place(row: int) -> str:
        return f"line {next(islice(body(), row, None))[0]}"

    with open_bytes(path) as stream:
        columns = _read_cells(stream, delimiter, skipped, width)
    if not columns or not _is_tidy(columns):
        columns = _read_cells(_tidied(body()), ",", 0, width)
    if not columns:
        raise InputError("the file holds no rows")
    comma = _has_decimal_commas([cells for line, cells in records if line > skipped], delimiter)
    named = zip(names, columns, strict=True)
    return RawTable([RawColumn(n, cells, decimal_comma=comma) for n, cells in named], place)


def _lines(path: Path) -> Iterator[str]:
    with io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig") as lines:
        yield from lines


def _head(path: Path) -> list[str]:
    """The opening comments, and enough rows to show the layout."""
    head, rows, size = [], 0, 0
    for line in islice(_lines(path), _HEAD_LINES):
        head.append(line)
        if line.strip() and not line.startswith("#"):
            rows, size = rows + 1, size + len(line)
        if rows >= HEAD_ROWS or (rows >= 20 and size > _HEAD_CHARACTERS):
            break
    return head


def _records(lines: Iterable[str], delimiter: str, skipped: int = 0) -> Iterator[tuple[int, Row]]:
    """The rows that are not empty, each after the number of its last line."""
    spaced = delimiter == _SPACE
    between_rows = True

    def prepared() -> Iterator[str]:
        nonlocal between_rows
        for line in lines:
            if between_rows and re.match(_COMMENT, line) and line.count('"') % 2:
                line = line.replace('"', "")  # or the comment would swallow the rows below
            between_rows = False
            yield re.sub(r"[ \t]+", " ", line).replace(" \n", "\n").strip(" ") if spaced else line

    reader = csv.reader(prepared(), delimiter=delimiter)
    for row in reader:
        between_rows = True
        if any(map(str.strip, row)):
            yield skipped + reader.line_num, row


def _body(path: Path, delimiter: str, skipped: int, width: int) -> Iterator[tuple[int, Row]]:
    """The rows of data, each after its line number."""
    lines = chain(islice(_lines(path), skipped, None), [_END])
    previous = skipped
    for line, row in _records(lines, delimiter, skipped):
        if row == [_END]:
            return
        if row[-1].endswith(_END):
            raise InputError(f"a quote opens below line {previous} and never closes; mend it")
        previous = line
        if "#" in row[0] and _is_comment(row, width):
            continue
        if len(row) != width:
            raise InputError(
                f"line {line} does not have the table's {width} cells, but {len(row)}; "
                "mend the line, or start it with # to skip it"
            )
        yield line, row


def _is_comment(row: Row, width: int) -> bool:
    return bool(re.match(_COMMENT if len(row) == width else r"\s*#", row[0]))


def _delimiter(head: list[str]) -> str:
    """The one that lays bare the most numbers, in rows of one width."""

    def numbers_under(delimiter: str) -> int:
        rows = [row for _, row in _records(head, delimiter)][-20:]
        if not rows or (width := usual_width(rows)) == 1:
            return 0
        cells = (cell for row in rows if len(row) == width for cell in row)
        return sum(number_in(cell) is not None for cell in cells)

    counts = {delimiter: numbers_under(delimiter) for delimiter in _DELIMITERS}
    if any(counts.values()):
        return max(counts, key=counts.__getitem__)
    return _SPACE if numbers_under(_SPACE) else ","


def _names(records: list[tuple[int, Row]], stated: bool | None) -> tuple[list[str], int, int]:
    """The columns' names, the number of lines before the data, and the number of columns."""
    width = usual_width([row for _, row in records if not row[0].startswith("#")] or [[]])
    # "#" alone heads a counter.
    rows = [(n, r) for n, r in records if not _is_comment(r, width) or _heads_counter(r, width)]
    if not rows:
        raise InputError("the file holds no rows")
    start, is_header = find_header([row for _, row in rows], stated)
    line, first = rows[start]
    if is_header:
        names = [first[0].removeprefix("#") or first[0], *first[1:]]
        unnamed_last = not any(row[-1].strip() for _, row in rows[start + 1 :])
        padding = [""] * (width - len(names))
        names = [*names, *padding] if unnamed_last else [*padding, *names]
        if any(map(str.strip, names[width:])):
            raise InputError(f"line {line} names {len(names)} columns, but the rows have {width}")
        return [name.strip() for name in names[:width]], line, width
    skipped, above = max(((n, row) for n, row in records if n < line), default=(0, [""]))
    names = [above[0].strip().lstrip("#"), *above[1:]]  # as numpy.savetxt writes a header
    names = [name.strip() for name in names[not names[0] and len(names) > width :]]
    commented = stated is not False and "#" in above[0] and len(names) == width
    return names if commented else default_names(width), skipped, width


def _heads_counter(row: Row, width: int) -> bool:
    return row[0] == "#" and len(row) == width


def _has_decimal_commas(rows: list[Row], delimiter: str) -> bool:
    """Decided by a cell such as 0,5 or 3,14. Otherwise 1,234 is refused, unless cells part by ;."""
    cells = [cell.strip() for row in rows for cell in row if number_in(cell) is not None]
    commas = [cell for cell in cells if "," in cell]
    if len(commas) <= sum("." in cell for cell in cells):
        return False
    return delimiter == ";" or not all(re.fullmatch(r"\D?[1-9]\d{0,2},\d{3}", c) for c in commas)


def _read_cells(stream: IO[bytes], delimiter: str, skipped: int, width: int) -> list[Any]:
    """Each column as Arrow strings, or none if some line is not a row of the table."""
    import pyarrow as pa
    from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, open_csv

    names = default_names(width)
    batches, rows = [], 0
    try:
        for batch in open_csv(
            stream,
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
    return not (open_ended or np.any(empty | matches(columns[0], _COMMENT)))


def _tidied(body: Iterator[tuple[int, Row]]) -> IO[bytes]:
    text = io.StringIO()
    csv.writer(text).writerows(row for _, row in islice(body, MAX_ROWS + 1))
    return io.BytesIO(text.getvalue().encode())
