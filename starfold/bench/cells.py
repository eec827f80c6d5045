"""Run the cells of a benchmark, in parallel and resumably, and score them."""

import hashlib
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from starfold.base.arrays import NOISE, Array, Ints, Outcome
from starfold.base.errors import InputError
from starfold.base.workers import Dispatcher, FinishedTasks, Progress
from starfold.bench.code import OWN_SOURCES, library_versions, package_digest, unchanged
from starfold.bench.entries import Benchmark, MethodEntry
from starfold.bench.pool import Pool
from starfold.bench.subjects import Rows, Subject
from starfold.bench.suite import Suite
from starfold.bench.worker import Attempt
from starfold.indices.external import external_indices
from starfold.record.benchmark import Cell, Place
from starfold.record.schema import Run
from starfold.rivals import require_libraries
from starfold.run.truth import rare_f1, truth_metrics

_STAGE = "cells"


@dataclass(frozen=True)
class Finished:
    cell: Cell
    labels: Ints | None
    evidence: Run | None
    attempt: Attempt


class _Task(NamedTuple):
    key: str  # of everything that the cell's result depends on, but for the method's own files
    table: str
    method: MethodEntry
    seed: int
    k: int | None
    limit: float


@dataclass(frozen=True)
class _Shared:
    tables: dict[str, Rows]
    pool: Pool


class _Notifying(dict[str, Outcome]):
    """A dispatcher keys a task by its position, which changes when the benchmark is edited."""

    def __init__(self, keep: Callable[[str, Outcome], None]) -> None:
        self._keep = keep

    def __setitem__(self, _: str, outcome: Outcome) -> None:
        self._keep(str(outcome["key"]), outcome)


def run_cells(
    suite: Suite,
    benchmark: Benchmark,
    subjects: Mapping[str, Subject],
    places: Sequence[Place],
    n_jobs: int,
    progress: Progress | None = None,
    journal: FinishedTasks | None = None,
) -> list[Finished]:
    """Give the places of one method together, so that its workers stay warm."""
    if os.name != "posix":
        raise InputError("benchmarks need Linux or macOS; on Windows, run them under WSL")
    root, journal = suite.root.resolve(), {} if journal is None else journal
    tasks = [_task(suite, benchmark, subjects[place.table], place) for place in places]
    pending = [task for task in tasks if not _is_reusable(journal.get(task.key), root)]
    with (
        closing(Pool(root)) as pool,
        Dispatcher(n_jobs, _Notifying(journal.__setitem__), progress) as dispatcher,
    ):
        dispatcher.expect(_STAGE, len(pending), 1.0)
        shared = _Shared({name: subject.rows for name, subject in subjects.items()}, pool)
        dispatcher.map(_STAGE, _attempt, pending, shared)
    return [
        _scored(place, journal[task.key], subjects[place.table])
        for place, task in zip(places, tasks, strict=True)
    ]


def code_versions(method: MethodEntry, finished: Sequence[Finished]) -> dict[str, str]:
    attempts = [each.attempt for each in finished if each.cell.method == method.name]
    modules = {name for attempt in attempts for name in attempt.modules} - {"starfold"}
    versions = {} if method.command else library_versions(modules)
    if method.config is not None:
        versions[OWN_SOURCES] = package_digest()
    return versions | {path: digest for each in attempts for path, digest in each.files.items()}


def _task(suite: Suite, benchmark: Benchmark, subject: Subject, place: Place) -> _Task:
    method, table = suite.methods[place.method], subject.described
    require_libraries(method.function or method.estimator)
    parts = place, method.statement(), table.digests, subject.rows.geometry, package_digest()
    return _Task(
        hashlib.sha256(msgspec.json.encode(parts)).hexdigest(),
        place.table,
        method,
        place.seed,
        table.classes if method.is_told_k else None,
        method.time_limit or benchmark.time_limit,
    )


def _is_reusable(outcome: Outcome | None, root: Path) -> bool:
    """A failed cell is tried again: whatever stopped the run may have been its cause."""
    if outcome is None:
        return False
    attempt = _unpacked(outcome)
    return not attempt.message and unchanged(attempt.files, root)


def _attempt(shared: _Shared, task: _Task) -> Outcome:
    arrays: dict[str, Array] = {}
    if task.method.is_told_k and task.k is None:
        attempt = Attempt(message="it must be told k, and the table has no known classes")
    else:
        job = shared.tables[task.table].job(task.method, task.seed, task.k)
        attempt, arrays = shared.pool.run(task.method, job, task.limit)
    packed = np.frombuffer(msgspec.json.encode(attempt), np.uint8)
    return {"key": np.array(task.key), "attempt": packed, **arrays}


def _unpacked(outcome: Outcome) -> Attempt:
    return msgspec.json.decode(outcome["attempt"].tobytes(), type=Attempt)


def _scored(place: Place, outcome: Outcome, subject: Subject) -> Finished:
    attempt, labels = _unpacked(outcome), outcome.get("labels")
    scores: dict[str, float] = {}
    if subject.classes is not None and (subject.described.classes or 0) > 1:
        scores = _scores(labels, outcome.get("levels"), subject.classes)
    cell = Cell(
        table=place.table,
        method=place.method,
        seed=place.seed,
        status="failed" if labels is None else "ok",
        message=attempt.message,
        recovery=scores.get("recovery"),
        ari=scores.get("ari"),
        ami=scores.get("ami"),
        best_recovery=scores.get("best_recovery"),
        rare_f1=scores.get("rare_f1"),
        groups=None if labels is None else int(labels.max()) + 1,
        verdict=attempt.verdict,
        seconds=round(attempt.seconds, 4),
        cpu_seconds=round(attempt.cpu_seconds, 4),
        peak_mb=round(attempt.peak_mb, 1),
    )
    arrays = {
        name.removeprefix("evidence."): array
        for name, array in outcome.items()
        if name.startswith("evidence.")
    }
    evidence = None if attempt.evidence is None else Run(attempt.evidence, arrays)
    return Finished(cell, labels, evidence, attempt)


def _scores(labels: Ints | None, levels: Ints | None, classes: Ints) -> dict[str, float]:
    """On the rows of known class. For ARI and AMI, noise is one more group."""
    if labels is None:
        return dict.fromkeys(("recovery", "ari", "ami", "rare_f1"), 0.0)
    known = classes >= 0

    def recovery(found: Ints) -> float:
        return truth_metrics(found[known], classes[known])["truth.recovery"] or 0.0

    indices = external_indices(labels[known] - NOISE, classes[known])
    scores = {"recovery": recovery(labels), "ari": indices["ari"], "ami": indices["ami"]}
    scores["rare_f1"] = rare_f1(labels[known], classes[known])
    if levels is not None:
        scores["best_recovery"] = max(map(recovery, [labels, *levels]))
    return {name: round(float(score), 8) for name, score in scores.items()}
