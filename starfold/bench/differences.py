"""How the results of two runs differ, and whether the tolerances excuse it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from starfold.base.arrays import ABSENT, Ints
from starfold.base.errors import listed
from starfold.bench.entries import CellTolerances, Tolerances, flatten
from starfold.bench.results import Recording, Result
from starfold.bench.suite import Plan
from starfold.catalogue.metrics import METRICS
from starfold.indices.external import adjusted_rand
from starfold.record.benchmark import BenchmarkRecord, Place
from starfold.record.findings import Metrics
from starfold.record.public import is_digest
from starfold.record.schema import Record, Run
from starfold.report.text import counted

MISSING = "absent"

# The rest of a record may pass through the system's mathematics library, whose last bits vary.
_DETAILS = ("search", "calibration", "groups", "tree", "borders", "cross_table", "covariates")
_SHOWN_UNASKED = ("labels", "groups", "recovery", "best_recovery")
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Difference:
    name: str
    before: object
    after: object
    change: str = ""
    band: str = ""
    tolerated: bool = False

    def told(self, form: str) -> str:
        """`form` takes the values before and after. A digest would tell a reader nothing."""
        withheld = is_digest(self.before) or is_digest(self.after)
        return f"{self.name} {'changed' if withheld else form.format(self.before, self.after)}"


def compared(
    plan: Plan,
    before: Recording,
    after: Recording,
    places: Sequence[Place],
    baseline: str,
    known: Sequence[Difference] = (),
) -> tuple[list[Difference], str]:
    """Everything that moved in these cells, after what is `known`, and one line that sums it up."""
    found, changed = [*known], []
    for place in places:
        old, new = before.results[place], after.results[place]
        if plan.case:
            found += _run_differences(before.run, after.run, plan.case.tolerances)
        else:
            method = plan.methods.get(place.method)
            own = [*_cell_differences(old, new, method.tolerances if method else CellTolerances())]
            found += [replace(each, name=f"{place} {each.name}") for each in own]
            changed += [str(place)] if any(not each.tolerated for each in own) else []
    cells = "" if plan.case else f"{counted(len(places), 'cell')} "
    if changed:
        return found, f"{len(changed)} of {cells}changed from {baseline}: {listed(changed)}"
    if failures := sum(not each.tolerated for each in found):
        return found, f"{counted(failures, 'difference')} from {baseline}"
    return found, f"{cells}{'within the tolerances of' if found else 'equal to'} {baseline}"


def version_changes(
    plan: Plan, before: BenchmarkRecord, after: BenchmarkRecord
) -> list[Difference]:
    """Of the libraries and files that a method ran both times."""
    found = []
    for name in (name for name in before.methods if name in after.methods):
        old, new = before.methods[name], after.methods[name]
        owner = "" if plan.case else f"{new.sweep.name if new.sweep else name}: "
        pairs = ((key, was, new.versions.get(key, was)) for key, was in old.versions.items())
        found += [Difference(owner + key, was, now) for key, was, now in pairs if was != now]
    return list(dict.fromkeys(found))


def _cell_differences(
    before: Result, after: Result, margins: CellTolerances
) -> Iterator[Difference]:
    old, new = before.cell, after.cell
    if before.labels is None or after.labels is None:
        if old.status != new.status:
            yield Difference("status", old.status, new.status, new.message)
        return
    stated = {
        k: margin for k, margin in msgspec.structs.asdict(margins).items() if margin is not None
    }
    keys = stated or _SHOWN_UNASKED
    tolerances = Tolerances(labels=stated.get("labels", 0), metrics=stated)
    yield from changed_values({"verdict": old.verdict}, {"verdict": new.verdict})
    if "labels" in keys:
        yield from _changed_labels(before.labels, after.labels, tolerances)
    a, b = ({key: getattr(cell, key) for key in keys if key != "labels"} for cell in (old, new))
    yield from _changed_metrics(a, b, tolerances)


def _run_differences(before: Run, after: Run, tolerances: Tolerances) -> Iterator[Difference]:
    """The weightiest first."""
    old, new = before.record, after.record
    yield from changed_values({"verdict": old.verdict}, {"verdict": new.verdict})
    yield from changed_values({"config": old.config}, {"config": new.config})
    yield from _changed_labels(before.arrays["labels"], after.arrays["labels"], tolerances)
    for flag in sorted({*old.flags} ^ {*new.flags}):
        a, b = ("raised" if flag in record.flags else "not raised" for record in (old, new))
        yield Difference(f"flag {flag}", a, b, tolerated=flag in tolerances.flags)
    yield from _changed_metrics(old.metrics, new.metrics, tolerances)
    if tolerances == Tolerances():  # the rest pairs up only between runs that should be equal
        if old.tree:
            yield from _changed_levels(before, after)
        yield from _changed_details(old, new)


def changed_values(before: object, after: object) -> list[Difference]:
    """The leaves that differ between two nested structures, by dotted name."""
    old, new = (flatten(msgspec.to_builtins(side)) for side in (before, after))
    pairs = {name: (old.get(name, MISSING), new.get(name, MISSING)) for name in old | new}
    return [Difference(name, a, b, step(a, b)) for name, (a, b) in pairs.items() if a != b]


def _changed_metrics(
    before: Metrics, after: Metrics, tolerances: Tolerances
) -> Iterator[Difference]:
    for moved in changed_values(before, after):
        key, a, b = moved.name, moved.before, moved.after
        if isinstance(a, int | float) and isinstance(b, int | float):
            bands = dict.fromkeys(band_name(key, side) for side in (before, after))
            margin = tolerances.metrics.get(key, 0)
            within = abs(b - a) <= margin and (len(bands) == 1 or key in tolerances.bands)
            change = moved.change + (f" (tolerance {margin:g})" if margin else "")
            moved = Difference(key, a, b, change, " -> ".join(bands), within)
        yield moved


def band_name(key: str, metrics: Metrics) -> str:
    """Empty for a cell's score, and for a metric from another version of starfold."""
    return str(METRICS[key].band(metrics.get(key), metrics) or "") if key in METRICS else ""


def label_distance(before: Ints, after: Ints) -> float:
    """1 - ARI, with noise and left-out rows as two more groups."""
    return 1 - adjusted_rand(before - ABSENT, after - ABSENT)


def _changed_levels(before: Run, after: Run) -> Iterator[Difference]:
    """The other levels' labels, and each status that moved on a level whose groups did not."""
    old, new = before.record, after.record
    counts = ([int(level.max()) + 1 for level in run.arrays["levels"]] for run in (before, after))
    a, b = (", ".join(map(str, each)) for each in counts)
    if a != b:
        yield Difference("groups at each level", a, b)
    yield from changed_values({"default level": old.level}, {"default level": new.level})
    pairs = zip(before.arrays["levels"], after.arrays["levels"], strict=False)
    for level, (was, now) in enumerate(pairs):
        if np.array_equal(was, now):
            yield from changed_values(_statuses(old, level), _statuses(new, level))
        elif not level == old.level == new.level:
            yield from _changed_labels(was, now, Tolerances(), f"labels of level {level}")


def _statuses(record: Record, level: int) -> dict[str, str]:
    borders = {f"border {b.a}|{b.b}": b.status for b in record.borders if b.level == level}
    groups = {f"group {g.group}": g.status for g in record.tree if g.level == level}
    return {f"{name} of level {level}": status for name, status in {**borders, **groups}.items()}


def _changed_labels(
    before: Ints, after: Ints, tolerances: Tolerances, name: str = "labels"
) -> Iterator[Difference]:
    if before.shape != after.shape:
        yield Difference(name, f"{len(before)} rows", f"{len(after)} rows")
    elif rows := np.count_nonzero(before != after):
        distance, margin = label_distance(before, after), tolerances.labels
        change = f"{rows} of {len(before)} rows, 1 - ARI = {distance:.3g}"
        change += f" (tolerance {margin:g})" if margin else ""
        yield Difference(name, "", "", change, tolerated=margin > 0 and distance <= margin)


def _changed_details(before: Record, after: Record) -> Iterator[Difference]:
    """One line for each section, however many of its numbers moved."""
    for section in _DETAILS:
        sides = ({section: getattr(record, section)} for record in (before, after))
        moved = [each for each in changed_values(*sides) if not _is_rounding(each)]
        if section in ("tree", "borders"):  # statuses have their own lines
            moved = [each for each in moved if before.tree and not each.name.endswith(".status")]
        if moved:
            first = moved[0]
            more = f" (and {len(moved) - 1} more in {section})" if moved[1:] else ""
            yield Difference(first.name, first.before, first.after, (first.change + more).strip())


def _is_rounding(moved: Difference) -> bool:
    a, b = moved.before, moved.after
    return isinstance(a, float) and isinstance(b, float) and math.isclose(a, b, rel_tol=_ROUNDING)


def step(before: object, after: object) -> str:
    if isinstance(before, int | float) and isinstance(after, int | float):
        return "" if isinstance(before, bool) else f"{after - before:+.3g}"
    return ""
