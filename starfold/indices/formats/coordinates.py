"""Coordinate files: a name and numbers on each line, with tabs between."""

from collections.abc import Container
from itertools import chain, islice

import numpy as np

from starfold.base.errors import InputError
from starfold.indices.formats.fields import (
    TITLE_LINES,
    is_empty,
    separator_of,
    trimmed,
)
from starfold.indices.formats.text import bad_line, is_number, parse_numbers, read_lines
from starfold.indices.samples import Coordinates, quote

LINES_AT_ONCE = 20_000


def read_coordinates(path: str, wanted: Container[str] = ()) -> Coordinates:
    """A line that starts with # is a comment, unless it starts with a `wanted` name."""
    lines = (
        (number, line)
        for number, line in read_lines(path)
        if not is_empty(line)
        and (line[0] != "#" or trimmed(line, separator_of([line]))[0] in wanted)
    )
    head = list(islice(lines, TITLE_LINES + 2))
    head = head[_header_lines([line for _, line in head]) :]
    separator = separator_of([line for _, line in head[:1]]) or "\t"
    entries = chain(head, lines)

    numbers: list[int] = []
    names, blocks = [], []
    width = 0
    while batch := list(islice(entries, LINES_AT_ONCE)):
        rows = []
        for number, line in batch:
            line = line.strip().rstrip(separator)
            if '"' in line or separator != "\t":
                line = "\t".join(trimmed(line, separator))
            count = line.count("\t")
            width = width or count
            if not count:
                raise bad_line(path, number, "no values; put tabs between the name and its numbers")
            if count != width:
                cause = f"{count} values, but line {numbers[0]} has {width}; all must have as many"
                raise bad_line(path, number, cause)
            name, _, row = line.partition("\t")
            names.append(name.strip())
            numbers.append(number)
            rows.append(row)
        blocks.append(parse_numbers(path, numbers[-len(rows) :], rows, "\t"))
    if not blocks:
        raise InputError(f"{path}: there are no rows of a name and numbers, with tabs between")

    points = np.concatenate(blocks)
    for row in np.flatnonzero(~np.isfinite(points).all(axis=1))[:1]:
        cause = f"a coordinate of {quote(names[row])} is not finite; mend or remove the line"
        raise bad_line(path, numbers[row], cause)
    return Coordinates(source=path, names=names, lines=numbers, points=points)


def _header_lines(head: list[str]) -> int:
    """How many lines the titles and the header take. A title is one field, and no number."""
    for at, line in enumerate(head):
        names = trimmed(line, separator_of([line]) or "\t")
        # pandas leaves its index unnamed, and may number the columns.
        if not names[0] and len(names) > 1 and head[at + 1 :] and head[at + 1][0] not in "\t,;":
            below = trimmed(head[at + 1], separator_of([line]))
            return at + (len(below) == len(names))
        if any(map(is_number, names)):
            return at
        if sum(map(bool, names)) > 1 and separator_of(head[at : at + 2]):
            return at + 1
    return 0
