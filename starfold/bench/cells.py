"""Run the cells of a plan, in parallel and resumably, and score them."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from starfold.base.arrays import NOISE, Array, Ints, Outcome
from starfold.base.errors import InputError
from starfold.base.workers import Dispatcher, FinishedTasks, Progress
from starfold.bench.pool import Pool
from starfold.bench.results import Result, case_result
from starfold.bench.suite import Plan
from starfold.bench.tables import Rows
from starfold.bench.versions import OWN_SOURCES, is_outdated, library_versions, package_digest
from starfold.bench.worker import Attempt
from starfold.indices.external import external_indices
from starfold.record.benchmark import BenchmarkTable, Cell, Place
from starfold.record.public import digest, slim
from starfold.record.schema import Run
from starfold.rivals import require_libraries
from starfold.run.pipeline import run_table
from starfold.run.truth import rare_f1, truth_metrics


def run_cells(
    plan: Plan,
    data: Mapping[str, Any],
    tables: Mapping[str, BenchmarkTable],
    places: Sequence[Place],
    n_jobs: int,
    progress: Progress,
    journal: FinishedTasks | None = None,
) -> dict[Place, Result]:
    """A benchmark's cells get a job and a worker each. A case's cell spreads its fits over all."""
    if not places:
        return {}
    if plan.case:
        (place,) = places
        table, config = data[plan.name], plan.case.configuration()
        command = f"starfold bench {plan.name}"
        run = run_table(table, config, place.seed, n_jobs, command=command, progress=progress)
        return {place: case_result(place, slim(run))}
    if os.name != "posix":
        raise InputError("benchmarks need Linux or macOS; on Windows, run them under WSL")
    keys = []
    for place in places:
        method, geometry = plan.methods[place.method], data[place.table].geometry
        require_libraries(method.function or method.estimator)
        # All that its result depends on, but for the method's own files.
        inputs = place, method.statement(), tables[place.table].digests, geometry, package_digest()
        keys.append(key := digest(inputs))
        if journal is not None and key in journal:
            # A failed cell is tried again: whatever stopped the run may have been its cause.
            attempt = _unpacked(journal[key])
            if attempt.message or is_outdated(attempt.files):
                del journal[key]
    with closing(Pool(Path.cwd())) as pool, Dispatcher(n_jobs, journal, progress) as dispatcher:
        dispatcher.expect("cells", len(places), 1.0)
        outcomes = dispatcher.map("cells", _attempt, places, (plan, data, pool), keys)
    return {
        place: _scored(plan, place, outcome, data[place.table])
        for place, outcome in zip(places, outcomes, strict=True)
    }


def _attempt(shared: tuple[Plan, Mapping[str, Rows], Pool], place: Place) -> Outcome:
    """The journal holds only arrays, so the attempt goes as the bytes of its JSON."""
    plan, data, pool = shared
    method, rows = plan.methods[place.method], data[place.table]
    arrays: dict[str, Array] = {}
    if method.is_told_k and not rows.n_classes:
        attempt = Attempt(message="it must be told k, and the table has no known classes")
    else:
        limit = method.time_limit or plan.entry.time_limit
        attempt, arrays = pool.run(method, rows.job(method, place.seed), limit)
    return {"attempt": np.frombuffer(msgspec.json.encode(attempt), np.uint8), **arrays}


def _unpacked(outcome: Outcome) -> Attempt:
    return msgspec.json.decode(outcome["attempt"].tobytes(), type=Attempt)


def _scored(plan: Plan, place: Place, outcome: Outcome, rows: Rows) -> Result:
    method, attempt, labels = plan.methods[place.method], _unpacked(outcome), outcome.get("labels")
    cell = Cell(
        **place._asdict(),
        **(_scores(labels, outcome.get("levels"), rows.classes) if rows.n_classes > 1 else {}),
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
    versions = {} if method.command else library_versions({*attempt.modules} - {"starfold"})
    if method.config is not None:
        versions[OWN_SOURCES] = package_digest()
    return Result(cell, labels, evidence, versions | attempt.files, attempt.startup_cpu_seconds)


def _scores(labels: Ints | None, levels: Ints | None, classes: Ints) -> dict[str, Any]:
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
