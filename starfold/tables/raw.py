"""A table as a reader found it, before any column has a role."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from starfold.base.errors import InputError, listed, nearest
from starfold.tables.cells import RawColumn
from starfold.tables.encoding import Encoding
from starfold.tables.genes import Genes
from starfold.tables.reduction import Reduction

MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_NOTES_ROWS = 20  # a sheet or HDU shorter than this holds notes, not the table


class Terms(NamedTuple):
    """A sparse matrix's own columns, which describe the groups."""

    matrix: Any  # CSR
    names: list[str]


@dataclass(frozen=True)
class RawTable:
    columns: list[RawColumn]
    place: Callable[[int], str] = "row {}".format  # where users find a row, for messages
    has_names: bool = True  # or else its columns are x0, x1 and so on
    curated: bool = False  # every column is known to be a measurement, so nothing is guessed
    genes: Genes | None = None  # of AnnData
    terms: Terms | None = None  # of a sparse matrix
    reduction: Reduction | Encoding | None = None  # what made the features from another input

    @property
    def rows(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0

    def find(self, name: str, option: str) -> list[RawColumn]:
        """The column of this name, or the elements of this vector. Exact case goes first."""
        if name in self._by_name:
            return self._by_name[name]
        alike = [known for known in self._by_name if known.casefold() == name.casefold()]
        if len(alike) == 1:
            return self._by_name[alike[0]]
        raise InputError(
            f"{option} names {name!r}, but there is no such column; "
            f"the nearest are {nearest(name, self._by_name)}"
        )

    def find_one(self, name: str, option: str) -> RawColumn:
        first, *others = self.find(name, option)
        if others:
            raise InputError(f"{option} needs one value a row, but {name!r} has {len(others) + 1}")
        return first

    @cached_property
    def _by_name(self) -> dict[str, list[RawColumn]]:
        by_name = defaultdict(list)
        for column in self.columns:
            by_name[column.name].append(column)
            if column.vector is not None:
                by_name[column.vector].append(column)
        return dict(by_name)


def check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"the table has more than the limit of {MAX_ROWS:,} rows; take a sample")
    if columns > MAX_COLUMNS:
        raise InputError(
            f"the table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}; "
            "reduce it to principal components first"
        )
    check_memory(rows, columns, copies=1)


def check_memory(rows: int, columns: int, copies: int) -> None:
    if (needed := rows * columns * 8 * copies) > (limit := memory_limit()):
        raise InputError(
            f"{rows:,} rows x {columns:,} columns take {needed / 1e9:.0f} GB to read, past "
            f"this machine's {limit / 1e9:.0f} GB of memory; use fewer rows or columns"
        )


def memory_limit() -> int:
    limits = [psutil.virtual_memory().total]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no container, or no limit
            limits.append(int(Path(path).read_text()))
    return int(min(limits))


def choose_part(rows_of: Mapping[str, int], chosen: str | None, option: str) -> str:
    """Pick among a file's sheets or HDUs: the one asked for, or the only one that holds a table."""
    if not rows_of:
        raise InputError("the file holds no table")
    if chosen is None:
        names = [name for name, rows in rows_of.items() if rows >= _NOTES_ROWS] or list(rows_of)
        problem = "the file holds several tables"
    else:
        names = [name for name in rows_of if name.casefold() == chosen.casefold()]
        problem = f"the file holds no table {chosen!r}"
    if len(names) != 1:
        raise InputError(f"{problem}; choose one of {listed(rows_of)} with {option}")
    return names[0]
