"""Would a table without groups score as well?"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from starfold.base.arrays import Floats, Ints, Outcome
from starfold.base.config import CopyFamily
from starfold.base.errors import InputError
from starfold.base.workers import Dispatcher
from starfold.methods.contract import Clustering, Fitter, Replay
from starfold.methods.scoring import subset_fits
from starfold.points.nulls import Copy, null_sample
from starfold.points.sample import Sample
from starfold.points.score import combine
from starfold.points.subsets import scored_subsets
from starfold.record.findings import Calibration

STAGE = "calibration"
_STOP_AT = 3
_BATCH = 4
LEAST_ROWS = 1000
# Slices of a copy score nearly as well as a few real groups, so telling them apart takes more.
_FEW_GROUPS, _CLOSE_CALL_ROWS = 3, 2000
_GROUP_ROWS = 12  # that the panel needs to see a group


def calibrate(
    sample: Sample, dispatcher: Dispatcher, clustering: Clustering, separated: Ints
) -> list[Calibration]:
    """`separated` labels the groups that borders hold apart."""
    families, rows = list(dict.fromkeys(sample.config.null_families)), len(sample.search_rows)
    if replay := clustering.replay:
        rows = sample.config.trial_rows(rows)
        tests = [_replay_test(sample, dispatcher, family, replay) for family in families]
    elif clustering.panel:
        rows, group_rows = _rows_to_show(separated, rows)
        tests = _panel_tests(sample, dispatcher, families, clustering.panel(rows, group_rows), rows)
    elif clustering.fitter:  # its own sizes were meant for the whole table: it gets the most rows
        tests = _panel_tests(sample, dispatcher, families, clustering.fitter, rows)
    return [replace(test, rows=rows) for test in tests]


def _rows_to_show(groups: Ints, most: int) -> tuple[int, int]:
    """Enough for half of the groups to be seen; and the rows that the median group then has."""
    sizes = np.sort(np.bincount(groups[groups >= 0]))
    if len(sizes) <= _FEW_GROUPS:  # the panel then looks at the table as one group
        rows = min(_CLOSE_CALL_ROWS, most)
        return rows, rows
    median = max(int(sizes[(len(sizes) - 1) // 2]), 1)
    rows = min(max(LEAST_ROWS, _GROUP_ROWS * len(groups) // median), most)
    return rows, rows * median // len(groups)


def _copies(sample: Sample, family: CopyFamily) -> list[Copy]:
    return [Copy(family, f"{STAGE} {index}") for index in range(sample.config.n_null_max)]


def _panel_tests(
    sample: Sample,
    dispatcher: Dispatcher,
    families: list[CopyFamily],
    fitter: Fitter,
    rows: int,
) -> list[Calibration]:
    count = sample.config.n_null_max
    copies = [copy for family in families for copy in _copies(sample, family)]
    tasks = [(copy, fitter, rows) for copy in (None, *copies)]
    table, *outcomes = dispatcher.map(STAGE, _score_panel, tasks, sample)
    tests = []
    for at, family in enumerate(families):
        rivals = [each["scores"] for each in (table, *outcomes[at * count : (at + 1) * count])]
        statistic, *of_copies = largest_leads(np.array(rivals)).tolist()
        tests.append(summarise(family, "panel", statistic, of_copies, count))
    return tests


def largest_leads(scores: Floats) -> Floats:
    """From tables x cuts: each table's largest lead, at any cut, over the mean of the others."""
    return np.asarray((scores - (scores.sum(axis=0) - scores) / (len(scores) - 1)).max(axis=1))


def _score_panel(sample: Sample, task: tuple[Copy | None, Fitter, int]) -> Outcome:
    copy, fitter, rows = task
    source = null_sample(sample.first(rows), copy)
    subsets = scored_subsets(source, STAGE, fitter.n_neighbors)
    fits = list(subset_fits(fitter, source, subsets, STAGE))
    if copy is not None and any(fit.failed for fit in fits):
        raise InputError(
            f"a fit failed on a {copy.family} copy of the table, and its score of 0 would favour "
            "the table; make the clusterer accept such values, or turn calibration off"
        )
    terms = combine(fits)
    # Unweighted, slices of a copy would outscore a clean split into a large and a small group.
    return {"scores": terms.score * np.square(terms.reproducibility)}


def _replay_test(
    sample: Sample, dispatcher: Dispatcher, family: CopyFamily, replay: Replay
) -> Calibration:
    """The published test: the largest search gap on the table, and on one copy after another."""
    statistic, repeat = replay
    copies = [(copy, repeat) for copy in _copies(sample, family)]
    of_copies: list[float] = []
    for start in range(0, len(copies), _BATCH):
        for outcome in dispatcher.map(STAGE, _replay, copies[start : start + _BATCH], sample):
            if sum(value >= statistic for value in of_copies) < _STOP_AT:
                of_copies.append(float(outcome["statistic"]))
        if sum(value >= statistic for value in of_copies) >= _STOP_AT:
            break
    return summarise(family, sample.config.null_procedure, statistic, of_copies, len(copies))


def _replay(sample: Sample, task: tuple[Copy, Callable[[Sample], float]]) -> Outcome:
    copy, repeat = task
    return {"statistic": np.array(repeat(null_sample(sample, copy).named(*copy)))}


def summarise(
    family: str, procedure: str, statistic: float, of_copies: list[float], most_copies: int
) -> Calibration:
    from scipy.special import betaincinv

    tried, reached = len(of_copies), sum(value >= statistic for value in of_copies)
    low = betaincinv(reached, tried - reached + 1, 0.025) if reached else 0
    high = betaincinv(reached + 1, tried - reached, 0.975) if reached < tried else 1
    return Calibration(
        family=family,
        procedure=procedure,
        statistic=statistic,
        copy_statistics=of_copies,
        exceedances=reached,
        p=(reached + 1) / (tried + 1),
        interval=(round(float(low), 6), round(float(high), 6)),
        stopped_early=tried < most_copies,
        at_floor=reached == 0,
    )
