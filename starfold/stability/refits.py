"""Fits of random subsets, and what they say about each group and row."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from starfold.base.arrays import ABSENT, NOISE, Array, Floats, Ints, Outcome, compact, cross_cells
from starfold.base.workers import Dispatcher
from starfold.engine.geometry import Geometry
from starfold.methods.contract import Clustering, Fitter
from starfold.methods.scoring import try_fit
from starfold.points.extend import extended
from starfold.points.redraws import is_exact, redrawn
from starfold.points.sample import Sample
from starfold.points.subsets import subset_rows

STAGE = "refits"
MOST_DRAWS = 8


@dataclass(frozen=True)
class Refits:
    labels: Ints  # refits x rows: NOISE, ABSENT where not drawn, else the refit's own group
    jaccard: Floats  # refits x groups: each group's best match, NaN if no member was drawn
    best_match: Ints  # refits x groups: the refit's group that gave it, NOISE if none
    own_support: Floats  # NaN for noise, and for a row that no refit drew
    unresolved: Floats


def refit(sample: Sample, dispatcher: Dispatcher, clustering: Clustering) -> tuple[Ints, int]:
    """Labels as refits x rows, and how many refits failed."""
    if (fitter := clustering.fitter) is None:
        return np.empty((0, len(sample)), np.int32), 0
    count = n_refits = sample.config.n_refits
    # A new draw of ties and blanks needs new neighbours, which cost several fits.
    if not (is_exact(sample) or sample.is_perturbed):
        count = min(count, MOST_DRAWS)
    rows = clustering.fitted_rows or len(sample)
    tasks = [_Task(fitter, rows, each.tolist()) for each in np.array_split(range(n_refits), count)]
    dispatcher.expect(STAGE, count)
    outcomes = dispatcher.map(STAGE, _refit, tasks, sample)
    labels = np.concatenate([each["labels"] for each in outcomes], dtype=np.int32)
    return labels, sum(int(each["failed"]) for each in outcomes)


def keep_peaks(refit_labels: Ints, labels: Ints, in_peak: Array) -> None:
    """No fit looks for peaks, so each gets them as they stand. Their evidence is their p-value."""
    for own in refit_labels if in_peak.any() else ():
        drawn = own != ABSENT
        own[drawn] = compact(np.where(in_peak, own.max() + 1 + labels, own)[drawn])


class _Task(NamedTuple):
    fitter: Fitter
    fitted_rows: int
    indices: list[int]  # of the refits that share one draw


def _refit(sample: Sample, task: _Task) -> Outcome:
    fitter, fitted_rows, indices = task
    source = redrawn(sample, indices[0])
    core, depth = source.first(fitted_rows), fitter.n_neighbors
    results, failures = np.full((len(indices), len(sample)), ABSENT, np.int32), 0
    for labels, index in zip(results, indices, strict=True):
        drawn = subset_rows(sample, STAGE, index)
        fitted = drawn[: np.searchsorted(drawn, fitted_rows)]
        if source is sample or len(indices) > 1:
            geometry = core.geometry(depth).subset(fitted, depth)
        else:
            geometry = Geometry.of(core.points[fitted], depth, seed=sample.seed)
            geometry = replace(geometry, table=core.points, rows=fitted)
        found, failed = try_fit(fitter, core, geometry, sample.fit_seed(STAGE, index))
        labels[fitted], failures = found[0], failures + failed
        labels[drawn] = extended(source, labels[:fitted_rows])[drawn]
    smallest = np.min_scalar_type(-int(results.max(initial=1)) - 1)  # for the journal
    return {"labels": results.astype(smallest), "failed": np.array(failures)}


def grade(refit_labels: Ints, labels: Ints) -> Refits:
    n_groups = int(labels.max()) + 1
    jaccard = np.full((len(refit_labels), n_groups), np.nan)
    best_match = np.full(jaccard.shape, NOISE, np.int32)
    own, resolved = np.zeros(len(labels)), np.zeros(len(labels))
    draws = np.zeros(len(labels), np.int32)
    for at, theirs in enumerate(refit_labels):
        # Rows that share both labels share all else, so the work is done once for each such cell.
        match, group, overlaps, cell_of = cross_cells(theirs - ABSENT, labels - NOISE)
        match, group = match + ABSENT, group + NOISE
        drawn = np.bincount(group - NOISE, overlaps * (match != ABSENT), n_groups + 1)[1:]
        sizes = np.bincount(match - ABSENT, overlaps)[match - ABSENT]
        both = (match >= 0) & (group >= 0)
        shares = overlaps / sizes * both
        totals = np.bincount(match - ABSENT, shares)[match - ABSENT]
        own += shares[cell_of]
        resolved += totals[cell_of]
        draws += theirs != ABSENT

        match, group, overlaps, sizes = match[both], group[both], overlaps[both], sizes[both]
        likeness = overlaps / (sizes + drawn[group] - overlaps)
        order = np.lexsort((-likeness, group))
        best = order[np.unique(group[order], return_index=True)[1]]
        jaccard[at, drawn > 0] = 0
        jaccard[at, group[best]], best_match[at, group[best]] = likeness[best], match[best]
    own_support = np.where((labels >= 0) & (draws > 0), own / np.maximum(draws, 1), np.nan)
    unresolved = np.maximum(1 - resolved / np.maximum(draws, 1 if len(jaccard) else np.nan), 0)
    return Refits(refit_labels, jaccard, best_match, own_support, unresolved)
