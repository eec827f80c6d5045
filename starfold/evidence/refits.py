"""Fits of random subsets, and what they say about each group and row."""

import numpy as np

from starfold.base.arrays import ABSENT, NOISE, Ints, Outcome, cross_cells, majority_homes
from starfold.base.workers import Dispatcher
from starfold.engine.geometry import Geometry
from starfold.evidence.findings import Refits
from starfold.methods.contract import Fitter
from starfold.methods.scoring import try_fit
from starfold.samples.sample import Sample

STAGE = "refits"


def refit(sample: Sample, dispatcher: Dispatcher, fitter: Fitter | None) -> tuple[Ints, int]:
    """Labels as refits x rows, and how many refits failed."""
    if fitter is None:
        return np.empty((0, len(sample)), np.int32), 0
    tasks = [(fitter, index) for index in range(sample.config.n_refits)]
    outcomes = dispatcher.map(STAGE, _refit, tasks, sample)
    return np.array([each["labels"] for each in outcomes]), sum(int(e["failed"]) for e in outcomes)


def _refit(sample: Sample, task: tuple[Fitter, int]) -> Outcome:
    fitter, index = task
    drawn, source = sample.draw(STAGE, index), sample.redrawn(index)
    if source is sample:
        geometry = sample.geometry().subset(drawn, fitter.n_neighbors)
    else:
        source = source.part(drawn)
        geometry = Geometry.of(source.points, fitter.n_neighbors, seed=sample.seed)
    found, failed = try_fit(fitter, source, geometry, sample.fit_seed(STAGE, index))
    labels = np.full(len(sample), ABSENT, np.int32)
    labels[drawn] = found[0]
    return {"labels": labels, "failed": np.array(failed)}


def joined_alike(refit_labels: Ints, found: Ints, revised: Ints) -> Ints:
    """Where the borders joined groups that the method `found`, join each refit's pieces too."""
    if not len(refit_labels):
        return refit_labels
    made_of = np.bincount(majority_homes(found, revised) - NOISE, minlength=revised.max() + 2)
    joined = np.flatnonzero(made_of[1:] > 1)
    result = refit_labels.copy()
    for labels in result if len(joined) else ():
        homes = majority_homes(labels, revised)
        names = np.arange(len(homes))
        for group in joined:
            names[homes == group] = np.argmax(homes == group)
        labels[labels >= 0] = np.unique(names, return_inverse=True)[1][labels[labels >= 0]]
    return result


def grade(refit_labels: Ints, labels: Ints) -> Refits:
    n_groups = int(labels.max()) + 1
    jaccard = np.full((len(refit_labels), n_groups), np.nan)
    best_match = np.full(jaccard.shape, NOISE, np.int32)
    own, resolved = np.zeros(len(labels)), np.zeros(len(labels))
    for at, theirs in enumerate(refit_labels):
        drawn = np.bincount(labels[(theirs != ABSENT) & (labels >= 0)], minlength=n_groups)
        sizes = np.bincount(theirs[theirs >= 0])
        both = (theirs >= 0) & (labels >= 0)
        match, group, overlaps, cell_of = cross_cells(theirs[both], labels[both])
        shares = overlaps / sizes[match]
        own[both] += shares[cell_of]
        resolved[theirs >= 0] += np.bincount(match, shares, len(sizes))[theirs[theirs >= 0]]

        likeness = overlaps / (sizes[match] + drawn[group] - overlaps)
        order = np.lexsort((-likeness, group))
        best = order[np.unique(group[order], return_index=True)[1]]
        jaccard[at, drawn > 0] = 0
        jaccard[at, group[best]], best_match[at, group[best]] = likeness[best], match[best]
    draws = (refit_labels != ABSENT).sum(axis=0)
    own_support = np.where((labels >= 0) & (draws > 0), own / np.maximum(draws, 1), np.nan)
    unresolved = np.maximum(1 - resolved / np.maximum(draws, 1 if len(jaccard) else np.nan), 0)
    return Refits(refit_labels, jaccard, best_match, own_support, unresolved)
