"""PHYLIP distance matrices: square, or a lower triangle with or without its diagonal."""

from collections.abc import Callable

import numpy as np

from starfold.base.errors import InputError
from starfold.indices.distance import refuse_too_many
from starfold.indices.formats.text import bad_line, parse_numbers, read_lines
from starfold.indices.matrix import Matrix, storage


def read_phylip(path: str, warn: Callable[[str], None]) -> Matrix:
    stated = None
    names: list[str] = []
    numbers: list[int] = []
    widths: list[int] = []
    stack = bytearray()  # one block, which unlike a list of rows goes back to the system
    for number, line in read_lines(path):
        if number == 1 and line.strip().isdecimal():
            stated = int(line)
            refuse_too_many(stated, f"{path}, line 1")
        elif fields := line.split(None, 1):
            row = parse_numbers(path, [number], fields[1:], None)[0] if fields[1:] else np.empty(0)
            names.append(fields[0])
            numbers.append(number)
            widths.append(len(row))
            stack += row.astype(storage(len(row))).tobytes()
            refuse_too_many(max(len(names), len(row)), f"{path}, line {number}")

    count = len(names)
    if stated not in (None, count):
        raise bad_line(path, 1, f"the count is {stated:,}, but {count:,} rows follow")
    if not count:
        raise InputError(f"{path}: there are no rows in it")
    if stated is not None and names[0].isdecimal():
        warn(f"{path}: line 1 was read as the row count, although the first name is a number too")

    square = widths[0] >= count
    layout = "square matrix" if square else "lower triangle"
    needed = np.full(count, count) if square else np.arange(count) + bool(widths[0])
    surplus = np.array(widths) - needed
    for i in np.flatnonzero(surplus < 0)[:1]:
        cause = f"the row is short: {widths[i]:,} numbers where a {layout} has {needed[i]:,}"
        raise bad_line(path, numbers[i], cause)
    if surplus.any():
        warn(
            f"{path}, line {numbers[surplus.nonzero()[0][0]]}: surplus numbers were dropped, "
            f"{surplus.sum():,} in all, to read a {layout} of {count:,} rows"
        )

    values = np.zeros((count, count), storage(count))
    for i in reversed(range(count)):
        dtype = np.dtype(storage(widths[i]))
        top = len(stack) - widths[i] * dtype.itemsize
        values[i, : needed[i]] = np.frombuffer(stack[top:], dtype)[: needed[i]]
        del stack[top:]
    matrix = Matrix(source=path, names=names, lines=numbers, values=values)
    if not (square and matrix.check_symmetry()):
        matrix.mirror()
    return matrix
