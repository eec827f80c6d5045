"""Clusters of both samples together that hold almost none of the run's rows."""

import math
from typing import NamedTuple

import numpy as np
from scipy.stats import false_discovery_control

from starfold.base.arrays import NOISE, Floats, Ints, compact, largest_first, majority_homes
from starfold.base.threads import side_by_side
from starfold.engine.engines import FastEngine, UmapSettings
from starfold.engine.geometry import Geometry
from starfold.engine.hierarchy import Cut, cut_layout
from starfold.engine.neighbours import nearest_among
from starfold.points.extend import propagated
from starfold.record.figure_data import without_voids
from starfold.replication.design import Design, excess_p, reported
from starfold.replication.samples import Samples

MOST_ROWS = 20_000  # of each sample
_UMAP = UmapSettings(min_dist=0)
_LAYOUTS = 3  # each gives a small group another chance of a cluster to itself
_FINE_CUTS: list[Cut] = [(6, "leaf"), (10, "leaf"), (14, "leaf"), (14, "eom")]
_MIN_SAMPLES = 2
_LEAST_SIZE = 10  # a smaller cluster could seldom pass, and would only add to the tests
_LEAST_EXCESS = 4  # of a cluster's share of the new rows, over its share of the old


class Candidates(NamedTuple):
    labels: Ints  # for each new point
    p: Floats  # of each; with units, the larger of the rows' p and theirs
    map: Floats  # of some old points, and then some new ones
    old: Ints  # those points
    new: Ints

    def proven(self, joined: Ints, weights: Ints, alpha: float) -> tuple[Ints, Floats]:
        """The points' labels once candidates are `joined`, and the best p of each one's parts."""
        best = np.ones(len(joined) + 1)
        np.minimum.at(best, joined[joined >= 0], self.p[joined >= 0])
        labels = np.append(np.where(best[joined] <= alpha, joined, NOISE), NOISE)[self.labels]
        ranked = largest_first(compact(labels), weights)
        p_values = np.ones(ranked.max() + 2)
        p_values[ranked] = best[labels]
        return ranked, p_values[:-1]


def find_candidates(samples: Samples, design: Design, alpha: float) -> Candidates:
    """`design` serves only for its units.

    Null hypothesis: the two samples are exchangeable. The clusters are found blind to the
    sample, so that the number of new rows in each is hypergeometric. Benjamini and Hochberg's
    rule adjusts for all clusters, and holds alpha for a false one where nothing is new.
    """
    rng = samples.tested.generator("both samples")
    old = rng.permutation(len(samples.old.points))[:MOST_ROWS]
    new = rng.permutation(np.flatnonzero(samples.fresh & (samples.new.votes.distance < np.inf)))
    new, rest = new[:MOST_ROWS], new[MOST_ROWS:]
    points = np.vstack([samples.old.points[old], samples.new.points[new]])
    layout, found = _clusters(points, rng)
    in_old, in_new = np.split(found, [len(old)], axis=1)
    count = max(int(found.max()) + 1, 1)
    before, after = (np.bincount(each[each >= 0], minlength=count) for each in (in_old, in_new))
    p_values = reported(false_discovery_control(excess_p(before, after, len(old), len(new))))

    is_new = (p_values <= alpha) & (after * len(old) >= _LEAST_EXCESS * before * len(new))
    own, kept = np.full(len(new), NOISE, np.int32), list[int]()
    for cluster in sorted(np.flatnonzero(is_new), key=lambda at: (p_values[at], -after[at])):
        if (own[inside := (in_new == cluster).any(axis=0)] == NOISE).all():
            own[inside] = len(kept)
            kept.append(int(cluster))
    # A group of the run may have grown into such clusters, or moved a little way into them.
    was, now = samples.old.votes.labels[old], samples.new.votes.labels[new]
    was_in, now_in = np.append(is_new, False)[in_old].any(axis=0), own >= 0
    for at, home in enumerate(majority_homes(own, now)):
        has_grown = 2 * np.sum((was == home) & was_in) > np.sum(was == home)
        has_moved = _LEAST_EXCESS * np.mean((now == home) & ~now_in) < np.mean(was == home)
        if home >= 0 and (has_grown or has_moved):
            own[own == at] = NOISE

    labels = np.full(len(samples.new.points), NOISE, np.int32)
    labels[new] = own
    if kept and len(rest):
        labels[rest] = own[nearest_among(points[len(old) :], samples.new.points[rest], 1)[:, 0]]
    if kept and design.has_units:
        place = np.r_[samples.old.places_among(old, 0), samples.new.places_among(new, len(old))]
        shares = sum(design.shares(np.append(each, NOISE)[place], count) for each in found)
        p_values = np.maximum(p_values, reported(design.permutation_p(np.asarray(shares))))
    left = np.array(kept, int)[np.unique(own[own >= 0])]
    return Candidates(compact(labels), p_values[left], without_voids(layout), old, new)


def _clusters(points: Floats, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """A layout, and many cuts x points, with one run of numbers for all their clusters."""
    order = rng.permutation(len(points))
    geometry, back = Geometry.of(points[order], _UMAP.n_neighbors), np.argsort(order)
    cuts: list[Cut] = [*_FINE_CUTS, (math.isqrt(len(points)), "eom")]

    def cut(seed: int) -> tuple[Floats, list[Ints]]:
        layout = FastEngine().layout(geometry, _UMAP, seed)
        found = cut_layout(layout, _MIN_SAMPLES, cuts)
        return layout[back], [propagated(each, geometry.neighbours.index)[back] for each in found]

    layouts, found = zip(*side_by_side(cut, range(_LAYOUTS)), strict=True)
    labels = np.vstack(found)
    counts = labels.max(axis=1, keepdims=True) + 1
    labels = np.where(labels >= 0, labels + counts.cumsum(axis=0) - counts, NOISE).ravel()
    labels[np.bincount(labels - NOISE)[labels - NOISE] < _LEAST_SIZE] = NOISE
    return layouts[0], compact(labels).reshape(-1, len(points))
