"""Record a benchmark, whole or a method at a time."""

import shutil
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from starfold.base.arrays import Ints
from starfold.base.errors import InputError
from starfold.base.workers import Progress
from starfold.bench.cells import code_versions, run_cells
from starfold.bench.code import is_outdated
from starfold.bench.digests import table_change
from starfold.bench.entries import Benchmark
from starfold.bench.runner import new_folder
from starfold.bench.subjects import Subject, load_subject
from starfold.bench.suite import Suite
from starfold.record.benchmark import (
    EVIDENCE,
    BenchmarkMethod,
    BenchmarkRecord,
    Cell,
    Place,
    read_benchmark,
    read_cell_labels,
    write_benchmark,
)
from starfold.record.provenance import machine
from starfold.record.public import public_benchmark, slim
from starfold.record.store import read_run, write_run, writing_to
from starfold.run.journal import Journal

UNFINISHED = ".unfinished"


@dataclass(frozen=True)
class Recorded:
    folder: Path
    record: BenchmarkRecord  # with the whole messages, for the terminal
    kept: int  # cells that were taken from an earlier run


def places_of(benchmark: Benchmark, tables: Collection[str]) -> list[Place]:
    return [
        Place(table, method, seed)
        for method in benchmark.methods
        for table in tables
        for seed in benchmark.seeds
    ]


def record_benchmark(
    suite: Suite,
    benchmark: Benchmark,
    again: Collection[str] | None,
    commit: str | None,
    n_jobs: int,
    progress: Progress | None = None,
) -> Recorded:
    """With `again`, other methods keep those of their recorded cells that still apply."""
    started = datetime.now(UTC).isoformat(timespec="seconds")
    subjects = {}
    for case, through in suite.tables_of(benchmark):
        try:
            subjects[case.name] = load_subject(case, through)
        except InputError as error:
            raise InputError(f"table {case.name!r}: {error}") from error
    places = places_of(benchmark, subjects)
    source = None if again is None else suite.current(benchmark)
    cells: dict[Place, Cell] = {}
    labels: dict[Place, Ints] = {}
    methods: dict[str, BenchmarkMethod] = {}
    if source is not None:
        earlier = public_benchmark(read_benchmark(source))
        rerun = suite.methods_named(again or ())
        wanted = {place for place in places if place.method not in rerun}
        cells = {c.place: c for c in _applying(earlier, suite, subjects) if c.place in wanted}
        # One method's cells are never a mixture of two versions of its code.
        incomplete = {place.method for place in places if place not in cells} & {*earlier.methods}
        stale = {m for m in incomplete if is_outdated(earlier.methods[m].versions, suite.root)}
        cells = {place: cell for place, cell in cells.items() if place.method not in stale}
        labels, methods = read_cell_labels(source, earlier), dict(earlier.methods)
    kept = list(cells)

    with _journal(suite.results / benchmark.name / UNFINISHED) as journal:
        pending = [place for place in places if place not in cells]
        finished = run_cells(suite, benchmark, subjects, pending, n_jobs, progress, journal)
        cells |= {each.cell.place: each.cell for each in finished}
        labels |= {each.cell.place: each.labels for each in finished if each.labels is not None}
        for name in dict.fromkeys(place.method for place in pending):
            entry, own = suite.methods[name], [f for f in finished if f.cell.method == name]
            methods[name] = BenchmarkMethod(
                title="",
                about="",
                told_k=entry.is_told_k,
                stated=entry.statement(),
                started=started,
                commit=commit,
                versions=code_versions(entry, own),
                startup_cpu_seconds=round(sum(f.attempt.startup_cpu_seconds for f in own), 2),
            )
        entries = [suite.methods[name] for name in benchmark.methods]
        record = BenchmarkRecord(
            name=benchmark.name,
            title=benchmark.title or benchmark.name,
            about=benchmark.about,
            started=started,
            commit=commit,
            machine=machine(),
            seeds=benchmark.seeds,
            methods={
                each.name: replace(
                    methods[each.name],
                    title=each.title or each.name,
                    about=each.about,
                    sweep=each.sweep,
                )
                for each in entries
            },
            tables={name: subject.described for name, subject in subjects.items()},
            cells=[cells[place] for place in places],
        )
        folder = new_folder(suite, benchmark.name, started)
        with writing_to(folder), TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
            staged = Path(scratch, "run")
            staged.mkdir()
            found = {place: labels[place] for place in places if cells[place].status == "ok"}
            write_benchmark(public_benchmark(record), found, staged)
            for each in finished:
                if each.evidence is not None:
                    write_run(each.evidence, staged / EVIDENCE / str(each.cell.place))
            for part in (f"{EVIDENCE}/{place}" for place in kept):
                if source is not None and (source / part).exists():
                    write_run(slim(read_run(source / part)), staged / part)
            staged.rename(folder)
    return Recorded(folder, record, len(kept))


def _applying(record: BenchmarkRecord, suite: Suite, subjects: Mapping[str, Subject]) -> list[Cell]:
    """The cells whose table and method are still as they were."""
    tables = {
        name
        for name, table in record.tables.items()
        if name in subjects and not table_change(table.digests, subjects[name].described.digests)
    }
    methods = {
        name
        for name, method in record.methods.items()
        if name in suite.methods and method.stated == suite.methods[name].statement()
    }
    return [cell for cell in record.cells if cell.table in tables and cell.method in methods]


@contextmanager
def _journal(folder: Path) -> Iterator[Journal]:
    """It outlives a run that stops, and goes once the record is written."""
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
    try:
        journal = Journal(folder / "cells.sqlite", "")
    except sqlite3.Error as error:
        raise InputError(
            f"cannot open {folder} ({error}); wait for the other run of this benchmark, "
            "or delete that folder if there is none"
        ) from error
    with closing(journal):
        yield journal
        shutil.rmtree(folder, ignore_errors=True)
