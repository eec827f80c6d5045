"""The best trials are scored again on fresh subsets and copies."""

from typing import NamedTuple

from starfold.base.workers import Dispatcher
from starfold.methods.scoring import FreshScore, fresh_scores
from starfold.methods.search.space import DEFAULT, Sweep
from starfold.methods.search.trials import ScoredSweep
from starfold.points.sample import Sample
from starfold.record.findings import Candidate

N_FINALISTS = 3


class Finalist(NamedTuple):
    trial: int
    sweep: Sweep  # at the cut that gave its largest gap
    fresh: FreshScore

    @property
    def gap(self) -> float:
        found = self.candidate()
        return found.score - (found.copy_score or 0)

    def candidate(self, chosen: bool = False) -> Candidate:
        terms, errors, copy_scores, _ = self.fresh
        return Candidate(
            trial=self.trial,
            setting=self.sweep.setting(0),
            score=float(terms.score[0]),
            score_error=float(errors[0]),
            **{name: float(values[0]) for name, values in terms._asdict().items()},
            copy_score=None if copy_scores is None else float(copy_scores[0]),
            chosen=chosen,
        )


def shortlist(
    sample: Sample, dispatcher: Dispatcher, trials: list[ScoredSweep]
) -> tuple[list[Finalist], list[Finalist]]:
    """The candidates in trial order, trial 0 first; and those that may be chosen, best first."""
    # Trial 0 has one cut, at a size of its own. Only the published rule can use that.
    config = sample.config
    is_published = config.choice == "gap" and config.target_group_size is None
    complete = [each for each in trials[not is_published :] if each.state == "complete"]
    leaders = sorted(complete, key=lambda each: -each.gap)[:N_FINALISTS]
    sweeps = {each.number: Sweep.of(each.trial.setting) for each in leaders}
    sweeps = dict(sorted({0: Sweep.of(DEFAULT), **sweeps}.items()))
    scores = fresh_scores(sample, dispatcher, [*sweeps.values()], config.trial_rows(len(sample)))
    rescored = [Finalist(at, sweeps[at], fresh) for at, fresh in zip(sweeps, scores, strict=True)]
    eligible = rescored[not is_published :] or rescored
    return rescored, sorted(eligible, key=lambda each: -each.gap)
