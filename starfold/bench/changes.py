"""How the tables, methods and seeds of two records differ: what a user changed, not the code."""

from collections.abc import Iterable, Iterator
from typing import Any

from starfold.base.errors import listed
from starfold.bench.differences import MISSING, Difference, changed_values
from starfold.bench.results import CaseTable, Recording
from starfold.record.benchmark import BenchmarkRecord, BenchmarkTable, Digests, Place
from starfold.report.text import counted
from starfold.tables.options import normalised


def input_changes(old: BenchmarkRecord, new: BenchmarkRecord) -> Iterator[str]:
    for noun in ("table", "method"):
        before, after = getattr(old, f"{noun}s"), getattr(new, f"{noun}s")
        if gained := [name for name in after if name not in before]:
            yield f"it has gained {counted(len(gained), noun)}, {listed(gained)}"
        if lost := [name for name in before if name not in after]:
            yield f"it has lost {counted(len(lost), noun)}, {listed(lost)}"
    if set(old.seeds) != set(new.seeds):
        yield f"the seeds were {old.seeds} and are {new.seeds}"
    for name, table in new.tables.items():
        if how := _table_change(old.tables.get(name, table), table):
            yield f"the table {name} has changed ({how})"
    for name, method in new.methods.items():
        if moved := changed_values(old.methods.get(name, method).stated, method.stated):
            yield f"the method {name} has changed ({', '.join(map(str, moved))})"


def comparable(places: Iterable[Place], old: Recording, new: BenchmarkRecord) -> list[Place]:
    """Those that `old` holds, and whose table and method are the same in `new`."""
    return [
        place
        for place in places
        if place in old.results
        and not _table_change(old.record.tables[place.table], new.tables[place.table])
        and not changed_values(
            old.record.methods[place.method].stated, new.methods[place.method].stated
        )
    ]


def option_changes(before: dict[str, Any], after: dict[str, Any]) -> list[Difference]:
    """A default that is written out is no change, and nor is the order of a list."""
    old, new = normalised(before), normalised(after)
    return [
        Difference(f"options.{key}", before.get(key, MISSING), after.get(key, MISSING))
        for key in before | after
        if old.get(key) != new.get(key)
    ]


def _table_change(before: BenchmarkTable, after: BenchmarkTable) -> str:
    """Empty if there is none. Other options are no change if they give the same table."""
    options = ""
    if before.options is not None and after.options is not None:
        options = ", ".join(map(str, option_changes(before.options, after.options)))
    how = _contents_change(before.digests, after.digests)
    if isinstance(before, CaseTable) and isinstance(after, CaseTable):
        # If the same file and options give another table, it is starfold that has changed.
        same_input = not options and after.source and before.source == after.source
        if same_input or before.summary.is_same(after.summary):
            return ""
        how = how or "the values are the same, but their scaling or the rows left out are not"
    elif not after.digests.rows:  # it has not been read
        return options
    return f"{options}, so {how}" if options and how else how


def _contents_change(before: Digests, after: Digests) -> str:
    """In words, and without either's values. Empty if the values and their order are the same."""
    if not (before.rows and after.rows):
        return "its values or the order of its rows have changed"
    if (before.rows, before.in_order) == (after.rows, after.in_order):
        return ""
    changes = []
    if lost := [name for name in before.columns if name not in after.columns]:
        changes.append(f"it no longer uses {listed(lost)}")
    if gained := [name for name in after.columns if name not in before.columns]:
        changes.append(f"it now uses {listed(gained)}")
    if more := after.rows - before.rows:
        rows = f"{counted(abs(more), 'row')}, from {before.rows:,} to {after.rows:,} in use"
        changes.append(f"it has {'gained' if more > 0 else 'lost'} {rows}")
    elif edited := [k for k, old in before.columns.items() if after.columns.get(k, old) != old]:
        changes.append(f"values were edited in {listed(edited)}")
    if changes:
        return ", and ".join(changes)
    if before.in_any_order == after.in_any_order:
        return "it holds the same rows in another order"
    if list(before.columns) != list(after.columns):
        return "its columns are in another order"
    return "values have moved between rows, as when one column is sorted alone"
