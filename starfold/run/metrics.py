"""The stages' results as the flat numbers that flags, reports and checks read."""

import math
from collections import Counter
from typing import get_args

import numpy as np

from starfold.base.arrays import Floats, Ints
from starfold.base.config import Config
from starfold.record.findings import Calibration, Metrics, named
from starfold.record.levels import BorderStatus
from starfold.run.evidence import Evidence
from starfold.run.rows import repeats
from starfold.stability.consensus import PAIR_ROWS, Consensus
from starfold.tables.table import FILTERED, NONFINITE, Table


def evidence_metrics(table: Table, evidence: Evidence, config: Config) -> Metrics:
    weights = repeats(table)
    return {
        **named(
            "table",
            rows=weights.sum(),
            columns=len(table.features),
            distinct_rows=len(weights),
            repeated_rows=weights.sum() - len(weights),
            rows_nonfinite=table.summary.left_out.get(NONFINITE, 0),
            rows_filtered=table.summary.left_out.get(FILTERED, 0),
        ),
        **_level_metrics(evidence, weights),
        **(_refit_metrics(evidence) if evidence.consensus else {}),
        **evidence.method_metrics,
        **named("neighbours", approximate=evidence.approximate),
        **(consensus_metrics(evidence.consensus) if evidence.consensus else {}),
        **_calibration_metrics(evidence.calibration, config.alpha, len(weights)),
    }


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _level_metrics(evidence: Evidence, weights: Ints) -> Metrics:
    levels, labels = evidence.levels, evidence.labels
    counts = levels.labels.max(axis=1) + 1
    groups = Counter(each.status for each in levels.tree if each.level == levels.default)
    borders = Counter(each.status for each in levels.borders if each.level == levels.default)
    return {
        **named(
            "groups",
            count=labels.max() + 1,
            noise_share=weights[labels < 0].sum() / weights.sum(),
            distinct=groups["distinct"],
            slices=groups["slice"],
            misplaced_rows=weights[levels.misplaced >= 0].sum(),
        ),
        **named("levels", count=len(counts), coarsest=counts[0], finest=counts[-1]),
        **named(
            "borders",
            p=min((each.p for each in levels.borders), default=None),
            tests=levels.n_tests,
            **{status: borders[status] for status in get_args(BorderStatus)},
        ),
    }


def _refit_metrics(evidence: Evidence) -> Metrics:
    refits, labels = evidence.refits, evidence.labels
    count, counts = labels.max() + 1, np.maximum(refits.labels.max(axis=1) + 1, 0)
    low, high = np.percentile(counts, (5, 95))
    recurrence = [each.mean() for each in map(_known, refits.jaccard.T) if len(each)]
    own_support = _known(refits.own_support)
    return named(
        "groups",
        count_low=math.floor(low),
        count_high=math.ceil(high),
    ) | named(
        "refits",
        count=len(counts),
        failures=evidence.refit_failures,
        perturbed=evidence.perturbed,
        unresolved_mass=refits.unresolved.mean(),
        own_support=own_support.mean() if len(own_support) else None,
        recurrence_min=min(recurrence, default=None),
        recurrence_mean=float(np.mean(recurrence)) if recurrence else None,
        same_count_share=(counts == count).mean(),
    )


def consensus_metrics(consensus: Consensus) -> Metrics:
    return named(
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


def _calibration_metrics(tests: list[Calibration], alpha: float, table_rows: int) -> Metrics:
    rows = max((test.rows or 0 for test in tests), default=None)
    metrics = named(
        "calibration",
        enabled=bool(tests),
        alpha=alpha,
        rows=rows,
        sampled=rows is not None and rows < table_rows,
        p=tests[0].p if tests else None,
        statistic=tests[0].statistic if tests else None,
    )
    for test in tests:
        metrics |= named(
            f"calibration.{test.family}",
            p=test.p,
            statistic=test.statistic,
            copies=len(test.copy_statistics),
            exceedances=test.exceedances,
        )
    return metrics
