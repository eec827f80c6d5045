"""PHYLIP distance matrices: square, or a lower triangle with or without its diagonal."""

from collections.abc import Callable

import numpy as np

from starfold.arrays import Floats
from starfold.errors import InputError
from starfold.indices.distance import refuse_too_many
from starfold.indices.formats.text import bad_line, parse_numbers, read_lines
from starfold.indices.matrix import Matrix, storage


def read_phylip(path: str, warn: Callable[[str], None]) -> Matrix:
    stated = None
    names: list[str] = []
    numbers: list[int] = []
    rows: list[Floats] = []
    for number, line in read_lines(path):
        if number == 1 and line.strip().isdecimal():
            stated = int(line)
            refuse_too_many(stated, f"{path}, line 1")
        elif fields := line.split(None, 1):
            row = parse_numbers(path, [number], fields[1:], None)[0] if fields[1:] else np.empty(0)
            names.append(fields[0])
            numbers.append(number)
            rows.append(row.astype(storage(len(row))))
            refuse_too_many(max(len(rows), len(row)), f"{path}, line {number}")

    count = len(rows)
    if stated not in (None, count):
        raise bad_line(path, 1, f"the count is {stated:,}, but {count:,} rows follow")
    if not rows:
        raise InputError(f"{path}: there are no rows in it")
    if stated is not None and names[0].isdecimal():
        warn(f"{path}: line 1 was read as the row count, although the first name is a number too")

    square = len(rows[0]) >= count
    layout = "square matrix" if square else "lower triangle"
    needed = np.full(count, count) if square else np.arange(count) + bool(len(rows[0]))
    surplus = np.array([len(row) for row in rows]) - needed
    for i in np.flatnonzero(surplus < 0)[:1]:
        cause = f"the row is short: {len(rows[i]):,} numbers where a {layout} has {needed[i]:,}"
        raise bad_line(path, numbers[i], cause)
    if surplus.any():
        warn(
            f"{path}, line {numbers[surplus.nonzero()[0][0]]}: surplus numbers were dropped, "
            f"{surplus.sum():,} in all, to read a {layout} of {count:,} rows"
        )

    values = np.zeros((count, count), storage(count))
    for i in reversed(range(count)):  # from the end, so that each row's memory is given back
        values[i, : needed[i]] = rows.pop()[: needed[i]]
    matrix = Matrix(source=path, names=names, lines=numbers, values=values)
    if not (square and matrix.check_symmetry()):
        matrix.mirror()
    return matrix
