"""Stage 2: candidates are scored again on fresh subsets and copies, and one is chosen."""

from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from starfold.arrays import Ints
from starfold.method.partition import most_typical
from starfold.method.score import Parts, combine
from starfold.method.search import ScoredProbe
from starfold.method.space import Probe
from starfold.method.workspace import Copy, Workspace
from starfold.parallel import Dispatcher, Outcome
from starfold.record.findings import Candidate, Setting

STAGE = "re-score"
N_BEST = {"typical": 8, "gap": 3}
FAIR_SHARE = 2 / 3


class _Task(NamedTuple):
    copy: Copy | None
    probe: Probe
    n_neighbors: int  # the most that any candidate needs, so that all share their graphs


def choose(
    workspace: Workspace, dispatcher: Dispatcher, trials: list[ScoredProbe]
) -> list[Candidate]:
    """The candidates in trial order, trial 0 always among them, with one marked as chosen."""
    rule = workspace.config.choice
    complete = [each for each in trials if each.state == "complete"] or trials[:1]
    best = _best_reproducible(complete) if rule == "typical" else _best_gaps(complete)
    settings = dict(sorted({0: trials[0].trial.setting, **best}.items()))
    candidates, partitions = rescore(workspace, dispatcher, settings)
    if rule == "typical":
        numbers = list(best)
        chosen = numbers[most_typical([partitions[number] for number in numbers])]
    else:
        chosen = max(candidates, key=lambda each: each.score - (each.copy_score or 0)).trial
    return [replace(each, chosen=each.trial == chosen) for each in candidates]


def _best_gaps(trials: list[ScoredProbe]) -> dict[int, Setting]:
    best = sorted(trials, key=lambda each: -each.gap)[: N_BEST["gap"]]
    return {each.number: each.trial.setting for each in best}


def _best_reproducible(trials: list[ScoredProbe]) -> dict[int, Setting]:
    """The trials with the best scores, each at its best cut among those that reproduce well.

    Modularity rewards cutting one large group into equal pieces. Such pieces reproduce badly,
    so a cut must first come near the best reproducibility that the table allows.
    """
    count = N_BEST["typical"]
    attainable = np.mean(sorted(each.parts.reproducibility.max() for each in trials)[-count:])
    merits = [
        (each, each.scores - (each.parts.reproducibility < FAIR_SHARE * attainable))
        for each in trials
    ]
    merits.sort(key=lambda pair: -pair[1].max())
    return {each.number: each.probe.setting(int(merit.argmax())) for each, merit in merits[:count]}


def rescore(
    workspace: Workspace, dispatcher: Dispatcher, settings: dict[int, Setting]
) -> tuple[list[Candidate], dict[int, Ints]]:
    """Each setting's fresh scores, and its partition of the table on each fresh subset."""
    family, n_copies = workspace.config.search_family, workspace.config.n_null_rescore
    copies = [Copy(family, f"{STAGE} {index}") for index in range(n_copies)] if family else []
    depth = max(setting.n_neighbors for setting in settings.values())
    tasks = [
        _Task(copy, Probe.of(setting), depth)
        for setting in settings.values()
        for copy in (None, *copies)
    ]
    outcomes = iter(dispatcher.map(STAGE, _score, tasks, workspace))
    candidates, partitions = [], {}
    for number, setting in settings.items():
        table = next(outcomes)
        parts = Parts(*table["parts"])
        copy_scores = [Parts(*next(outcomes)["parts"]).score[0] for _ in copies]
        partitions[number] = table["labels"]
        candidates.append(
            Candidate(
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
        )
    return candidates, partitions


def _score(workspace: Workspace, task: _Task) -> Outcome:
    subsets = workspace.kept_subsets(task.copy, STAGE, task.n_neighbors)
    fits = list(workspace.fits(subsets, task.probe, STAGE))
    outcome = {"parts": np.array(combine(fits))}
    if task.copy is None:
        by_pair = [combine(pair).score[0] for pair in combinations(fits, 2)]
        outcome["error"] = np.array(np.std(by_pair, ddof=1) / np.sqrt(len(by_pair)))
        outcome["labels"] = np.concatenate([fit.labels for fit in fits])
    return outcome
