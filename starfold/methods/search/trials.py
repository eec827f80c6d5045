"""Optuna looks for the layout with the largest gap."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from starfold.base import seeds
from starfold.base.arrays import Floats, Outcome
from starfold.base.workers import Dispatcher
from starfold.methods.scoring import subset_fits
from starfold.methods.search import space
from starfold.methods.search.space import Sweep
from starfold.points.nulls import Copy, cached_null_sample
from starfold.points.sample import Sample
from starfold.points.score import ScoreTerms, combine
from starfold.points.subsets import N_SUBSETS, scored_subsets
from starfold.record.findings import Trial, TrialState

STAGE = "search"
_BATCH = 8  # fixed, so that the number of workers cannot change what is proposed
_PATIENCE = 16
_LEAST_GAIN = 0.01


@dataclass(frozen=True)
class ScoredSweep:
    """A trial with its scores at every cut."""

    number: int
    sweep: Sweep
    state: TrialState
    terms: ScoreTerms
    copy_scores: Floats | None
    early_gap: float  # after two subsets

    @property
    def gaps(self) -> Floats:
        scores = self.terms.score
        return scores if self.copy_scores is None else scores - self.copy_scores

    @property
    def gap(self) -> float:
        return float(self.gaps.max())

    @property
    def trial(self) -> Trial:
        cut = int(self.gaps.argmax())
        copy_score = None if self.copy_scores is None else float(self.copy_scores[cut])
        setting = self.sweep.setting(cut)
        return Trial(self.number, setting, self.state, float(self.terms.score[cut]), copy_score)


class _Task(NamedTuple):
    number: int
    sweep: Sweep
    prune_below: float


def search(sample: Sample, dispatcher: Dispatcher, n_trials: int) -> list[ScoredSweep]:
    import optuna

    rows, seed = sample.config.trial_rows(len(sample)), sample.seed
    # Whole-number axes would tie, and Optuna orders ties differently on different CPUs.
    axes: dict[str, optuna.distributions.BaseDistribution] = {
        name: optuna.distributions.FloatDistribution(0, 0.9999) for name in space.AXES
    }
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(
        n_startup_trials=0, multivariate=True, constant_liar=True, seed=seeds.derive(seed, "tpe")
    )
    study = optuna.create_study(direction="maximize", sampler=sampler)

    def sweep_at(position: dict[str, float]) -> Sweep:
        sweep = Sweep.at(position, sample.config.choice, rows)
        target = sample.config.target_group_size
        return sweep if target is None else sweep.aimed_at(target * rows / len(sample))

    def run(sweeps: list[Sweep], prune_below: float) -> list[ScoredSweep]:
        tasks = [_Task(len(done) + at, sweep, prune_below) for at, sweep in enumerate(sweeps)]
        outcomes = dispatcher.map(STAGE, _run_trial, tasks, sample)
        return [_scored(task, outcome) for task, outcome in zip(tasks, outcomes, strict=True)]

    done: list[ScoredSweep] = []
    design = space.sobol_design(seeds.generator(seed, "design"))[: n_trials - 1]
    if sample.config.choice != "gap":  # leave half of its fewer trials to Optuna
        design = design[: n_trials // 2]
    done += run([Sweep.of(space.DEFAULT), *map(sweep_at, design)], -np.inf)
    for position, scored in zip(design, done[1:], strict=True):
        study.add_trial(optuna.create_trial(params=position, distributions=axes, value=scored.gap))

    while len(done) < n_trials and not _has_stalled(done):
        asked = [study.ask(axes) for _ in range(min(_BATCH, n_trials - len(done)))]
        median = np.median([each.early_gap for each in done if each.state != "pruned"])
        batch = run([sweep_at(trial.params) for trial in asked], float(median))
        for trial, scored in zip(asked, batch, strict=True):
            study.tell(trial, scored.gap)
        done += batch
    dispatcher.expect(STAGE, len(done))
    return done


def _has_stalled(done: list[ScoredSweep]) -> bool:
    if len(done) < space.N_DESIGN_TRIALS + _PATIENCE:
        return False
    gaps = [each.gap for each in done]
    return max(gaps) - max(gaps[:-_PATIENCE]) < _LEAST_GAIN


def _scored(task: _Task, outcome: Outcome) -> ScoredSweep:
    terms, *of_copy = (ScoreTerms(*each) for each in outcome["terms"])
    return ScoredSweep(
        task.number,
        task.sweep,
        "failed" if outcome["failed"] else "pruned" if outcome["pruned"] else "complete",
        terms,
        of_copy[0].score if of_copy else None,
        float(outcome["early_gap"]),
    )


def _run_trial(sample: Sample, task: _Task) -> Outcome:
    family = sample.config.search_family
    rows = sample.first(sample.config.trial_rows(len(sample)))
    depth = max(space.GRIDS[sample.config.choice]["n_neighbors"])  # so that trials share graphs
    sources = [None] if family is None else [None, Copy(family, STAGE)]
    # Every other trial starts with the copy, so the first two workers prepare one source each.
    turn = -1 if task.number % 2 else 1
    pending = [
        subset_fits(task.sweep, source, scored_subsets(source, STAGE, depth), STAGE, task.number)
        for source in (cached_null_sample(rows, copy) for copy in sources[::turn])
    ][::turn]
    fits = [[next(each) for _ in range(N_SUBSETS - 1)] for each in pending]
    terms = [combine(each) for each in fits]
    early_gap = (terms[0].score - sum(each.score for each in terms[1:])).max()
    pruned = early_gap < task.prune_below
    if not pruned:
        fits = [[*first, *rest] for first, rest in zip(fits, pending, strict=True)]
        terms = [combine(each) for each in fits]
    failed = any(fit.failed for each in fits for fit in each)
    return {
        "terms": np.array(terms) * (not failed),
        "early_gap": np.array(early_gap),
        "pruned": np.array(pruned),
        "failed": np.array(failed),
    }
