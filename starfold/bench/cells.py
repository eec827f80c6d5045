"""Run the cells of a plan, in parallel and resumably, and score them."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from starfold.base.arrays import NOISE, Array, Ints, Outcome
from starfold.base.errors import InputError
from starfold.base.workers import Dispatcher, FinishedTasks, Progress
from starfold.bench.entries import MethodEntry
from starfold.bench.pool import Pool
from starfold.bench.results import Result, case_result
from starfold.bench.suite import Plan, Suite
from starfold.bench.tables import LoadedTable, Rows
from starfold.bench.versions import OWN_SOURCES, is_outdated, library_versions, package_digest
from starfold.bench.worker import Attempt
from starfold.indices.external import external_indices
from starfold.record.benchmark import Cell, Place
from starfold.record.public import slim
from starfold.record.schema import Run
from starfold.rivals import require_libraries
from starfold.run.pipeline import run_table
from starfold.run.truth import rare_f1, truth_metrics

_STAGE = "cells"


class _Task(NamedTuple):
    place: Place
    method: MethodEntry
    k: int | None
    limit: float


def run_cells(
    suite: Suite,
    plan: Plan,
    loaded: Mapping[str, LoadedTable],
    places: Sequence[Place],
    n_jobs: int,
    progress: Progress | None = None,
    journal: FinishedTasks | None = None,
    commit: str | None = None,
) -> dict[Place, Result]:
    """A benchmark's cells get a job and a worker each. A case's cell spreads its fits over all."""
    results, tasks, rows = {}, {}, {}
    for place in places:
        data, table = loaded[place.table].data, loaded[place.table].described
        method = plan.methods[place.method]
        if isinstance(data, Rows):
            require_libraries(method.function or method.estimator)
            # All that its result depends on, but for the method's own files.
            inputs = place, method.statement(), table.digests, data.geometry, package_digest()
            key = hashlib.sha256(msgspec.json.encode(inputs)).hexdigest()
            k = table.classes if method.is_told_k else None
            tasks[key] = _Task(place, method, k, method.time_limit or plan.entry.time_limit)
            rows[place.table] = data
        else:
            config, command = (
                plan.tables[place.table].configuration(),
                f"starfold bench {plan.name}",
            )
            run = run_table(data, config, place.seed, n_jobs, command=command, progress=progress)
            record = replace(run.record, provenance=replace(run.record.provenance, commit=commit))
            results[place] = case_result(place, slim(Run(record, run.arrays)))
    if tasks:
        outcomes = _in_workers(tasks, rows, suite.root.resolve(), n_jobs, progress, journal)
        for task, outcome in zip(tasks.values(), outcomes, strict=True):
            results[task.place] = _scored(task, outcome, loaded[task.place.table])
    return results


def _in_workers(
    tasks: dict[str, _Task],
    rows: dict[str, Rows],
    root: Path,
    n_jobs: int,
    progress: Progress | None,
    journal: FinishedTasks | None,
) -> list[Outcome]:
    if os.name != "posix":
        raise InputError("benchmarks need Linux or macOS; on Windows, run them under WSL")
    if journal is not None:
        for key in tasks:
            # A failed cell is tried again: whatever stopped the run may have been its cause.
            attempt = _unpacked(journal[key]) if key in journal else None
            if attempt and (attempt.message or is_outdated(attempt.files, root)):
                del journal[key]
    with closing(Pool(root)) as pool, Dispatcher(n_jobs, journal, progress) as dispatcher:
        dispatcher.expect(_STAGE, len(tasks), 1.0)
        return dispatcher.map(_STAGE, _attempt, [*tasks.values()], (rows, pool), keys=[*tasks])


def _attempt(shared: tuple[dict[str, Rows], Pool], task: _Task) -> Outcome:
    (rows, pool), arrays = shared, dict[str, Array]()
    if task.method.is_told_k and task.k is None:
        attempt = Attempt(message="it must be told k, and the table has no known classes")
    else:
        job = rows[task.place.table].job(task.method, task.place.seed, task.k)
        attempt, arrays = pool.run(task.method, job, task.limit)
    return {"attempt": np.frombuffer(msgspec.json.encode(attempt), np.uint8), **arrays}


def _unpacked(outcome: Outcome) -> Attempt:
    return msgspec.json.decode(outcome["attempt"].tobytes(), type=Attempt)


def _scored(task: _Task, outcome: Outcome, table: LoadedTable) -> Result:
    attempt, labels = _unpacked(outcome), outcome.get("labels")
    scores: dict[str, Any] = {}
    if table.classes is not None and (table.described.classes or 0) > 1:
        scores = _scores(labels, outcome.get("levels"), table.classes)
    cell = Cell(
        **task.place._asdict(),
        **scores,
        status="failed" if labels is None else "ok",
        message=attempt.message,
        groups=None if labels is None else int(labels.max()) + 1,
        verdict=attempt.verdict,
        seconds=round(attempt.seconds, 4),
        cpu_seconds=round(attempt.cpu_seconds, 4),
        peak_mb=round(attempt.peak_mb, 1),
    )
    prefix = "evidence."
    arrays = {k.removeprefix(prefix): array for k, array in outcome.items() if k.startswith(prefix)}
    evidence = None if attempt.evidence is None else Run(attempt.evidence, arrays)
    versions = {} if task.method.command else library_versions({*attempt.modules} - {"starfold"})
    if task.method.config is not None:
        versions[OWN_SOURCES] = package_digest()
    return Result(cell, labels, evidence, versions | attempt.files, attempt.startup_cpu_seconds)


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
