"""Stage 2: the best trials are scored again on fresh subsets and copies."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from starfold.base.arrays import Floats, Ints, Outcome
from starfold.base.workers import Dispatcher
from starfold.methods.search.merit import N_FINALISTS, final_merits, merits
from starfold.methods.search.space import DEFAULT, Sweep
from starfold.methods.search.trials import ScoredSweep
from starfold.record.findings import Candidate
from starfold.samples.sample import Copy, Workspace
from starfold.samples.score import ScoreTerms, combine

STAGE = "re-score"
N_BEST = {"typical": N_FINALISTS, "gap": 3}
FINALIST_SHARE = 0.9  # of the best merit


class Finalist(NamedTuple):
    candidate: Candidate
    partitions: Ints  # of the sample, one from each fresh subset


@dataclass(frozen=True)
class _Fresh:
    """A probe's fresh results, with one entry for each cut."""

    number: int
    probe: Sweep
    parts: ScoreTerms
    errors: Floats
    copy_scores: Floats | None
    partitions: Ints

    def at(self, cut: int) -> Finalist:
        candidate = Candidate(
            trial=self.number,
            setting=self.probe.setting(cut),
            score=float(self.parts.score[cut]),
            score_error=float(self.errors[cut]),
            agreement=float(self.parts.agreement[cut]),
            coverage=float(self.parts.coverage[cut]),
            modularity=float(self.parts.modularity[cut]),
            copy_score=None if self.copy_scores is None else float(self.copy_scores[cut]),
            chosen=False,
        )
        return Finalist(candidate, self.partitions[cut].astype(np.int32))


class _Task(NamedTuple):
    copy: Copy | None
    probe: Sweep
    n_neighbors: int  # the most that any probe needs, so that all share their graphs


def shortlist(
    workspace: Workspace, dispatcher: Dispatcher, trials: list[ScoredSweep]
) -> tuple[list[Candidate], list[Finalist]]:
    """The candidates in trial order, trial 0 first, and those that go on to the full fit."""
    # Trial 0 takes no notice of a target size, so it cannot stand for one.
    eligible = trials if workspace.config.target_group_size is None else trials[1:]
    sound = [each for each in eligible if each.state != "failed"]
    rule = _by_merit if workspace.config.choice == "typical" and sound else _by_gap
    rescored, finalists = rule(workspace, dispatcher, sound)
    return [each.candidate for each in rescored], finalists


def _by_gap(
    workspace: Workspace, dispatcher: Dispatcher, trials: list[ScoredSweep]
) -> tuple[list[Finalist], list[Finalist]]:
    complete = [each for each in trials if each.state == "complete"]
    leaders = sorted(complete, key=lambda each: -each.gap)[: N_BEST["gap"]]
    probes = {each.number: Sweep.of(each.trial.setting) for each in leaders}
    rescored = [each.at(0) for each in _rescore(workspace, dispatcher, probes).values()]
    gaps = [each.candidate.score - (each.candidate.copy_score or 0) for each in rescored]
    return rescored, [rescored[int(np.argmax(gaps))]]


def _by_merit(
    workspace: Workspace, dispatcher: Dispatcher, trials: list[ScoredSweep]
) -> tuple[list[Finalist], list[Finalist]]:
    best = np.array([row.max() for row in merits([each.parts for each in trials])])
    leaders = [trials[at] for at in np.argsort(-best, kind="stable")[:N_FINALISTS]]
    fresh = _rescore(workspace, dispatcher, {each.number: each.probe for each in leaders})
    values = final_merits(
        [ScoreTerms(*np.mean([each.parts, fresh[each.number].parts], axis=0)) for each in leaders],
        [fresh[each.number].partitions[:, 0] for each in leaders],
        workspace.scaled(workspace.sample),
    )
    rows = {each.number: row for each, row in zip(leaders, values, strict=True)}
    rescored = {
        number: each.at(int(np.argmax(rows.get(number, 0)))) for number, each in fresh.items()
    }
    needed = FINALIST_SHARE * max(row.max() for row in values)
    return [*rescored.values()], [rescored[n] for n, row in rows.items() if row.max() >= needed]


def _rescore(
    workspace: Workspace, dispatcher: Dispatcher, probes: dict[int, Sweep]
) -> dict[int, _Fresh]:
    """The probes by trial number, and always trial 0, in that order."""
    probes = dict(sorted({0: Sweep.of(DEFAULT), **probes}.items()))
    family, n_copies = workspace.config.search_family, workspace.config.n_null_rescore
    copies = [Copy(family, f"{STAGE} {index}") for index in range(n_copies)] if family else []
    depth = max(probe.shape.n_neighbors for probe in probes.values())
    tasks = [_Task(copy, probe, depth) for probe in probes.values() for copy in (None, *copies)]
    outcomes = iter(dispatcher.map(STAGE, _score, tasks, workspace))
    fresh = {}
    for number, probe in probes.items():
        table = next(outcomes)
        on_copies = [ScoreTerms(*next(outcomes)["parts"]).score for _ in copies]
        copy_scores = np.mean(on_copies, axis=0) if copies else None
        parts = ScoreTerms(*table["parts"])
        fresh[number] = _Fresh(number, probe, parts, table["errors"], copy_scores, table["labels"])
    return fresh


def _score(workspace: Workspace, task: _Task) -> Outcome:
    subsets = workspace.kept_subsets(task.copy, STAGE, task.n_neighbors)
    fits = list(workspace.fits(subsets, task.probe, STAGE))
    outcome = {"parts": np.array(combine(fits))}
    if task.copy is None:
        by_pair = [combine(pair).score for pair in combinations(fits, 2)]
        outcome["errors"] = np.std(by_pair, axis=0, ddof=1) / np.sqrt(len(by_pair))
        labels = np.stack([fit.labels for fit in fits], axis=1)
        outcome["labels"] = labels.astype(np.min_scalar_type(-labels.shape[-1]))
    return outcome
