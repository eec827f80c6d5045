"""Numbered lines of a file, and the numbers in them."""

import gzip
import sys
import zlib
from collections.abc import Iterator, Sequence
from io import TextIOWrapper

import numpy as np

from starfold.base.arrays import Floats
from starfold.base.errors import InputError
from starfold.indices.samples import quote

Line = tuple[int, str]  # its number and its text


def read_lines(path: str) -> Iterator[Line]:
    """Lines without their endings, numbered from 1."""
    try:
        opener = gzip.open if path.lower().endswith(".gz") else open
        stream = sys.stdin.buffer if path == "stdin" else opener(path, "rb")
        # A bad byte passes the decoder and fails the encoder, where its line is known.
        with TextIOWrapper(stream, "utf-8-sig", "surrogateescape") as text:
            for number, line in enumerate(text, 1):
                if not line.isascii():
                    line.encode()
                yield number, line.removesuffix("\n")
    except UnicodeError:
        raise bad_line(path, number, "this is not UTF-8 text; save the file as UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"{path}: cannot read it ({getattr(error, 'strerror', 0) or error})"
        ) from None


def bad_line(path: str, number: int, cause: str) -> InputError:
    return InputError(f"{path}, line {number}: {cause}")


def parse_numbers(path: str, lines: Sequence[Line], separator: str | None) -> Floats:
    """Lines that hold equally many numbers, as rows."""
    try:
        return np.loadtxt([line for _, line in lines], delimiter=separator, comments=None, ndmin=2)
    except ValueError:
        fields = ((number, field) for number, line in lines for field in line.split(separator))
        number, field = next(each for each in fields if not is_number(each[1]))
        cause = f"{quote(field)} is not a number; write numbers as in 1.5 or 2e-3"
        raise bad_line(path, number, cause) from None


def is_number(field: str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return field.strip().isascii() and "_" not in field  # Python alone reads more than that
