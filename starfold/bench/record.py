"""Record a case or a benchmark, whole or a method at a time."""

import shutil
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from starfold.base.errors import InputError
from starfold.base.workers import FinishedTasks, Progress
from starfold.bench.cells import run_cells
from starfold.bench.changes import comparable
from starfold.bench.results import Recording, assembled, read_recording, write_recording
from starfold.bench.suite import Plan, Suite
from starfold.bench.tables import load_tables
from starfold.bench.versions import is_outdated
from starfold.record.benchmark import BenchmarkRecord, Place
from starfold.record.store import writing_to
from starfold.report.ranking import Results
from starfold.report.ranking_table import ranking_rows
from starfold.report.text import grid, label
from starfold.run.journal import Journal

_MOST_FAILURES = 10


def record_plan(
    suite: Suite,
    plan: Plan,
    again: Collection[str] | None,
    commit: str | None,
    n_jobs: int,
    progress: Progress,
) -> tuple[Path, Recording, int]:
    """The new folder, what it holds, and how many of its cells were kept from an earlier run.

    With `again`, other methods keep those of their recorded cells that still apply.
    `commit` dates from before any recording, which itself changes the repository.
    """
    now = datetime.now(UTC)
    data, tables = load_tables(plan)
    earlier = assembled(plan, tables, {})
    kept: set[Place] = set()
    if again is not None and (source := suite.current(plan)):
        asked, earlier = earlier.record, read_recording(plan, source)
        kept = _kept(plan, again, earlier, asked)

    pending = [place for place in plan.places if place not in kept]
    with _journal(plan, suite.results / plan.name) as journal:
        results = {place: earlier.results[place] for place in plan.places if place in kept}
        results |= run_cells(plan, data, tables, pending, n_jobs, progress, journal)
        recording = assembled(plan, tables, results, now.isoformat(timespec="seconds"), commit)
        methods = recording.record.methods
        for name in methods.keys() - {place.method for place in pending}:
            words = {key: getattr(methods[name], key) for key in ("title", "about", "sweep")}
            methods[name] = replace(earlier.record.methods[name], **words)
        # Names sort by time, also within one second.
        folder = suite.results / plan.name / f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 16:04x}"
        write_recording(plan, recording, folder)
    return folder, recording, len(kept)


def _kept(
    plan: Plan, again: Collection[str], earlier: Recording, asked: BenchmarkRecord
) -> set[Place]:
    """One method's cells are never a mixture of two versions of its code."""
    others = set(plan.places) - set(plan.places_of(again))
    kept = comparable(others, earlier, asked)
    mixed = {p.method for p in others.difference(kept)} & {p.method for p in kept}
    stale = {method for method in mixed if is_outdated(earlier.record.methods[method].versions)}
    return {place for place in kept if place.method not in stale}


def benchmark_summary(record: BenchmarkRecord) -> str:
    """The ranking and the failures, for the terminal."""
    lines = []
    for part in Results(record).parts:
        lines += [f"  On {part.tables_in_words}:"] * bool(part.kind) + grid(ranking_rows(part))
        lines += ["  * The best setting of a sweep, picked with hindsight."] * bool(part.hindsight)
    failed = [cell for cell in record.cells if cell.status == "failed"]
    lines += [f"  {c.place} failed: {label(c.message, 500)}" for c in failed[:_MOST_FAILURES]]
    if failed[_MOST_FAILURES:]:
        lines.append(f"  and {len(failed) - _MOST_FAILURES} more failed")
    return "\n".join(lines)


@contextmanager
def _journal(plan: Plan, runs: Path) -> Iterator[FinishedTasks | None]:
    """Finished cells outlive a run that stops, and go once the record is written."""
    with writing_to(runs):  # found out now, and not after the fits
        runs.mkdir(parents=True, exist_ok=True)
    if len(plan.places) == 1:
        yield None
        return
    folder = runs / ".unfinished"
    try:
        folder.mkdir(exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
        journal = Journal(folder / "cells.sqlite", "")
    except (OSError, sqlite3.Error) as error:
        raise InputError(
            f"cannot open {folder} ({error}); wait for the other run of this benchmark, "
            "or delete that folder if there is none"
        ) from error
    with closing(journal):
        yield journal
        shutil.rmtree(folder, ignore_errors=True)
