"""How the tables, methods and seeds of two records differ: what a user changed, not the code."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from starfold.base.errors import listed
from starfold.bench.differences import MISSING, Difference, changed_values
from starfold.bench.results import CaseTable, Recording
from starfold.record.benchmark import BenchmarkRecord, BenchmarkTable, Digests, Place
from starfold.report.text import counted
from starfold.tables.options import normalised


@dataclass(frozen=True)
class Change:
    # "reread" is a case's own file, with its own options, that gives another table now.
    kind: Literal["added", "removed", "table", "method", "reread"]
    name: str
    text: str


def input_changes(old: BenchmarkRecord, new: BenchmarkRecord) -> list[Change]:
    return [*_added_and_removed(old, new), *_edited(old, new)]


def comparable(places: Iterable[Place], old: Recording, changes: Sequence[Change]) -> list[Place]:
    """Those that `old` holds, and whose table and method are as they were."""
    edited = {(change.kind, change.name) for change in changes}
    return [
        place
        for place in places
        if place in old.results and not edited & {("table", place.table), ("method", place.method)}
    ]


def option_changes(before: dict[str, Any], after: dict[str, Any]) -> list[Difference]:
    """A default that is written out is no change, and nor is the order of a list."""
    old, new = normalised(before), normalised(after)
    return [
        Difference(f"options.{key}", before.get(key, MISSING), after.get(key, MISSING))
        for key in before | after
        if old.get(key) != new.get(key)
    ]


def _added_and_removed(old: BenchmarkRecord, new: BenchmarkRecord) -> Iterator[Change]:
    for noun in ("table", "method"):
        before, after = getattr(old, f"{noun}s"), getattr(new, f"{noun}s")
        if names := [name for name in after if name not in before]:
            yield Change("added", "", f"it has gained {counted(len(names), noun)}, {listed(names)}")
        if names := [name for name in before if name not in after]:
            yield Change("removed", "", f"it has lost {counted(len(names), noun)}, {listed(names)}")
    if {*old.seeds} != {*new.seeds}:
        form = (
            "seed was {} and is {}"
            if len(old.seeds + new.seeds) == 2
            else "seeds were {} and are {}"
        )
        text = form.format(*(", ".join(map(str, each.seeds)) for each in (old, new)))
        yield Change("added" if {*new.seeds} - {*old.seeds} else "removed", "", f"the {text}")


def _edited(old: BenchmarkRecord, new: BenchmarkRecord) -> Iterator[Change]:
    for name in (name for name in new.tables if name in old.tables):
        yield from _table_change(name, old.tables[name], new.tables[name])
    for name in (name for name in new.methods if name in old.methods):
        if moved := changed_values(old.methods[name].stated, new.methods[name].stated):
            yield Change("method", name, f"the method {name} has changed ({_restated(moved)})")


def _table_change(name: str, before: BenchmarkTable, after: BenchmarkTable) -> Iterator[Change]:
    """Other options are no change if they give the same table."""
    options = ""
    if before.options is not None and after.options is not None:
        options = _restated(option_changes(before.options, after.options))
    how = _contents_change(before.digests, after.digests)
    if isinstance(before, CaseTable) and isinstance(after, CaseTable):
        if before.summary.is_same(after.summary):
            return
        how = how or "the values are the same, but their scaling or the rows left out are not"
        if not options and after.source and before.source == after.source:
            yield Change("reread", name, f"the same file is read differently: {how}")
            return
    elif not after.digests.rows:  # it has not been read
        how, options = options, ""
    if how:
        told = f"{options}, so {how}" if options else how
        yield Change("table", name, f"the table {name} has changed ({told})")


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


def _restated(moved: Sequence[Difference]) -> str:
    return ", ".join(each.told("was {} and is {}") for each in moved)
