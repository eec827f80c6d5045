"""One run: a method labels a table, the evidence stages grade it, and a record is assembled."""

import time
from collections import defaultdict
from dataclasses import replace
from importlib import import_module

import numpy as np
from threadpoolctl import threadpool_limits

from starfold.base.arrays import Ints
from starfold.base.config import Config
from starfold.base.workers import Dispatcher, FinishedTasks, Progress
from starfold.borders.levels import find_levels
from starfold.borders.peaks import find_peaks
from starfold.engine.engines import FastEngine, UmapSettings
from starfold.methods.contract import Method
from starfold.methods.search.method import UmapHdbscan
from starfold.points.sample import Sample, Sampler
from starfold.points.scaling import Scaler
from starfold.record.provenance import provenance
from starfold.record.schema import Run
from starfold.run import budget
from starfold.run.assemble import assemble
from starfold.run.audited import given_labels, refuse_n_groups
from starfold.run.cost import stage_plan
from starfold.run.evidence import Evidence
from starfold.run.values import as_sample
from starfold.stability import calibration, refits
from starfold.stability.consensus import check_consensus
from starfold.tables.table import Table


def run_table(
    table: Table,
    config: Config,
    seed: int,
    n_jobs: int | None = -1,
    *,
    method: Method | None = None,
    described: str | None = None,
    command: str = "",
    journal: FinishedTasks | None = None,
    progress: Progress | None = None,
    sampler: Sampler | None = None,
    scaler: Scaler | None = None,
) -> Run:
    """The method is the search, unless the table holds labels or another is `described`.

    `command` is what repeats the run. Here `sampler` perturbs `table.values`. A caller that has
    fitted the `scaler` already may hand it over.
    """
    if table.audited is not None:
        method = given_labels(table)
    if method is not None:
        refuse_n_groups(config)
    started = lap = time.perf_counter()
    seconds: dict[str, float] = defaultdict(float)

    def advance(stage: str, done: float, total: float) -> None:
        nonlocal lap
        previous, lap = lap, time.perf_counter()
        seconds[stage] += lap - previous
        if progress is not None:
            progress(stage, done, total)

    config = budget.resolved(config, table)
    n_jobs = budget.affordable(table, config, n_jobs)[0]
    # The fast engine's kernels release the GIL, and the libraries do not.
    threads = config.engine == "fast" or method is not None
    if not threads:
        import_module("scipy.linalg")  # the limit on threads reaches only a BLAS that is loaded
    with Dispatcher(n_jobs, journal, advance, "threads" if threads else "processes") as dispatcher:
        sample, restore = as_sample(table, config, seed, sampler, scaler)
        sample = replace(sample, copies_columns=method is not None and table.audited is None)
        for stage, work in stage_plan(len(sample), len(table.features), config, not method).items():
            dispatcher.expect(stage, *work)
        if table.audited is not None:
            dispatcher.expect(refits.STAGE, 0)
        with threadpool_limits(1):  # the tasks already fill the cores
            dispatcher.prepare(lambda: sample.points)
            evidence = gather_evidence(sample, dispatcher, method or UmapHdbscan(), restore)
            seconds["total"] = time.perf_counter() - started
            repeatable = sampler is None and (method is None or table.audited is not None)
            return assemble(
                table,
                sample,
                restore,
                evidence,
                config,
                seed,
                clusterer=described,
                provenance=provenance(command, config, budget.count_jobs(n_jobs), seconds),
                fingerprint=budget.fingerprint(table, config, seed) if repeatable else "",
                dispatcher=dispatcher,
            )


def gather_evidence(
    sample: Sample, dispatcher: Dispatcher, method: Method, restore: Ints
) -> Evidence:
    """The rows of the evidence are those of the sample, taken in the order `restore`."""
    config, tested = sample.config, sample.tested
    # These need no labels, and fill the moments in which the method leaves a core idle.
    drawing = dispatcher.submit(lambda: FastEngine().layout(sample.geometry(), UmapSettings(), 0))
    peaks = dispatcher.submit(lambda: find_peaks(tested.points, config.alpha))
    clustering, layout = method.tune(sample, dispatcher), drawing()
    levels = find_levels(tested, dispatcher, clustering, peaks(), layout)
    labels = levels.labels[levels.default]
    refit_labels, failures = refits.refit(sample, dispatcher, clustering)
    if not np.array_equal(labels, clustering.labels):
        refits.keep_peaks(refit_labels, labels, levels.membership > 0.5)
    labels = labels[restore]
    graded = refits.grade(refit_labels.take(restore, axis=1), labels)
    checking = dispatcher.submit(
        lambda: (
            check_consensus(graded.labels, labels, clustering.cut, config, sample.seed)
            if clustering.fitter
            else None
        )
    )
    tests = []
    if config.calibrate:
        tests = calibration.calibrate(sample, dispatcher, clustering, levels.labels[0])
    strengths = clustering.labels >= 0 if clustering.strengths is None else clustering.strengths
    return Evidence(
        levels=levels.of_rows(restore),
        input_labels=clustering.input_labels,
        strengths=strengths[restore].astype(float),
        map=layout[restore],
        search=clustering.search,
        method_metrics=clustering.metrics,
        refits=graded,
        refit_failures=failures,
        perturbed=sample.is_perturbed,
        approximate=not sample.geometry().neighbours.exact,
        consensus=checking(),
        calibration=tests,
    )
