"""What the first lines of a text file show: its separator, its names and its decimal mark."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from starfold.base.errors import InputError
from starfold.tables.objects import default_names
from starfold.tables.readers.header import HEAD_ROWS, Row, find_header, number_in, usual_width

_SPACE = " "
_DELIMITERS = ("\t", ";", "|", ",")  # a tie goes to the first, since 1,5 may be one number
_GROUPED = re.compile(r"\D?[1-9]\d{0,2}[.,]\d{3}")
_HEAD_LINES = 10_000
_HEAD_CHARACTERS = 100_000
# In a row of the table's own width. "#12" and "#N/A" are cells.
COMMENT = r"^\s*#+(\s|$)"


def head_of(lines: Iterable[str]) -> list[str]:
    """The opening comments, and enough rows to show the layout."""
    head, rows, size = [], 0, 0
    for line in islice(lines, _HEAD_LINES):
        head.append(line)
        if line.strip() and not line.startswith("#"):
            rows, size = rows + 1, size + len(line)
        if rows >= HEAD_ROWS or (rows >= 20 and size > _HEAD_CHARACTERS):
            break
    return head


def records_in(lines: Iterable[str], delimiter: str, skipped: int = 0) -> Iterator[tuple[int, Row]]:
    """The rows that are not empty, each after the number of its last line."""
    spaced = delimiter == _SPACE
    between_rows = True

    def prepared() -> Iterator[str]:
        nonlocal between_rows
        for line in lines:
            if between_rows and re.match(COMMENT, line) and line.count('"') % 2:
                line = line.replace('"', "")  # or the comment would swallow the rows below
            between_rows = False
            yield re.sub(r"[ \t]+", " ", line).replace(" \n", "\n").strip(" ") if spaced else line

    reader = csv.reader(prepared(), delimiter=delimiter)
    for row in reader:
        between_rows = True
        if any(map(str.strip, row)):
            yield skipped + reader.line_num, row


def is_comment(row: Row, width: int) -> bool:
    return bool(re.match(COMMENT if len(row) == width else r"\s*#", row[0]))


def find_delimiter(head: list[str]) -> str:
    """The one that lays bare the most numbers, in rows of one width."""

    def numbers_under(delimiter: str) -> int:
        rows = [row for _, row in records_in(head, delimiter)][-20:]
        if not rows or (width := usual_width(rows)) == 1:
            return 0
        cells = (cell for row in rows if len(row) == width for cell in row)
        return sum(number_in(cell) is not None for cell in cells)

    counts = {delimiter: numbers_under(delimiter) for delimiter in _DELIMITERS}
    if any(counts.values()):
        return max(counts, key=counts.__getitem__)
    return _SPACE if numbers_under(_SPACE) else ","


def find_names(records: list[tuple[int, Row]], stated: bool | None) -> tuple[list[str], int, int]:
    """The columns' names, the number of lines before the data, and the number of columns."""
    width = usual_width([row for _, row in records if not row[0].startswith("#")] or [[]])
    # "#" alone heads a counter.
    rows = [(n, r) for n, r in records if not is_comment(r, width) or _heads_counter(r, width)]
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


def has_decimal_commas(rows: list[Row], delimiter: str) -> bool:
    """Under decimal commas 1.234 is refused, and otherwise 1,234: either may group thousands."""
    cells = [cell.strip() for row in rows for cell in row if number_in(cell) is not None]
    commas = [cell for cell in cells if "," in cell]
    points = [cell for cell in cells if "." in cell]
    if len(commas) > len(points):
        return delimiter == ";" or not all(map(_GROUPED.fullmatch, commas))
    if delimiter != ";" or not all(map(_GROUPED.fullmatch, points)):
        return False
    pointed = [{"." in c for c in column if c.strip()} for column in zip(*rows, strict=False)]
    return {True, False} in pointed  # 987 beside 1.234
