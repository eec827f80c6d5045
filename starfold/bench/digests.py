"""How a table differs from the one that a baseline was made from, without either's values."""

import hashlib
from collections.abc import Mapping

import numpy as np

from starfold.base.arrays import Array
from starfold.base.errors import listed
from starfold.record.benchmark import Digests
from starfold.report.text import counted
from starfold.tables.table import Table

CLASSES = "(known classes)"
_ODD = np.uint64(0x9E3779B97F4A7C15)
_MOST_COLUMNS = 100  # those beyond share a digest, to keep a record small


def digests(columns: Mapping[str, Array]) -> Digests:
    rows = len(next(iter(columns.values())))
    mixed = np.zeros(rows, np.uint64)
    by_column: dict[str, str] = {}
    for name, cells in columns.items():
        words = _words(cells)
        mixed = (mixed ^ (mixed >> np.uint64(29)) ^ words) * _ODD
        key = name if len(by_column) < _MOST_COLUMNS or name[:1] == "(" else "(later columns)"
        by_column[key] = _digest(np.sort(words), by_column.get(key, ""))[:8]
    return Digests(
        rows=rows, in_order=_digest(mixed), in_any_order=_digest(np.sort(mixed)), columns=by_column
    )


def table_digests(table: Table) -> Digests:
    used = table.row_of >= 0
    columns: dict[str, Array] = {}
    for prefix, matrix in (("", table.values), ("the error of ", table.errors)):
        if matrix is not None:
            names = (prefix + name for name in table.features)
            columns |= dict(zip(names, matrix[table.row_of[used]].T, strict=True))
    others = {CLASSES: table.truth, **table.covariates}
    if any(column.role == "id" for column in table.summary.columns):
        others["(ids)"] = table.ids
    return digests(columns | {k: cells[used] for k, cells in others.items() if cells is not None})


def table_change(before: Digests, after: Digests) -> str | None:
    """In words; None if the values and their order are the same."""
    if (before.rows, before.in_order) == (after.rows, after.in_order):
        return None
    changes = []
    if lost := [name for name in before.columns if name not in after.columns]:
        changes.append(f"it no longer uses {listed(lost)}")
    if gained := [name for name in after.columns if name not in before.columns]:
        changes.append(f"it now uses {listed(gained)}")
    if before.rows != after.rows:
        changes.append(row_change(before.rows, after.rows, "usable row"))
    elif edited := [k for k, old in before.columns.items() if after.columns.get(k, old) != old]:
        changes.append(f"values were edited in {listed(edited)}")
    if changes:
        return ", and ".join(changes)
    if before.in_any_order == after.in_any_order:
        return "it holds the same rows in another order"
    if list(before.columns) != list(after.columns):
        return "its columns are in another order"
    return "values have moved between rows, as when one column is sorted alone"


def row_change(before: int, after: int, noun: str) -> str:
    verb = "gained" if after > before else "lost"
    return f"it has {verb} {counted(abs(after - before), noun)}, from {before:,} to {after:,}"


def _words(cells: Array) -> Array:
    if cells.dtype.kind in "fiu":
        numbers = np.where(np.isnan(cells), np.nan, cells.astype(np.float64) + 0.0)
        return numbers.view(np.uint64)
    texts, place = np.unique(cells, return_inverse=True)
    hashes = [hashlib.blake2b(str(text).encode(), digest_size=8).digest() for text in texts]
    return np.frombuffer(b"".join(hashes), "<u8")[place]


def _digest(words: Array, so_far: str = "") -> str:
    return hashlib.sha256(so_far.encode() + words.astype("<u8").tobytes()).hexdigest()[:16]
