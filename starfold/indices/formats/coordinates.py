"""Coordinate files: a name and numbers on each line, with tabs between."""

from collections.abc import Container
from itertools import chain, dropwhile, islice

import numpy as np

from starfold.base.errors import InputError
from starfold.indices.formats.fields import is_empty, separator_of, trimmed
from starfold.indices.formats.text import Line, bad_line, is_number, parse_numbers, read_lines
from starfold.indices.samples import Coordinates, quote

LINES_AT_ONCE = 20_000  # parsed in one call, which bounds the text in memory


def read_coordinates(path: str, wanted: Container[str] = ()) -> Coordinates:
    """A line that starts with # is a comment, unless it starts with a `wanted` name."""
    content = (
        (number, line)
        for number, line in read_lines(path)
        if not is_empty(line) and (line[0] != "#" or _cells(line)[0] in wanted)
    )
    lines = dropwhile(lambda line: _is_heading(line, wanted), content)
    head = list(islice(lines, 2))
    if not head:
        raise InputError(f"{path}: there are no rows of a name and numbers, with tabs between")
    first, second = _cells(head[0][1]), _cells(head[-1][1])
    if not first[0] and second[0] and len(first) == len(second):
        del head[0]  # pandas leaves its index unnamed, and may number the columns

    separator, width = separator_of(head[0][1]) or "\t", 0
    names, numbers, waiting, blocks = [], [], list[Line](), []
    for number, line in chain(head, lines):
        line = line.strip().rstrip(separator)
        if '"' in line or separator != "\t":
            line = "\t".join(trimmed(line, separator))
        count = line.count("\t")
        width = width or count
        if not count:
            raise bad_line(path, number, "no values; put tabs between the name and its numbers")
        if count != width:
            cause = f"{count} values, but line {head[0][0]} has {width}; all must have as many"
            raise bad_line(path, number, cause)
        if len(waiting) == LINES_AT_ONCE:
            blocks.append(parse_numbers(path, waiting, "\t"))
            waiting.clear()
        name, _, values = line.partition("\t")
        names.append(name.strip())
        numbers.append(number)
        waiting.append((number, values))

    points = np.concatenate([*blocks, parse_numbers(path, waiting, "\t")])
    for row in np.flatnonzero(~np.isfinite(points).all(axis=1))[:1]:
        cause = f"a coordinate of {quote(names[row])} is not finite; mend or remove the line"
        raise bad_line(path, numbers[row], cause)
    return Coordinates(source=path, names=names, lines=numbers, points=points)


def _cells(line: str) -> list[str]:
    return trimmed(line, separator_of(line) or "\t")


def _is_heading(line: Line, wanted: Container[str]) -> bool:
    """A title is one cell. A header holds no number, not even one with a decimal comma."""
    number, cells = line[0], _cells(line[1])
    if number > 1 and cells[0] in wanted:  # a sample, though its numbers may be faulty
        return False
    is_title = not any(cells[1:])
    return is_title or not any(is_number(cell.replace(",", ".")) for cell in cells)
