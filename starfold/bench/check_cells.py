"""Rerun the cells of a benchmark, and hold each against its baseline."""

from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
from msgspec.structs import asdict

from starfold.base.arrays import Ints
from starfold.base.errors import InputError, listed
from starfold.base.workers import Progress
from starfold.bench.benchmarks import places_of
from starfold.bench.cells import Finished, code_versions, run_cells
from starfold.bench.differences import Difference, changed_values, label_distance, step
from starfold.bench.digests import table_change
from starfold.bench.entries import Benchmark, CellTolerances
from starfold.bench.outcome import CheckedCase, not_comparable, restated
from starfold.bench.subjects import Subject, load_subject
from starfold.bench.suite import Suite
from starfold.record.benchmark import BenchmarkRecord, Cell, read_benchmark, read_cell_labels
from starfold.record.public import public_benchmark
from starfold.report.text import counted

_SHOWN_UNASKED = ("labels", "groups", "recovery", "best_recovery")


def check_benchmark(
    suite: Suite,
    benchmark: Benchmark,
    folder: Path,
    only: Collection[str],
    n_jobs: int,
    progress: Progress | None,
) -> CheckedCase:
    """A table or method that cannot be compared holds up no other's cells."""
    baseline = public_benchmark(read_benchmark(folder))
    labels, recorded = read_cell_labels(folder, baseline), {c.place: c for c in baseline.cells}
    subjects, obstacles, errors = _comparable_tables(suite, benchmark, baseline)
    methods = []
    for name in (
        name for name in benchmark.methods if name in suite.methods_named(only) or not only
    ):
        if name not in baseline.methods:
            obstacles.append(f"the method {name} is new")
        elif moved := changed_values(
            baseline.methods[name].stated, suite.methods[name].statement()
        ):
            obstacles.append(f"the method {name} has changed ({restated(moved)})")
        else:
            methods.append(name)
    if seeds := [str(seed) for seed in benchmark.seeds if seed not in baseline.seeds]:
        obstacles.append(f"the baseline lacks seed {', '.join(seeds)}")
    places = [p for p in places_of(benchmark, subjects) if p.method in methods and p in recorded]
    finished = run_cells(suite, benchmark, subjects, places, n_jobs, progress)

    found: list[Difference] = []
    changed = []
    for place, rerun in zip(places, finished, strict=True):
        margins = suite.methods[place.method].tolerances
        own = list(_cell_differences(recorded[place], labels.get(place), rerun, margins))
        found += own
        changed += [str(place)] if any(not each.tolerated for each in own) else []
    versions = [
        Difference(f"{name}: {each.name}", each.before, each.after)
        for name in methods
        if (now := code_versions(suite.methods[name], finished))
        for each in changed_values(baseline.methods[name].versions, now)
        if each.name in now and each.name in baseline.methods[name].versions
    ]
    cells = counted(len(places), "cell")
    if changed:
        summary = f"{len(changed)} of {cells} changed from {folder.name}: {listed(changed)}"
    else:
        summary = f"{cells} {'within the tolerances of' if found else 'equal to'} {folder.name}"
    if failed := sum(f.cell.status == recorded[f.cell.place].status == "failed" for f in finished):
        summary += f"; {failed} failed, as in the baseline"
    notes = [summary, *errors]
    if obstacles:
        notes.append(not_comparable(benchmark.name, "; ".join(obstacles)).summary)
    return CheckedCase(
        benchmark.name,
        "error"
        if errors
        else "changed"
        if changed
        else "not comparable"
        if obstacles
        else "passed",
        "; ".join(notes),
        sorted(found, key=lambda each: each.tolerated),
        versions,
        sum(each.cell.seconds for each in finished),
    )


def _comparable_tables(
    suite: Suite, benchmark: Benchmark, baseline: BenchmarkRecord
) -> tuple[dict[str, Subject], list[str], list[str]]:
    """Those that are as they were; how the others changed; and why any cannot be read."""
    subjects, obstacles, errors = {}, [], []
    for case, through in suite.tables_of(benchmark):
        if case.name not in baseline.tables:
            obstacles.append(f"the table {case.name} is new")
            continue
        try:
            subject = load_subject(case, through)
        except InputError as error:
            errors.append(f"table {case.name!r}: {error}")
            continue
        if how := table_change(baseline.tables[case.name].digests, subject.described.digests):
            obstacles.append(f"the table {case.name} has changed ({how})")
        else:
            subjects[case.name] = subject
    return subjects, obstacles, errors


def _cell_differences(
    before: Cell, labels: Ints | None, rerun: Finished, tolerances: CellTolerances
) -> Iterator[Difference]:
    after, place = rerun.cell, before.place
    if labels is None or rerun.labels is None:
        if before.status != after.status:
            yield Difference(f"{place} status", before.status, after.status, after.message)
        return
    if before.verdict != after.verdict:
        yield Difference(f"{place} verdict", before.verdict, after.verdict)
    stated = {key: margin for key, margin in asdict(tolerances).items() if margin is not None}
    for key, margin in (stated or dict.fromkeys(_SHOWN_UNASKED, 0.0)).items():
        allowed = f" (tolerance {margin:g})" if stated else ""
        if key == "labels":
            if not np.array_equal(labels, rerun.labels):
                distance = label_distance(labels, rerun.labels)
                change = f"1 - ARI = {distance:.3g}{allowed}"
                yield Difference(
                    f"{place} labels", "", "", change, tolerated=0 < margin >= distance
                )
        elif (a := getattr(before, key)) != (b := getattr(after, key)):
            within = a is not None and b is not None and abs(b - a) <= margin
            yield Difference(f"{place} {key}", a, b, step(a, b) + allowed, tolerated=within)
