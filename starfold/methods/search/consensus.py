"""Many fits of some of the rows, pooled into one partition for each way of cutting them."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from starfold.base.arrays import NOISE, Floats, Ints, Outcome, compact, cross_cells, members
from starfold.base.compiling import kernel
from starfold.base.config import N_FITS
from starfold.base.threads import side_by_side
from starfold.base.workers import Dispatcher
from starfold.engine.geometry import Geometry
from starfold.engine.projections import lda, nearest_neighbour, separation
from starfold.methods.scoring import try_fit
from starfold.methods.search.space import Sweep
from starfold.points.extend import propagated
from starfold.points.sample import Sample
from starfold.points.score import NEIGHBOURS

STAGE = "full fit"
_ROUNDS = 5
_FEW_GROUPS = 20  # more are too small to curl round each other
_MEASURED_ROWS = 200  # of each group, for a separation


class Partition(NamedTuple):
    """The consensus of the fits at one cut."""

    sweep: Sweep  # repeats one of those fits
    labels: Ints
    strengths: Floats  # for each row: the share of the fits that put it in its group
    recurrence: Floats  # for each group: its mean Jaccard index with its best match in a fit
    separation: Floats  # for each group: from its closest neighbour; infinite if it has none


def consensus_partitions(
    sample: Sample, dispatcher: Dispatcher, sweeps: Sequence[Sweep], is_flat: bool
) -> list[Partition]:
    """The sweeps take turns, and have the same cuts, which are for half of the rows."""
    # Halves would break a thin shape where no layout holds it together.
    n_folds = 2 if sweeps[0].umap else 5
    of_parts = [sweep.resized(2 - 2 / n_folds) for sweep in sweeps]
    tasks = [(1, at, sweep.resized(2)) for at, sweep in enumerate(sweeps)]
    tasks += [(n_folds, at, of_parts[at % len(sweeps)]) for at in range(N_FITS // n_folds)]
    fits = np.concatenate([each["labels"] for each in dispatcher.map(STAGE, _fit, tasks, sample)])
    geometry, sweep = sample.search_rows.geometry(), sweeps[0]

    def pool(cut: int) -> Partition:
        labels, strengths, recurrence = pooled(
            *np.split(fits[:, cut].astype(np.int32) - NOISE, [len(sweeps)])
        )
        apart = _separations(geometry, labels, curved=labels.max() < _FEW_GROUPS and is_flat)
        return Partition(sweep.at_cut(cut), labels, strengths, recurrence, apart)

    return [*side_by_side(pool, range(len(sweep.cuts)))]


def _fit(sample: Sample, task: tuple[int, int, Sweep]) -> Outcome:
    """One fit of all rows, or one without each of several folds, whose rows follow the others."""
    (n_folds, turn, sweep), rows = task, sample.search_rows
    whole, fold_of = rows.geometry(), rows.generator(STAGE, turn).permutation(len(rows)) % n_folds
    labels = np.full((n_folds, len(sweep.cuts), len(rows)), NOISE, np.int32)
    for fold in range(n_folds):
        drawn = np.flatnonzero(fold_of != fold) if n_folds > 1 else np.arange(len(rows))
        geometry = whole.subset(drawn, sweep.n_neighbors)
        labels[fold][:, drawn], _ = try_fit(sweep, rows, geometry, rows.fit_seed(STAGE, turn, fold))
        labels[fold] = [propagated(cut, whole.neighbours.index) for cut in labels[fold]]
    return {"labels": labels.astype(np.min_scalar_type(-len(rows)))}


def pooled(wholes: Ints, halves: Ints) -> tuple[Ints, Floats, Floats]:
    """Labels, strengths and recurrence. Both arguments are fits x rows, without noise.

    The fit whose groups come back best names them. Then each row moves to the group that its
    clusters in the halves overlap most, as in k-means.
    """
    by_row, n_clusters = np.ascontiguousarray(halves.T), int(halves.max()) + 1

    def matched(labels: Ints) -> _Match:
        labels = compact(labels)
        jaccard, best_group, best = _jaccard(by_row, labels, n_clusters, int(labels.max()) + 1)
        return _Match(labels, jaccard, best_group, best.mean(axis=0, dtype=float))

    starts = map(matched, [*wholes, *halves[: 2 * len(wholes)]])
    match = max(starts, key=lambda each: each.recurrence[each.labels].mean())
    moved, strengths = _moved(by_row, match.labels, match.jaccard, match.best_group)
    for _ in range(_ROUNDS):
        if np.array_equal(moved, match.labels):
            break
        match = matched(moved)
        moved, strengths = _moved(by_row, match.labels, match.jaccard, match.best_group)
    return match.labels, strengths, match.recurrence


class _Match(NamedTuple):
    """A partition, set against the clusters of each fit."""

    labels: Ints
    jaccard: Floats  # fits x clusters x groups
    best_group: Ints  # fits x clusters
    recurrence: Floats


@kernel
def _jaccard(
    by_row: Ints, labels: Ints, n_clusters: int, n_groups: int
) -> tuple[Floats, Ints, Floats]:
    """The indices; each cluster's best group; and each group's best index in each fit."""
    rows, n_fits = by_row.shape
    jaccard = np.zeros((n_fits, n_clusters, n_groups), np.float32)
    cluster_rows, group_rows = np.zeros((n_fits, n_clusters)), np.zeros(n_groups)
    # At a fine cut nearly all cells stay empty, so the others are listed.
    filled, count = np.empty((rows * n_fits, 3), np.int32), 0
    for row in range(rows):
        group = labels[row]
        group_rows[group] += 1
        for fit in range(n_fits):
            cluster = by_row[row, fit]
            if jaccard[fit, cluster, group] == 0:
                filled[count, 0], filled[count, 1], filled[count, 2] = fit, cluster, group
                count += 1
            jaccard[fit, cluster, group] += 1
            cluster_rows[fit, cluster] += 1
    for fit, cluster, group in filled[:count]:
        both = jaccard[fit, cluster, group]
        jaccard[fit, cluster, group] /= cluster_rows[fit, cluster] + group_rows[group] - both
    best_group = np.zeros((n_fits, n_clusters), np.int64)
    best = np.zeros((n_fits, n_groups), np.float32)
    for fit, cluster, group in filled[:count]:
        own, leader = jaccard[fit, cluster], best_group[fit, cluster]
        if own[group] > own[leader] or (own[group] == own[leader] and group < leader):
            best_group[fit, cluster] = group
        best[fit, group] = max(best[fit, group], own[group])
    return jaccard, best_group, best


@kernel
def _moved(by_row: Ints, labels: Ints, jaccard: Floats, matches: Ints) -> tuple[Ints, Floats]:
    """Each row's best group among its clusters' `matches`, and their support for its own."""
    rows, n_fits = by_row.shape
    moved, strengths, tried = np.zeros_like(labels), np.zeros(rows), np.full(jaccard.shape[2], -1)
    for row in range(rows):
        most = 0.0
        for fit in range(n_fits):
            group = matches[fit, by_row[row, fit]]
            strengths[row] += group == labels[row]
            if tried[group] != row:
                tried[group], total = row, 0.0
                for other in range(n_fits):
                    total += jaccard[other, by_row[row, other], group]
                if total > most:
                    moved[row], most = group, total
        strengths[row] /= n_fits
    return moved, strengths


def _separations(geometry: Geometry, labels: Ints, curved: bool) -> Floats:
    """With `curved`, groups that no straight line parts count as apart too."""
    around = labels[geometry.neighbours.index[:, :NEIGHBOURS]]
    row, rank = np.nonzero(around != labels[:, None])
    own, other = labels[row], around[row, rank]
    own, other, links, _ = cross_cells(np.r_[own, other], np.r_[other, own])
    order = np.argsort(links, kind="stable")
    closest = dict(zip(own[order].tolist(), other[order].tolist(), strict=True))
    rows, found = members(labels), np.full(labels.max() + 1, np.inf)

    @cache
    def between(a: int, b: int) -> float:
        first, second = rows[a][:_MEASURED_ROWS], rows[b][:_MEASURED_ROWS]
        if min(len(first), len(second)) <= 2:
            return 0
        columns = np.ascontiguousarray(geometry.table[np.concatenate([first, second])].T)
        everyone = np.arange(len(first) + len(second))
        side, lines = everyone >= len(first), (lda, nearest_neighbour)
        return max(separation(line(columns, everyone, side), side) for line in lines[: 1 + curved])

    for group, neighbour in closest.items():
        found[group] = between(*sorted((group, neighbour)))
    return found
