"""The fields of a line, as people, R, pandas and spreadsheets write them."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from starfold.indices.formats.text import Line

_TITLE_LINES = 5  # the most that may stand above a header
_QUOTED = r'"((?:[^"]|"")*+)"'


def split(line: str, separator: str | None) -> list[str]:
    """None splits on whitespace. Quotes count only in pairs, around a whole field."""
    if '"' not in line:
        return line.split(separator)
    found = _field(separator).findall((separator or "") + line)
    return [bare or quoted.replace('""', '"') for quoted, bare in found]


def trimmed(line: str, separator: str | None) -> list[str]:
    return list(map(str.strip, split(line, separator)))


def separator_of(line: str) -> str | None:
    return next((each for each in "\t;," if each in line), None)


def header_at(lines: Sequence[Line], is_header: Callable[[list[str]], bool]) -> int | None:
    """The place of a header that has only titles above it: lines of a single field."""
    for at, (_, line) in enumerate(lines[: _TITLE_LINES + 1]):
        separator = separator_of(line)
        if is_header(trimmed(line, separator)):
            above = (trimmed(title, separator) for _, title in lines[:at])
            return at if all(sum(map(bool, fields)) < 2 for fields in above) else None
    return None


def is_empty(line: str) -> bool:
    """A spreadsheet saves an empty row as its separators."""
    return not line.strip().strip(",;")


@cache
def _field(separator: str | None) -> re.Pattern[str]:
    if separator is None:
        return re.compile(rf"{_QUOTED}(?!\S)|(\S+)")
    return re.compile(rf"{separator}(?: *{_QUOTED} *(?![^{separator}])|([^{separator}]*))")
