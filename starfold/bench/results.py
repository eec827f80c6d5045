"""One run of a benchmark or a case, in memory and in its folder under bench/results."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from starfold.base.arrays import Ints
from starfold.base.files import replace_files
from starfold.bench.suite import Plan, plan_of
from starfold.record.benchmark import (
    EVIDENCE,
    BenchmarkMethod,
    BenchmarkRecord,
    BenchmarkTable,
    Cell,
    Digests,
    Place,
    read_benchmark,
    read_cell_labels,
    write_benchmark,
)
from starfold.record.migrations import migrated_case
from starfold.record.provenance import machine
from starfold.record.public import public_benchmark, slim
from starfold.record.schema import Run, TableSummary
from starfold.record.store import as_json, read_json, read_run, staging, write_run

STATEMENT = "case.json"
_REMEDY = "restore the file, or record the case again"


@dataclass(frozen=True)
class Result:
    """Of one cell."""

    cell: Cell
    labels: Ints | None  # None if it failed
    run: Run | None  # slim: a case's own, or a method's full evidence
    versions: dict[str, str] = field(default_factory=dict)
    startup_cpu_seconds: float = 0.0


@dataclass(frozen=True)
class Recording:
    record: BenchmarkRecord
    results: dict[Place, Result]

    @property
    def run(self) -> Run:
        """That of a case's one cell."""
        (run,) = (result.run for result in self.results.values() if result.run)
        return run


class CaseTable(BenchmarkTable, frozen=True, kw_only=True):
    """A case takes its table whole, with the ids and the rows that have blanks."""

    summary: TableSummary
    source: str | None  # a digest of the file, or a name in the registry


class _Statement(msgspec.Struct):
    """What a case asked for. Its run's record cannot tell what was stated from a default."""

    seed: int
    options: dict[str, Any]
    config: dict[str, Any]
    table: Digests
    source: str | None


def assembled(
    plan: Plan,
    tables: Mapping[str, BenchmarkTable],
    results: Mapping[Place, Result],
    started: str = "",
    commit: str | None = None,
) -> Recording:
    """With no results, it is the record of what the plan asks for."""
    methods = {}
    for name, entry in plan.methods.items():
        own = [result for place, result in results.items() if place.method == name]
        methods[name] = BenchmarkMethod(
            title=entry.title or name,
            about=entry.about,
            told_k=entry.is_told_k,
            stated={"config": entry.config} if plan.case else entry.statement(),
            started=started,
            commit=commit,
            versions={key: value for result in own for key, value in result.versions.items()},
            startup_cpu_seconds=round(sum(result.startup_cpu_seconds for result in own), 2),
            sweep=entry.sweep,
        )
    record = BenchmarkRecord(
        name=plan.name,
        title=plan.entry.title or plan.name,
        about=plan.entry.about,
        started=started,
        commit=commit,
        machine=machine(),
        seeds=plan.entry.seeds,
        methods=methods,
        tables=dict(tables),
        cells=[results[place].cell for place in plan.places if place in results],
    )
    return Recording(record, dict(results))


def case_result(place: Place, run: Run) -> Result:
    record, origin = run.record, run.record.provenance
    cell = Cell(
        **place._asdict(),
        status="ok",
        groups=len(record.groups),
        verdict=record.verdict,
        seconds=origin.seconds["total"],
    )
    return Result(cell, run.arrays["labels"], run, origin.versions)


def read_recording(plan: Plan, folder: Path) -> Recording:
    """In public form, whichever release wrote it."""
    if plan.case is None:
        record = public_benchmark(read_benchmark(folder))
        labels, results = read_cell_labels(folder, record), {}
        for cell in record.cells:
            path = folder / EVIDENCE / str(cell.place)
            evidence = slim(read_run(path)) if path.exists() else None
            results[cell.place] = Result(cell, labels.get(cell.place), evidence)
        return Recording(record, results)
    run = slim(read_run(folder))
    summary, origin = run.record.table, run.record.provenance
    migrate = partial(migrated_case, table=summary.name)
    stated = read_json(folder / STATEMENT, _Statement, _REMEDY, migrate=migrate)
    case = replace(plan.case, seed=stated.seed, options=stated.options, config=stated.config)
    table = CaseTable(
        digests=stated.table, options=case.public_options(), summary=summary, source=stated.source
    )
    results = {place: case_result(place, run) for place in plan_of(case).places}
    return assembled(plan_of(case), {case.name: table}, results, origin.started, origin.commit)


def write_recording(plan: Plan, recording: Recording, folder: Path) -> None:
    table, results = recording.record.tables.get(plan.name), recording.results
    if plan.case and isinstance(table, CaseTable):
        case = plan.case
        stated = _Statement(
            case.seed, table.options or {}, case.config, table.digests, table.source
        )
        run = recording.run
        origin = dataclasses.replace(run.record.provenance, commit=recording.record.commit)
        run = Run(dataclasses.replace(run.record, provenance=origin), run.arrays)
        with staging(folder) as staged:
            write_run(run, staged)
            replace_files({staged / STATEMENT: as_json(stated)})
        return
    with staging(folder) as staged:
        labels = {place: each.labels for place, each in results.items() if each.labels is not None}
        write_benchmark(public_benchmark(recording.record), labels, staged)
        for place, result in results.items():
            if result.run:
                write_run(result.run, staged / EVIDENCE / str(place))
