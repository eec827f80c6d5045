"""Find the header among the first rows of a text file or a sheet, below any title."""

import re
from collections import Counter
from itertools import pairwise

from starfold.base.errors import InputError, listed
from starfold.tables.cells import BLANK, number_in
from starfold.tables.objects import default_names

HEAD_ROWS = 100
COMMENT = r"^\s*#+(\s|$)"  # in a row of the table's own width. "#12" and "#N/A" are cells
Row = list[str]


def is_comment(row: Row, width: int) -> bool:
    marked = re.match(COMMENT if len(row) == width else r"\s*#", row[0])
    return bool(marked) and not _is_numbered(row, width)


def may_be_row(row: Row, width: int) -> bool:
    return len(row) == width and any(number_in(cell) is not None for cell in row[1:])


def _is_numbered(row: Row, width: int) -> bool:
    """Whether it is a row whose id has a number sign, as in "# 13"."""
    return bool(re.fullmatch(r"\s*# +\d+\s*", row[0])) and may_be_row(row, width)


def find_names(records: list[tuple[int, Row]], stated: bool | None) -> tuple[list[str], int]:
    """A text file's column names, and the number of lines before its data."""
    width = _usual_width([row for _, row in records if not row[0].startswith("#")] or [[]])
    # "#" alone heads a counter.
    rows = [
        (n, r) for n, r in records if not is_comment(r, width) or (r[0], len(r)) == ("#", width)
    ]
    if [at for at, (_, row) in enumerate(rows) if _is_numbered(row, width)] == [0]:
        del rows[0]  # a commented header of numbers, such as wavelengths
    if not rows:
        raise InputError("the file holds no rows")
    start, is_header = find_header([row for _, row in rows], stated)
    line, first = rows[start]
    if is_header:
        below = [row for _, row in rows[start + 1 :]]
        return _as_names(first, line, below, width), rows[start + ruled_off(below)][0]
    # numpy.savetxt writes the names in a comment just above the data.
    skipped, above = max(((n, row) for n, row in records if n < line), default=(0, [""]))
    names = [name.strip() for name in [above[0].strip().lstrip("#"), *above[1:]]]
    if not names[0] and len(names) > width:  # the "#" stood alone
        del names[0]
    commented = stated is not False and "#" in above[0] and len(names) == width
    return names if commented else default_names(width), skipped


def _as_names(header: Row, line: int, below: list[Row], width: int) -> list[str]:
    """A short header lacks the name of an empty last column, or else that of the index."""
    names = [name.strip() for name in [header[0].removeprefix("#") or header[0], *header[1:]]]
    if any(names[width:]):
        raise InputError(f"line {line} names {len(names)} columns, but the rows have {width}")
    padding = [""] * (width - len(names))
    last_is_empty = not any(row[-1].strip() for row in below)
    return names[:width] + padding if last_is_empty else padding + names[:width]


def ruled_off(below: list[Row]) -> int:
    """How many rows below the header are no data: a rule of dashes, and units above that."""
    for count, row in enumerate(below[:2], start=1):
        if re.fullmatch(r"[-=:\s]+", "".join(row)):
            return count
        if any(number_in(cell) is not None for cell in row):
            break
    return 0


def _usual_width(rows: list[Row]) -> int:
    """The commonest length among the later rows, which are past any title."""
    return Counter(len(row) for row in reversed(rows[len(rows) // 2 :])).most_common(1)[0][0]


def find_header(rows: list[Row], stated: bool | None) -> tuple[int, bool]:
    """The table's first row among `rows`, none of which is empty, and whether it is a header."""
    width = _usual_width(rows)
    body = [row for row in rows[len(rows) // 2 :] if len(row) == width]
    numeric = [i for i in range(width) if _mostly_numbers([row[i] for row in body])]
    filled = sum(any(row[i].strip() for row in body) for i in range(width))
    start = next((i for i, row in enumerate(rows) if _is_data(row, numeric, width)), 0)

    def names_in(row: Row) -> int:
        return sum(bool(cell.strip()) for cell in ["index", *row[1:]])  # an index has no name

    if not numeric:  # only categories, which recur down their columns as names do not
        start = next((i for i, row in enumerate(rows) if 2 * names_in(row) > max(filled, 2)), 0)
        first, below = rows[start], [row for row in rows[start + 1 :] if len(row) == width]
        recurring = (a in b for a, b in zip(first, zip(*below, strict=True), strict=False))
        return start, 2 * sum(recurring) <= width if stated is None else stated
    # R leaves the index out of the header, and some tools end rows with a separator.
    above = [i for i in range(start) if abs(len(rows[i]) - width) <= 1]
    header = max(above, key=lambda i: (names_in(rows[i]), -_prose_in(rows[i])), default=None)
    if header is not None and 2 * names_in(rows[header]) > filled and stated is not False:
        return header, True
    if stated is not None:
        return start, stated
    return start, _is_numeric_header(rows[start:], numeric)


def _prose_in(row: Row) -> int:
    """Signs of a title that happens to be as wide as the table: "Stars, second release"."""
    return sum(cell.startswith(" ") or number_in(cell) is not None for cell in row)


def _is_word(cell: str) -> bool:
    return number_in(cell) is None and not re.match(BLANK, cell.strip())


def _mostly_numbers(cells: list[str]) -> bool:
    return sum(number_in(cell) is not None for cell in cells) > sum(map(_is_word, cells))


def _is_data(row: Row, numeric: list[int], width: int) -> bool:
    if len(row) != width:  # a damaged first row must not pass for a title
        numbers = _numbers(row, list(range(len(row))))
        whole = all(number.is_integer() for number in numbers)
        return 2 * len(numbers) > max(len(row), 2) and not (whole or _is_sequence(numbers))
    cells = [row[i] for i in numeric]
    return _mostly_numbers(cells) if any(map(str.strip, cells)) else False


def _is_numeric_header(rows: list[Row], numeric: list[int]) -> bool:
    """Whether a first row of numbers names the columns: 0, 1, 2, or years, or wavelengths."""
    first, *later = (_numbers(row, numeric) for row in rows[:20])
    sequence = _is_sequence(first) and not (later and _is_sequence(later[-1]))
    whole = _are_distinct_integers(first) and not any(map(_are_distinct_integers, later))
    if sequence and (whole or len(first) >= 10):
        return True
    if (
        sequence
        or (whole and len(first) >= 4)
        or any(_is_word(rows[0][i]) for i in numeric if i < len(rows[0]))
    ):
        raise InputError(
            f"the first row, {listed(rows[0], 4)}, could be names or data; "
            "say which with --header or --no-header"
        )
    return False


def _numbers(row: Row, numeric: list[int]) -> list[float]:
    return [n for i in numeric if i < len(row) and (n := number_in(row[i])) is not None]


def _are_distinct_integers(numbers: list[float]) -> bool:
    return all(number.is_integer() for number in numbers) and len(set(numbers)) == len(numbers)


def _is_sequence(numbers: list[float]) -> bool:
    steps = [b - a for a, b in pairwise(numbers)]
    if not steps or not (min(steps) > 0 or max(steps) < 0):
        return False
    return numbers == [0, 1] or len(steps) >= 9 or (len(steps) >= 2 and len(set(steps)) == 1)
