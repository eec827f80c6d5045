"""Stage 5: would a table without groups score as well?"""

from dataclasses import replace

import numpy as np

from starfold.base import seeds
from starfold.base.arrays import Floats, Outcome
from starfold.base.config import CopyFamily
from starfold.base.errors import InputError
from starfold.base.workers import Dispatcher
from starfold.engine.engines import UmapSettings
from starfold.methods.search import space
from starfold.methods.search.space import Sweep
from starfold.methods.search.trials import ScoredSweep, search
from starfold.record.findings import Calibration
from starfold.samples.sample import Copy, Workspace
from starfold.samples.score import combine

STAGE = "calibration"
# Weak repulsion pinches the neck between two groups, and a larger min_dist keeps a smooth cloud
# from tearing. Beside each layout stand its min_samples, and that as a share of a long table.
PANEL = (
    (UmapSettings(15, 0.1, 2, 0.25), 10, 0),
    (UmapSettings(30, 0.0, 2, 0.25), 20, 1 / 150),
    (UmapSettings(30, 0.25, 2, 0.25), 20, 0),
)
# A curved or cornered cloud can beat its copies with a poor partition, so the table needs a good
# one: a cut that reproduces well or, as many groups never all do, one with a high mean score.
LEAST_REPRODUCIBILITY = 0.85
LEAST_SCORE = 0.75
_STOP_AT = 3
_BATCH = 4


def calibrate(
    workspace: Workspace, dispatcher: Dispatcher, trials: list[ScoredSweep]
) -> list[Calibration]:
    config = workspace.config
    families = list(dict.fromkeys(config.null_families))
    # A user's clusterer has no search to replay.
    if config.null_procedure == "panel" or not trials:
        return _panel_tests(workspace, dispatcher, families)
    return [_replay_test(workspace, dispatcher, family, trials) for family in families]


def _copies(workspace: Workspace, family: CopyFamily) -> list[Copy]:
    return [Copy(family, f"{STAGE} {index}") for index in range(workspace.config.n_null_max)]


def _panel_tests(
    workspace: Workspace, dispatcher: Dispatcher, families: list[CopyFamily]
) -> list[Calibration]:
    count = workspace.config.n_null_max
    copies = [copy for family in families for copy in _copies(workspace, family)]
    # The first copy keeps a second worker busy while the table is scored.
    table, *outcomes = dispatcher.map(STAGE, _score_panel, [None, copies[0]], workspace)
    if not table["qualifies"]:
        return [summarise(family, "panel", 0.0, [], count) for family in families]
    outcomes += dispatcher.map(STAGE, _score_panel, copies[1:], workspace)
    tests = []
    for at, family in enumerate(families):
        rivals = [each["scores"] for each in (table, *outcomes[at * count : (at + 1) * count])]
        statistic, *of_copies = largest_leads(np.array(rivals)).tolist()
        tested = of_copies if statistic > 0 else []
        tests.append(summarise(family, "panel", statistic, tested, count))
    return tests


def largest_leads(scores: Floats) -> Floats:
    """From tables x cuts: each table's largest lead, at any cut, over the mean of the others."""
    return np.asarray((scores - (scores.sum(axis=0) - scores) / (len(scores) - 1)).max(axis=1))


def _score_panel(workspace: Workspace, copy: Copy | None) -> Outcome:
    if workspace.clusterer is None:
        rows = len(workspace.sample)
        probes = [
            Sweep.swept(shape, max(least, round(share * rows)), rows)
            for shape, least, share in PANEL
        ]
    else:
        probes = [Sweep.of(space.DEFAULT)]
    subsets = workspace.subsets(copy, STAGE, max(probe.shape.n_neighbors for probe in probes))
    fits = [list(workspace.fits(subsets, probe, STAGE)) for probe in probes]
    if copy is not None and any(fit.failed for each in fits for fit in each):
        raise InputError(
            f"a fit failed on a {copy.family} copy of the table, and its score of 0 would favour "
            "the table; make the clusterer accept such values, or turn calibration off"
        )
    parts = [combine(each) for each in fits]
    repeats = np.array([each.reproducibility for each in parts])
    scores = np.array([each.score for each in parts])
    qualifies = repeats.max() >= LEAST_REPRODUCIBILITY or scores.mean(axis=0).max() >= LEAST_SCORE
    # Unweighted, slices of a copy would outscore a clean split into a large and a small group.
    return {"scores": (scores * np.square(repeats)).mean(axis=0), "qualifies": np.array(qualifies)}


def _replayed_trials(workspace: Workspace) -> int:
    config = workspace.config
    whole = config.null_procedure == "full_search"
    return config.n_trials if whole else min(config.n_trials, space.N_DESIGN_TRIALS)


def _replay_test(
    workspace: Workspace, dispatcher: Dispatcher, family: CopyFamily, trials: list[ScoredSweep]
) -> Calibration:
    """The published test: the largest search gap on the table, and on one copy after another."""
    statistic = max(each.gap for each in trials[: _replayed_trials(workspace)])
    copies = _copies(workspace, family)
    of_copies: list[float] = []
    for start in range(0, len(copies) if statistic > 0 else 0, _BATCH):
        for outcome in dispatcher.map(STAGE, _replay, copies[start : start + _BATCH], workspace):
            if sum(value >= statistic for value in of_copies) < _STOP_AT:
                of_copies.append(float(outcome["statistic"]))
        if sum(value >= statistic for value in of_copies) >= _STOP_AT:
            break
    return summarise(family, workspace.config.null_procedure, statistic, of_copies, len(copies))


def _replay(workspace: Workspace, copy: Copy) -> Outcome:
    """Search a copy as if it were the table, against a copy of its own."""
    own = replace(workspace, values=workspace.rows_of(copy))
    own = replace(own, seed=seeds.derive(workspace.seed, *copy))
    trials = search(own, Dispatcher(n_jobs=1), _replayed_trials(workspace))
    return {"statistic": np.array(max(each.gap for each in trials))}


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
        p=(reached + 1) / (tried + 1) if tried else None,
        interval=(round(float(low), 6), round(float(high), 6)) if tried else None,
        stopped_early=0 < tried < most_copies,
        at_floor=tried > 0 and reached == 0,
    )
