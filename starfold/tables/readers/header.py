"""Find the header among the first rows of a text file or a sheet, below any title."""

import re
from collections import Counter
from itertools import pairwise

from starfold.base.errors import InputError, listed
from starfold.tables.cells import BLANK, NUMBER

HEAD_ROWS = 100
Row = list[str]


def number_in(cell: str) -> float | None:
    plain = cell.strip().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    return float(plain) if re.match(NUMBER, plain) else None


def usual_width(rows: list[Row]) -> int:
    """The commonest length among the later rows, which are past any title."""
    return Counter(len(row) for row in reversed(rows[len(rows) // 2 :])).most_common(1)[0][0]


def find_header(rows: list[Row], stated: bool | None) -> tuple[int, bool]:
    """The table's first row among `rows`, none of which is empty, and whether it is a header."""
    width = usual_width(rows)
    body = [row for row in rows[len(rows) // 2 :] if len(row) == width]
    numeric = [i for i in range(width) if _mostly_numbers([row[i] for row in body])]
    filled = sum(any(row[i].strip() for row in body) for i in range(width))
    start = next((i for i, row in enumerate(rows) if _is_data(row, numeric, width)), 0)

    def names_in(row: Row) -> int:
        return sum(bool(cell.strip()) for cell in ["index", *row[1:]])  # an index has no name

    # R leaves the index out of the header, and some tools end rows with a separator.
    above = [i for i in range(start) if abs(len(rows[i]) - width) <= 1]
    header = max(above, key=lambda i: (names_in(rows[i]), -_prose_in(rows[i])), default=None)
    if header is not None and 2 * names_in(rows[header]) > filled and stated is not False:
        return header, True
    if stated is not None:
        return start, stated
    return start, not numeric or _is_numeric_header(rows[start:], numeric)


def _prose_in(row: Row) -> int:
    """Signs of a title that happens to be as wide as the table: "Stars, second release"."""
    return sum(cell.startswith(" ") or number_in(cell) is not None for cell in row)


def _is_word(cell: str) -> bool:
    return number_in(cell) is None and not re.match(BLANK, cell.strip())


def _mostly_numbers(cells: list[str]) -> bool:
    return sum(number_in(cell) is not None for cell in cells) > sum(map(_is_word, cells))


def _is_data(row: Row, numeric: list[int], width: int) -> bool:
    if len(row) != width:
        return False
    cells = [row[i] for i in numeric]
    return _mostly_numbers(cells) if any(map(str.strip, cells)) else False


def _is_numeric_header(rows: list[Row], numeric: list[int]) -> bool:
    """Whether a first row of numbers names the columns: 0, 1, 2, or years, or wavelengths."""
    first, *later = (_numbers(row, numeric) for row in rows[:20])
    sequence = _is_sequence(first) and not (later and _is_sequence(later[-1]))
    whole = _are_distinct_integers(first) and not any(map(_are_distinct_integers, later))
    if sequence and (whole or len(first) >= 10):
        return True
    if sequence or (whole and len(first) >= 4) or any(_is_word(rows[0][i]) for i in numeric):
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
