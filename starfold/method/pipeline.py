"""The five stages in order."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from starfold import seeds
from starfold.arrays import Floats, Ints
from starfold.config import Config
from starfold.method import calibration, choice, metrics, partition, refits, search, space
from starfold.method.consensus import check_consensus
from starfold.method.cost import estimate_cost as estimate_cost
from starfold.method.cost import stage_plan
from starfold.method.evidence import Evidence
from starfold.method.space import Probe
from starfold.method.workspace import Sampler, Workspace
from starfold.parallel import Dispatcher
from starfold.record.findings import Calibration, Search, Setting, Verdict

_MOST_MIN_SAMPLES = 100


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
    for name, (n_tasks, cost) in stage_plan(*values.shape, config).items():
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
            dispatcher.expect(search.STAGE, len(trials), _trial_cost(values, config))
        with stage(choice.STAGE):
            if searched:
                candidates = choice.choose(workspace, dispatcher, trials)
            else:
                candidates, _ = choice.rescore(workspace, dispatcher, {0: space.DEFAULT})
            chosen = max(candidates, key=lambda each: each.chosen)
        with stage(partition.STAGE):
            setting = _scaled(chosen.setting, rows / sample_rows / space.SUBSET_SHARE)
            labels, strengths, drawn = partition.typical_partition(
                workspace, dispatcher, Probe.of(setting)
            )
            labels = partition.largest_first(labels[restore], weights)
        with stage(refits.STAGE):
            probe = Probe.of(_scaled(chosen.setting, rows / sample_rows))
            refit_labels, failures = refits.refit(workspace, dispatcher, probe)
            graded = refits.grade(refit_labels[:, restore], labels)
            consensus = check_consensus(graded.labels, labels, setting, config, seed)
        with stage(calibration.STAGE):
            tests = calibration.calibrate(workspace, dispatcher, trials) if config.calibrate else []

    found = Search([each.trial for each in trials], candidates, setting) if searched else None
    perturbed, sampled = errors is not None or sampler is not None, sample_rows < rows
    return Evidence(
        verdict=_verdict(tests, labels, config.alpha),
        metrics={
            **metrics.refit_metrics(graded, labels, weights, failures, perturbed),
            **metrics.score_metrics(chosen, sample_rows, sampled),
            **(metrics.search_metrics(found, chosen, config) if found else {}),
            "neighbours.approximate": int(drawn["approximate"]),
            **metrics.consensus_metrics(consensus),
            **metrics.calibration_metrics(tests, config.alpha, sample_rows, sampled),
        },
        labels=labels,
        strengths=strengths[restore],
        map=drawn["map"][restore],
        search=found,
        refits=graded,
        consensus=consensus,
        calibration=tests,
        seconds=seconds,
    )


def _trial_cost(values: Floats, config: Config) -> float:
    return stage_plan(*values.shape, config)[search.STAGE][1]


def _scaled(setting: Setting, factor: float) -> Setting:
    """The setting for `factor` times as many rows. Core distances stay affordable."""
    return replace(
        setting,
        min_cluster_size=round(setting.min_cluster_size * factor),
        min_samples=min(round(setting.min_samples * factor), _MOST_MIN_SAMPLES),
    )


def _verdict(tests: list[Calibration], labels: Ints, alpha: float) -> Verdict:
    if not tests:
        return "not_tested"
    p = tests[0].p
    supported = p is not None and p <= alpha and labels.max() > 0
    return "groups_supported" if supported else "not_supported"
