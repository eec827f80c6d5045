"""CSV, TSV and columns parted by spaces, compressed or not.

ftfy decodes the file, `csv` settles its separator, and Arrow reads every cell as text, so that ids
stay as typed. Unless each line is then one row, `csv` goes through the lines first.
"""

import bz2
import csv
import gzip
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Any

from starfold.base.errors import InputError
from starfold.tables.cells import RawColumn, has_decimal_commas, matches, number_in
from starfold.tables.objects import default_names
from starfold.tables.raw import MAX_ROWS, RawTable, check_size, memory_limit
from starfold.tables.readers.header import (
    COMMENT,
    HEAD_ROWS,
    Row,
    find_names,
    is_comment,
    may_be_row,
)
from starfold.tables.readers.notes import with_notes_marked

OPENERS: dict[str, Any] = {".gz": gzip.open, ".gzip": gzip.open, ".bz2": bz2.open}
_SEPARATORS = "\t;|, "  # a tie goes to the first, since 1,5 may be one number
# Comments, quoted cells and other quotes, which would all mislead the sniffer.
_NOT_LAYOUT = re.compile(
    r"""(?m)^ *#+[ \t](?!\d+[\t;|,]).*|(?<![^\t;|, \n])"(?:[^"]|"")*+"?|["']"""
)
_END = "\ud800"  # in no UTF-8 text; it follows the last line, and lands in any cell left open


def open_bytes(path: Path) -> Any:
    return OPENERS.get(path.suffix.lower(), open)(path, "rb")


def read_delimited(path: Path, header: bool | None = None) -> RawTable:
    csv.field_size_limit(2**31 - 1)
    data = as_utf8(path)
    comments = sum(1 for _ in takewhile(re.compile(r"#|\s*$").match, _lines(data)))
    rows = HEAD_ROWS if data[: 2**20].count(b"\n") > HEAD_ROWS or len(data) < 2**20 else 20
    separator = _separator("".join(islice(_lines(data), comments, comments + rows)))
    head = list(islice(_records(data, separator), comments + rows))
    names, skipped = find_names(head, header)
    check_size(0, width := len(names))

    def body() -> Iterator[tuple[int, Row]]:
        return _body(data, separator, skipped, width)

    if not (columns := _tidy_cells(data, separator, skipped, width)):
        csv.writer(tidied := io.StringIO()).writerows(r for _, r in islice(body(), MAX_ROWS + 1))
        columns = _cells(tidied.getvalue().encode(), ",", 0, width)
    if not columns:
        raise InputError("the file holds no rows")
    comma = has_decimal_commas([row for line, row in head if line > skipped], separator)
    named = [RawColumn(n, c, decimal_comma=comma) for n, c in zip(names, columns, strict=True)]
    return RawTable(
        with_notes_marked(named),
        place=lambda row: f"line {next(islice(body(), row, None))[0]}",
        has_names=names != default_names(width),
    )


def read_rows(path: Path, separator: str | None = None) -> list[Row]:
    """The filled cells of each row, for a list that has no header."""
    data = as_utf8(path)
    separator = separator or _separator("".join(islice(_lines(data), HEAD_ROWS)))
    return [[*filter(None, map(str.strip, row))] for _, row in _records(data, separator)]


def as_utf8(path: Path) -> bytes:
    from ftfy import guess_bytes

    blocks, most = io.BytesIO(), memory_limit() // 6  # the bytes, their text and their cells
    with open_bytes(path) as stream:
        while blocks.write(stream.read(2**24)):
            if blocks.tell() > most:
                raise InputError(f"text past {most / 1e9:.1f} GB will not fit in memory; use less")
    text = guess_bytes(blocks.getvalue())[0].removeprefix("\N{BYTE ORDER MARK}")
    return text.encode(errors="replace").replace(b"\r\n", b"\n").replace(b"\r", b"\n").rstrip(b"\n")


def _lines(data: bytes) -> Iterator[str]:
    return map(bytes.decode, io.BytesIO(data))


def _separator(sample: str) -> str:
    """Of those that lay a number bare in many rows, the one that the rows hold equally often."""
    plain = _NOT_LAYOUT.sub(lambda found: "0" * (found[0][0] in "\"'"), sample)
    sample = "\n".join(lines := [line for line in plain.split("\n") if line.strip()][-20:])

    def parts(line: str, separator: str) -> bool:
        return separator in line and any(number_in(c) is not None for c in line.split(separator))

    sniffer = csv.Sniffer()
    sniffer.preferred = [s for s in _SEPARATORS if 3 * sum(parts(x, s) for x in lines) > len(lines)]
    sniffer.preferred = sniffer.preferred or [  # a table of categories has no numbers
        s for s in _SEPARATORS.strip(" ") if 2 * sum(s in x for x in lines) > len(lines)
    ]
    with suppress(csv.Error):  # aligned columns, or ragged lines
        return sniffer.sniff(sample, "".join(sniffer.preferred).strip(" ")).delimiter
    return max(sniffer.preferred, key=lambda s: s != " " and sample.count(s), default=",")


def _records(data: bytes, separator: str, skipped: int = 0) -> Iterator[tuple[int, Row]]:
    """The rows that are not empty, each after the number of its last line."""
    done = 0

    def prepared() -> Iterator[str]:
        for number, line in enumerate(chain(islice(_lines(data), skipped, None), [_END])):
            if number == done and re.match(COMMENT, line) and line.count('"') % 2:
                line = line.replace('"', "")  # or the comment would swallow the rows below
            yield " ".join(line.split()) + "\n" if separator == " " else line.rstrip("\n") + "\n"

    for row in (reader := csv.reader(prepared(), delimiter=separator)):
        if reader.line_num > done + 1 and any(_holds_rows(c, separator, len(row)) for c in row):
            raise InputError(
                f'the quote (") on line {skipped + done + 1} takes the lines below it into one '
                "cell; close it or remove it"
            )
        done = reader.line_num
        if any(map(str.strip, row)) and row != [_END]:
            yield skipped + done, row


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    """Whether a quoted cell runs to the file's end, or some line of it reads as a row."""
    first, *lines = cell.split("\n")
    if not any(map(str.strip, lines[:-1])):
        lines = [last + first for last in lines[-1:]]  # parts of the two rows that it joins
    if len(lines) > 10:
        width = width // 2 + 1  # joined in different columns, they give nearly two rows' cells
    rows = (line.split(separator) for line in lines)
    return cell.endswith(_END + "\n") or any(
        len(row) >= width and sum(number_in(part) is not None for part in row) >= 2 for row in rows
    )


def _body(data: bytes, separator: str, skipped: int, width: int) -> Iterator[tuple[int, Row]]:
    last_id = ""
    for line, row in _records(data, separator, skipped):
        if "#" in row[0] and is_comment(row, width):
            if may_be_row(row, width) and not _is_commented_out(row[0], last_id):
                raise InputError(
                    f"line {line} could be a comment, or a row that starts with {row[0][:40]!r}; "
                    "remove the line if it is a comment, and otherwise the space after its #"
                )
            continue
        last_id = row[0]
        if len(row) != width:
            raise InputError(
                f"line {line} does not have the table's {width} cells, but {len(row)}; "
                "mend the line, or start it with # to skip it"
            )
        yield line, row


def _is_commented_out(cell: str, above: str) -> bool:
    """Whether, without its #, the cell is a number or has the pattern of the one above it."""
    bare = cell.strip().lstrip("#").strip()
    patterns = {re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", each)) for each in (bare, above)}
    return number_in(bare) is not None or len(patterns) == 1


def _tidy_cells(data: bytes, separator: str, skipped: int, width: int) -> list[Any]:
    """The columns, if each line is one row and none is a comment or empty."""
    columns = _cells(data, separator, skipped, width)
    if not columns or len(columns[0]) != data.count(b"\n") + 1 - skipped:
        return []
    empty = matches(columns[0], r"^\s*$") & matches(columns[-1], r"^\s*$")
    return [] if (empty | matches(columns[0], COMMENT)).any() else columns


def _cells(data: bytes, separator: str, skipped: int, width: int) -> list[Any]:
    """Each column as Arrow strings, or none if some line is not a row of the table."""
    import pyarrow as pa
    from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, open_csv

    names = default_names(width)
    batches, rows = [], 0
    try:
        for batch in open_csv(
            pa.py_buffer(data),
            ReadOptions(column_names=names, skip_rows=skipped, block_size=2**24),
            ParseOptions(delimiter=separator, newlines_in_values=True),
            ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        ):
            batches.append(batch)
            check_size(rows := rows + len(batch), width)
    except pa.ArrowInvalid:
        return []
    return [c.combine_chunks() for c in pa.Table.from_batches(batches).columns] if rows else []
