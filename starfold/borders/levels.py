"""Nested partitions: the groups that stand apart, the method's own, and the splits inside them."""

import math
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from starfold.base.arrays import NOISE, Floats, Ints, cross_cells, largest_first
from starfold.base.workers import Dispatcher
from starfold.borders.assignment import assign_noise, with_peaks, with_rims, without_valleys
from starfold.borders.parameters import PARAMETERS
from starfold.borders.partition import Partition, examine
from starfold.borders.peaks import Peaks
from starfold.borders.tree import Level
from starfold.borders.valley import LEAST_ROWS
from starfold.engine.hierarchy import cut_layout
from starfold.methods.contract import Clustering
from starfold.points.extend import surrounding_groups
from starfold.points.sample import Sample
from starfold.record.levels import Border, Branch


@dataclass(frozen=True)
class Levels:
    labels: Ints  # levels x rows, coarse to fine
    default: int
    tree: list[Branch]
    borders: list[Border]
    n_tests: int  # of valleys, among the default level's borders and joins
    membership: Floats  # each row's probability of being in a peak
    misplaced: Ints  # the other group that a row lies in, or NOISE

    def of_rows(self, rows: Ints) -> "Levels":
        names = "labels", "membership", "misplaced"
        return replace(self, **{name: getattr(self, name)[..., rows] for name in names})


def find_levels(
    sample: Sample, dispatcher: Dispatcher, clustering: Clustering, peaks: Peaks, layout: Floats
) -> Levels:
    """`layout` is the map, whose pieces are the candidates for splits."""
    alpha, weights = sample.config.alpha, sample.weights
    labels, misplaced = clustering.labels, np.full_like(clustering.labels, NOISE)
    peaks = with_rims(labels, without_valleys(sample, labels, peaks))
    if not clustering.revisable:
        misplaced = sample.shared(surrounding_groups(sample.geometry().neighbours, labels))
    elif sample.points.shape[1] <= PARAMETERS.peak_dimensions:  # or its rim is only a projection's
        labels = largest_first(with_peaks(sample, labels, peaks), weights)
    assigned = assign_noise(sample, np.where(misplaced >= 0, misplaced, labels))
    tested = examine(sample, dispatcher, assigned, peaks)
    default = Level(labels, assigned, tested.components[assigned], tested.borders)

    # A label whose rows all lie in other groups goes with one of those.
    gathered = np.zeros(max(labels.max(), 0) + 2, np.int32)
    gathered[labels] = default.components
    gathered[assigned] = default.components
    coarse = default._replace(tests=tested.cuts).renamed(gathered[:-1]).largest_first(weights)
    finer = _finer(sample, dispatcher, default, tested, clustering, peaks, layout)
    levels = [coarse] * bool(coarse.labels.max() < labels.max()) + [default, *finer]

    tree: list[Branch] = []
    borders = [level.borders(at, alpha) for at, level in enumerate(levels)]
    for at, level in enumerate(levels):
        names = clustering.names if level is default else ()
        tree += level.branches(at, levels[at - 1], borders[at], weights, names)
    return Levels(
        np.array([level.labels for level in levels], np.int32),
        len(levels) - len(finer) - 1,
        tree,
        [border for own in borders for border in own],
        tested.n_tests,
        sample.shared(peaks.membership),
        misplaced,
    )


def _finer(
    sample: Sample,
    dispatcher: Dispatcher,
    default: Level,
    coarser: Partition,
    clustering: Clustering,
    peaks: Peaks,
    layout: Floats,
) -> list[Level]:
    """The method's finer groups, and splits among the rows that it did not look into."""
    labels, assigned, parts = default.labels, default.assigned, default.assigned
    if clustering.finer is not None:
        parts = _nested(parts, assign_noise(sample, clustering.finer))
    if labels.max() >= 0 and (clustering.finer is None or clustering.fitted_rows != len(sample)):
        parts = _nested(parts, _split(sample, dispatcher, parts, peaks, layout))
    parts = _nested(parts, with_peaks(sample, parts, peaks))
    is_split = np.bincount(assigned, parts != assigned) > 0
    if not is_split.any():
        return []
    # Noise stays noise, unless a group was found in it.
    found = is_split[assigned] & (2 * np.bincount(parts, labels < 0) > np.bincount(parts))[parts]
    labels = np.where((labels == assigned) | (found & (labels < 0)), parts, labels)
    known = {both: t for both, t in coarser.valleys.items() if not is_split[[*chain(*both)]].any()}
    tested = examine(sample, dispatcher, parts, peaks, known=known)
    finer = Level(labels, parts, tested.components[parts], tested.borders)
    return [finer.largest_first(sample.weights)]


def _split(
    sample: Sample, dispatcher: Dispatcher, groups: Ints, peaks: Peaks, layout: Floats
) -> Ints:
    """Cut the groups into pieces, and join those again that no border separates."""
    size = max(math.isqrt(len(sample)) // 2, PARAMETERS.neighbours)
    (leaves,) = cut_layout(layout, PARAMETERS.neighbours, [(size, "leaf")])
    leaves = with_peaks(sample, assign_noise(sample, leaves), peaks)
    within, _, _, pieces = cross_cells(groups, leaves)
    return np.asarray(examine(sample, dispatcher, pieces, peaks, within).components[pieces])


def _nested(groups: Ints, pieces: Ints) -> Ints:
    """The parts of each group. Its largest keeps its number, and takes the slivers of pieces
    that lie mostly elsewhere."""
    within, piece, sizes, cell_of = cross_cells(groups, pieces)
    is_part = (2 * sizes > np.bincount(pieces)[piece]) & (sizes >= LEAST_ROWS)
    order = np.lexsort((-sizes, within))
    is_part[order[np.unique(within[order], return_index=True)[1]]] = False
    return np.where(is_part, groups.max() + is_part.cumsum(), within).astype(np.int32)[cell_of]
