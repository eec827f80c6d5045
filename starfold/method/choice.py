"""Stage 2: the best trials are scored again on fresh subsets and copies."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from starfold.arrays import Ints
from starfold.method.score import Parts, combine
from starfold.method.search import ScoredProbe
from starfold.method.space import DEFAULT, Probe
from starfold.method.workspace import Copy, Workspace
from starfold.parallel import Dispatcher, Outcome
from starfold.record.findings import Candidate, Setting

STAGE = "re-score"
N_BEST = {"typical": 8, "gap": 3}
CONTENDER_SHARE = 0.5  # of the best score
FAIR_SHARE = 0.8  # of the contenders' best reproducibility


class _Task(NamedTuple):
    copy: Copy | None
    probe: Probe
    n_neighbors: int  # the most that any candidate needs, so that all share their graphs


class Finalist(NamedTuple):
    candidate: Candidate
    partitions: Ints  # of the sample, one from each fresh subset


def shortlist(
    workspace: Workspace, dispatcher: Dispatcher, trials: list[ScoredProbe]
) -> tuple[list[Candidate], list[Finalist]]:
    """The candidates in trial order, trial 0 first, and those that go on to the full fit."""
    if not trials:  # a user's clusterer has no setting to choose
        finalists = _rescore(workspace, dispatcher, {0: DEFAULT})
        return [finalists[0].candidate], finalists
    rule = workspace.config.choice
    # Trial 0 takes no notice of a target size, so it cannot stand for one.
    eligible = trials if workspace.config.target_group_size is None else trials[1:]
    sound = [each for each in eligible if each.state != "failed"] or trials[:1]
    best = _best_reproducible(sound) if rule == "typical" else _best_gaps(sound)
    settings = dict(sorted({0: trials[0].trial.setting, **best}.items()))
    rescored = _rescore(workspace, dispatcher, settings)
    if rule == "typical":
        finalists = [each for each in rescored if each.candidate.trial in best]
    else:
        finalists = [max(rescored, key=lambda each: _fresh_gap(each.candidate))]
    return [each.candidate for each in rescored], finalists


def _fresh_gap(candidate: Candidate) -> float:
    return candidate.score - (candidate.copy_score or 0)


def _best_gaps(trials: list[ScoredProbe]) -> dict[int, Setting]:
    complete = [each for each in trials if each.state != "pruned"]
    best = sorted(complete, key=lambda each: -each.gap)[: N_BEST["gap"]]
    return {each.number: each.trial.setting for each in best}


def _best_reproducible(trials: list[ScoredProbe]) -> dict[int, Setting]:
    """The trials with the best scores, each at its best cut among those that reproduce well.

    Modularity rewards cutting one large group into equal pieces. Such pieces reproduce badly,
    so a cut's score is halved unless it reproduces nearly as well as the best contenders do.
    """
    count, top_score = N_BEST["typical"], max(each.scores.max() for each in trials)
    best_of_each = [
        (each.parts.reproducibility * (each.scores >= CONTENDER_SHARE * top_score)).max()
        for each in trials
    ]
    needed = FAIR_SHARE * np.mean(sorted(best_of_each)[-count:])
    merits = [(each, each.scores / (1 + (each.parts.reproducibility < needed))) for each in trials]
    merits.sort(key=lambda pair: -pair[1].max())
    return {each.number: each.probe.setting(int(merit.argmax())) for each, merit in merits[:count]}


def _rescore(
    workspace: Workspace, dispatcher: Dispatcher, settings: dict[int, Setting]
) -> list[Finalist]:
    family, n_copies = workspace.config.search_family, workspace.config.n_null_rescore
    copies = [Copy(family, f"{STAGE} {index}") for index in range(n_copies)] if family else []
    depth = max(setting.n_neighbors for setting in settings.values())
    tasks = [
        _Task(copy, Probe.of(setting), depth)
        for setting in settings.values()
        for copy in (None, *copies)
    ]
    outcomes = iter(dispatcher.map(STAGE, _score, tasks, workspace))
    rescored = []
    for number, setting in settings.items():
        table = next(outcomes)
        parts = Parts(*table["parts"])
        copy_scores = [Parts(*next(outcomes)["parts"]).score[0] for _ in copies]
        candidate = Candidate(
            trial=number,
            setting=setting,
            score=float(parts.score[0]),
            score_error=float(table["error"]),
            agreement=float(parts.agreement[0]),
            coverage=float(parts.coverage[0]),
            modularity=float(parts.modularity[0]),
            copy_score=float(np.mean(copy_scores)) if copies else None,
            chosen=False,
        )
        rescored.append(Finalist(candidate, table["labels"]))
    return rescored


def _score(workspace: Workspace, task: _Task) -> Outcome:
    subsets = workspace.kept_subsets(task.copy, STAGE, task.n_neighbors)
    fits = list(workspace.fits(subsets, task.probe, STAGE))
    outcome = {"parts": np.array(combine(fits))}
    if task.copy is None:
        by_pair = [combine(pair).score[0] for pair in combinations(fits, 2)]
        outcome["error"] = np.array(np.std(by_pair, ddof=1) / np.sqrt(len(by_pair)))
        outcome["labels"] = np.concatenate([fit.labels for fit in fits])
    return outcome
