"""Any fitter's score: on subsets of a sample, and on those of its copies."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from starfold.base.arrays import NOISE, Floats, Ints, Outcome
from starfold.base.workers import Dispatcher
from starfold.engine.geometry import Geometry
from starfold.methods.contract import Fitter
from starfold.points.nulls import Copy, cached_null_sample
from starfold.points.sample import Sample
from starfold.points.score import ScoreTerms, Subset, SubsetFit, combine
from starfold.points.subsets import scored_subsets
from starfold.record.findings import Metrics, named

STAGE = "re-score"


class FreshScore(NamedTuple):
    """One entry for each partition that the fitter gives."""

    terms: ScoreTerms
    errors: Floats
    copy_scores: Floats | None
    rows: int

    def metrics(self, sample: Sample) -> Metrics:
        score = self.terms.score[0]
        return named(
            "search",
            score=score,
            **{name: values[0] for name, values in self.terms._asdict().items()},
            gap=None if self.copy_scores is None else score - self.copy_scores[0],
            rows=self.rows,
            sampled=self.rows < len(sample),
        )


def try_fit(fitter: Fitter, sample: Sample, geometry: Geometry, seed: int) -> tuple[Ints, bool]:
    """The labels, and whether the fit failed, in which case they are all noise."""
    try:
        return fitter.fit(sample, geometry, seed), False
    except (ValueError, ArithmeticError, RuntimeError):
        return np.full((fitter.n_partitions, len(geometry)), NOISE, np.int32), True


def subset_fits(
    fitter: Fitter, sample: Sample, subsets: list[Subset], *names: str | int
) -> Iterator[SubsetFit]:
    for index, subset in enumerate(subsets):
        seed = sample.fit_seed(*names, index)
        yield SubsetFit.of(subset, *try_fit(fitter, sample, subset.geometry, seed))


def fresh_scores(
    sample: Sample, dispatcher: Dispatcher, fitters: Sequence[Fitter], rows: int
) -> list[FreshScore]:
    """On subsets and copies of the first `rows`, that no search has seen."""
    family, n_copies = sample.config.search_family, sample.config.n_null_rescore
    copies = [Copy(family, f"{STAGE} {index}") for index in range(n_copies)] if family else []
    depth = max(fitter.n_neighbors for fitter in fitters)  # so that all share their graphs
    tasks = [(copy, fitter, depth, rows) for fitter in fitters for copy in (None, *copies)]
    outcomes = iter(dispatcher.map(STAGE, _score, tasks, sample))
    scores = []
    for table in outcomes:
        on_copies = [ScoreTerms(*next(outcomes)["terms"]).score for _ in copies]
        mean = np.mean(on_copies, axis=0) if copies else None
        scores.append(FreshScore(ScoreTerms(*table["terms"]), table["errors"], mean, rows))
    return scores


def _score(sample: Sample, task: tuple[Copy | None, Fitter, int, int]) -> Outcome:
    copy, fitter, depth, rows = task
    source = cached_null_sample(sample.first(rows), copy)
    fits = list(subset_fits(fitter, source, scored_subsets(source, STAGE, depth), STAGE))
    outcome = {"terms": np.array(combine(fits))}
    if copy is None:
        by_pair = [combine(pair).score for pair in combinations(fits, 2)]
        outcome["errors"] = np.std(by_pair, axis=0, ddof=1) / np.sqrt(len(by_pair))
    return outcome
