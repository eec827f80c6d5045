"""Clusters of both samples together that hold almost none of the run's rows."""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from starfold.base.arrays import NOISE, Array, Floats, Ints, compact, largest_first, majority_homes
from starfold.base.threads import side_by_side
from starfold.engine.components import principal_components
from starfold.engine.engines import FastEngine, UmapSettings
from starfold.engine.geometry import Geometry
from starfold.engine.hierarchy import Cut, cut_layout
from starfold.engine.neighbours import Neighbours, nearest_among, searcher
from starfold.points.predict import without_own
from starfold.record.figure_data import without_voids
from starfold.replication.design import Design, reported
from starfold.replication.excess import Clusters
from starfold.replication.samples import Samples

MOST_ROWS = 20_000  # of each sample
_NEIGHBOURS = (15, 10, 12, 8)  # of the layouts in turn; the first is the page's map
_MOST_LAYOUTS = 24  # each gives a small group another chance of a cluster to itself
_LAID_OUT = 100_000  # rows, in all layouts together
_FINE_CUTS: list[Cut] = [(5, "eom"), (8, "eom")]
_MIN_SAMPLES = 2
_LEFT_BEHIND = 0.25  # of its share, by a group that moved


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
    """The clusters are found blind to the sample. `design` serves only for its units."""
    rng = samples.tested.generator("both samples")
    old = rng.permutation(len(samples.old.points))[:MOST_ROWS]
    new = rng.permutation(np.flatnonzero(samples.fresh & samples.new.votes.placed))
    new, rest = new[:MOST_ROWS], new[MOST_ROWS:]
    points = np.vstack([samples.old.points[old], samples.new.points[new]])
    layout, cuts = _clusters(points, rng)
    clusters = Clusters.of(cuts)
    found, tops, p_values = clusters.new_groups(np.arange(len(points)) >= len(old), alpha, rng)
    was_in, own = found[: len(old)] >= 0, found[len(old) :]
    # A group of the run may have grown into such clusters, or moved a little way into them.
    was, now, now_in = samples.old.votes.labels[old], samples.new.votes.labels[new], own >= 0
    for at, home in enumerate(majority_homes(own, now)):
        has_grown = 2 * np.sum((was == home) & was_in) > np.sum(was == home)
        has_moved = np.mean((now == home) & ~now_in) < _LEFT_BEHIND * np.mean(was == home)
        if home >= 0 and (has_grown or has_moved):
            own[own == at] = NOISE

    labels = np.full(len(samples.new.points), NOISE, np.int32)
    labels[new] = own
    if len(tops) and len(rest):
        labels[rest] = own[nearest_among(points[len(old) :], samples.new.points[rest], 1)[:, 0]]
    if len(tops) and design.has_units:
        place = np.full(len(samples.old.points) + len(labels), -1)
        place[np.r_[old, len(samples.old.points) + new]] = np.arange(len(points))
        place = np.r_[samples.old.spread(place), samples.new.spread(place[-len(labels) :])]
        p_values = np.maximum(p_values, reported(_p_by_units(design, clusters.points, place)[tops]))
    left = np.unique(own[own >= 0])
    return Candidates(compact(labels), p_values[left], without_voids(layout), old, new)


def _p_by_units(design: Design, clusters: csr_array, place: Ints) -> Floats:
    """Of each cluster's share, adjusted for all. `place` is each row's point, or negative."""
    used, shape = (place >= 0) & (design.cell >= 0), (design.rows.size, clusters.shape[1])
    cells = csr_array((np.ones(used.sum()), (design.cell[used], place[used])), shape)
    rows = np.where(design.rows > 0, design.rows, np.nan)[..., None]
    shares: Array = (cells @ clusters.T).toarray().reshape(*design.rows.shape, -1) / rows
    return design.permutation_p(shares, noise=np.nansum(shares / rows, axis=(0, 1)))


def _clusters(points: Floats, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """A layout, and the labels of the cuts of many: cuts x points."""
    order = rng.permutation(len(points))
    points, back, rows = points[order], np.argsort(order), np.arange(len(points))
    near = searcher(points, min(max(_NEIGHBOURS), len(points)))(points)
    index, distance = without_own(*near, rows[:, None])
    graph = Neighbours(index, distance.astype(np.float32), False)
    geometry = Geometry(points, rows, graph, principal_components(points))
    cuts: list[Cut] = [*_FINE_CUTS, (math.isqrt(len(points)), "eom")]

    def cut(seed: int) -> tuple[Floats, Ints]:
        umap = UmapSettings(_NEIGHBOURS[seed % len(_NEIGHBOURS)], min_dist=0)
        layout = FastEngine().layout(geometry, umap, seed)
        return layout[back], cut_layout(layout, _MIN_SAMPLES, cuts)[:, back]

    seeds = range(min(_LAID_OUT // len(points), _MOST_LAYOUTS))
    layouts, found = zip(*side_by_side(cut, seeds), strict=True)
    return layouts[0], np.vstack(found)
