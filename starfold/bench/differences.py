"""How the results of two runs differ, and whether the tolerances excuse it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from starfold.base.arrays import ABSENT, Ints
from starfold.base.errors import listed
from starfold.bench.entries import Tolerances, flatten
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
_DETAILS = ("search", "calibration", "groups", "cross_table", "covariates")
_LEVELS = ("level", "tree", "borders")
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

    def __str__(self) -> str:
        if is_digest(self.before) or is_digest(self.after):  # it would tell a reader nothing
            return f"{self.name} changed"
        return f"{self.name} was {self.before} and is {self.after}"


def compared(
    plan: Plan, before: Recording, after: Recording, places: Sequence[Place], baseline: str
) -> tuple[list[Difference], str]:
    """Everything that moved in these cells, and one line that sums it up."""
    found: list[Difference] = []
    changed = []
    for place in places:
        if plan.case:
            found += _run_differences(before.run, after.run, plan.case.tolerances)
        else:
            margins = plan.methods[place.method].tolerances if place.method in plan.methods else {}
            own = list(_cell_differences(before.results[place], after.results[place], margins))
            found += [replace(each, name=f"{place} {each.name}") for each in own]
            if any(not each.tolerated for each in own):
                changed.append(str(place))
    cells = "" if plan.case else f"{counted(len(places), 'cell')} "
    if changed:
        return found, f"{len(changed)} of {cells}changed from {baseline}: {listed(changed)}"
    if failures := sum(not each.tolerated for each in found):
        return found, f"{counted(failures, 'difference')} from {baseline}"
    return found, f"{cells}{'within the tolerances of' if found else 'equal to'} {baseline}"


def version_changes(plan: Plan, before: BenchmarkRecord, after: BenchmarkRecord) -> list[str]:
    """Of the libraries and files that a method ran both times."""
    found = []
    for name, new in after.methods.items():
        owner = "" if plan.case else f"{new.sweep.name if new.sweep else name}: "
        for key, was in before.methods.get(name, new).versions.items():
            if (now := new.versions.get(key, was)) != was:
                found.append(f"{owner}{key} {was} -> {now}")
    return list(dict.fromkeys(found))


def _cell_differences(
    before: Result, after: Result, margins: dict[str, float]
) -> Iterator[Difference]:
    old, new = before.cell, after.cell
    if before.labels is None or after.labels is None:
        if old.status != new.status:
            yield Difference("status", old.status, new.status, new.message)
        return
    keys = margins or _SHOWN_UNASKED
    yield from changed_values({"verdict": old.verdict}, {"verdict": new.verdict})
    if "labels" in keys:
        yield from _changed_labels("labels", before.labels, after.labels, margins.get("labels", 0))
    a, b = ({key: getattr(cell, key) for key in keys if key != "labels"} for cell in (old, new))
    yield from _changed_metrics(a, b, Tolerances(metrics=margins))


def _run_differences(before: Run, after: Run, tolerances: Tolerances) -> Iterator[Difference]:
    """The weightiest first."""
    old, new = before.record, after.record
    if not old.table.is_same(new.table):
        yield Difference("table", "", "", "the same file is read differently")
    yield from changed_values({"verdict": old.verdict}, {"verdict": new.verdict})
    yield from changed_values({"config": old.config}, {"config": new.config})
    labels = before.arrays["labels"], after.arrays["labels"]
    yield from _changed_labels("labels", *labels, tolerances.labels)
    for flag in sorted({*old.flags} ^ {*new.flags}):
        a, b = ("raised" if flag in record.flags else "not raised" for record in (old, new))
        yield Difference(f"flag {flag}", a, b, tolerated=flag in tolerances.flags)
    yield from _changed_metrics(old.metrics, new.metrics, tolerances)
    if tolerances == Tolerances():  # the rest pairs up only between runs that should be equal
        levels = zip(before.arrays["levels"], after.arrays["levels"], strict=False)
        for level, (was, now) in enumerate(levels):
            if level != old.level:
                yield from _changed_labels(f"labels of level {level}", was, now, 0)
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


def _changed_labels(name: str, before: Ints, after: Ints, margin: float) -> Iterator[Difference]:
    if before.shape != after.shape:
        yield Difference(name, f"{len(before)} rows", f"{len(after)} rows")
    elif rows := np.count_nonzero(before != after):
        distance = label_distance(before, after)
        change = f"{rows} of {len(before)} rows, 1 - ARI = {distance:.3g}"
        change += f" (tolerance {margin:g})" if margin else ""
        yield Difference(name, "", "", change, tolerated=margin > 0 and distance <= margin)


def _changed_details(before: Record, after: Record) -> Iterator[Difference]:
    """One line for each section, however many of its numbers moved. A status comes first."""
    for section in (_LEVELS + _DETAILS) if before.tree else _DETAILS:  # format 1 has no levels
        sides = ({section: getattr(record, section)} for record in (before, after))
        if moved := [each for each in changed_values(*sides) if not _is_rounding(each)]:
            shown = next((each for each in moved if each.name.endswith(".status")), moved[0])
            more = f" (and {len(moved) - 1} more in {section})" if moved[1:] else ""
            yield replace(shown, change=(shown.change + more).strip())


def _is_rounding(moved: Difference) -> bool:
    a, b = moved.before, moved.after
    return isinstance(a, float) and isinstance(b, float) and math.isclose(a, b, rel_tol=_ROUNDING)


def step(before: object, after: object) -> str:
    if isinstance(before, int | float) and isinstance(after, int | float):
        return "" if isinstance(before, bool) else f"{after - before:+.3g}"
    return ""
