"""The stages' results as the flat numbers that flags, reports and checks read."""

import math

import numpy as np

from starfold.base.arrays import Floats, Ints
from starfold.base.config import Config
from starfold.evidence.consensus import PAIR_ROWS
from starfold.evidence.findings import Consensus, Refits
from starfold.record.findings import Calibration, Candidate, Metrics, Search


def _named(namespace: str, **values: float | None) -> Metrics:
    def plain(value: float | None) -> float | None:
        if value is None:
            return None
        return int(value) if isinstance(value, int | np.integer | np.bool_) else float(value)

    return {f"{namespace}.{name}": plain(value) for name, value in values.items()}


def _gap(candidate: Candidate) -> float | None:
    return None if candidate.copy_score is None else candidate.score - candidate.copy_score


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def score_metrics(chosen: Candidate, rows: int, sampled: bool) -> Metrics:
    return _named(
        "search",
        score=chosen.score,
        agreement=chosen.agreement,
        coverage=chosen.coverage,
        modularity=chosen.modularity,
        gap=_gap(chosen),
        rows=rows,
        sampled=sampled,
    )


def search_metrics(search: Search, chosen: Candidate, config: Config) -> Metrics:
    default = search.candidates[0]
    error = math.sqrt(sum(each.score_error * each.score_error for each in (chosen, default)))
    # Two scores with no spread at all still differ by a finite number of errors.
    lead = (chosen.score - default.score) / max(error, 1e-3)
    return _named(
        "search",
        trials=len(search.trials),
        failures=sum(trial.state == "failed" for trial in search.trials),
        stopped_early=len(search.trials) < config.n_trials,
        budget_exhausted=len(search.trials) >= config.n_trials,
        chosen_trial=chosen.trial,
        default_score=default.score,
        default_gap=_gap(default),
        lead_over_default=lead,
    )


def refit_metrics(
    refits: Refits, labels: Ints, weights: Ints, failures: int, perturbed: bool
) -> Metrics:
    count, counts = labels.max() + 1, np.maximum(refits.labels.max(axis=1) + 1, 0)
    low, high = np.percentile(counts, (5, 95))
    recurrence = [each.mean() for each in map(_known, refits.jaccard.T) if len(each)]
    own_support = _known(refits.own_support)
    return _named(
        "groups",
        count=count,
        noise_share=weights[labels < 0].sum() / weights.sum(),
        count_low=math.floor(low),
        count_high=math.ceil(high),
    ) | _named(
        "refits",
        count=len(counts),
        failures=failures,
        perturbed=perturbed,
        unresolved_mass=refits.unresolved.mean(),
        own_support=own_support.mean() if len(own_support) else None,
        recurrence_min=min(recurrence, default=None),
        recurrence_mean=float(np.mean(recurrence)) if recurrence else None,
        same_count_share=(counts == count).mean(),
    )


def consensus_metrics(consensus: Consensus) -> Metrics:
    return _named(
        "consensus",
        within=consensus.within_association,
        between=consensus.between_association,
        contrast=consensus.contrast,
        agreement=consensus.agreement,
        groups=consensus.labels.max() + 1,
        rows=consensus.n_rows,
        subsampled=consensus.subsampled,
        pair_rows=min(len(consensus.labels), PAIR_ROWS),
    )


def calibration_metrics(
    tests: list[Calibration], alpha: float, rows: int, sampled: bool
) -> Metrics:
    metrics = _named(
        "calibration",
        enabled=bool(tests),
        alpha=alpha,
        rows=rows if tests else None,
        sampled=sampled and bool(tests),
        p=tests[0].p if tests else None,
        statistic=tests[0].statistic if tests else None,
    )
    for test in tests:
        metrics |= _named(
            f"calibration.{test.family}",
            p=test.p,
            statistic=test.statistic,
            copies=len(test.copy_statistics),
            exceedances=test.exceedances,
        )
    return metrics
