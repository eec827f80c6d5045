"""Stage 2: the best trials are scored again on fresh subsets and copies."""

from dataclasses import dataclass
from itertools import combinations, compress
from typing import NamedTuple

import numpy as np

from starfold.arrays import Floats, Ints
from starfold.method.score import Parts, combine
from starfold.method.search import ScoredProbe
from starfold.method.space import DEFAULT, Probe
from starfold.method.valleys import splits_at_a_valley
from starfold.method.workspace import Copy, Workspace
from starfold.parallel import Dispatcher, Outcome
from starfold.record.findings import Candidate

STAGE = "re-score"
N_BEST = {"typical": 8, "gap": 3}
CONTENDER_SHARE = 0.5  # of the best score
FAIR_SHARE = 0.8  # of the contenders' best reproducibility
FINALIST_SHARE = 0.9  # of the best merit
FLAWLESS = 0.99  # reproducibility


class Finalist(NamedTuple):
    candidate: Candidate
    partitions: Ints  # of the sample, one from each fresh subset


@dataclass(frozen=True)
class _Fresh:
    """A probe's fresh results, with one entry for each cut."""

    number: int
    probe: Probe
    parts: Parts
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
    probe: Probe
    n_neighbors: int  # the most that any probe needs, so that all share their graphs


def shortlist(
    workspace: Workspace, dispatcher: Dispatcher, trials: list[ScoredProbe]
) -> tuple[list[Candidate], list[Finalist]]:
    """The candidates in trial order, trial 0 first, and those that go on to the full fit."""
    # Trial 0 takes no notice of a target size, so it cannot stand for one.
    eligible = trials if workspace.config.target_group_size is None else trials[1:]
    sound = [each for each in eligible if each.state != "failed"]
    typical = workspace.config.choice == "typical" and sound
    if typical:
        best = np.array([merit.max() for merit in merits([each.parts for each in sound])])
        leaders = [sound[at] for at in np.argsort(-best, kind="stable")[: N_BEST["typical"]]]
        probes = {each.number: each.probe for each in leaders}
    else:
        complete = [each for each in sound if each.state == "complete"]
        leaders = sorted(complete, key=lambda each: -each.gap)[: N_BEST["gap"]]
        probes = {each.number: Probe.of(each.trial.setting) for each in leaders}
    fresh = _rescore(workspace, dispatcher, dict(sorted({0: Probe.of(DEFAULT), **probes}.items())))
    rescored = {number: each.at(0) for number, each in fresh.items()}
    if typical:
        contenders = [fresh[each.number] for each in leaders]
        values = _final_merits(workspace, leaders, contenders)
        finalists = [
            each.at(int(row.argmax())) for each, row in zip(contenders, values, strict=True)
        ]
        rescored |= dict(zip(probes, finalists, strict=True))
        best = np.array([row.max() for row in values])
        finalists = list(compress(finalists, best >= FINALIST_SHARE * best.max()))
    else:
        finalists = [max(rescored.values(), key=_fresh_gap)]
    return [each.candidate for each in rescored.values()], finalists


def _fresh_gap(finalist: Finalist) -> float:
    return finalist.candidate.score - (finalist.candidate.copy_score or 0)


def merits(layouts: list[Parts]) -> list[Floats]:
    """For each layout, the merit of each cut.

    Modularity rewards carving a group into equal pieces, but such pieces mostly reproduce badly.
    So a cut's score is halved unless it reproduces nearly as well as the best contenders do.
    """
    pairs = [(each.score, each.reproducibility) for each in layouts]
    contending = CONTENDER_SHARE * max(score.max() for score, _ in pairs)
    attained = sorted((repeats * (score >= contending)).max() for score, repeats in pairs)
    needed = FAIR_SHARE * np.mean(attained[-N_BEST["typical"] :])
    return [score / (1 + (repeats < needed)) for score, repeats in pairs]


def _final_merits(
    workspace: Workspace, searched: list[ScoredProbe], fresh: list[_Fresh]
) -> list[Floats]:
    """Merits over both scorings. If the best cuts add no real split to some flawless ones, only
    the coarsest such keep theirs."""
    both = [
        Parts(*np.mean([first.parts, second.parts], axis=0))
        for first, second in zip(searched, fresh, strict=True)
    ]
    values = merits(both)
    contending = CONTENDER_SHARE * max(row.max() for row in values)
    flawless = [
        row * (parts.reproducibility >= FLAWLESS) * (row >= contending)
        for row, parts in zip(values, both, strict=True)
    ]
    counts = [each.partitions[:, 0].max(axis=1) + 1 for each in fresh]
    finest = [each.partitions[row.argmax(), 0] for each, row in zip(fresh, values, strict=True)]
    points = workspace.scaled(workspace.sample)
    for count in np.unique(np.concatenate(counts)[np.concatenate(flawless) > 0]):
        level = [row * (groups == count) for row, groups in zip(flawless, counts, strict=True)]
        best = int(np.argmax([row.max() for row in level]))
        coarse = fresh[best].partitions[level[best].argmax(), 0]
        if np.mean([splits_at_a_valley(points, coarse, fine) for fine in finest]) < 0.5:
            return level
    return values


def _rescore(
    workspace: Workspace, dispatcher: Dispatcher, probes: dict[int, Probe]
) -> dict[int, _Fresh]:
    family, n_copies = workspace.config.search_family, workspace.config.n_null_rescore
    copies = [Copy(family, f"{STAGE} {index}") for index in range(n_copies)] if family else []
    depth = max(probe.shape.n_neighbors for probe in probes.values())
    tasks = [_Task(copy, probe, depth) for probe in probes.values() for copy in (None, *copies)]
    outcomes = iter(dispatcher.map(STAGE, _score, tasks, workspace))
    fresh = {}
    for number, probe in probes.items():
        table = next(outcomes)
        on_copies = [Parts(*next(outcomes)["parts"]).score for _ in copies]
        copy_scores = np.mean(on_copies, axis=0) if copies else None
        parts = Parts(*table["parts"])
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
