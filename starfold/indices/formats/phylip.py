"""PHYLIP distance matrices: square, or a lower triangle with or without its diagonal."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, pairwise

import numpy as np

from starfold.base.arrays import Floats
from starfold.base.errors import InputError
from starfold.indices.distance import refuse_too_many
from starfold.indices.formats.text import Line, bad_line, is_number, parse_numbers, read_lines
from starfold.indices.matrix import Matrix, storage

# A name is in quotes, or words before a tab, or one word.
_NAME = re.compile(r'\s*(?:"([^"]+)"(?!\S)|(\S+(?: +[^\s\d.+-]\S*)+)(?= *\t)|(\S+))\s*')
_LONG_ROW = 15_000  # characters; Arrow parses four times as fast, which then pays for its import


def read_phylip(path: str, warn: Callable[[str], None]) -> Matrix:
    lines = (each for each in read_lines(path) if each[1].strip())
    number, first = next(lines, (0, ""))
    if not first:
        raise InputError(f"{path}: there are no rows in it")
    if not first.strip().isdecimal():
        return _matrix(path, chain([(number, first)], lines), None, warn)
    stated = int(first.strip().lstrip("0")[:18] or 0)  # `int` refuses thousands of digits
    refuse_too_many(stated, f"{path}, line {number}")
    try:
        return _matrix(path, lines, stated, warn)
    except InputError as error:
        hint = "If it is strict PHYLIP, put each name in quotes, with a space after it"
        raise InputError(f"{error}. {hint}") from None


def _matrix(
    path: str, lines: Iterable[Line], stated: int | None, warn: Callable[[str], None]
) -> Matrix:
    names, numbers, widths = [], [], []
    stack = bytearray()  # one block, which unlike a list of rows goes back to the system
    for number, name, text in _rows(lines, stated or 0):
        row = _parse_row(path, number, text)
        names.append(name)
        numbers.append(number)
        widths.append(len(row))
        with np.errstate(over="ignore"):  # infinity is refused where it is used
            stack += row.astype(storage(len(row))).tobytes()
        refuse_too_many(max(len(names), len(row)), f"{path}, line {number}")

    count = len(names)
    if not count or stated not in (None, count):
        raise InputError(f"{path}: the first line counts {stated:,} rows, but {count:,} follow")
    if stated is not None and names[0].isdecimal():
        warn(f"{path}: its first line was read as the row count, though the first name is a number")

    if count > 2 and widths[-1] <= 1 and all(a - b == 1 for a, b in pairwise(widths)):
        cause = "each row is short by one more, as in an upper triangle; save the square matrix"
        raise bad_line(path, numbers[1], f"{cause} or its lower triangle")
    square = widths[0] >= count
    layout = "square matrix" if square else "lower triangle"
    needed = np.full(count, count) if square else np.arange(count) + bool(widths[0])
    surplus = np.array(widths) - needed
    for i in np.flatnonzero(surplus < 0)[:1]:
        cause = f"the row is short: {widths[i]:,} numbers where a {layout} has {needed[i]:,}"
        raise bad_line(path, numbers[i], cause)

    values = np.zeros((count, count), storage(count))
    for i in reversed(range(count)):
        dtype = np.dtype(storage(widths[i]))
        top = len(stack) - widths[i] * dtype.itemsize
        values[i, : needed[i]] = np.frombuffer(stack[top:], dtype)[: needed[i]]
        del stack[top:]
    if not widths[0] and count > 2:
        untitled = set(widths[1:]) == {count - 1}
        if untitled or (values.any() and count > 3 and not values.diagonal(-1).any()):
            cause = "the lines below are a whole matrix, so this is no row of it; remove the line"
            raise bad_line(path, numbers[0], cause)
    if surplus.any():
        warn(
            f"{path}, line {numbers[surplus.nonzero()[0][0]]}: surplus numbers were dropped, "
            f"{surplus.sum():,} in all, to read a {layout} of {count:,} rows"
        )
    matrix = Matrix(source=path, names=names, lines=numbers, values=values)
    if not (square and matrix.check_symmetry()):
        matrix.mirror()
    return matrix


def _parse_row(path: str, number: int, text: str) -> Floats:
    if len(text) > _LONG_ROW:
        import pyarrow as pa
        import pyarrow.compute as pc

        with suppress(pa.ArrowInvalid):  # NumPy then says which field is no number
            fields = pc.ascii_split_whitespace(pa.scalar(text, pa.string())).values
            return np.asarray(np.from_dlpack(fields.cast(pa.float64())), float)
    return parse_numbers(path, [(number, text)], None)[0] if text else np.empty(0)


def _rows(lines: Iterable[Line], stated: int) -> Iterator[tuple[int, str, str]]:
    """Each row's line, name and numbers. With a `stated` count, a short row may wrap."""
    start, name, done, first_width, width = 0, "", -1, 0, 0
    pieces: list[str] = []
    for number, line in lines:
        found = _NAME.match(line)
        assert found
        if pieces and stated and is_number(found[3] or ""):  # more numbers, or a numeric name
            width = width or len(pieces[0].split())
            first_width = first_width if done else width
            if width < (stated if first_width > 1 else done + first_width):
                pieces.append(line)
                width += len(line.split())
                continue
        if pieces:
            first_width = first_width if done else len(" ".join(pieces).split())
            yield start, name, " ".join(pieces).strip()
        name, pieces = found[1] or found[2] or found[3], [line[found.end() :]]
        start, done, width = number, done + 1, 0
    if pieces:
        yield start, name, " ".join(pieces).strip()
