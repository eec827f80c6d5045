"""The guard of the valley test.

Where one population bends, branches or narrows, its rows pile up unevenly on any line, though they
do not thin out. So the less two groups are like round clouds, the deeper their valley must be.
"""

import math
from statistics import median

import numpy as np

from starfold.base.arrays import Array, Floats
from starfold.borders.parameters import PARAMETERS
from starfold.borders.windows import Depths
from starfold.engine.neighbours import distance_matrix, query_neighbours
from starfold.engine.projections import local_components

_K, _PROBES = PARAMETERS.neighbours, PARAMETERS.probes


def required_depths(space: Floats, along: Floats, second: Array) -> Depths:
    """The share of each side's density that a valley must fall below: 1 for round groups."""
    start, end = space[~second].mean(axis=0), space[second].mean(axis=0)
    offsets = (space - start - np.outer(along, end - start)).astype(np.float32)
    slabs, middle, thickness = [], PARAMETERS.slabs // 2, 1 / (PARAMETERS.slabs + 1)
    for at in range(PARAMETERS.slabs):
        off = np.abs(along - (at + 1) * thickness)
        slabs.append(offsets[off <= max(thickness / 2, np.sort(off)[: 2 * _K].max())])
    widths = np.array([PARAMETERS.most_elongation * s or np.inf for s in _spreads(slabs[middle])])
    curvature = max(1, *map(_curvature_ratio, slabs))
    a, b = ((_spreads(space[g]) / widths).clip(1).prod() * curvature for g in (~second, second))
    pile_up = _pile_up(offsets, along, end - start)
    return 1 / (a * a * pile_up), 1 / (b * b * pile_up)


def _pile_up(offsets: Floats, along: Floats, chord: Floats) -> float:
    """The length of the best parabola through the rows, for each step of the chord at its ends."""
    arch = np.maximum(along * (1 - along), 0)[:, None]
    pulls = offsets * arch / (np.square(arch).sum() or 1)
    rise = np.square(pulls.sum(axis=0)).sum() - np.square(pulls).sum()  # less what chance gives
    return math.sqrt(1 + max(rise, 0) / (np.square(chord, dtype=float).sum() or 1))


def _spreads(rows: Floats) -> Floats:
    """The two longest, as a group can branch in a plane; one if a border is only a line."""
    return np.asarray(local_components(rows.T.copy(), 1 + (rows.shape[1] > 2)).std(0, float))


def _curvature_ratio(slab: Floats) -> float:
    """How far the chord, at 0, lies from these rows, in units of their distances to each other.

    It is measured in their best plane, since noise dilutes it. So does the width of a sheet, so
    the nearest few rows count too, at half their value since they are noisy.
    """
    slab = slab[: 2 * _PROBES]
    slab = local_components(np.r_[slab, -slab].T.copy(), 2)[: len(slab)]
    distances = np.sort(distance_matrix(np.r_[np.zeros_like(slab[:1]), slab[:_PROBES]], slab))

    def ratio(count: int) -> float:
        spread = median(distances[1:, 1 : count + 1].sum(axis=1, dtype=float).tolist())
        return float(distances[0, :count].sum(dtype=float) / spread) if spread else 1

    return max(ratio(len(slab) // 2), ratio(min(len(slab), _K) // 2) / 2)


def density_ratio(space: Floats, second: Array) -> float:
    """The density of the best bridge between two groups, as a share of their own.

    Each group's rows are counted around the places where the two come closest, in a ball that
    holds k rows within that group. The lowest ratio over k counts.
    """
    groups = small, large = sorted((space[~second], space[second]), key=len)
    if len(small) <= _K:
        return np.inf
    nearest, distance, _ = query_neighbours(large, small, 1)
    closest = np.argsort(distance[:, 0], kind="stable")[:_PROBES]
    contacts = (small[closest] + large[nearest[closest, 0]]) / 2
    sizes = np.square(np.arange(math.isqrt(_K), _K))
    sizes = sizes[sizes < len(small)]
    held = np.zeros((len(sizes), len(contacts)))
    for group in groups:
        reaches = np.median(np.sort(distance_matrix(group[:_PROBES], group))[:, sizes], axis=0)
        held += (distance_matrix(contacts, group) <= reaches[:, None, None]).sum(axis=2)
    return float(((held.max(axis=1) + 1) / sizes).min())
