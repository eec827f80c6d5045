"""Coordinate files: a name and numbers on each line, with tabs between."""

from itertools import chain, islice

import numpy as np

from starfold.base.errors import InputError
from starfold.indices.formats.text import bad_line, content, is_number, parse_numbers, read_lines
from starfold.indices.samples import Coordinates, quote

LINES_AT_ONCE = 20_000


def read_coordinates(path: str) -> Coordinates:
    lines = ((number, line.strip()) for number, line in content(read_lines(path)))
    first = [entry for entry in islice(lines, 1) if any(map(is_number, entry[1].split("\t")))]
    entries = chain(first, lines)  # a first line without a number was a header

    numbers: list[int] = []
    names, blocks = [], []
    width = 0
    while batch := list(islice(entries, LINES_AT_ONCE)):
        rows = []
        for number, line in batch:
            count = line.count("\t")
            width = width or count
            if not count:
                raise bad_line(path, number, "no values; put tabs between the name and its numbers")
            if count != width:
                cause = f"{count} values, but line {numbers[0]} has {width}; all must have as many"
                raise bad_line(path, number, cause)
            name, _, row = line.partition("\t")
            names.append(name)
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
