"""Stage 2: candidates are scored again on fresh subsets and copies, and one is chosen."""

from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from starfold.method.score import Parts, combine
from starfold.method.search import ScoredProbe
from starfold.method.space import Probe
from starfold.method.workspace import Copy, Workspace
from starfold.parallel import Dispatcher, Outcome
from starfold.record.findings import Candidate, Setting

STAGE = "re-score"
N_BEST = 3
_FAIR_SHARE = 0.5


class _Task(NamedTuple):
    copy: Copy | None
    probes: list[Probe]


def choose(
    workspace: Workspace, dispatcher: Dispatcher, trials: list[ScoredProbe]
) -> list[Candidate]:
    """The candidates in trial order, one of them marked as chosen."""
    complete = [each for each in trials if each.state == "complete"]
    swept = [each for each in complete if each.number > 0]
    if workspace.config.choice == "pooled" and swept:
        cut = pooled_cut(swept)
        best = sorted(swept, key=lambda each: -each.scores[cut])[:N_BEST]
        settings = {each.number: each.probe.setting(cut) for each in best}
    else:
        best = sorted(complete, key=lambda each: -each.gap)[:N_BEST]
        settings = {each.number: each.trial.setting for each in best}
    candidates = rescore(workspace, dispatcher, {0: trials[0].trial.setting, **settings})
    if workspace.config.choice == "pooled" and swept:
        chosen = max(candidates[1:], key=lambda each: each.score)
    else:
        chosen = max(candidates, key=lambda each: each.score - (each.copy_score or 0))
    return [replace(each, chosen=each is chosen) for each in candidates]


def pooled_cut(trials: list[ScoredProbe]) -> int:
    scores = np.mean([each.scores for each in trials], axis=0)
    gaps = np.mean([each.gaps for each in trials], axis=0)
    fair = gaps >= min(_FAIR_SHARE * gaps.max(), gaps.max())
    return int(np.where(fair, scores, -1).argmax())


def rescore(
    workspace: Workspace, dispatcher: Dispatcher, settings: dict[int, Setting]
) -> list[Candidate]:
    settings = dict(sorted(settings.items()))
    probes = [Probe.of(setting) for setting in settings.values()]
    family, n_copies = workspace.config.search_family, workspace.config.n_null_rescore
    copies = [Copy(family, f"{STAGE} {index}") for index in range(n_copies)] if family else []
    table, *on_copies = dispatcher.map(
        STAGE, _score, [_Task(copy, probes) for copy in (None, *copies)], workspace
    )
    parts = Parts(*table["parts"])
    copy_scores = [Parts(*outcome["parts"]).score for outcome in on_copies]
    return [
        Candidate(
            trial=number,
            setting=setting,
            score=float(parts.score[at]),
            score_error=float(table["error"][at]),
            agreement=float(parts.agreement[at]),
            coverage=float(parts.coverage[at]),
            modularity=float(parts.modularity[at]),
            copy_score=float(np.mean([each[at] for each in copy_scores])) if copies else None,
            chosen=False,
        )
        for at, (number, setting) in enumerate(settings.items())
    ]


def _score(workspace: Workspace, task: _Task) -> Outcome:
    subsets = workspace.subsets(task.copy, STAGE, max(each.n_neighbors for each in task.probes))
    parts, errors = [], []
    for probe in task.probes:
        fits = list(workspace.fits(subsets, probe, STAGE))
        by_pair = [combine(pair).score[0] for pair in combinations(fits, 2)]
        parts.append(combine(fits))
        errors.append(np.std(by_pair, ddof=1) / np.sqrt(len(by_pair)))
    return {"parts": np.concatenate(parts, axis=1), "error": np.array(errors)}
