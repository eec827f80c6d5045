"""The five stages in order."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from starfold.base import seeds
from starfold.base.arrays import Floats, Ints
from starfold.base.config import Config
from starfold.base.workers import Dispatcher
from starfold.evidence import calibration, refits
from starfold.evidence.consensus import check_consensus
from starfold.evidence.findings import Evidence
from starfold.methods.search import choice
from starfold.methods.search import full_fit as partition
from starfold.methods.search import trials as search
from starfold.methods.search.space import Sweep, scaled
from starfold.record.findings import Calibration, Search, Verdict
from starfold.run import metrics
from starfold.run.cost import stage_plan
from starfold.samples.sample import Sampler, Workspace


def run_method(
    values: Floats,
    config: Config,
    seed: int,
    dispatcher: Dispatcher,
    *,
    weights: Ints | None = None,
    errors: Floats | None = None,
    sampler: Sampler | None = None,
    clusterer: Any = None,
) -> Evidence:
    """Take distinct rows through the method. `weights` counts the input rows behind each."""
    weights = np.ones(len(values), np.int64) if weights is None else weights
    order = seeds.generator(seed, "rows").permutation(len(values))
    restore = np.argsort(order)
    workspace = Workspace(
        values[order], config, seed, clusterer, None if errors is None else errors[order], sampler
    )
    rows, sample_rows = len(values), len(workspace.sample)
    plan = stage_plan(rows, values.shape[1], config)
    for name, (n_tasks, cost) in plan.items():
        dispatcher.expect(name, n_tasks, cost)
    seconds: dict[str, float] = {}

    @contextmanager
    def stage(name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        seconds[name] = time.perf_counter() - started

    # The tasks already fill the cores; BLAS threads would only get in their way.
    with threadpool_limits(1):
        with stage(search.STAGE):
            searched = clusterer is None
            trials = search.search(workspace, dispatcher, config.n_trials) if searched else []
            dispatcher.expect(search.STAGE, len(trials), plan[search.STAGE][1])
        with stage(choice.STAGE):
            candidates, finalists = choice.shortlist(workspace, dispatcher, trials)
        with stage(partition.STAGE):
            full = partition.typical_partition(workspace, dispatcher, finalists)
            chosen, labels = full.chosen, partition.largest_first(full.labels[restore], weights)
        with stage(refits.STAGE):
            probe = Sweep.of(scaled(chosen.setting, rows / sample_rows))
            refit_labels, failures = refits.refit(workspace, dispatcher, probe)
            graded = refits.grade(refit_labels[:, restore], labels)
            checking = dispatcher.aside(
                lambda: check_consensus(graded.labels, labels, full.setting, config, seed)
            )
        with stage(calibration.STAGE):
            tests = calibration.calibrate(workspace, dispatcher, trials) if config.calibrate else []
        consensus = checking()

    candidates = [chosen if each.trial == chosen.trial else each for each in candidates]
    found = Search([each.trial for each in trials], candidates, full.setting) if searched else None
    perturbed, sampled = errors is not None or sampler is not None, sample_rows < rows
    return Evidence(
        verdict=_verdict(tests, labels, config.alpha),
        metrics={
            **metrics.refit_metrics(graded, labels, weights, failures, perturbed),
            **metrics.score_metrics(chosen, sample_rows, sampled),
            **(metrics.search_metrics(found, chosen, config) if found else {}),
            "neighbours.approximate": int(full.approximate_neighbours),
            **metrics.consensus_metrics(consensus),
            **metrics.calibration_metrics(tests, config.alpha, sample_rows, sampled),
        },
        labels=labels,
        strengths=full.strengths[restore],
        map=full.map[restore],
        search=found,
        refits=graded,
        consensus=consensus,
        calibration=tests,
        seconds=seconds,
    )


def _verdict(tests: list[Calibration], labels: Ints, alpha: float) -> Verdict:
    if not tests:
        return "not_tested"
    p = tests[0].p
    supported = p is not None and p <= alpha and labels.max() > 0
    return "groups_supported" if supported else "not_supported"
